/* A first line that starts with "=" is the value of --signals, and one with "@" that of --scope. */
#include <stdlib.h>

#include "helpers/transcript.h"
#include "readers/wave_request.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size || (data[0] != '=' && data[0] != '@')) {
    fuzz_format("vcd", data, size);
    return 0;
  }
  struct rvp_text rest = {(const char *)data + 1, (const char *)data + size};
  struct rvp_text line = rvp_text_trimmed(rvp_take_line(&rest));
  char *flag = strndup(line.at, rvp_text_length(line)), counter[] = "fetch_stalls";
  if (!flag) abort();
  struct rvp_wave_request request = {0};
  struct rvp_options options = {.counters = {.items = (char *[]){counter}, .count = 1}};
  struct rvp_error error;
  if ((data[0] == '=' ? rvp_request_signals : rvp_request_scope)(&request, flag, &error) &&
      rvp_resolve_roles(&request, &options, &error)) {
    struct rvp_trace_options reading = {.format = rvp_trace_format_find("vcd"),
                                        .given.waves = &request};
    struct transcript fast = transcribe(reading, rest.at, rvp_text_length(rest), 0, SIZE_MAX);
    reading.line_by_line = true;
    struct transcript plain = transcribe(reading, rest.at, rvp_text_length(rest), 0, SIZE_MAX);
    if (!transcripts_agree(&fast, &plain)) abort();
    transcript_free(&fast);
    transcript_free(&plain);
  }
  free(flag);
  return 0;
}
