"""Traces of cores that no simulator here runs: a path through a program, written out by hand."""

import re
from dataclasses import dataclass

from support import firmware
from support.programs import run


@dataclass
class Path:
    """`code` has one function to a line, as `name: instruction; ...`. `steps` are `label*N`, for
    the N instructions from there on, and `xR=label` or `xR=0xVALUE` for what the last of them
    wrote. A label may have `+K` behind it, to start K instructions further on."""

    code: str
    steps: str
    stacks: dict  # Instructions by stack.

    def build(self, folder):
        functions = re.findall(r"(?m)^ *(\w+): (.*)", self.code)
        source = "".join(f"BEGIN({name})\n{body}\nEND({name})\n" for name, body in functions)
        (folder / "path.S").write_text(
            f'#include "asm.h"\n.option norvc\n.option norelax\n{source}'
        )
        flags = "-misa-spec=2.2 -march=rv32imc -mabi=ilp32 -nostdlib -Wl,-N,-Ttext=0x80000000"
        compiler = [firmware.TOOLCHAIN + "gcc", *flags.split(), f"-I{firmware.BOARD}"]
        run(*compiler, folder / "path.S", "-o", folder / "fw.elf")
        return folder / "fw.elf"

    def records(self, elf):
        """[pc, word, write] for each instruction."""
        listing = run(firmware.TOOLCHAIN + "objdump", "-dz", elf).stdout.decode()
        code = re.findall(r"(?m)^(8\w{7}):\t(\w+)", listing)
        labels = {name: pc for pc, name in re.findall(r"(?m)^(\w+) <(\w+)>:", listing)}

        def position(place):
            label, _, further = place.partition("+")
            return [pc for pc, _ in code].index(labels[label]) + int(further or 0)

        records = []
        for step in self.steps.split():
            if "=" in step:
                register, value = step.split("=")
                value = value if value.startswith("0x") else "0x" + code[position(value)][0]
                records[-1][2] = f" {register} {value}"
            else:
                place, _, count = step.partition("*")
                records += [[*line, ""] for line in code[position(place) :][: int(count or 1)]]
        return records

    def trace(self, elf, registers):
        lines = [
            f"core   0: 3 0x{pc} (0x{word}){write}" if registers else f"{cycle} {pc}"
            for cycle, (pc, word, write) in enumerate(self.records(elf), 1)
        ]
        return "\n".join([*lines, ""]).encode()


START = "_start: lui sp, 0x80100; jal f; 1: j 1b\n"
CALL_F = "_start x2=0x80100000 _start+1 x1=_start+2 "
CORE_V = ".insn b 0x0b, 7, a0, x3, 1f"
ANDES = ".insn 0x4035565b"  # beqc a0, 67, 12
RETIRQ = ".insn r 0x0b, 0, 2, x0, x0, x0"
JALMNXTI = "csrrw ra, 0x7ed, ra"

PATHS = {
    "core_v_branch": Path(
        START + f"f: {CORE_V}; nop; nop; 1: ret",
        CALL_F + "f f+3 _start+2",
        {"_start": 3, "_start;f": 2},
    ),
    "andes_branch": Path(
        START + f"f: {ANDES}; nop; nop; ret",
        CALL_F + "f f+3 _start+2",
        {"_start": 3, "_start;f": 2},
    ),
    "unknown_branch": Path(
        START + "f: .insn r 0x2b, 1, 0, a0, a1, a2; nop; nop; ret",
        CALL_F + "f f+3 _start+2",
        {"_start": 3, "_start;f": 2},
    ),
    "branch_to_another_function": Path(
        START + f"f: {CORE_V}; nop\ng: 1: ret",
        CALL_F + "f g _start+2",
        {"_start": 3, "_start;f": 1, "_start;f;g": 1},
    ),
    "branch_in_a_handler": Path(
        START + f"f: nop; ret\nirq: {CORE_V}; nop; 1: {ANDES}; nop; nop; mret",
        CALL_F + "f irq irq+2 irq+5 f+1 _start+2",
        {"_start": 3, "_start;f": 2, "[trap];irq": 3},
    ),
    "interrupt_after_a_branch": Path(
        START + f"f: {CORE_V}; nop; 1: ret\nirq: mret",
        CALL_F + "f irq f+2 _start+2",
        {"_start": 3, "_start;f": 2, "[trap];irq": 1},
    ),
    "jalmnxti": Path(
        START + f"f: nop; ret\nirq: {JALMNXTI}; mret\ntimer: ret\nuart: nop; ret",
        CALL_F + "f irq x1=irq timer irq x1=irq uart*2 irq*2 f+1 _start+2",
        {"_start": 3, "_start;f": 2, "[trap];irq": 4, "[trap];irq;timer": 1, "[trap];irq;uart": 2},
    ),
    "custom_call": Path(
        START + "f: mv s0, ra; .insn i 0x2b, 0, ra, a0, 0; jr s0\ng: ret",
        CALL_F + "f x8=_start+2 f+1 x1=f+2 g f+2 _start+2",
        {"_start": 3, "_start;f": 3, "_start;f;g": 1},
    ),
    "post_increment": Path(
        START + "f: lw a5, 0(sp); .insn i 0x0b, 2, a4, a5, 4; jr a5\ng: nop\nh: ret",
        CALL_F + "f x15=g f+1 x14=0x00000001 f+2 h _start+2",
        {"_start": 3, "_start;f": 3, "_start;f;h": 1},
    ),
    "hardware_loop": Path(
        START + "f: nop; nop; nop; ret",
        CALL_F + "f*3 f+1*2 f+1*3 _start+2",
        {"_start": 3, "_start;f": 8},
    ),
    "trap_return_to_the_next_address": Path(
        START + f"irq: nop; {RETIRQ}\nf: nop; ret",
        CALL_F + "irq*2 f*2 _start+2",
        {"_start": 3, "_start;f": 2, "[trap];irq": 2},
    ),
    "interrupt_at_the_entry_point": Path(
        "_start: nop; ret\nreset: lui sp, 0x80100; jal _start; 1: j 1b\nirq: mret",
        "reset x2=0x80100000 reset+1 x1=reset+2 irq _start*2 reset+2",
        {"reset": 3, "reset;_start": 2, "[trap];irq": 1},
    ),
    "reset_after_a_return": Path(
        START + "f: ret", CALL_F + "f " + CALL_F + "f _start+2", {"_start": 5, "_start;f": 2}
    ),
    "interrupt_after_a_custom_instruction": Path(
        START + "f: nop; ret\nlow: .insn r 0x2b, 0, 0, a0, a1, a2; mret\nhigh: mret",
        CALL_F + "f low high low+1 f+1 _start+2",
        {"_start": 3, "_start;f": 2, "[trap];low": 2, "[trap];high": 1},
    ),
    "reset": Path(
        START + "f: nop; nop; ret",
        CALL_F + "f " + CALL_F + "f*3 _start+2",
        {"_start": 5, "_start;f": 4},
    ),
}
