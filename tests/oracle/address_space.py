"""One address space of a commit log: the ELFs in it, what was stored there, and its stacks.

As in follow.py, no call or return is decoded. Most of glibc, and the kernel's assembly, have no
CFI: such a function is unwound to the registers that it was entered with, if it has a symbol.
"""

import functools
from pathlib import Path
from typing import NamedTuple

from follow import MAX_DEPTH, RA, S0, SP, UNPLACED
from unwind import Functions, Row, read_frame_rows

Registers = dict[int, int]
UNTYPED_FUNCTIONS = {"memcpy", "__memcpy", "memset", "__memset"}  # The kernel's symbols for them


class Elf:
    def __init__(self, path: Path) -> None:
        self.functions = Functions(str(path), UNTYPED_FUNCTIONS)
        self.rows = read_frame_rows(str(path))


read_elf = functools.cache(Elf)


class Place(NamedTuple):
    function: str  # UNPLACED without a symbol
    is_entry: bool
    row: Row | None


class Frame(NamedTuple):
    pc: int
    sp: int
    path: str  # UNPLACED if it does not lead to a root
    caller: "Frame | None"


class AddressSpace:
    """`reach` is the most stack that a function without CFI may use; two stacks are further apart.

    Addresses and values are kept as the log's own text, since few of them are ever read.
    """

    def __init__(self, files: list[tuple[Elf, int]], roots: set[str], reach: int) -> None:
        self.files, self.roots, self.reach = files, roots, reach
        self.memory: dict[bytes, bytes] = {}
        self.places: dict[bytes, Place] = {}
        self.entries: dict[str, list[Registers]] = {}  # By rising sp.
        self.traps: dict[int, str] = {}  # The path of the kernel's entry code, by its sp.

    def fork(self) -> "AddressSpace":
        child = AddressSpace(self.files, self.roots, self.reach)
        child.memory, child.entries = self.memory.copy(), self.entries.copy()
        return child

    def place(self, pc: bytes) -> Place:
        if pc not in self.places:
            self.places[pc] = Place(UNPLACED, False, None)
            for elf, bias in self.files:
                address = int(pc, 16) - bias
                name, row = elf.functions.at(address), elf.rows.get(address & ~1)
                if name or row:
                    self.places[pc] = Place(name or UNPLACED, address in elf.functions.name, row)
        return self.places[pc]

    def enter(self, function: str, state: Registers) -> None:
        """Keeps the registers, in place of those of the finished calls further down this stack."""
        entries = self.entries.get(function, [])
        live = [entry for entry in entries if not 0 <= state[SP] - entry[SP] <= self.reach]
        self.entries[function] = sorted([*live, state], key=lambda entry: entry[SP])

    def caller(self, place: Place, state: Registers, may_be_leaf: bool) -> Registers | None:
        """The caller's registers, with the return address in ra."""
        if not place.row:
            for entry in self.entries.get(place.function, []):
                if 0 < entry[SP] - state[SP] <= self.reach:
                    return entry
                if may_be_leaf and (entry[SP], entry[RA]) == (state[SP], state[RA]):
                    return entry
            return None
        base, offset, link, saved = place.row
        if base not in state or link != RA:
            return None
        cfa = state[base] + offset
        caller = {RA: state[RA], SP: cfa, S0: state[S0]}
        for register, slot in saved.items():
            caller[register] = int(self.memory.get(b"0x%016x" % (cfa + slot), b"0"), 16)
        return caller

    def path(self, function: str, sp: int, caller: Frame | None) -> str:
        if caller:
            return UNPLACED if caller.path == UNPLACED else f"{caller.path};{function}"
        if function == UNPLACED:
            return self.traps.get(sp, UNPLACED)
        return function if function in self.roots else UNPLACED

    def unwind(self, pc: bytes, state: Registers, last: Frame | None = None) -> Frame:
        """Stops early at a call that is still open from `last`, the previous function's frame."""
        place = self.place(pc)
        if place.is_entry and not place.row:
            self.enter(place.function, state)
        found = [(int(pc, 16), state[SP], place.function)]
        may_be_leaf = int(pc, 16) != state[RA]
        known, frame = last.caller if last else None, None
        while place.function not in self.roots and len(found) < MAX_DEPTH:
            if not (caller := self.caller(place, state, may_be_leaf)):
                break
            state, may_be_leaf = caller, False
            while known and known.sp < state[SP]:
                known = known.caller
            if known and (known.pc, known.sp) == (state[RA], state[SP]):
                frame = known
                break
            place = self.place(b"0x%016x" % (state[RA] - 1))
            found.append((state[RA], state[SP], place.function))
        for address, sp, function in reversed(found):
            frame = Frame(address, sp, self.path(function, sp, frame), frame)
        assert frame
        return frame
