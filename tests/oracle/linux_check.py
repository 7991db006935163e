#!/usr/bin/env python3
"""Compares a profile of the boot of fixtures/linux with its true stacks.

    PYTHONPATH=tests linux_check.py BUILD truth.folded --record [--harts N]
    PYTHONPATH=tests linux_check.py BUILD truth.folded --judge OUT/profile.folded

The profile must be made with --tail-calls=replace. It holds if its total is the log's and, in each
part of the run, 99.9% of the instructions that DWARF can place lie on that very stack.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from address_space import read_elf
from check import REQUIRED_AGREEMENT, read_folded
from follow import UNPLACED
from linux_stacks import (
    EXCEPTION,
    INTERRUPT,
    KERNEL_ROOTS,
    SIGNAL_HANDLER,
    SYSCALL,
    TASK_STARTS,
    LinuxFollower,
)
from support.firmware import find_spike
from support.linux import Linux

PSEUDO_FRAMES = {
    "[trap": INTERRUPT,
    "[syscall": SYSCALL,
    "[ecall": SYSCALL,
    "[exception": EXCEPTION,
    "[unknown": "[unknown]",
    "[truncated": "[truncated]",
}
PARTS = ["user", "system calls", "faults", "interrupts", "kernel threads"]
# What may stand above a root of the true stacks.
START_UP = {UNPLACED, *TASK_STARTS, "__thread_start", "clone"}


def true_stacks(linux: Linux, spike: Path, harts: int) -> Counter[str]:
    """Boots twice, since the log is read as it comes and the processes must be known by then."""

    def boot(*options: str) -> list[str]:
        return list(linux.command(spike, *options, harts=harts))

    console = subprocess.check_output(boot(), stdin=subprocess.DEVNULL, timeout=300)
    follower = LinuxFollower(console.decode(), linux.root, linux.vmlinux, linux.vdso)
    reader, writer = os.pipe()
    command = boot("--log-commits", f"--log=/dev/fd/{writer}")
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, pass_fds=[writer]
    ) as process:
        os.close(writer)
        with open(reader, "rb", buffering=1 << 16) as log:
            stacks = follower.follow(log)
        if process.communicate()[0] != console:
            raise RuntimeError("two boots printed different things")
    return stacks


class Names:
    """Gives a function one name, whichever ELF's symbol table and whichever alias it came from."""

    def __init__(self, elfs: list[Path]) -> None:
        self.aliases: dict[str, set[str]] = {}
        for elf in elfs:
            for alias, name in read_elf(elf).functions.canonical.items():
                group = {alias, name}.union(*(self.aliases.get(n, ()) for n in (alias, name)))
                self.aliases.update(dict.fromkeys(group, group))
        self.start_up = {self.frame(name) for name in START_UP}

    def frame(self, name: str) -> str | None:
        """None for what an unwinder does not see: inlines, harts, processes and threads."""
        if name.startswith("["):
            return next((to for start, to in PSEUDO_FRAMES.items() if name.startswith(start)), None)
        return None if name.endswith("_[i]") else min(self.aliases.get(name, [UNPLACED]))

    def comparable(self, stack: str) -> str:
        """Interrupts and signal handlers become roots. Start-up and entry code is left out."""
        *callers, leaf = [frame for name in stack.split(";") if (frame := self.frame(name))] or [""]
        frames: list[str] = []
        for frame in [*callers, leaf]:
            if frame in (INTERRUPT, SIGNAL_HANDLER):
                frames = []
            if frame not in self.start_up or (frames and frames[-1][0] != "["):
                frames.append(frame)
        if frames[-1:] != [leaf]:
            frames.append(UNPLACED)
        return ";".join(frames)


class Part(NamedTuple):
    placed: Counter[str]
    missing: Counter[str]

    @property
    def agreement(self) -> float:
        return 1 - self.missing.total() / self.placed.total()


def part_of(stack: str) -> str:
    frames = stack.split(";")
    if EXCEPTION in frames:
        return "faults"
    if frames[0] == INTERRUPT:
        return "interrupts"
    if frames[0] in KERNEL_ROOTS:
        return "kernel threads"
    return "system calls" if SYSCALL in frames else "user"


def compare(linux: Linux, truth: Counter[str], profile: Counter[str]) -> dict[str, Part]:
    """For each of PARTS, the true stacks and what the profile lacks of them."""
    programs = [path for path in sorted(linux.root.rglob("*")) if path.is_file()]
    names = Names([linux.vmlinux, linux.vdso, *programs])
    spare: Counter[str] = Counter()
    for stack, count in profile.items():
        spare[names.comparable(stack)] += count
    parts = {name: Part(Counter(), Counter()) for name in PARTS}
    for stack, count in truth.items():
        if not stack.startswith(UNPLACED):
            part, key = parts[part_of(stack)], names.comparable(stack)
            found = min(count, spare[key])
            spare[key] -= found
            part.placed[stack] = count
            if found < count:
                part.missing[stack] = count - found
    return parts


def judge(linux: Linux, truth: Counter[str], profile: Counter[str], show: int = 3) -> list[str]:
    """Prints each part's agreement and its costliest missing stacks, and returns what fails."""
    failed = []
    if profile.total() != truth.total():
        print(f"the profile has {profile.total()} instructions, and the log {truth.total()}")
        failed.append("total")
    for name, part in compare(linux, truth, profile).items():
        print(f"{name:15} {part.agreement:9.4%} of {part.placed.total()}")
        for stack, count in part.missing.most_common(show):
            print(f"    missing {count} of {stack}")
        if part.agreement < REQUIRED_AGREEMENT:
            failed.append(name)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("build", type=Path, help="CMake's build folder")
    parser.add_argument("truth", type=Path, help="the file of true stacks")
    parser.add_argument("--record", action="store_true", help="boot, and write that file")
    parser.add_argument("--harts", type=int, default=1)
    parser.add_argument("--judge", type=Path, metavar="FOLDED")
    parser.add_argument("--show", type=int, default=3, help="missing stacks for each part")
    options = parser.parse_args()
    linux = Linux(options.build.resolve())
    if options.record:
        stacks = sorted(true_stacks(linux, find_spike(), options.harts).items())
        options.truth.write_text("".join(f"{stack} {count}\n" for stack, count in stacks))
    if not options.judge:
        return 0
    return bool(judge(linux, read_folded(options.truth), read_folded(options.judge), options.show))


if __name__ == "__main__":
    sys.exit(main())
