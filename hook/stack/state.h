/* The stack rules' state: the shadow stacks, and what is known of each hart's registers. The rules
 * know nothing of costs or regions. docs/stacks.md states them. */
#pragma once
#include "code/functions.h"
#include "code/masking.h"
#include "isa/mode.h"
#include "stack/history.h"

enum rvp_frame_kind {
  RVP_FRAME_ROOT, /* Nothing is known of its caller. */
  RVP_FRAME_CALL,
  RVP_FRAME_TRAP,    /* [trap], [exception], [signal], or an ecall's */
  RVP_FRAME_HANDLER, /* Always directly above a trap frame. */
  RVP_FRAME_TAIL     /* It returns with the nearest frame below that is no tail call. */
};

/* A branch or jump: its code, or RVP_NONE, and the function that ran it. */
struct rvp_jump {
  uint32_t code, function;
};

/* A jump or exception that was pending when a trap arrived. It is applied when the trap returns. */
struct rvp_pending {
  uint64_t pc; /* With `reported`, the code of the jump. */
  uint32_t reported;
  uint32_t exception;     /* The frame of an exception whose handler had not begun, or RVP_NONE. */
  struct rvp_jump branch; /* One whose outcome shows only when the trap returns. */
  bool has_jump;
  bool may_restart; /* It is no jump, but micro-operations that may start again. */
};

#define RVP_NOTHING_PENDING ((struct rvp_pending){.exception = RVP_NONE, .branch.code = RVP_NONE})

/* A tail call's frame has the return, sp, use and segment of its chain's first frame. */
struct rvp_frame {
  /* This much is the same for each call from one site. */
  uint32_t function;
  uint32_t call_site; /* A code, or RVP_NONE. */
  enum rvp_frame_kind kind;
  bool is_jumped_to;       /* A tail call entered it, at `tail_sp`. It may have replaced a call. */
  bool is_indirect;        /* That tail call was an indirect one. */
  bool is_millicode;       /* It was called through x5, and may return with another sp. */
  bool is_shown;           /* It is open in the history. */
  uint64_t return_address; /* In a trap frame, the pc that was to run next. It may be unknown. */
  struct rvp_link *link;   /* The call's shortcut, or NULL. The rules only hand it on. */

  uint64_t sp, tail_sp;  /* At the call, and at the tail call. They may be unknown. */
  int64_t used, deepest; /* The stack's `used` at the call, and its greatest since. */
  uint32_t segment;      /* The stack's, at the call. */

  /* The rest is for trap frames. */
  bool has_trampoline; /* Its handler has left by a trap return, and will be entered again. */
  bool awaits_cause;   /* Its handler's first read of mcause or scause would give its cause. */
  uint8_t level;       /* enum rvp_level */
  uint32_t handler;
  uint64_t vector, start;
  uint64_t root;          /* The space of the process that it struck, or 0. */
  int64_t deepest_shared; /* `deepest` when its handler took a stack of its own, or INT64_MAX. */
  struct rvp_pending pending;
};

/* Frames that a stack keeps beyond --max-depth, so that the innermost calls still follow the rules.
 * When they run out, the oldest are folded into the first of them, which then stands for many. */
enum { RVP_SPARE_FRAMES = 32 };

/* The shadow stack of one task. */
struct rvp_stack {
  struct rvp_frame *frames;
  uint32_t depth;
  uint32_t folded; /* Calls that frames[max_depth] stands for, besides its own. */
  uint32_t traps;  /* Trap frames on it. */
  uint32_t thread; /* The counters' name for it in a process; else RVP_NONE. */
  uint32_t entry;  /* Its entry function, or RVP_NONE if its start was not seen. */
  bool is_lost;
  bool is_shown; /* It last ran inside the region, so the history has its frames. */
  struct rvp_lane lane;
  const struct rvp_hart_state *hart; /* That ran it last. */
  struct rvp_pending pending;

  /* Stack use, in bytes. It runs on where sp is loaded, as when a handler takes its own stack. */
  int64_t used, peak;
  uint32_t segment;      /* Changes whenever sp is loaded rather than stepped. */
  uint32_t task_segment; /* The segment that the outermost trap interrupted. */
  bool is_loading_sp;    /* What is next added to sp may be part of its new value. */
  bool has_low_half;     /* The addi of that `la sp` has run, so only a step up still is. */

