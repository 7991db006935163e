/* What rvprof_monitor.sv imports. None of it fails: a problem is printed, and the simulation goes
 * on without the profiler. Verilator serialises these calls, though not onto one thread. */
#pragma once

struct rvp_monitor;

/* Registers an instance, before rvprof_dpi_start. `names` lists its `counters`, or is empty. The
 * result lasts as long as the process. */
struct rvp_monitor *rvprof_dpi_attach(const char *path, const char *names, int counters);

/* The process's command line is read directly. A testbench can also give Verilator arguments of its
 * own, which can only be asked for one by one: the first function gives the start of each in turn,
 * then "", and the second takes the rest of one that is present. */
const char *rvprof_dpi_next_plusarg(void);
void rvprof_dpi_plusarg(const char *rest);

/* Opens the profiler, if the options ask for one. Only the first call does anything. */
void rvprof_dpi_start(void);

/* The hart id of the records that follow. */
void rvprof_dpi_select_hart(struct rvp_monitor *monitor, unsigned id);

/* The RVFI flags of the next record, unless it is merely valid. */
void rvprof_dpi_flag(struct rvp_monitor *monitor, unsigned char valid, unsigned char trap,
                     unsigned char intr);

/* Returns 1, once, when "max-instructions" is reached and the profile is written. */
int rvprof_dpi_retire(struct rvp_monitor *monitor, unsigned long long cycle, unsigned long long pc,
                      unsigned insn, unsigned long long rd, unsigned long long rd_value);

/* Charges the record before. `counter` is a position in this instance's names. */
void rvprof_dpi_count(struct rvp_monitor *monitor, int counter, unsigned long long amount);

/* An instance's final block. The profile is written at the last of them. */
void rvprof_dpi_finish(void);

/* For a testbench, in SystemVerilog or C++, at any time. */
void rvprof_dpi_pause(void);
void rvprof_dpi_resume(void);
