/* The code part: what instruction, and which function, lies at each address that runs. It knows
 * nothing of stacks or costs. */
#pragma once
#include "code/doubts.h"
#include "code/elf_match.h"
#include "code/kernels.h"
#include "code/spaces.h"
#include "isa/decode.h"
#include "rvprof.h"
#include "support/table.h"

/* Stands for a register or address that is not known. No real pc or sp is odd. */
#define RVP_UNKNOWN UINT64_C(0x6b3f9d1c52e78a45)

#define RVP_ALWAYS_INLINE inline __attribute__((always_inline))
/* Keeps the compiler from loading what later steps need, which would spill registers. */
#define RVP_NEXT_STEP() __asm__ volatile("" ::: "memory")
#define RVP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* What is to happen when an address is reached. */
enum rvp_watch { RVP_STARTS_REGION = 1, RVP_STOPS_REGION = 2, RVP_CALLS_KERNEL = 4 };

struct rvp_watched_address {
  uint64_t pc;
  enum rvp_watch watch;
};

/* Whether the code before an ecall gives it a number. */
enum rvp_numbering { RVP_UNSCANNED, RVP_NUMBERED, RVP_UNNUMBERED, RVP_NUMBERED_BY_CALLER };

/* One instruction word at one home address, decoded when it first runs. */
struct rvp_code {
  struct rvp_row row;
  uint64_t pc;
  uint64_t target;   /* Of a direct jump or branch, or a constant for mtvec; else RVP_UNKNOWN. */
  uint32_t reported; /* The record's `insn`: it may be 0, an expansion, or a micro-operation. */
  uint32_t word;     /* The instruction that this stands for. */
  uint32_t function; /* The symbol that covers it, or RVP_NONE. */
  uint32_t label;    /* The inner label that stands here, or RVP_NONE. */
  uint32_t index;    /* Its row, or RVP_NONE if the table was full. */
  struct rvp_instruction instruction;
  uint8_t xlen;
  bool is_entry;           /* Its symbol starts here. */
  bool is_reset;           /* An ELF's entry point, unless that proved an ordinary function. */
  bool is_paired;          /* A jalr whose target is fixed by the lui or auipc before it. */
  bool is_micro_operation; /* Its record is one step of the Zcmp or Zcmt instruction at its pc. */
  bool calls_inward;       /* It has linked to a place in its own function, with no new frame. */
  bool has_effect;         /* It matters for more than the one register write in its record. */
  bool steps_sp;           /* If it writes sp, then by an amount, and not to another stack. */
  bool is_scanned, is_scheduler;
  bool is_outside;   /* No ELF has code here. */
  uint8_t watches;   /* enum rvp_watch. With any, it always goes by the rules. */
  uint8_t numbering; /* Of an ecall: enum rvp_numbering. */
};

/* What the ELF and the run have shown of a function. */
struct rvp_function_facts {
  uint32_t host;       /* For an inner label that was called: the symbol around it, plus one. */
  uint32_t visitor;    /* For an inner label: the function that first ran into it, plus one. */
  uint32_t task_exits; /* How often a task with this entry was left for good. */
  const struct rvp_kernel_call *kernel_call; /* Or NULL. */
  bool is_restore;                           /* Epilogue millicode. */
  bool has_booted;                           /* A reset has led to it. */
  bool starts_threads; /* What it calls through a pointer is a kernel thread's function. */
  bool is_scheduler;   /* As a task it starts afresh each time, and is never resumed. */
};