  /* Where a handler left its task's stack, and the segment that began when it loaded that sp again.
   * Until then that is `task_segment`. */
  uint64_t left_sp;
  int64_t left_used;
  uint32_t back_segment;

  /* If the outermost trap struck on another task's stack, that task, numbered as in a lane; else 0.
   * Its stack use is this one's plus the offset. */
  uint32_t lender;
  int64_t lender_offset;

  /* While it is parked, it expects to go on in frames[wait_depth - 1], with this sp. */
  uint64_t wait_sp;
  uint64_t wait_root; /* The space that it goes on in, or 0 for the global one. */
  uint32_t wait_depth;
  bool may_share_sp; /* The trap struck code that had loaded sp, such as an idling scheduler. */
  struct rvp_stack *older, *newer; /* Among the parked. `older` also lists the free ones. */
  struct rvp_stack *same_bucket;
};

/* A copy of the bits of mstatus that mask interrupts, and the privilege mode. */
struct rvp_status {
  uint16_t bits, unknown;
  uint8_t mode; /* enum rvp_mode */
  struct {
    uint16_t bits, unknown;
    uint8_t mode;
  } before_trap; /* The latest one. */
  bool has_been_accessed;
  bool is_assumed;       /* The run may have begun late: it has not set mtvec or mstatus yet. */
  bool is_mpp_from_trap; /* No instruction has read or written MPP since a trap set it. */
  bool is_in_nmi;
  bool lacks_mpp; /* It read as a lower mode where it had to be machine mode. */
  enum rvp_masking masking, masking_at_trap; /* What follows from those, now and then. */
};

/* What a trap return into a process does. See processes.h. */
struct rvp_homecoming {
  enum {
    RVP_UNFORESEEN,
    RVP_TO_OWN_TRAP, /* It ends the trap at `index` of the hart's stack. */
    RVP_TO_PARKED,
    RVP_TO_SIGNAL,
    RVP_TO_CHILD,  /* Of the fork at `index`. */
    RVP_TO_THREAD, /* The same, or of the running thread if that is RVP_NONE. */
    RVP_TO_PROGRAM
  } kind;
  uint32_t index;
};

struct rvp_hart_state {
  uint64_t x[RVP_REGISTERS + 1]; /* The last is always unknown. */
  struct rvp_stack *stack;
  struct rvp_frame *top;         /* The stack's innermost frame. */
  const struct rvp_code *latest; /* The instruction that the rules are to follow, or NULL. */
  /* Where the source says that it led, or RVP_UNKNOWN. Like a register's, that is no
   * home address. */
  uint64_t next_pc;
  uint32_t id, index;
  uint32_t micro_operations; /* Records of the latest instruction, beyond its first. */
  bool has_trapped;          /* The latest instruction raised an exception. */
  bool is_after_gap;         /* Records were lost after it. */

  /* What the rules have found about the record that they follow. */
  bool restarts;  /* It starts interrupted micro-operations again, and was counted before. */
  bool was_reset; /* It is the first after a reset. */
  bool has_entered_trap;
  struct rvp_jump taken; /* A branch or jump that led to the code `taken_to`. */
  uint32_t taken_to;

  struct rvp_status status;
  bool is_shown;      /* It runs inside the region, so the history has its events. */
  uint64_t hidden_at; /* The moment at which that last ended. */

  uint64_t overwritten_base; /* rs1 of the latest jump that linked through that same register. */
  uint64_t below_sp;         /* The latest address that was computed for an alloca. */
  uint64_t epc[RVP_LEVELS];  /* As software has written it since the latest trap. */
  bool has_written_epc;
  uint64_t tvec[RVP_LEVELS];                           /* mtvec and stvec, as they were written. */
  uint64_t vector[RVP_LEVELS], vector_end[RVP_LEVELS]; /* The home of what they point to. */
  uint64_t first_pc;

  struct rvp_spaces *spaces;
  uint64_t root;      /* From satp; see rvp_root_of. */
  bool is_homecoming; /* The latest instruction is a trap return into a process. */
  struct rvp_homecoming homecoming;
};

