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
  RVPROF_DAMAGED = 1 << 5,
  /* With RVPROF_INTR: `cause` is valid. */
  RVPROF_HAS_CAUSE = 1 << 6,
  /* In a block: `operand` is valid. */
  RVPROF_HAS_OPERAND = 1 << 7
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
  uint64_t rd;    /* The integer register written, or 0. Of several, give sp. */
  uint64_t cause; /* Why the handler was entered: as in mcause, but an interrupt sets bit 63. */
};

enum { RVPROF_LONGEST_BLOCK = 4096 };

/* Instructions at consecutive addresses that retired one after the other. Blocks have no cycles.
 * Stacks are right wherever blocks end. Stack use is exact if a block ends at each write to sp
 * other than `addi sp, sp, N`, and at each address below sp that is computed for an alloca.
 * Interrupt masking and trap causes need one to end at each CSR instruction. The "data" option
 * needs one to end at each load and store, with its operand, or some cannot be placed. */
struct rvprof_block {
  uint32_t size;   /* sizeof(struct rvprof_block) */
  uint32_t length; /* In bytes, up to RVPROF_LONGEST_BLOCK. */
  uint32_t hart;
  /* RVPROF_INTR, RVPROF_HAS_CAUSE and RVPROF_AFTER_GAP are of the first instruction. RVPROF_TRAP is
   * of the last, and an ecall needs it. */
  uint32_t flags;
  uint64_t pc;       /* Of the first instruction. Zero-extended on RV32, as is next_pc. */
  uint64_t next_pc;  /* Where the last one led, even if a trap then came first. */
  const void *code;  /* The `length` bytes, as they were fetched. */
  const uint64_t *x; /* The 32 integer registers after the last instruction, or NULL. */
  uint64_t cause;    /* As in a record. */
  uint32_t xlen;     /* 32 or 64. On RV32, the upper halves of `x` are ignored. */
  uint64_t operand;  /* What the last instruction's rs1 held. It helps where that is also its rd. */
};

/* The library's version, such as "1.2.3". The string is static. */
const char *rvprof_version(void);

/* A profiler with default options, or NULL without memory. The caller frees it. */
rvprof *rvprof_new(void);

/* Sets an option, before rvprof_open. Names and values are those of rvprof-live's flags:
 * ("elf", "fw.elf"), ("out", "dir"), ("max-depth", "500"). A switch takes NULL. Both are copied. */
enum rvprof_status rvprof_set(rvprof *profiler, const char *option, const char *value);

/* Reads the ELFs, reserves all tables, and locks the output folder until rvprof_free. */
enum rvprof_status rvprof_open(rvprof *profiler);

/* The output folder in use, or "" if there is none. It is the "out" option, DIR, unless another run
 * had locked that: then it is DIR.2, DIR.3 and so on. It lasts until the next rvprof_write. */
const char *rvprof_folder(const rvprof *profiler);

/* Counts one instruction. It never allocates, does no I/O, and does not keep `record`, which must
 * not be NULL. */
enum rvprof_status rvprof_retire(rvprof *profiler, const struct rvprof_record *record);

/* Counts a block as rvprof_retire would its instructions, but for about the cost of one. It keeps
 * no pointer. A hart's blocks and records may be mixed. */
enum rvprof_status rvprof_retire_block(rvprof *profiler, const struct rvprof_block *block);

/* Charges `amount` events to the record that was retired last. `counter` is a position, from 0, in
 * the "counters" option; any other is ignored. */
void rvprof_count(rvprof *profiler, unsigned counter, uint64_t amount);

/* The same for events that an instruction raises before it retires, such as a mispredict. Call it
 * before that instruction's record; `pc` may be the address of any of its bytes. They are charged
 * to the hart's next record there. If more than `in_flight` others retire first, the instruction
 * was squashed, and they are counted apart. From the first call on, records cost more. */
void rvprof_count_at(rvprof *profiler, unsigned counter, uint64_t amount, uint32_t hart,
                     uint64_t pc, uint32_t in_flight);

/* Gives the levels of a hart's interrupt requests whenever they change, for interrupt latency. Bit
 * N of `lines` is the request with cause N, as in mip. `cycle` is by the records' clock. Call it
 * after that cycle's records, and not before the hart's first. */
void rvprof_request_interrupts(rvprof *profiler, uint32_t hart, uint64_t lines, uint64_t cycle);

/* Stops and restarts counting on all harts. Keep sending records, so that the stacks stay right. */
void rvprof_pause(rvprof *profiler);
void rvprof_resume(rvprof *profiler);

/* Writes the profile so far to the output folder, replacing each file atomically. Counting may go
 * on afterwards. The profile says that the run is "finished", or at its "limit". */
enum rvprof_status rvprof_write(rvprof *profiler);

/* The same, with the ending named: one of those two, "signal", "snapshot" or "failed". A gate then
 * cannot take a run that is still going, or that went wrong, for a fast one. */
enum rvprof_status rvprof_write_as(rvprof *profiler, const char *ending);

/* One line on the latest failure, or "". It lasts until the next call with this handle. */
const char *rvprof_error(const rvprof *profiler);

/* Frees the profiler. It writes nothing. */
void rvprof_free(rvprof *profiler);

#ifdef __cplusplus
}
#endif

#endif
