"""Whole runs in each core's trace format, through rvprof-live."""

import functools
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from support.core_traces import ECALL, WRITERS, steps_of, trace
from support.firmware import CASES, corpus_elf, corpus_log
from unwind import Functions

WFI = 0x10500073
CALLS, TRAPS = "calls-rv32-O2", "traps-rv64-disassembly"
WITHOUT_CYCLES = ["cva6-stock", "cva6-stock-dasm"]
WITH_REGISTERS = [*WITHOUT_CYCLES, "cva6-at", "cva6-bar", "rocket"]


@functools.cache
def recorded(case):
    """The run without Spike's boot ROM, and with cycles that pass 2^32."""
    return steps_of(case, first_cycle=2**32 - 5000)[5:]


def by_function(output, field):
    return {name: row[field] for name, row in output.functions.items() if row[field]}


def folded_instructions(programs, output):
    arguments = ["--format=folded", "--metric=instructions", "-o", "-"]
    lines = programs.rvprof("export", output.folder, *arguments).stdout.decode().splitlines()
    return sorted(line for line in lines if not line.startswith("[unknown]"))


@pytest.mark.parametrize("form", WRITERS)
def test_each_function_gets_its_instructions_cycles_and_calls(programs, tmp_path, form):
    elf, steps = corpus_elf(CALLS), recorded(CALLS)
    output = programs.profile(tmp_path, elf, input=trace(form, steps))
    function_at = functools.cache(Functions(elf).at)
    cycles = Counter(_start=1)
    for before, step in pairwise(steps):
        cycles[function_at(step.pc)] += step.cycle - before.cycle

    assert by_function(output, "self_instructions") == Counter(function_at(s.pc) for s in steps)
    assert by_function(output, "self_cycles") == ({} if form in WITHOUT_CYCLES else cycles)
    assert by_function(output, "calls").items() >= CASES[CALLS]["calls"].items()
    assert output.warnings == []


@pytest.mark.parametrize(
    ("case", "form"),
    [(TRAPS, form) for form in WITH_REGISTERS]
    + [("rtos-rv32", form) for form in ("ibex-old", "ibex-new")],
)
def test_traps_and_tasks_give_the_stacks_of_spikes_log(programs, tmp_path, case, form):
    elf, steps = corpus_elf(case), recorded(case)
    output = programs.profile(tmp_path / "core", elf, input=trace(form, steps))
    spike = programs.profile(tmp_path / "spike", elf, input=corpus_log(case))
    assert folded_instructions(programs, output) == folded_instructions(programs, spike)
    assert output.totals["instructions"] == sum(step.word != ECALL for step in steps)
    if form not in WITHOUT_CYCLES:
        assert output.totals["cycles"] == steps[-1].cycle - steps[0].cycle + 1
    assert output.warnings == []


@pytest.mark.parametrize("form", ["cva6-at", "cva6-bar"])
def test_sleep_goes_to_the_wfi_though_the_interrupt_has_no_cycle(programs, tmp_path, form):
    steps, slept = [], 0
    for step in recorded(TRAPS):
        slept += 10_000 * (bool(steps) and steps[-1].word == WFI)
        steps.append(replace(step, cycle=step.cycle + slept))
    output = programs.profile(tmp_path, corpus_elf(TRAPS), input=trace(form, steps))
    assert output.functions["idle"]["self_cycles"] // 10_000 == CASES[TRAPS]["calls"]["idle"]


@pytest.mark.parametrize("form", ["cva6-second", "plain", "plain-pc"])
def test_traps_are_followed_without_registers(programs, tmp_path, form):
    output = programs.profile(tmp_path, corpus_elf(TRAPS), input=trace(form, recorded(TRAPS)))
    assert by_function(output, "calls").items() >= CASES[TRAPS]["calls"].items()
    assert any(
        "send;system_call_[i];[ecall];trap_entry;handle_trap" in stack for stack in output.folded
    )


def test_format_overrides_recognition(programs, tmp_path):
    rows = "".join(f"{s.cycle} {s.pc:x} {s.word:x} a remark\n" for s in recorded(CALLS)[:50])
    refused = programs.live(corpus_elf(CALLS), "-o", tmp_path, input=rows.encode(), status=1)
    for expected in rows.splitlines()[0], "spike", "cva6", "ibex", "rocket", "plain":
        assert expected in refused.stderr.decode()
    output = programs.profile(tmp_path, corpus_elf(CALLS), "--format=plain", input=rows.encode())
    assert output.totals["instructions"] == 50
