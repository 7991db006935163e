/* Processes: code that runs in user mode with paging on. The rules need nothing from the kernel.
 * Each new process, thread and signal shows in the trap return that first reaches it. */
#pragma once
#include "stack/calls.h"

enum { RVP_FORKS = 32 };

/* The latest system calls that may make a child, each with the frames that the child would have. */
struct rvp_forks {
  uint64_t turn;
  struct rvp_fork {
    uint64_t turn;          /* 0 if it is empty. */
    uint64_t root, pc;      /* The caller's space, and the run-time address that it returns to. */
    struct rvp_stack stack; /* With frames of its own, the last of which is the call's. */
  } items[RVP_FORKS];
  struct rvp_frame frames[]; /* As many for each as for any stack. */
};

/* Works out what a hart's trap return into a process does, and prepares the space for it. That must
 * come before its target, the run-time address `pc`, is translated. `pc` may be unknown. */
void rvp_processes_foresee(const struct rvp_rules *rules, struct rvp_hart_state *hart, uint64_t pc);

/* rvp_flow_reach, for a `to` that is a process's code. */
enum rvp_transfer rvp_processes_reach(struct rvp_rules *rules, const struct rvp_code *from,
                                      const struct rvp_code *to);

/* The top frame is that of a trap out of a process. */
void rvp_processes_note_trap(struct rvp_rules *rules);

/* Tells the counters of a thread that starts at `to`, on the hart's empty stack. */
void rvp_processes_report(struct rvp_rules *rules, enum rvp_birth birth, uint32_t parent,
                          const struct rvp_code *to);

/* Whether this is a signal handler's return, which leads to the code that calls sigreturn. */
bool rvp_processes_leave_signal_handler(struct rvp_rules *rules, const struct rvp_code *to);
