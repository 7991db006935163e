"""One firmware, fixtures/cores/tour.c, on each core that a pinned package holds. The profile is
held against what the firmware counted, and against Spike's."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.cores import HARNESS, TESTBENCH, stacks_by
from support.firmware import TOOLCHAIN
from support.programs import run
from support.stacks import commit_log
from support.tour import CORES, CYCLES_PER_TICK, ROUNDS, SLEEP_CYCLES, Tour

# Other tests build these two models anyway.
QUICK = ["ibex", "picorv32"]
SLOW = [name for name in CORES if name not in QUICK]
RAISERS = "call_system|break_here|run_illegal|load_misaligned"
# Instruction words, in hexadecimal.
READ_CYCLE, READ_INSTRET, READ_MTIME = "[bc]0002.[7f]3", "[bc]0202.[7f]3", "ff8.[2a].[08]3"


@pytest.fixture(
    scope="module", params=QUICK + [pytest.param(name, marks=pytest.mark.slow) for name in SLOW]
)
def tour(request, cores, tmp_path_factory):
    return Tour(request.param, tmp_path_factory.mktemp(request.param)).run(cores)


@pytest.fixture(scope="module")
def on_spike(tour, programs, spike):
    elf = tour.build("spike")
    misaligned = "_zicclsm" * (not tour.has("MISALIGNED_FAULT"))
    log = commit_log(spike, elf, f"{tour.core.isa}_zicntr{misaligned}", "-l")
    return programs.profile(tour.folder / "spike", elf, input=log)


def test_calls_equal_the_firmwares_counts(tour):
    assert tour.output.warnings == []
    for name in "fib", "leaf", "on_timer", "on_exception":
        assert tour.output.functions[name]["calls"] == tour.counts[name] >= 2 * ROUNDS, name


def between_reads(tour, metric, pattern):
    """The profile's cost after the first of two instructions in `measure`, up to the second."""
    listing = run(TOOLCHAIN + "objdump", "--disassemble=measure", tour.elf).stdout.decode()
    first, second = (int(pc, 16) for pc in re.findall(rf"(\w+):\t{pattern}", listing))
    profile, column = tour.output.json, ["instructions", "cycles"].index(metric)
    cost = tour.output.functions["tour"][f"total_{metric}"]
    for *_, samples in profile["contexts"]:
        for location, *costs in map(str.split, filter(None, samples.split(","))):
            if first < int(profile["locations"][int(location)][0], 16) <= second:
                cost += int(costs[column])
    return cost


def test_costs_equal_the_cores_counters(tour):
    if tour.has("COUNTERS"):
        assert between_reads(tour, "instructions", READ_INSTRET) == tour.counts["instructions"]
        assert between_reads(tour, "cycles", READ_CYCLE) == tour.counts["cycles"]
    else:
        cycles = between_reads(tour, "cycles", READ_MTIME)
        assert abs(cycles - tour.counts["cycles"]) < CYCLES_PER_TICK


def test_interrupts_strike_everywhere_and_hold_only_their_handler(programs, tour):
    stacks = stacks_by(programs, tour.output, "instructions")
    interrupts = [stack.split(";[trap];") for stack in stacks if ";[trap];" in stack]
    struck = {interrupted.rsplit(";", 1)[1] for interrupted, _ in interrupts}
    assert struck >= {"fib", "tour", "longjmp", "setjmp"}
    frames = ["irq_entry", "on_irq"] if tour.name == "picorv32" else ["vectors", "on_trap"]
    handler = ";".join([*frames, "on_timer", "arm_timer"])
    strays = {stack for _, stack in interrupts if not handler.startswith(stack)}
    assert strays == ({"irq_entry;on_irq;on_exception"} if tour.name == "picorv32" else set())


def outside_interrupts(stacks):
    paths = {re.search("measure;tour.*", s): s for s in stacks}
    return Counter({p[0]: stacks[s] for p, s in paths.items() if p and "[trap]" not in s})


def test_stacks_outside_interrupts_equal_spikes(programs, tour, on_spike):
    assert on_spike.warnings == []
    found = outside_interrupts(stacks_by(programs, tour.output, "instructions"))
    expected = outside_interrupts(stacks_by(programs, on_spike, "instructions"))
    assert expected["measure;tour;call_system;[ecall 64];vectors;on_trap"] > 0
    assert expected["measure;tour;break_here;[exception];vectors;on_trap"] > 0
    if tour.name == "picorv32":
        # Its handlers and its timer are its own, and it retires an instruction that traps.
        assert found["measure;tour;call_system;[ecall 64];irq_entry;on_irq"] > 0
        for stack in filter(re.compile(f"({RAISERS})$").search, expected):
            expected[stack] += ROUNDS
        found, expected = (
            {stack: cost for stack, cost in stacks.items() if not re.search(r"\[|_timer", stack)}
            for stacks in (found, expected)
        )
    assert found == expected


def test_stack_use_equals_spikes(tour, on_spike):
    for name in "fib", "escape", "sink_and_escape":
        assert tour.output.functions[name]["max_stack"] == on_spike.functions[name]["max_stack"] > 0


def test_sleep_is_the_sleepers(tour):
    if tour.has("SLEEP"):
        assert (
            abs(tour.output.functions["doze"]["self_cycles"] - SLEEP_CYCLES) < 2 * CYCLES_PER_TICK
        )
    else:
        assert "doze" not in tour.output.functions


@pytest.mark.slow
@pytest.mark.parametrize("core", SLOW)
def test_bind_files_draw_no_warning_from_the_newer_verilator(cores, core):
    """`./dev lint` has Debian's. Waivers would hide a warning that involves the core as well."""
    settings = [f"CORE={core}", f"VERILATOR={cores.conda_verilator()}", f"PYTHON={sys.executable}"]
    done = run("make", "-s", "-f", TESTBENCH / "Makefile", *settings, "WAIVERS=-Wno-fatal", "lint")
    assert re.findall(rb"rvprof_\w+\.sv:(?!.*included from).*", done.stderr) == []


def test_fusesoc_has_a_core_for_each_bind_file(tmp_path):
    names = [path.stem.removeprefix("rvprof_bind_") for path in HARNESS.glob("rvprof_bind_*.sv")]
    assert set(names) > set(CORES)
    (tmp_path / "user.core").write_text(
        "CAPI=2:\nname: ::user:0\n"
        f"filesets: {{all: {{depend: {[f'rvprof:rvprof:{name}' for name in names]}}}}}\n"
        "targets: {sim: {flow: sim, flow_options: {tool: verilator}, filesets: [all], toplevel: t}}"
    )
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--cores-root=.", "--cores-root", HARNESS]
    home = {"XDG_CACHE_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    run(*fusesoc, "run", "--setup", "--target=sim", "::user", cwd=tmp_path, env=os.environ | home)
    (arguments,) = tmp_path.rglob("*.vc")
    for name in names:
        assert re.search(rf"rvprof_rvprof_{name}_0/rvprof_bind_{name}\.sv", arguments.read_text())
    assert "/rvprof_monitor.sv" in arguments.read_text()