struct rvp_codes {
  struct rvp_table table;    /* struct rvp_code */
  struct rvp_table nameless; /* The entries of functions that no symbol covers. */
  struct rvp_spaces spaces;
  const struct rvp_image *image;
  struct rvp_doubts *doubts;
  uint32_t symbol_count;
  struct rvp_function_facts *facts; /* For each function. */
  struct rvp_elf_match *matches;    /* For each ELF. */
  struct rvp_elf_match *latest_to_differ;
  struct rvp_watched_address *watched; /* Owned. */
  uint32_t watched_count;
  bool has_zcm;        /* The core has shown Zcmp or Zcmt, and so has no c.fsdsp. */
  bool has_named_code; /* Some code that ran has a symbol. */
  bool has_fenced;     /* A fence.i has run. */
  bool has_changed;    /* A code was read anew, so whatever was cached about it is void. */
};

/* The code of a record. `latest` is the code that ran before it, or NULL. If the table is full, the
 * result is made in `spare`. */
const struct rvp_code *rvp_code_find(struct rvp_codes *codes, const struct rvprof_record *record,
                                     const struct rvp_code *latest, struct rvp_code *spare);

/* The latest code that has run at `pc`, or NULL. */
const struct rvp_code *rvp_code_starting(const struct rvp_codes *codes, uint64_t pc);

/* Whether this word is new at `pc`, and no ELF is known to have it there. */
bool rvp_code_is_strange(const struct rvp_codes *codes, uint64_t pc, uint32_t reported);

/* The code that has run and ends at `pc`, or NULL. Nothing else proves where it starts. */
const struct rvp_code *rvp_code_before(const struct rvp_codes *codes, uint64_t pc);

/* A code is constant for its users. These five tell it what the run has shown. */

/* Another record followed at the same pc, so the instruction is a 16-bit one in several steps. */
void rvp_code_learn_micro_operation(struct rvp_codes *codes, const struct rvp_code *code);
/* A jalr was jumped to, so the instruction before it does not fix its target. */
void rvp_code_learn_unpaired(struct rvp_codes *codes, const struct rvp_code *code);
/* What was read as c.fsdsp has jumped. False if the word is no jump in Zcmp or Zcmt either. */
bool rvp_code_learn_zcm_jump(struct rvp_codes *codes, const struct rvp_code *code);
void rvp_code_learn_inward_call(const struct rvp_code *code);
void rvp_code_learn_no_reset(const struct rvp_code *code);

/* Whether the code from here on is an RTOS's idle loop. See rvp_scan_is_scheduler. */
bool rvp_code_is_scheduler(const struct rvp_codes *codes, const struct rvp_code *code);

/* Whether an ecall's number register was set for it, and is not just left over. `call` is the call
 * of the ecall's function, or NULL. */
bool rvp_code_is_numbered(const struct rvp_codes *codes, const struct rvp_code *ecall,
                          const struct rvp_code *call, unsigned reg);

/* Whether this is a direct call of a function that has a kernel_call. */
bool rvp_code_calls_kernel(const struct rvp_codes *codes, const struct rvp_code *code);

static inline const struct rvp_code *rvp_code_at(const struct rvp_codes *codes, uint32_t index) {
  return (const struct rvp_code *)codes->table.rows + index;
}

/* A result of arithmetic on this code's registers. */
static inline uint64_t rvp_code_wrap(const struct rvp_code *code, uint64_t address) {
  return code->xlen == 32 ? (uint32_t)address : address;
}

/* The home of an address in this code's own ELF. `offset` is from its tag. */
static inline uint64_t rvp_code_nearby(const struct rvp_code *code, uint64_t offset) {
  return rvp_tag_of(code->pc) + rvp_code_wrap(code, offset);
}

static inline uint64_t rvp_code_next(const struct rvp_code *code) {
  return code->pc + code->instruction.length;
}

/* Whether a code that leads to `pc` does so as a taken branch or a jump. */
static inline bool rvp_code_jumps_to(const struct rvp_code *code, uint64_t pc) {
  const struct rvp_instruction *instruction = &code->instruction;
  return instruction->flow != RVP_FLOW_TRAP_RETURN &&
         (pc != rvp_code_next(code) ||
          (instruction->class == RVP_CLASS_JUMP && !instruction->may_be_plain));
}
