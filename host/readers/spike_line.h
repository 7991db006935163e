/* The grammar of one line of a Spike log, from v1.0.0 on. It keeps no state. */
#pragma once
#include "readers/scan.h"
#include "rvprof.h"

enum rvp_spike_kind {
  RVP_SPIKE_OTHER,       /* Nothing that Spike is known to print. */
  RVP_SPIKE_COMMIT,      /* core   0: 3 0x80000014 (0x1141) x2  0x80020ff0 */
  RVP_SPIKE_DISASSEMBLY, /* core   0: 0x80000020 (0x00008082) ret */
  RVP_SPIKE_EXCEPTION,   /* core   0: exception trap_breakpoint, epc 0x80000024 */
  RVP_SPIKE_INTERRUPT,   /* core   0: exception interrupt #7, epc 0x80000030 */
  RVP_SPIKE_REPEAT,      /* core   0: Executed 12 times */
  RVP_SPIKE_REMARK       /* A symbol or a tval, which nothing needs. */
};

struct rvp_spike_line {
  enum rvp_spike_kind kind;
  bool whole;        /* If not, the rest holds what stood before the damage. */
  bool names_hart;   /* v1.0.0's commit lines do not. */
  bool has_pc;       /* And the instruction, where the line has one. */
  bool mixes_widths; /* A value or address is not as wide as the pc. */
  uint8_t pc_digits;
  const char *start, *reach;   /* Where it begins, and how far it made sense. */
  struct rvprof_record record; /* Of several registers written, sp or else the first. */
  struct rvp_text number;      /* The digits of `record.rd_value`, or of the count of repeats. */
};

/* Parses a line that starts exactly here. */
struct rvp_spike_line rvp_spike_parse(struct rvp_text text);

/* Parses the first line of Spike's that starts anywhere in `text`. `start` is NULL without one. */
struct rvp_spike_line rvp_spike_search(struct rvp_text text);
