"""Folded stacks and pprof stay within their limits, and keep every function's costs."""

import gzip
import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from support import firmware
from support.live import ISA
from support.made_up import made_up_run
from support.programs import Output, run

CODES = ["folded-collapsed", "pprof-collapsed"]
WALK = """
#include <stdio.h>
#include "board.h"
char line[64];
KEEP int walk(int n) {
  snprintf(line, sizeof line, "node %d: %.2f\\n", n, n * 0.37);
  return n ? walk(n - 1) + line[0] : 0;
}
int main(void) { walk(1000); return 0; }
"""


def codes(output):
    return [doubt["code"] for doubt in output.json["doubts"]]


def folded_costs(folded):
    """Each name's self and total cost."""
    own, total = Counter(), Counter()
    for stack, cost in folded.items():
        frames = stack.replace("_[i]", "").split(";")
        own[frames[-1]] += cost
        total.update(dict.fromkeys(frames, cost))
    return own, total


def pprof_costs(folder):
    flags = "-top", "-nodefraction=0", "-nodecount=9999", "-sample_index=instructions"
    table = run("go", "tool", "pprof", *flags, folder / "profile.pb.gz").stdout.decode()
    own, total = Counter(), Counter()
    for flat, cumulative, name in re.findall(
        r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(\S+)", table, re.M
    ):
        own[name] += int(flat)
        total[name] += int(cumulative)
    return own, total


def assert_bounded(output):
    assert codes(output) == CODES
    assert (output.folder / "profile.folded").stat().st_size <= 64 << 20
    assert len(gzip.decompress((output.folder / "profile.pb.gz").read_bytes())) <= 256 << 20


def descend(programs, folder, functions, work):
    """Calls each function from the one before, and returns the self and total costs by name. The
    run ends at the bottom, after one more instruction."""
    costs = [work + 1] * len(functions)
    with made_up_run(programs, folder, f"max-depth={len(functions) + 9}") as made_up:
        for function in functions:
            made_up.enter(function)
            for _ in range(work):
                made_up.step()
    own, total, below = Counter({"[unknown]": 1}), Counter(), 0
    for function, cost in zip(reversed(functions), costs, strict=True):
        own[hex(function)] += cost
        total[hex(function)] = below = below + cost
    total["[unknown]"] = below + 1
    return own, total


RING = [0x10000 * (1 + level % 3) for level in range(9000)]
SHAPES = {
    "direct": [0x10000] * 9000 + [0x20000],
    "mutual": [*RING, 0x50000, *RING[:99], 0x60000],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_cycles_collapse_and_invent_no_caller(programs, tmp_path, shape):
    expected = descend(programs, tmp_path, SHAPES[shape], work=8)
    output = Output(tmp_path)
    assert_bounded(output)
    assert folded_costs(output.folded) == pprof_costs(tmp_path) == expected
    calls = set(pairwise(["[unknown]", *map(hex, SHAPES[shape])]))
    assert all(calls.issuperset(pairwise(stack.split(";"))) for stack in output.folded)
    assert len(output.json["contexts"]) == len(SHAPES[shape]) + 1


@pytest.mark.slow
def test_recursion_that_never_takes_the_same_way(programs, tmp_path):
    functions = random.Random(1).choices(range(1 << 60, (1 << 60) + 150 * 256, 256), k=40_000)
    expected = descend(programs, tmp_path, functions, work=0)
    output = Output(tmp_path)
    assert_bounded(output)
    assert folded_costs(output.folded) == pprof_costs(tmp_path) == expected


@pytest.mark.slow
def test_recursion_within_the_limits_is_spelt_out(programs, tmp_path):
    descend(programs, tmp_path, [0x10000] * 500, work=1)
    output = Output(tmp_path)
    assert output.warnings == [] and len(output.folded) == 501


def test_real_firmware_and_its_exports_and_merges(programs, spike, tmp_path):
    (tmp_path / "walk.c").write_text(WALK)
    elf, out = firmware.build(tmp_path / "walk.elf", tmp_path / "walk.c"), tmp_path / "out"
    done = programs.live(elf, "--quiet", "-o", out, "--", spike, ISA, elf)
    output = Output(out)
    assert_bounded(output)
    assert b"warning: recursion would take the folded stacks past 64 MiB" in done.stderr
    assert output.functions["walk"]["calls"] == 1001
    own, total = folded_costs(output.folded)
    assert (own, total) == pprof_costs(out) and own.total() == output.totals["instructions"]
    assert all(total[name] == f["total_instructions"] for name, f in output.functions.items())

    exported = programs.rvprof("export", out, "--format=folded")
    assert exported.stdout == (out / "profile.folded").read_bytes()
    assert exported.stderr.count(b"the folded stacks past") == 1
    assert b"folded" not in programs.rvprof("export", out, "-f", "folded", "--ignore=walk").stderr
    programs.rvprof("merge", out, out, "-o", tmp_path / "sum")
    assert_bounded(Output(tmp_path / "sum"))
    assert folded_costs(Output(tmp_path / "sum").folded) == (own + own, total + total)
