#!/usr/bin/env python3
"""Runs rvprof-live over recorded Spike logs and compares its profile with the true stacks.

    check.py RVPROF_LIVE [--corpus DIR] [--verbose] [CASE...]

A case holds when
- at least 99.9% of the instructions that DWARF can place lie, with --tail-calls=replace, on the
  very stack that DWARF gives (compilers' CFI is itself wrong for a few instructions);
- with default options, the total, each function's self cost and the known call counts are exact,
  each function's total agrees with the folded stacks, and the case's known paths are there;
- the program's own output passes through.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from unwind import Functions

REQUIRED_AGREEMENT = 0.999


def read_folded(path: Path) -> Counter[str]:
    stacks: Counter[str] = Counter()
    for line in path.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack.replace(".cold", "")] += int(count)  # A cold part belongs to its function.
    return stacks


def comparable(stacks: Counter[str], functions: Functions) -> Counter[str]:
    """Keeps what follows the last pseudo-frame: an unwinder stops at a trap or a task's start."""
    result: Counter[str] = Counter()
    for stack, count in stacks.items():
        frames: list[str] = []
        for frame in stack.split(";"):
            frames = [*frames, functions.canonical[frame]] if frame in functions.canonical else []
        result[";".join(frames)] += count
    return result


def true_stacks(folded: Path, case: dict[str, Any]) -> Counter[str]:
    """Leaves out what DWARF cannot place, and code that is midway through replacing sp and ra."""
    unsure = ("__riscv_save_", "__riscv_restore_", *case.get("in_flux", []))
    stacks = read_folded(folded).items()
    return Counter(
        {s: n for s, n in stacks if s[0] != "?" and not s.split(";")[-1].startswith(unsure)}
    )


def costs(stacks: Counter[str]) -> tuple[Counter[str], Counter[str]]:
    """Self and total cost by name."""
    own: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for stack, count in stacks.items():
        frames = stack.split(";")
        own[frames[-1]] += count
        total.update(dict.fromkeys(frames, count))
    return own, total


def without_inlines(stacks: Counter[str]) -> Counter[str]:
    result: Counter[str] = Counter()
    for stack, count in stacks.items():
        result[";".join(frame for frame in stack.split(";") if not frame.endswith("_[i]"))] += count
    return result


def without_aliases(
    report: dict[str, Any], stacks: Counter[str], functions: Functions
) -> Counter[str]:
    """Renames both as the true stacks do, since any of a function's names is right."""
    for function in report["functions"]:
        function["name"] = functions.canonical.get(function["name"], function["name"])
    result: Counter[str] = Counter()
    for stack, count in stacks.items():
        frames = [functions.canonical.get(frame, frame) for frame in stack.split(";")]
        result[";".join(frames)] += count
    return result


def default_faults(
    report: dict[str, Any], stacks: Counter[str], truth: Counter[str], case: dict[str, Any]
) -> list[str]:
    rows: dict[str, Counter[str]] = {}
    for function in report["functions"]:  # The true stacks know only names, so namesakes add up.
        keys = ("calls", "self_instructions", "total_instructions")
        rows.setdefault(function["name"], Counter()).update({key: function[key] for key in keys})
    own, total = costs(stacks)
    true_own = {name: n for name, n in costs(truth)[0].items() if name != "?"}
    expected = [
        ("JSON total", report["totals"]["instructions"], truth.total()),
        ("folded total", stacks.total(), truth.total()),
    ]
    expected += [
        (f"{name} calls", rows.get(name, Counter()).get("calls"), n)
        for name, n in case["calls"].items()
    ]
    for name, n in true_own.items():
        row = rows.get(name, Counter())
        expected += [
            (f"{name} self", row.get("self_instructions"), n),
            (f"{name} folded self", own[name], n),
        ]
        expected += [(f"{name} total", row.get("total_instructions"), total[name])]
    faults = [f"{what} {seen}, not {wanted}" for what, seen, wanted in expected if seen != wanted]
    faults += [f"no stack {path}" for path in case.get("paths", []) if path not in stacks]
    if max(stack.count(";") for stack in stacks) > 40:
        faults.append("a stack deeper than the program ever goes")
    return faults


def profile(
    tool: str, elf: Path, out: Path, *options: str
) -> tuple[dict[str, Any], Counter[str], str]:
    log = subprocess.check_output(["zstd", "-dc", elf.with_suffix(".log.zst")])
    run = subprocess.run(
        [tool, elf, "-o", out, *options], input=log, capture_output=True, timeout=50
    )
    if run.returncode:
        raise RuntimeError(
            f"exit status {run.returncode}: {run.stderr.decode(errors='replace')[-200:]}"
        )
    report = json.loads((out / "profile.json").read_text())
    return report, read_folded(out / "profile.folded"), run.stdout.decode(errors="replace")


def judge(tool: str, elf: Path, case: dict[str, Any], verbose: bool) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        report, default, console = profile(tool, elf, Path(scratch, "default"))
        _, physical, _ = profile(
            tool, elf, Path(scratch, "physical"), "--tail-calls=replace", "--no-inlines"
        )

    functions = Functions(str(elf))
    stacks = without_aliases(report, without_inlines(default), functions)
    faults = default_faults(report, stacks, read_folded(elf.with_suffix(".folded")), case)
    if physical.total() != default.total():
        faults.append("--tail-calls=replace changes the total")
    if case.get("merged") and case["console"] not in console:
        faults.append("the program's output did not pass through")

    truth = true_stacks(elf.with_suffix(".folded"), case)
    missing = truth - comparable(physical, functions)
    agreement = 1 - missing.total() / truth.total()
    if agreement < case.get("agreement", REQUIRED_AGREEMENT):
        faults.append("stacks differ")
    if verbose:
        for stack, count in missing.most_common(8):
            print(f"    missing {count} of {stack}")
    return agreement, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tool")
    parser.add_argument("cases", nargs="*")
    parser.add_argument(
        "--corpus", type=Path, default=Path(__file__).resolve().parents[2] / "fixtures" / "corpus"
    )
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_intermixed_args()
    cases = json.loads((options.corpus / "cases.json").read_text())
    names, failed = options.cases or list(cases), []
    for name in names:
        try:
            agreement, faults = judge(
                options.tool, options.corpus / "data" / f"{name}.elf", cases[name], options.verbose
            )
        except (OSError, RuntimeError, KeyError, ValueError, subprocess.TimeoutExpired) as error:
            agreement, faults = 0.0, [repr(error)]
        shown = "; ".join(faults[: None if options.verbose else 3])
        print(f"{name:26} {agreement:9.4%}  {shown or 'ok'}")
        failed += [name] * bool(faults)
    print(f"{len(names) - len(failed)} of {len(names)} cases hold", *failed)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
