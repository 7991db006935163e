/* What the ELF's code says about a function, for the few choices that cannot wait until it has run.
 *
 * Every scan reads forward from an address that is known to start an instruction, to the end of its
 * function and for at most 4 KiB. */
#pragma once
#include "image/image.h"
#include "isa/decode.h"

/* The ELF's instruction at an address that is known to start one. */
struct rvp_instruction rvp_scan_peek(const struct rvp_image *image, uint64_t pc);

/* Where the function around `pc` starts; `pc` itself if there is none, or in a .cold part. */
uint64_t rvp_scan_function_start(const struct rvp_image *image, uint64_t pc);

/* Whether the bytes before `pc` prove that an instruction starts there. */
bool rvp_scan_is_boundary(const struct rvp_image *image, uint64_t pc);

/* Whether a function returns or takes a new stack, whichever its code does first. */
enum rvp_manner { RVP_RETURNS, RVP_LOADS_SP, RVP_DOES_NEITHER };
enum rvp_manner rvp_scan_manner(const struct rvp_image *image, uint64_t pc);

/* Whether a trap return follows, before any write of a new vector. */
bool rvp_scan_has_trap_return(const struct rvp_image *image, uint64_t pc);

/* Whether a cm.pop follows that undoes this word, which is then a cm.push and no c.fsdsp. */
bool rvp_scan_has_pop(const struct rvp_image *image, uint64_t pc, uint32_t word);

/* Whether the code from `head` up to the backward jump at `jump` leaves sp alone, and has no other
 * way out than a conditional branch. Such code is a loop, and no subroutine. */
bool rvp_scan_is_loop(const struct rvp_image *image, uint64_t head, uint64_t jump);

/* Whether the code enables interrupts, waits in a loop or a call, and then takes a saved sp. */
bool rvp_scan_is_scheduler(const struct rvp_image *image, uint64_t pc);

/* Whether the code loads sp with anything but a constant. */
bool rvp_scan_takes_saved_sp(const struct rvp_image *image, uint64_t pc);

/* Whether the code at `pc` computes `address` as a constant, as by `la`. */
bool rvp_scan_has_constant(const struct rvp_image *image, uint64_t pc, uint64_t address);

/* Whether the code, or the function that it ends in, makes an ecall that no jump leads back to. */
bool rvp_scan_ends_in_ecall(const struct rvp_image *image, uint64_t pc);

/* What last happened to a caller-saved register in the function's code before `pc`: nothing, a
 * write, or a call or a store, after which its value is just left over. Where the function's start
 * is unknown or far, it counts as written. */
enum rvp_register_fate { RVP_UNTOUCHED, RVP_WRITTEN, RVP_CLOBBERED };
enum rvp_register_fate rvp_scan_register(const struct rvp_image *image, uint64_t pc, unsigned reg);
