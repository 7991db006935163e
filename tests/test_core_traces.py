"""Whole runs in each core's trace format, through rvprof-live."""

import functools
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from support.core_traces import ECALL, FLAGS, WRITERS, steps_of, trace
from support.firmware import CASES, corpus_elf, corpus_log
from support.programs import Output
from unwind import Functions

WFI = 0x10500073
CALLS, TRAPS = "calls-rv32-O2", "traps-rv64-disassembly"
WITH_REGISTERS = ["cva6-stock", "cva6-stock-dasm", "rocket-commit", "dromajo"]
WITHOUT_CYCLES = [*WITH_REGISTERS, "renode-pc", "renode-opcode", "execlog"]
WITH_REGISTERS += ["cva6-at", "cva6-bar", "cva6-log", "rocket", "gem5", "plain-writes"]


@functools.cache
def recorded(case):
    """The run without Spike's boot ROM, and with cycles that pass 2^32."""
    return steps_of(case, first_cycle=2**32 - 5000)[5:]


def profile(programs, folder, case, form):
    flags = FLAGS.get(form, [])
    return programs.profile(folder, corpus_elf(case), *flags, input=trace(form, recorded(case)))


def by_function(output, field, canonical=None):
    rows = output.functions.items()
    return {(canonical or {}).get(name, name): row[field] for name, row in rows if row[field]}


def folded_instructions(programs, output):
    arguments = ["--format=folded", "--metric=instructions", "-o", "-"]
    lines = programs.rvprof("export", output.folder, *arguments).stdout.decode().splitlines()
    return sorted(line for line in lines if not line.startswith("[unknown]"))


@pytest.mark.parametrize("form", WRITERS)
def test_each_function_gets_its_instructions_cycles_and_calls(programs, tmp_path, form):
    elf, steps = corpus_elf(CALLS), recorded(CALLS)
    output = profile(programs, tmp_path, CALLS, form)
    functions = Functions(elf)
    function_at = functools.cache(functions.at)
    cycles = Counter(_start=1)
    for before, step in pairwise(steps):
        cycles[function_at(step.pc)] += step.cycle - before.cycle

    own = functools.partial(by_function, output, canonical=functions.canonical)
    assert own("self_instructions") == Counter(function_at(s.pc) for s in steps)
    assert own("self_cycles") == ({} if form in WITHOUT_CYCLES else cycles)
    assert by_function(output, "calls").items() >= CASES[CALLS]["calls"].items()
    assert output.warnings == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "form"),
    [(TRAPS, form) for form in WITH_REGISTERS]
    + [("rtos-rv32", form) for form in ("ibex-old", "ibex-new", "cv32e40p", "veer", "gem5")],
)
def test_traps_and_tasks_give_the_stacks_of_spikes_log(programs, tmp_path, case, form):
    elf, steps = corpus_elf(case), recorded(case)
    output = profile(programs, tmp_path / "core", case, form)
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


@pytest.mark.parametrize(
    "form", ["cva6-second", "plain", "plain-pc", "renode-pc", "neorv32", "execlog"]
)
def test_traps_are_followed_without_registers(programs, tmp_path, form):
    output = profile(programs, tmp_path, TRAPS, form)
    assert output.totals["instructions"] == sum(step.word != ECALL for step in recorded(TRAPS))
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


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ("{hart} {s.pc:08x} {s.short_word}", "hart,pc,insn"),
        ("{s.cycle} {hart} {s.pc:08x}", "cycle,hart,pc"),
        ("{s.pc:08x} {s.short_word} {s.cycle}", "pc,insn,cycle"),
        ("{s.cycle}0 ns {s.cycle} {hart} M {s.pc:x} {s.short_word}", "-,cycle,hart,-,pc,insn"),
        ("retired {hart} {s.pc:x} op", "-,hart,pc"),
    ],
)
def test_a_refusal_gives_the_columns_that_work(programs, tmp_path, row, columns):
    lines = [row.format(s=s, hart=hart) for s in recorded(CALLS)[:300] for hart in (0, 1)]
    if "hart" not in columns:
        lines = lines[::2]
    elf, data = corpus_elf(CALLS), "\n".join(lines).encode() + b"\n"
    refused = programs.live(elf, "-o", tmp_path, input=data, status=1)
    assert f"--columns={columns}\n" in refused.stderr.decode()
    output = programs.profile(tmp_path, elf, f"--columns={columns}", input=data)
    assert output.totals["instructions"] == len(lines) and output.warnings == []
    assert len(output.json["harts"]) == len(lines) // 300


@pytest.mark.parametrize(
    ("line", "flags", "advice"),
    [
        ("21 : #2 0 8004 00c000ef ra=80000008 ; jal ra,0x8010", [], "try --format=veer"),
        ("1 14 0x00000004 0x00c000ef M jal x1, 12", ["--format=gem5"], "try --format=neorv32"),
        ("pc,instr,gpr,csr,binary,mode,instr_str", [], "the log that it was made from"),
        ("Hello, world", [], "--columns=cycle,pc,insn"),
    ],
)
def test_a_refusal_names_the_nearest_format(programs, tmp_path, line, flags, advice):
    done = programs.live("-o", tmp_path, *flags, input=f"{line}\n".encode(), status=1)
    assert advice in done.stderr.decode()


@pytest.mark.parametrize(("text", "nearest"), [(" op x1,80000010", "cv32e40p"), ("", "plain")])
def test_rows_of_cv32e40p_without_header_or_writes(programs, tmp_path, text, nearest):
    steps = recorded(CALLS)[:100]
    rows = "".join(f"{s.cycle}000 {s.cycle} {s.pc:08x} {s.word:08x}{text}\n" for s in steps)
    done = programs.live(corpus_elf(CALLS), "-o", tmp_path, input=rows.encode(), status=1)
    assert f"the nearest format is {nearest}" in done.stderr.decode()
    assert "--columns=-,cycle,pc,insn" in done.stderr.decode()


def test_times_are_not_silently_taken_for_cycles(programs, tmp_path):
    elf, steps = corpus_elf(CALLS), recorded(CALLS)[:2000]
    [warning] = programs.profile(tmp_path, elf, input=trace("plain-times", steps)).warnings
    assert "--clock-period=500 " in warning
    done = programs.live(elf, "-o", tmp_path, input=trace("gem5", steps))
    assert b"--clock-period" in done.stderr and Output(tmp_path).totals["cycles"] is None


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--columns=cycle,insn", "must be pc"),
        ("--columns=pc,isnn", "no column is called isnn"),
        ("--columns=pc,pc", "named twice"),
        ("--columns=pc,rd", "both rd and wdata"),
        ("--columns=pc --format=ibex", "is for the format plain"),
        ("--clock-period=0", "above 0"),
        ("--clock-period=10ns", "no unit"),
    ],
)
def test_wrong_flags(programs, flags, cause):
    assert cause in programs.live(*flags.split(), input=b"", status=2).stderr.decode()
