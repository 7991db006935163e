"""The true stacks of a Linux boot, from Spike's commit log and what fixtures/linux prints.

A stack is placed if it unwinds to a root, or through the kernel's entry code to a stack that is
placed. The firmware, the entry code itself, and code without a symbol are not placed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from address_space import AddressSpace, Elf, Frame, Place, Registers, read_elf
from follow import RA, S0, SP, UNPLACED

SIGNAL_HANDLER = "on_signal"
USER_ROOTS = {"_start", "start_thread", SIGNAL_HANDLER}
KERNEL_ROOTS = {"start_kernel", "smp_callin", "kernel_init", "kthreadd", "kthread"}
TASK_STARTS = {"ret_from_fork", "ret_from_kernel_thread"}
INTERRUPT, SYSCALL, EXCEPTION = "[trap]", "[syscall]", "[exception]"

# Three instructions of the kernel's handle_exception. At the last, sp points to the trap's pt_regs.
SWAP_TP, READ_SEPC, READ_SCAUSE = b"(0x14021273)", b"(0x14102973)", b"(0x14202a73)"
USER_MODE, MACHINE_MODE = b"0", b"3"
USER_ECALL, SYS_CLONE, CLONE_VM = 8, 220, 0x100
A0, A7 = 10, 17
FOLLOWED = {b"x%d" % number: number for number in (RA, SP, S0, A0, A7)}

Files = list[tuple[Elf, int]]


def read_processes(console: str, root: Path, vdso: Path) -> dict[int, Files]:
    """Each process's ELFs and their load biases, by its first sp."""
    processes: dict[int, Files] = defaultdict(list)
    for sp, name, bias in re.findall(r"@load (\S+) (\S+) (\S+)", console):
        path = vdso if name.startswith("linux-vdso") else root / name.lstrip("/")
        processes[int(sp, 16)].append((read_elf(path), int(bias, 16)))
    return dict(processes)


@dataclass
class Hart:
    registers: Registers = field(default_factory=lambda: dict.fromkeys(FOLLOWED.values(), 0))
    satp: bytes = b""
    at_trap: Registers = field(default_factory=dict)
    sepc: bytes = b""
    # The last instruction's stack. It is unwound again only where it can have changed.
    frame: Frame | None = None
    top: str = UNPLACED
    return_address: bytes = b""


def is_kernel(address: bytes) -> bool:
    return address.startswith(b"0xff")


class LinuxFollower:
    def __init__(self, console: str, root: Path, vmlinux: Path, vdso: Path) -> None:
        self.processes = read_processes(console, root, vdso)
        # Those of the kernel's functions that lack CFI use no stack.
        self.kernel = AddressSpace([(read_elf(vmlinux), 0)], KERNEL_ROOTS, reach=0)
        self.spaces: dict[bytes, AddressSpace] = {}  # By satp: each has an ASID of its own.
        self.forks: dict[tuple[int, int], AddressSpace] = {}  # By the child's first pc and sp.

    def user_space(self, satp: bytes, pc: bytes, sp: int) -> AddressSpace:
        if satp not in self.spaces:
            if child := self.forks.pop((int(pc, 16), sp), None):
                self.spaces[satp] = child
            elif files := self.processes.get(sp):
                self.spaces[satp] = AddressSpace(files, USER_ROOTS, reach=1 << 20)
            else:
                raise ValueError(f"no process printed {sp:#x} as its sp: is it another boot's log?")
        return self.spaces[satp]

    def take_trap(self, hart: Hart, cause: int) -> str:
        """What its handler stands under."""
        if cause >> 63:
            return INTERRUPT
        pc, registers = hart.sepc, hart.at_trap
        space = self.kernel if is_kernel(pc) else self.user_space(hart.satp, pc, registers[SP])
        if cause == USER_ECALL and registers[A7] == SYS_CLONE and not registers[A0] & CLONE_VM:
            self.forks[int(pc, 16) + 4, registers[SP]] = space.fork()
        path = space.unwind(pc, registers).path
        if path == UNPLACED:
            return UNPLACED
        return f"{path};{SYSCALL if cause == USER_ECALL else EXCEPTION}"

    def follow_nameless(self, hart: Hart, fields: list[bytes]) -> None:
        hart.frame, hart.top = None, UNPLACED
        if fields[4] == SWAP_TP:
            hart.at_trap = hart.registers.copy()
        elif fields[4] == READ_SEPC:
            hart.sepc = fields[6]
        elif fields[4] == READ_SCAUSE:
            self.kernel.traps[hart.registers[SP]] = self.take_trap(hart, int(fields[6], 16))

    def arrive(self, hart: Hart, space: AddressSpace, pc: bytes, place: Place) -> None:
        if place.function in TASK_STARTS:
            self.kernel.traps.pop(hart.registers[SP], None)  # That of the stack's last owner.
        hart.frame = space.unwind(pc, hart.registers.copy(), hart.frame)
        hart.top = place.function
        hart.return_address = b"0x%016x" % hart.frame.caller.pc if hart.frame.caller else b""

    def store(self, hart: Hart, address: bytes, value: bytes) -> None:
        if space := self.kernel if is_kernel(address) else self.spaces.get(hart.satp):
            space.memory[address] = value

    def follow(self, log: Iterable[bytes]) -> Counter[str]:
        """Instructions by stack. Those that are not placed are under `?;MODE`."""
        stacks: dict[str, int] = defaultdict(int)
        unplaced: dict[bytes, int] = defaultdict(int)
        harts: dict[bytes, Hart] = defaultdict(Hart)
        for fields in map(bytes.split, log):
            mode, pc = fields[2], fields[3]
            if mode == MACHINE_MODE:  # The firmware puts back every register that is followed.
                unplaced[mode] += 1
                continue
            hart, space = harts[fields[1]], self.kernel
            if mode == USER_MODE:
                space = self.user_space(hart.satp, pc, hart.registers[SP])
            place = space.places.get(pc) or space.place(pc)
            if place.function == UNPLACED:
                self.follow_nameless(hart, fields)
            elif place.function != hart.top or place.is_entry or pc == hart.return_address:
                self.arrive(hart, space, pc, place)
            if hart.frame and hart.frame.path != UNPLACED:
                stacks[hart.frame.path] += 1
            else:
                unplaced[mode] += 1
            if len(fields) < 7:
                continue
            if fields[5] in FOLLOWED:
                hart.registers[FOLLOWED[fields[5]]] = int(fields[6], 16)
            elif fields[5] == b"mem" and len(fields) == 8:
                self.store(hart, fields[6], fields[7])
            elif fields[5] == b"c384_satp":
                hart.satp = fields[6]
        modes = {f"{UNPLACED};{'US-M'[int(mode)]}": count for mode, count in unplaced.items()}
        return Counter(stacks | modes)