/* What the source says of the record that is being followed. */
struct rvp_arrival {
  bool is_marked; /* It is a handler's first instruction. */
  bool has_cause, is_interrupt;
  uint64_t cause; /* Without the interrupt bit. */
};

struct rvp_rules {
  struct rvp_hart_state *hart; /* The latest record's. */
  uint64_t now;                /* That hart's time, before the record that is being followed. */
  struct rvp_arrival arrival;
  struct rvp_counters *counters; /* Only the moves and their events know what this is. */
  struct rvp_history history;
  struct rvp_codes *codes;
  const struct rvp_image *image;
  struct rvp_doubts *doubts;
  uint32_t max_depth, max_parked, hart_count;
  bool replaces_tail_calls;
  bool has_sp;             /* The source has reported sp. */
  bool has_lower_modes;    /* The core has more than machine mode, and they could be followed. */
  bool has_lost_mode;      /* They could not. */
  bool has_unseen_masking; /* mstatus was changed by a register whose value was not known. */
  bool repeats_words;      /* It gives each micro-operation the word of the whole instruction. */

  struct rvp_table vectors; /* struct rvp_vector */
  struct rvp_forks *forks;  /* See processes.h. */
  struct rvp_stack *stacks, *free_stacks;
  struct rvp_frame *frames;
  uint32_t stack_count;
  struct rvp_stack *oldest_parked, *newest_parked, **parked_by_sp;
  uint32_t parked_count, bucket_mask;
};

static inline uint64_t rvp_register(const struct rvp_hart_state *hart, unsigned reg) {
  return reg ? hart->x[reg] : 0;
}

/* The space of the process whose own code the hart runs, or 0 if it runs none's. */
static inline uint64_t rvp_user_root(const struct rvp_hart_state *hart) {
  return hart->status.mode == RVP_USER_MODE ? hart->root : 0;
}

/* The home of a run-time address, in the space that the hart fetches from. It may be unknown. */
static inline uint64_t rvp_home(const struct rvp_hart_state *hart, uint64_t address) {
  if (!RVP_UNLIKELY(hart->spaces->translates) || address == RVP_UNKNOWN) return address;
  return address + rvp_space_find(rvp_space_of(hart->spaces, rvp_user_root(hart)), address).shift;
}

static inline bool rvp_may_equal(uint64_t a, uint64_t b) {
  return !RVP_UNLIKELY(a != b) || a == RVP_UNKNOWN || b == RVP_UNKNOWN;
}

/* How far sp moved down. RV32 values are zero-extended, and a stack may start at 2^32. */
static inline int64_t rvp_sp_growth(uint64_t before, uint64_t after) {
  return (before | after) >> 32 ? (int64_t)(before - after) : (int32_t)(before - after);
}

/* Whether a handler runs on another stack than its task's. */
static inline bool rvp_is_on_handler_stack(const struct rvp_stack *stack) {
  return stack->traps && stack->segment != stack->task_segment &&
         stack->segment != stack->back_segment;
}

/* A chain is a frame and the tail calls above it. This is the first frame of the top one. */
static inline struct rvp_frame *rvp_chain_first(const struct rvp_hart_state *hart) {
  struct rvp_frame *frame = hart->top;
  while (frame->kind == RVP_FRAME_TAIL) frame--;
  return frame;
}

static inline uint32_t rvp_chain_start(const struct rvp_hart_state *hart) {
  return (uint32_t)(rvp_chain_first(hart) - hart->stack->frames);
}

/* The frame of this function in the top chain, or NULL. */
static inline const struct rvp_frame *rvp_chain_find(const struct rvp_hart_state *hart,
                                                     uint32_t function) {
  const struct rvp_frame *frame = hart->top;
  while (frame->function != function && frame->kind == RVP_FRAME_TAIL) frame--;
  return frame->function == function ? frame : NULL;
}

/* The index of the innermost trap frame, or RVP_NONE. */
static inline uint32_t rvp_innermost_trap(const struct rvp_stack *stack) {
  if (!stack->traps) return RVP_NONE;
  uint32_t index = stack->depth - 1;
  while (stack->frames[index].kind != RVP_FRAME_TRAP) index--;
  return index;
}
