"""Rewrites a recorded Spike run as each core's tracer would have printed it."""

import re
from dataclasses import dataclass

from support.firmware import corpus_log

ECALL = 0x73
COMMIT = re.compile(r"core +0: \d 0x(\w+) \(0x(\w+)\)(?:.*? x(\d+) +0x(\w+))?")
TRAP = re.compile(r"core +0: exception (interrupt)?.*epc 0x(\w+)")


@dataclass
class Step:
    pc: int
    word: int
    rd: int = 0
    value: int = 0
    cycle: int = 0
    interrupted: int | None = None  # The pc that an interrupt displaced, just before this step.

    @property
    def short_word(self):
        return f"{self.word:08x}" if self.word & 3 == 3 else f"{self.word:04x}"


def cost(step):
    """Made-up cycles. Like a real pipeline, it takes several to reach a handler."""
    return 1 + step.pc // 2 % 3 + 5 * (step.interrupted is not None)


def steps_of(case, first_cycle=100):
    """The case's only exceptions must be ecalls."""
    steps, interrupted, cycle = [], None, first_cycle
    for line in corpus_log(case).decode().splitlines():
        if commit := COMMIT.match(line):
            pc, word, rd, value = commit.groups("0")
            step = Step(int(pc, 16), int(word, 16), int(rd), int(value, 16))
        elif (trap := TRAP.match(line)) and not trap[1]:
            step = Step(int(trap[2], 16), ECALL)
        else:
            interrupted = int(trap[2], 16) if trap else interrupted
            continue
        step.interrupted, interrupted = interrupted, None
        cycle += cost(step) + 5 * (bool(steps) and steps[-1].word == ECALL)
        step.cycle = cycle
        steps.append(step)
    return steps


def cva6(step, header):
    fields = f"0x{step.pc:016x} (0x{step.word:08x})"
    write = f" x{step.rd:2} 0x{step.value:016x}" if step.rd else ""
    if step.interrupted is not None:
        header = "core   INTERRUPT 0: {fields} DASM({word:08x})"
    first = header.format(fields=fields, word=step.word, cycle=step.cycle % 2**32)
    return f"{first}\n3 0x{step.pc:016x} (0x{step.short_word}){write}\n"


def ibex(step, marked):
    mark = "-->" if step.word == ECALL else "==>" if step.interrupted is not None else ""
    word = f"{step.short_word:>8}" if marked else step.short_word
    write = f" {f'x{step.rd}':>3}=0x{step.value:08x}" if step.rd else ""
    columns = f"{2 * step.cycle:15}\t{step.cycle % 2**32:10}\t{step.pc:08x}\t{word}"
    return f"{columns}\t{mark * marked}op\tx1,x2\t  x1:0x00000000{write}\n"


def rocket(step):
    def line(cycle, retired, pc, word, rd=0, value=0):
        write = f"W[r{rd:2}={value:016x}][{int(rd != 0)}]"
        reads = 2 * f" R[r 0={0:016x}]"
        head = f"C0: {cycle % 2**32:10} [{int(retired)}] pc=[{pc:016x}]"
        return f"{head} {write}{reads} inst=[{word:08x}] DASM({word:08x})\n"

    displaced = "" if step.interrupted is None else line(step.cycle - 5, 0, step.interrupted, 1)
    return displaced + line(step.cycle, step.word != ECALL, step.pc, step.word, step.rd, step.value)


WRITERS = {
    "cva6-stock": lambda step: cva6(step, "core   0: {fields} DASM({word:08x})"),
    "cva6-stock-dasm": lambda step: cva6(step, "core   0: {fields} addi    sp, sp, -16"),
    "cva6-at": lambda step: cva6(step, "core   0: {fields} @{cycle:10} DASM({word:08x})"),
    "cva6-bar": lambda step: cva6(step, "{cycle:10} | core   0: {fields} jr      ra"),
    "cva6-second": lambda s: f"{s.cycle:20} 0x{s.pc:x} M (0x{s.word:08x}) DASM({s.word:08x})\n",
    "ibex-old": lambda step: ibex(step, marked=False),
    "ibex-new": lambda step: ibex(step, marked=True),
    "rocket": rocket,
    "plain": lambda step: f"{step.cycle},0x{step.pc:x},0x{step.short_word}\n",
    "plain-pc": lambda step: f"{step.cycle} {step.pc:08x}\n",
}


def trace(form, steps):
    return "".join(map(WRITERS[form], steps)).encode()
