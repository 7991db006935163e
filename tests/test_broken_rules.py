"""Breaks each stack rule in turn, to show that the tracker notices its own mistakes.

Run it with `-s` to see what each break did."""

import os
import re

import pytest
from support import firmware
from support.paths import PATHS
from support.programs import Output, run
from support.stack_programs import PROGRAMS, build_without_entry, build_zcmp_without_attributes
from support.stacks import commit_log, only_pcs

pytestmark = pytest.mark.slow

RULES = sorted(
    {
        rule
        for source in (firmware.ROOT / "hook").rglob("*.[ch]")
        for rule in re.findall(r'RVP_RULE\(\s*"([^"]+)"', source.read_text())
    }
)

# Without one of these, a later rule gives another account that real firmware could also cause.
KNOWN_TO_BE_SILENT = {
    "indirect tail call",
    "jump out of a handler",
    "linking loop",
    "longjmp",
    "micro-operations",
    "scheduler",
}


@pytest.fixture(scope="module")
def runs(spike, tmp_path_factory):
    """An ELF and a trace, by name."""
    found = {}

    def add(name, build, trace):
        folder = tmp_path_factory.mktemp(name)
        elf = build(folder)
        (folder / "trace").write_bytes(trace(elf))
        found[name] = (elf, folder / "trace")

    def on_spike(isa, *options):
        return lambda elf: commit_log(spike, elf, isa, *options)

    for name, program in PROGRAMS.items():
        add(name, program.build, on_spike(program.isa))
    for name, path in PATHS.items():
        add(name, path.build, lambda elf, path=path: path.trace(elf, registers=True))
    for name in ("jumps-rv32", "traps-rv32", "rtos-rv32", "fibers-rv64", "calls-rv32i-millicode"):
        add(
            name,
            lambda _, name=name: firmware.corpus_elf(name),
            lambda elf: firmware.corpus_log(elf.stem),
        )
    traps = firmware.corpus_elf("traps-rv32")
    add("traps-pcs", lambda _: traps, lambda elf: only_pcs(firmware.corpus_log(elf.stem)))
    zcmp = on_spike("rv32imac_zicsr_zcmp")
    add("popret", build_zcmp_without_attributes, lambda elf: only_pcs(zcmp(elf)))
    add("entry", build_without_entry, on_spike("rv32imac", "--pc=0x80000000"))
    ibex = firmware.FIXTURES / "ibex_zcmp" / "ibex-zcmp.elf"
    add("ibex", lambda _: ibex, lambda elf: run("zstd", "-dc", elf.with_suffix(".log.zst")).stdout)
    return found


def profile(programs, folder, elf, trace, rule):
    tool = programs.build / "tests" / "rvprof-live-breakable"
    run(
        tool,
        "-o",
        folder,
        elf,
        "--no-inlines",
        "--input",
        trace,
        env=os.environ | {"BROKEN_RULE": rule},
    )
    output = Output(folder)
    calls = {name: (row["calls"], row["completed_calls"]) for name, row in output.functions.items()}
    return (output.folded, output.totals, calls), {doubt["code"] for doubt in output.json["doubts"]}


def test_a_broken_rule_raises_a_warning(programs, runs, tmp_path):
    right = {name: profile(programs, tmp_path, *inputs, "") for name, inputs in runs.items()}
    assert {name: codes for name, (_, codes) in right.items() if codes} == {"traps-pcs": {"no-sp"}}
    harmless, silent, changed_runs, warned_runs = [], [], 0, 0
    for rule in RULES:
        broken = {name: profile(programs, tmp_path, *inputs, rule) for name, inputs in runs.items()}
        changed = {
            name: codes - right[name][1]
            for name, (seen, codes) in broken.items()
            if seen != right[name][0]
        }
        quiet = [name for name, codes in changed.items() if not codes]
        raised = sorted(set().union(*changed.values()))
        print(f"{rule}: {len(changed)} changed, raising {raised}, silent: {quiet}")
        changed_runs += len(changed)
        warned_runs += len(changed) - len(quiet)
        if not changed:
            harmless.append(rule)
        elif len(quiet) == len(changed):
            silent.append(rule)
    effective = len(RULES) - len(harmless)
    print(f"{effective - len(silent)} of {effective} breaks warn")
    print(f"{warned_runs} of {changed_runs} changed profiles have a warning")
    assert effective > 30, harmless
    assert set(silent) <= KNOWN_TO_BE_SILENT
