"""Rewrites a recorded Spike run as each core's tracer would have printed it."""

import re
from dataclasses import dataclass

from support.firmware import corpus_log

ECALL = 0x73
ABI_NAMES = ["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]
ABI_NAMES += (
    [f"a{n}" for n in range(8)] + [f"s{n}" for n in range(2, 12)] + ["t3", "t4", "t5", "t6"]
)
CLOCK_PERIOD = 500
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

    @property
    def is_load(self):
        return self.word & 0x7F == 3 or self.word & 0xC001 == 0x4000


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


def cv32e40p(step):
    write = f" {f'x{step.rd}':>3}={step.value:08x}" if step.rd else ""
    head = f"{step.cycle * 3:12}.000 ns {step.cycle:15} {step.pc:08x} {step.word:08x}"
    return f"{head}     {'op x1, x2':36}{write}  x2:00000000\n"


def cva6_log(step):
    def exception(pc, cause):
        return f"Exception @{step.cycle * 20:10}, PC: {pc:016x}, Cause: {cause}\n"

    before = "" if step.interrupted is None else exception(step.interrupted, "Interrupt")
    if step.word == ECALL:
        return before + exception(step.pc, "Environment Call Machine Mode")
    write = f" {ABI_NAMES[step.rd]:4}:{step.value:016x}" if step.rd else ""
    head = f"{step.cycle * 20:8}ns {step.cycle:8} M {step.pc:016x} 0 {step.word:08x}"
    return f"{before}{head} {'op ra, sp':36}{write} sp  :{0:016x}\n"


def veer(step):
    write = f"{ABI_NAMES[step.rd]}={step.value:08x}" if step.rd else ""
    head = f"{step.cycle:10} : {'#7':>8} 0 {step.pc:08x} {step.word:08x}"
    if write and step.is_load:
        return f"{head}{'':28} ; op\n{step.cycle + 1:10} : {write:>41}                ; nbL\n"
    return f"{head}{write:>13}{'':15} ; op\n"


def neorv32(step):
    tag = " <TRAP_ENTRY>" * (step.interrupted is not None)
    return f"7 {step.cycle} 0x{step.pc:08x} 0x{step.short_word:8} M op x1, 12{tag}\n"


def rocket_commit(step):
    head, rd = f"3 0x{step.pc:010x} (0x{step.word:08x})", step.rd
    if rd and step.is_load:
        return f"{head} x{rd:2} p{rd:2} 0x{'X' * 16}\nx{rd:2} p{rd:2} 0x{step.value:016x}\n"
    return "" if step.word == ECALL else f"{head} x{rd:2} 0x{step.value:016x}\n"


def dromajo(step):
    tail = f" x{step.rd:2} 0x{step.value:016x}" if step.rd else ""
    tail += f" exception 11, tval {0:016x}" * (step.word == ECALL)
    return f"0 3 0x{step.pc:016x} (0x{step.word:08x}){tail}\n"


def gem5(step):
    """Each load takes a further line, as an instruction with micro-operations does."""
    head = f"{step.cycle * CLOCK_PERIOD:7}: system.cpu: T0 : 0x{step.pc:x} @main+4"
    tail = f" : op a0, a1 : IntAlu :  D=0x{step.value:016x}\n"
    return f"{head}   {tail}" + f"{head}. 1 : op : MemRead :  D=0x{0:016x}\n" * step.is_load


def plain_writes(step):
    marks = f"{int(step.word == ECALL)} {int(step.interrupted is not None)}"
    return f"{step.cycle} {step.pc:x} {step.word:x} {step.rd:02x} {step.value:x} {marks}\n"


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
    "plain-writes": plain_writes,
    "plain-times": lambda step: f"{step.cycle * CLOCK_PERIOD + 250} {step.pc:08x}\n",
    "plain-transcript": lambda step: f"# {step.cycle} {step.pc:08x} {step.short_word}\n",
    "renode-pc": lambda step: f"0x{step.pc:X}\n",
    "renode-opcode": lambda step: f"0x{step.pc:X}: 0x{step.short_word.upper()}\n",
    "cv32e40p": cv32e40p,
    "cva6-log": cva6_log,
    "veer": veer,
    "neorv32": neorv32,
    "rocket-commit": rocket_commit,
    "dromajo": dromajo,
    "gem5": gem5,
    "execlog": lambda step: f'0, 0x{step.pc:x}, 0x{step.word:x}, "op a0,a1"\n',
}
FLAGS = {
    "plain-writes": ["--columns=cycle,pc,insn,rd,wdata,trap,intr"],
    "plain-times": [f"--clock-period={CLOCK_PERIOD}"],
    "gem5": [f"--clock-period={CLOCK_PERIOD}"],
}


def trace(form, steps):
    return "".join(map(WRITERS[form], steps)).encode()
