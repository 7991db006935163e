"""Runs firmware on Spike, and rewrites its commit log as poorer sources would report it."""

import re
from collections import Counter

from support.programs import run

COMMIT = re.compile(rb"(?m)^core +\d+: \d 0x([0-9a-f]+) \(0x([0-9a-f]+)\)(.*)$")


def commit_log(spike, elf, isa, *options):
    log = elf.with_suffix(".log")
    run(spike, f"--isa={isa}", "--log-commits", f"--log={log}", *options, elf)
    return log.read_bytes()


def only_pcs(log, words=False):
    """Plain trace lines, one instruction to a cycle, with no register writes."""
    commits = enumerate(COMMIT.findall(log), 1)
    return b"".join(b"%d %s %s\n" % (n, pc, word * words) for n, (pc, word, _) in commits)


def self_costs(stacks):
    result = Counter()
    for stack, cost in stacks.items():
        result[stack.rsplit(";", 1)[-1]] += cost
    return result


def logged_modes(log):
    """The instructions in each privilege mode, by Spike's own word."""
    names = {b"0": "user", b"1": "supervisor", b"3": "machine"}
    return Counter(names[mode] for mode in re.findall(rb"(?m)^core +\d+: (\d) ", log))


def modes_of(output):
    return {row["name"]: row["cost"]["instructions"] for row in output.json.get("mode_shares", [])}
