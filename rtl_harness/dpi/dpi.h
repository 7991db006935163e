/* What the SystemVerilog modules import, and ../vpi passes on for the Verilog ones. None of it
 * fails: a problem is printed, and the simulation goes on without the profiler. Models may call
 * from several threads at once. A testbench that was built with an earlier monitor must keep
 * running, so a function keeps its arguments. */
#pragma once
#include <stdint.h>

/* A chandle, but no pointer: Verilator's --savable carries it into another process. */
typedef uintptr_t rvp_handle;

/* Registers an instance, before rvprof_dpi_start. `names` lists its `counters`, or is empty. */
rvp_handle rvprof_dpi_attach(const char *path, const char *names, int counters);

/* A restored model's instances attach one by one, as each first retires, and the first starts the
 * profiler. So each keeps what the first function gave after the start, and hands it to the second.
 */
const char *rvprof_dpi_all_counters(void);
void rvprof_dpi_expect_counters(const char *names);

/* The process's command line is read directly. A testbench can also give Verilator arguments of its
 * own, which can only be asked for one by one: the first function gives the start of each in turn,
 * then "", and the second takes the rest of one that is present. */
const char *rvprof_dpi_next_plusarg(void);
void rvprof_dpi_plusarg(const char *rest);

/* Opens the profiler, if the options ask for one. Only the first call does anything. */
void rvprof_dpi_start(void);

/* The hart id of the records that follow. */
void rvprof_dpi_select_hart(rvp_handle handle, unsigned id);

/* The RVFI flags of the next record, unless it is merely valid. */
void rvprof_dpi_flag(rvp_handle handle, unsigned char valid, unsigned char trap,
                     unsigned char intr);

/* Which signals of the next sample have a bit that is X or Z, as in rvfi/unknown.h. rvfi_valid is
 * named by a call of its own, which no sample need follow. */
void rvprof_dpi_unknown(rvp_handle handle, unsigned signals);

enum {
  RVP_DPI_GO_ON,
  RVP_DPI_FINISH, /* "max-instructions" is reached, and the profile is written. */
  RVP_DPI_ATTACH  /* The model was restored: attach, start, and send the record again. */
};

int rvprof_dpi_retire(rvp_handle handle, unsigned long long cycle, unsigned long long pc,
                      unsigned insn, unsigned long long rd, unsigned long long rd_value);

/* Charges the record before. `counter` is a position in this instance's names. */
void rvprof_dpi_count(rvp_handle handle, int counter, unsigned long long amount);

/* The monitor at or under the instance `name`, which is in the same scope as `path`. For "", it
 * is the one monitor in the innermost scope around `path` that has any. If there is none, the
 * handle is no monitor's, and that is said if `is_required`. */
rvp_handle rvprof_dpi_find(const char *path, const char *name, unsigned char is_required);

/* The interrupt requests of a monitor's hart change from `earlier` to `lines`, before or after that
 * cycle's records. 0 if the handle is no monitor's. */
unsigned char rvprof_dpi_request(rvp_handle handle, unsigned long long cycle,
                                 unsigned long long earlier, unsigned long long lines);

/* Gives a monitor one more counter, which is fed by address. rvprof_dpi_expect_counters must have
 * had its name. The result is its position in the monitor's names, or -1. */
int rvprof_dpi_add_counter(rvp_handle handle, const char *name);

/* As rvprof_count_at, before or after that cycle's records. 0 if the handle is no monitor's. */
unsigned char rvprof_dpi_count_at(rvp_handle handle, int counter, unsigned long long amount,
                                  unsigned long long cycle, unsigned long long pc,
                                  unsigned in_flight);

/* An instance's final block calls the first, and the second if that returns 1. The profile is
 * written when no instance is left. `failed` says that the simulator has seen an error. */
int rvprof_dpi_detach(rvp_handle handle, unsigned char failed);
void rvprof_dpi_finish(void);

/* For a testbench, in SystemVerilog or C++, at any time. */
void rvprof_dpi_pause(void);
void rvprof_dpi_resume(void);

/* Each ends the profile that is being counted. The first begins another, in the folder `name` of
 * the output folder, with these ELFs in place of the options' unless `elf` is empty. */
void rvprof_dpi_begin_profile(const char *name, const char *elf);
void rvprof_dpi_end_profile(unsigned char failed);

/* The first gives a key that changes when the name of a hart's function, or of its task, does. The
 * second gives that name as a Verilog string, whose last character is lowest. Key 0 is "". */
enum { RVP_DPI_NAME_WORDS = 16 };
unsigned long long rvprof_dpi_current(unsigned id, unsigned char of_task);
void rvprof_dpi_name(unsigned long long key, uint32_t words[RVP_DPI_NAME_WORDS]);
