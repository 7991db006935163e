/* rvprof: counts every retired RISC-V instruction against its call stack, in fixed memory.
 *
 *   rvprof *profiler = rvprof_new();
 *   rvprof_set(profiler, "elf", "fw.elf");
 *   if (rvprof_open(profiler) != RVPROF_OK) puts(rvprof_error(profiler));
 *   for (each retired instruction) rvprof_retire(profiler, &record);
 *   rvprof_write(profiler);
 *   rvprof_free(profiler);
 *
 * Nothing here exits, prints, handles a signal or is global. One thread at a time may use a handle.
 * Every function accepts a handle that is NULL or failed to open, so a simulation can carry on
 * without its profiler.
 */
#ifndef RVPROF_H
#define RVPROF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rvprof rvprof;

enum rvprof_status {
  RVPROF_OK = 0,
  RVPROF_FAILED = 1, /* A file or memory could not be had. rvprof_error says which. */
  RVPROF_USAGE = 2,  /* A wrong option, record or order of calls. rvprof_error says which. */
  RVPROF_DONE = 3    /* "max-instructions" is reached, and further records are ignored. */
};

enum rvprof_flag {
  /* `cycle` is valid. The first record decides whether the profile has cycles. */
  RVPROF_HAS_CYCLE = 1 << 0,
  /* The instruction trapped: it costs cycles, but is not counted and writes no register. */
  RVPROF_TRAP = 1 << 1,
  /* The first instruction of a trap handler. */
  RVPROF_INTR = 1 << 2,
  /* `rd` was written, with a value that the source cannot see. */
  RVPROF_RD_UNKNOWN = 1 << 3,
  /* Records of this hart were lost before this one, so a surprising pc is no trap. */
  RVPROF_AFTER_GAP = 1 << 4,
  /* An instruction retired, but its record is damaged. Only `hart` is valid. */
  RVPROF_DAMAGED = 1 << 5
};

/* One retired instruction. Zero it and set `size` and `pc`; each further field makes the profile
 * better. Later releases may append fields, and read only as much as `size` covers. */
struct rvprof_record {
  uint32_t size;  /* sizeof(struct rvprof_record) */
  uint32_t insn;  /* The instruction word, 16 bits if compressed. 0: read it from the ELF. */
  uint32_t hart;  /* Any number. Each hart's records come in program order. */
  uint32_t flags; /* enum rvprof_flag */
  uint64_t pc;    /* Zero-extended on RV32, as is rd_value. */
  uint64_t cycle; /* When it retired. A 32-bit counter may wrap. */
  uint64_t rd_value;
  uint64_t rd; /* The integer register written, or 0. Of several, give sp. */
};

/* The library's version, such as "1.2.3". The string is static. */
const char *rvprof_version(void);

/* A profiler with default options, or NULL without memory. The caller frees it. */
rvprof *rvprof_new(void);

/* Sets an option, before rvprof_open. Names and values are those of rvprof-live's flags:
 * ("elf", "fw.elf"), ("out", "dir"), ("max-depth", "500"). A switch takes NULL. Both are copied. */
enum rvprof_status rvprof_set(rvprof *profiler, const char *option, const char *value);

/* Reads the ELFs, reserves all tables, and makes sure that the output folder can be written. */
enum rvprof_status rvprof_open(rvprof *profiler);

/* Counts one instruction. It never allocates, does no I/O, and does not keep `record`, which must
 * not be NULL. */
enum rvprof_status rvprof_retire(rvprof *profiler, const struct rvprof_record *record);

/* Charges `amount` events to the record that was retired last. `counter` is a position, from 0, in
 * the "counters" option; any other is ignored. */
void rvprof_count(rvprof *profiler, unsigned counter, uint64_t amount);

/* Stops and restarts counting on all harts. Keep sending records, so that the stacks stay right. */
void rvprof_pause(rvprof *profiler);
void rvprof_resume(rvprof *profiler);

/* Writes the profile so far to the output folder, replacing each file atomically. Counting may go
 * on afterwards. */
enum rvprof_status rvprof_write(rvprof *profiler);

/* One line on the latest failure, or "". It lasts until the next call with this handle. */
const char *rvprof_error(const rvprof *profiler);

/* Frees the profiler. It writes nothing. */
void rvprof_free(rvprof *profiler);

#ifdef __cplusplus
}
#endif

#endif
