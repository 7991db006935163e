"""The programs of fixtures/stacks, and how each is built and run."""

from dataclasses import dataclass, field

import record

from support import firmware
from support.programs import run

SOURCES = firmware.FIXTURES / "stacks"
NO_TAIL_CALLS = "-O2 -fno-optimize-sibling-calls"
TRAP, FIBER = firmware.BOARD / "trap.S", firmware.BOARD / "fiber.S"


def build(folder, source, *more, flags=NO_TAIL_CALLS, **options):
    return firmware.build(folder / "fw.elf", SOURCES / source, *more, flags=flags, **options)


def build_with_clang(folder, source, flags, extensions=""):
    case = {"isa": "rv32imac", "compiler": "clang-19", "sources": [source], "flags": flags}
    record.build({**case, "extensions": extensions}, SOURCES, folder / "fw.elf")
    return folder / "fw.elf"


def build_zcmp_without_attributes(folder):
    elf = build_with_clang(folder, "popret.c", "-Os", "_zcmp")
    run("llvm-objcopy-19", "--remove-section=.riscv.attributes", elf)
    return elf


def build_without_entry(folder):
    """Spike must be started at 0x80000000."""
    script = folder / "link.ld"
    script.write_text("SECTIONS { . = 0x80000000; .init : { *(.init) } .text : { *(.text*) } }")
    flags = "-march=rv32imac -mabi=ilp32 -mcmodel=medany -O2 -nostdlib -fno-toplevel-reorder"
    elf = folder / "fw.elf"
    run(record.GCC, *flags.split(), "-T", script, SOURCES / "entry_function.c", "-o", elf)
    return elf


@dataclass
class Program:
    sources: list
    calls: dict = field(default_factory=dict)  # As its source implies.
    flags: str = NO_TAIL_CALLS
    isa: str = "rv32imac_zicsr"

    def build(self, folder):
        return build(folder, *self.sources, flags=self.flags)


PROGRAMS = {
    "vectored": Program(["vectored.c"], {"on_low": 3, "on_middle": 3, "on_high": 3, "table": 9}),
    "own_stack": Program(["own_stack.c"], {"entry": 2, "serve": 2, "descend": 2}),
    "faults": Program(
        ["faults.c", TRAP], {"emulate": 1, "forgive": 2, "serve": 4, "trap_entry": 7}
    ),
    "modes": Program(["modes.c"], {"kernel": 1, "program": 1, "kernel_trap": 2, "machine_trap": 1}),
    "reset": Program(["reset.c"], {"_start": 3, "main": 3, "watchdog": 1}),
    "no_return": Program(["no_return.c"], {"one_round": 50, "start_over": 50, "recovered": 50}),
    "handler_switch": Program(
        ["handler_switch.c", TRAP, FIBER], {"preempted": 1, "cooperative": 1, "schedule": 12}
    ),
    "deleted_tasks": Program(
        ["deleted_tasks.c", TRAP], {"red": 5, "blue": 5, "red_work": 5, "yield": 40}
    ),
    "longjmp_tasks": Program(["longjmp_tasks.c"], {"worker": 1, "work": 6, "transfer": 7}),
    "idle_scheduler": Program(
        ["idle_scheduler.c", SOURCES / "idle_scheduler.S"], {"sleeper": 1, "napper": 1, "tick": 21}
    ),
    "hand_links": Program(
        ["hand_links.c", SOURCES / "hand_links.S"], {"serve": 9, "by_label": 3, "other_link": 3}
    ),
    "half_instruction": Program(["half_instruction.c"], {"main": 1, "put": 100}, "-Os"),
    "shared_jump": Program(["shared_jump.S"], {"even": 3, "uneven": 3}),
    "linking_jumps": Program(
        ["linking_jumps.S"], {"simple": 1, "two_steps": 1, "own_tail": 1, "framed": 1}
    ),
    "local_labels": Program(["local_labels.S"], {"multiply": 6, "checksum": 3, "on_trap": 3}),
    "label_table": Program(
        ["label_table.S"], {"on_ecall": 3, "on_soft": 3, "first": 3, "outer": 3}
    ),
    "idle_under_trap": Program(["idle_under_trap.S"], {"thread": 1, "handler": 21}),
    "trampoline": Program(["trampoline.S"], {"app": 5, "sys_write": 10}),
    "passed_on": Program(["passed_on.S"], {"ask": 3, "machine_trap": 6, "kernel_trap": 6}),
    "probe": Program(["probe.S"], {"main": 1, "work": 1}),
    "own_stack_ecall": Program(["own_stack_ecall.c"], {"big": 1}),
    "register_pairs": Program(
        ["register_pairs.S"], {"callback": 20}, isa="rv32imac_zicsr_zilsd_zacas"
    ),
}
