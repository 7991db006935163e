/* What rvprof's own front ends may do with a handle, beyond rvprof.h. */
#pragma once
#include "isa/isa.h"
#include "options/options.h"
#include "profile/profile.h"
#include "stack/history.h"

struct rvp_progress {
  uint64_t records;      /* Trapping ones too. 0: nothing has arrived. */
  uint64_t refused;      /* Those of harts beyond --max-harts. */
  uint64_t instructions; /* Inside the counted region or not. */
  bool has_cycles;
  unsigned xlen;     /* The first ELF's, or 0. */
  uint32_t function; /* Where the latest record ran, if there is one. */
};

/* The handle's options: to set before rvprof_open, and to read afterwards. */
struct rvp_options *rvp_profiler_options(rvprof *profiler);

/* The rest need an open handle. */

/* The profile so far, with open frames as if closed. The caller frees it. NULL on failure. */
struct rvp_profile *rvp_profiler_snapshot(rvprof *profiler, struct rvp_error *error);

struct rvp_progress rvp_profiler_progress(const rvprof *profiler);

/* The ELFs. Any thread may look addresses up in them. */
const struct rvp_image *rvp_profiler_image(const rvprof *profiler);

/* Has `listener` hear each event as it happens, which costs the shortcuts. Call it before the first
 * record. */
void rvp_profiler_listen(rvprof *profiler, rvp_event_listener *listener, void *context);

/* rvprof_retire_block without its checks and its copy. The block must be valid, and its code
 * readable for RVP_BLOCK_PADDING bytes past its end. Its pc, length and code are used up. */
enum { RVP_BLOCK_PADDING = 16 };
enum rvprof_status rvp_profiler_retire_block(rvprof *profiler, struct rvprof_block *block);

/* Whether a block should end with this instruction, for its figures to be exact. */
bool rvp_ends_block(uint32_t word, unsigned xlen);

/* Whether a block that ends with it needs the registers. So does one that leads to an RTOS's
 * function whose arguments are read; the second function marks where in a page those start. */
bool rvp_needs_registers(uint32_t word, unsigned xlen);
void rvp_profiler_mark_kernel_calls(const rvprof *profiler, bool by_offset[RVP_PAGE_SIZE]);

/* Any other block may give this for sp, and anything for the rest. */
extern const uint64_t rvp_unknown_sp;

/* With --data, a block should also end at each of these, with all registers. If the last function
 * names a register, what that held before is its operand. */
bool rvp_profiler_counts_data(const rvprof *profiler);
bool rvp_may_load_or_store(uint32_t word);
unsigned rvp_overwritten_base(uint32_t word, unsigned xlen);

/* The demangled, printable name of a function in an event or in the progress. The caller frees it.
 * NULL without memory. */
char *rvp_profiler_function_name(const rvprof *profiler, uint32_t function);
