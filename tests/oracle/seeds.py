"""Profiles programs that others wrote, and compares the result with DWARF's stacks.

    PYTHONPATH=tests .venv/bin/python tests/oracle/seeds.py FIRST [LAST] [--build DIR] [--keep DIR]

Each seed picks a program and how to build and run it (recipes.py). A seed holds when
- with --tail-calls=replace, every instruction that DWARF can place lies on exactly that stack;
- with tail calls nested, each stack holds a true one;
- either way, each function's self cost and calls are exact, and there is no warning.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired

from follow import UNPLACED, Follower, Truth, family
from recipes import Recipe, recipe_of
from support.firmware import ROOT, find_spike
from support.programs import Output, Programs, run
from toolchains import build
from unwind import Functions

SHOWN_FAULTS = 8
BOOT_ROM_INSTRUCTIONS = 5  # Spike runs these before the ELF, and DWARF does not know them.


@dataclass
class Verdict:
    truth: Truth
    faults: list[str]


def differences(what: str, seen: Counter[str], wanted: Counter[str]) -> list[str]:
    wrong = (seen - wanted) + (wanted - seen)
    return [f"{what} {key}: {seen[key]}, not {wanted[key]}" for key, _ in wrong.most_common()]


def true_names(output: Output, functions: Functions) -> Counter[str]:
    """The profile's stacks as the oracle spells them."""
    stacks: Counter[str] = Counter()
    for stack, count in output.folded.items():
        frames = [f for f in stack.split(";") if not f.endswith("_[i]")]
        frames = [family(functions.canonical.get(frame, frame)) for frame in frames]
        stacks[UNPLACED if frames == ["[unknown]"] else ";".join(frames)] += count
    return stacks


def figure_faults(output: Output, truth: Truth, functions: Functions) -> list[str]:
    own: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for row in output.json["functions"]:
        name = functions.canonical.get(row["name"], UNPLACED)
        own[name] += row["self_instructions"]
        calls[name] += row["calls"]
    # Whether millicode that runs into its neighbour calls it is a matter of definition.
    ordinary = [name for name in truth.own if name == family(name) != UNPLACED]
    seen, wanted = (Counter({name: c[name] for name in ordinary}) for c in (calls, truth.calls))
    warnings = [f"warning: {text}" for text in output.warnings]
    return warnings + differences("self", own, truth.own) + differences("calls", seen, wanted)


def nested_faults(stacks: Counter[str], truth: Truth) -> list[str]:
    """Nesting only adds the frames of tail callers, which DWARF cannot see."""
    by_top = defaultdict(list)
    for path in truth.stacks:
        by_top[path.rsplit(";", 1)[-1]].append(path.split(";"))

    def holds(frames: list[str], true_frames: list[str]) -> bool:
        rest = iter(frames)
        return frames[0] == true_frames[0] and all(frame in rest for frame in true_frames)

    return [
        f"stack {path}: {count}, and it holds no true stack"
        for path, count in stacks.most_common()
        for frames in [path.split(";")]
        if not any(holds(frames, true_frames) for true_frames in by_top[frames[-1]])
    ]


def lift_exceptions(stacks: Counter[str]) -> set[str]:
    """The plugin knows that a trigger's trap is an exception, which the oracle's log cannot say.
    Moves those under [trap], and returns the stacks that raised them."""
    raisers = set()
    for stack in [stack for stack in stacks if ";[exception];" in stack]:
        raiser, handler = stack.split(";[exception];")
        raisers.add(raiser)
        stacks[f"[trap];{handler}"] += stacks.pop(stack)
    return raisers


def compare(output: Output, tail_calls: str, truth: Truth, functions: Functions) -> list[str]:
    stacks, faults = true_names(output, functions), figure_faults(output, truth, functions)
    raisers = lift_exceptions(stacks)
    if tail_calls == "replace":
        # The last trap ends the run, so the instruction that it struck never retires.
        if len(strays := raisers - truth.stacks.keys()) > 1:
            faults.append(f"exceptions under stacks that never ran: {sorted(strays)}")
        return faults + differences("stack", stacks, truth.stacks)
    return faults + nested_faults(stacks, truth)


def judge(recipe: Recipe, programs: Programs, spike: Path, folder: Path, cache: Path) -> Verdict:
    elf, log = build(recipe, folder, cache), folder / "commits.log"
    # Zicclsm allows the misaligned accesses that Csmith's packed structs lead to.
    simulator = [spike, f"--isa={recipe.march}_zicclsm", "-m16"]
    run(*simulator, "--log-commits", f"--log={log}", elf, timeout=60)
    follower = Follower(str(elf), "_start", "on_trap")
    with log.open() as lines:
        truth = follower.follow(lines)

    faults = []
    if (unplaced := truth.stacks[UNPLACED]) != BOOT_ROM_INSTRUCTIONS:
        faults.append(f"oracle: DWARF cannot place {unplaced} instructions")
    for source in recipe.source.split("+"):
        for tail_calls in ("replace", "nest"):
            arguments = [folder / f"{source}-{tail_calls}", elf, f"--tail-calls={tail_calls}"]
            if source == "plugin":
                output = programs.profile(*arguments, "--spike-plugin", "--", *simulator, elf)
            else:
                with log.open() as lines:
                    output = programs.profile(*arguments, stdin=lines)
            found = compare(output, tail_calls, truth, follower.functions)
            faults += [f"{source}, {tail_calls}: {fault}" for fault in found]
    return Verdict(truth, faults)


def print_summary(verdicts: dict[Recipe, Verdict]) -> None:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for recipe, verdict in verdicts.items():
        left_out = verdict.truth.stacks[UNPLACED]
        figures = {
            "runs": 1,
            "failed": int(bool(verdict.faults)),
            "compared": verdict.truth.stacks.total() - left_out,
            "left out": left_out,
            "calls": verdict.truth.calls.total(),
            "traps": verdict.truth.traps,
        }
        for axis, value in recipe.choices().items():
            rows[f"{axis} {value or 'none'}"].update(figures)
        rows["total"].update(figures)
    print(f"{'':32}", *(f"{column:>10}" for column in rows["total"]))
    for name in sorted(rows, key=lambda name: (name == "total", name)):
        print(f"{name:32}", *(f"{figure:10}" for figure in rows[name].values()))
    ran = {name for verdict in verdicts.values() for name in verdict.truth.own}
    print(f"Functions of {len(ran)} names ran.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int, nargs="?")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="CMake's build folder")
    parser.add_argument("--keep", type=Path, help="a folder for the files of the seeds that fail")
    options = parser.parse_args()
    programs, spike = Programs(options.build.resolve()), find_spike()
    if not spike:
        parser.error("no Spike on this host")
    verdicts = {}
    with tempfile.TemporaryDirectory() as cache:
        for seed in range(options.first, (options.last or options.first) + 1):
            recipe = recipe_of(seed)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    verdict = judge(recipe, programs, spike, Path(folder), Path(cache))
                except (AssertionError, TimeoutExpired) as error:
                    verdict = Verdict(Truth(), [f"a command failed: {error}"])
                if verdict.faults and options.keep:
                    shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
            verdicts[recipe] = verdict
            print(f"{recipe}: {'FAILS' if verdict.faults else 'ok'}", flush=True)
            for fault in verdict.faults[:SHOWN_FAULTS]:
                print(f"    {fault}", flush=True)
    print_summary(verdicts)
    return any(verdict.faults for verdict in verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
