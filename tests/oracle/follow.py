"""The true stack of every instruction in one hart's commit log, and the calls of each function.

unwind.py unwinds at each instruction, so it inherits every flaw in the compilers' CFI: clang 19
describes no epilogue, for one. This unwinds only where the stack can have changed: in another
function, at a function's entry, and at the top frame's return address. CFI is right there, so the
result can be compared exactly. Like unwind.py, it decodes no call or return.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind import FRAMELESS, Functions, Row, read_frame_rows

RA, SP, T0, S0 = 1, 2, 5, 8
MRET = "(0x30200073)"
MSCRATCH = "c832_mscratch"
UNPLACED = "?"
MAX_DEPTH = 1000
MILLICODE = re.compile(r"(__riscv_(?:save|restore))_\d+")
# These have no CFI. Before they call, libgcc's signed division and remainders move ra to t0.
KEEPS_RA_IN_T0 = re.compile(r"__(div|u?mod)[sd]i3")
# These hold part of their caller's prologue or epilogue, which no CFI describes rightly.
# Restore is always a tail call, and the others return to t0.
SAVE, RESTORE, OUTLINED = "__riscv_save", "__riscv_restore", "OUTLINED_FUNCTION_"
LINKED_IN_T0: Row = (SP, 0, T0, {})


def family(name: str) -> str:
    """The __riscv_save_N overlap and run into each other, so they are one frame; so is restore."""
    return match[1] if (match := MILLICODE.fullmatch(name)) else name


class Place(NamedTuple):
    function: str
    frame: str
    is_entry: bool
    row: Row | None


class Stack(NamedTuple):
    path: str
    top: str = ""
    return_address: int = 0
    resumes: "Stack | None" = None  # The stack at return_address, if CFI is not to be asked.


@dataclass
class Truth:
    stacks: Counter[str] = field(default_factory=Counter)  # UNPLACED where CFI leads nowhere.
    own: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)
    traps: int = 0


class Follower:
    """`handler` is the one trap handler, and does not nest. Its stacks stand under [trap].

    If it ends the run, it must first copy mepc to mscratch.
    """

    def __init__(self, elf: str, root: str, handler: str) -> None:
        self.functions = Functions(elf)
        self.rows = read_frame_rows(elf)
        self.roots = {root: [], handler: ["[trap]"]}
        self.handler = handler
        self.places: dict[int, Place] = {}
        # Both hold the log's own text, since few of the values are ever read.
        self.registers: dict[str, str] = {}
        self.memory: dict[int, str] = {}
        # clang's outliner drops the CFI of the code that it moves. A function that has used such
        # code is unwound to the registers that it was entered with, which are kept by falling sp.
        self.outlined: set[str] = set()
        self.entries: dict[str, list[dict[int, int]]] = defaultdict(list)

    def register(self, number: int) -> int:
        return int(self.registers.get(f"x{number}", "0"), 16)

    def place(self, pc: int) -> Place:
        if pc not in self.places:
            name = self.functions.at(pc) or UNPLACED
            is_entry, row = pc in self.functions.name, self.rows.get(pc & ~1)
            if not row and is_entry:
                row = FRAMELESS
            elif not row and KEEPS_RA_IN_T0.fullmatch(name):
                row = LINKED_IN_T0
            self.places[pc] = Place(name, family(name), is_entry, row)
        return self.places[pc]

    def caller(self, place: Place, state: dict[int, int]) -> dict[int, int] | None:
        """The caller's registers, with the return address in ra."""
        entries = reversed(self.entries[place.function])
        if place.function in self.outlined and not place.is_entry:
            return next((entry for entry in entries if entry[SP] > state[SP]), None)
        if not place.row:
            return None
        base, offset, link, saved = place.row
        if link == RA and RA not in saved and not place.is_entry:
            # It has made a call without saving ra, as clang does in a function that never returns.
            return next((entry for entry in entries if entry[SP] >= state[SP]), None)
        cfa = state[base] + offset
        state = state | {r: int(self.memory.get(cfa + slot, "0"), 16) for r, slot in saved.items()}
        return state | {SP: cfa, RA: state[link]}

    def unwind(self, pc: int) -> Stack:
        place = top = self.place(pc)
        state = {number: self.register(number) for number in (RA, SP, T0, S0)}
        if place.is_entry:
            outer = [entry for entry in self.entries[place.function] if entry[SP] > state[SP]]
            self.entries[place.function] = [*outer, state]
        frames, return_address = [place.frame], 0
        while place.frame not in self.roots:
            caller = self.caller(place, state)
            if not caller or len(frames) > MAX_DEPTH:
                return Stack(UNPLACED, top.frame)
            state, return_address = caller, return_address or caller[RA]
            place = self.place(state[RA] - 1)
            frames.append(place.frame)
        return Stack(";".join(self.roots[place.frame] + frames[::-1]), top.frame, return_address)

    def arrive(self, pc: int, before: Stack) -> Stack:
        frame = self.place(pc).frame
        if before.resumes and pc == before.return_address:
            return before.resumes
        if frame.startswith(OUTLINED):
            self.outlined.add(before.top)
        if frame.startswith((SAVE, OUTLINED)):
            return Stack(f"{before.path};{frame}", frame, self.register(T0), before)
        if frame == RESTORE:
            return Stack(before.path.removesuffix(before.top) + frame, frame)
        return self.unwind(pc)

    def apply_writes(self, fields: list[str]) -> None:
        """A line ends in `xN VALUE`, `mem ADDRESS` and `mem ADDRESS VALUE`, in any number."""
        for at in range(5, len(fields) - 1):
            if fields[at][0] == "x":
                self.registers[fields[at]] = fields[at + 1]
            elif fields[at] == "mem" and at + 2 < len(fields) and fields[at + 2][0] == "0":
                self.memory[int(fields[at + 1], 16)] = fields[at + 2]

    def step(self, pc: int, stack: Stack, calls: Counter[str]) -> Stack:
        """The stack at pc, from that of the instruction before it."""
        function, frame, is_entry, _ = self.place(pc)
        if frame != stack.top or (is_entry and frame == function):
            before, stack = stack, self.arrive(pc, stack)
            calls[frame] += is_entry and stack.path != before.path
        elif pc == stack.return_address:
            stack = self.unwind(pc)
        return stack

    def follow(self, log: Iterable[str]) -> Truth:
        truth, stack = Truth(), Stack(UNPLACED)
        interrupted, interrupted_registers = stack, self.registers
        for line in log:
            fields = line.split()
            pc = int(fields[3], 16)
            place = self.place(pc)
            if place.is_entry and place.function == self.handler:
                interrupted, interrupted_registers = stack, self.registers.copy()
                truth.traps += 1
            stack = self.step(pc, stack, truth.calls)
            truth.stacks[stack.path] += 1
            truth.own[place.function] += 1
            self.apply_writes(fields)
            if fields[4] == MRET:
                stack = interrupted
            elif MSCRATCH in fields:
                # A call that retired just before the last trap counts, though its target never ran.
                registers, self.registers = self.registers, interrupted_registers
                self.step(int(fields[fields.index(MSCRATCH) + 1], 16), interrupted, truth.calls)
                self.registers = registers
        return truth
