"""The monitor on real Ibex and PicoRV32, against what their firmware measures for itself."""

import re
from collections import Counter

import pytest
from support.cores import SOURCES, build_firmware, reported, stacks_by, total
from support.firmware import TOOLCHAIN
from support.programs import Output, run

ROOTS = {"ibex": "_start", "picorv32": "reset"}
ENTRIES = {"ibex": "vectors", "picorv32": "irq_entry"}
both_cores = pytest.mark.parametrize("core", ROOTS)


def disassemble(elf):
    """The addresses of each function's instructions."""
    listing = run(TOOLCHAIN + "objdump", "-d", elf).stdout.decode()
    return {
        name: [int(address, 16) for address in re.findall(r"^ *(\w+):\t", body, re.M)]
        for name, body in re.findall(r"^\w+ <(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S)
    }


def with_handlers(elf, core, *names, flags="-O2"):
    names += ("ibex_vectors.S",) * (core == "ibex")
    return build_firmware(elf, core, *(SOURCES / name for name in names), flags=flags)


@pytest.fixture(scope="module", params=ROOTS)
def counted(request, cores, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    elf = build_firmware(folder / "fw.elf", request.param, SOURCES / "counters.c")
    return request.param, elf, cores.profile(request.param, elf, folder / "out")


def test_calls_equal_the_firmwares_counts(counted):
    _, _, output = counted
    for name in "fib", "leaf", "divide":
        assert output.functions[name]["calls"] == reported(output)[name] > 0
    assert output.warnings == []


def test_costs_equal_the_cores_counters(programs, counted):
    core, _, output = counted
    for metric in ["instructions", "cycles"] + ["fetch_stalls", "data_stalls"] * (core == "ibex"):
        stacks = stacks_by(programs, output, metric)
        difference = total(stacks, "long_run") - total(stacks, "short_run")
        assert difference == reported(output)[metric] > 0, metric


def test_regions_by_plusarg(cores, counted, tmp_path):
    core, elf, whole = counted
    only = cores.profile(core, elf, tmp_path / "only", "+rvprof_only=long_run")
    assert only.folded == {s: cost for s, cost in whole.folded.items() if ";long_run" in s}

    bounds = ["+rvprof_start=long_run", "+rvprof_stop=board_print"]
    between = cores.profile(core, elf, tmp_path / "between", *bounds)
    assert total(between.folded, "long_run") == total(whole.folded, "long_run")
    assert total(between.folded, "short_run") == 0


def test_max_instructions_ends_the_simulation(cores, counted, tmp_path):
    core, elf, _ = counted
    output = cores.profile(core, elf, tmp_path, "+rvprof_max_instructions=1000")
    assert output.totals["instructions"] == 1000
    assert reported(output) == {}


def test_an_unknown_function_leaves_the_simulation_running(cores, counted, tmp_path):
    core, elf, _ = counted
    done = run(cores.model(core), elf, f"+rvprof_elf={elf}", "+rvprof_only=long_rum", cwd=tmp_path)
    assert b"did you mean long_run" in done.stderr
    assert b"fib=" in done.stdout


@both_cores
def test_an_interrupt_on_every_cycle(programs, cores, core, tmp_path):
    elf = with_handlers(tmp_path / "fw.elf", core, "sweep.c", "sweep_calls.S")
    output = cores.profile(core, elf, tmp_path / "out", "+rvprof_traps=nested")
    assert output.totals["cycles"] == output.run_length
    assert output.warnings == []

    code = disassemble(elf)
    sweep = f"{ROOTS[core]};main;sweep"
    paths = {"sweep": sweep, "caller": f"{sweep};caller"}
    paths |= {leaf: f"{sweep};caller;{leaf}" for leaf in ("short_leaf", "wide_leaf")}
    struck = [int(pc) for pc in re.findall(r"struck=(\d+)", output.printed)]
    assert set(struck) >= {*code["caller"], *code["short_leaf"], *code["wide_leaf"]}

    rounds = reported(output)["rounds"]
    calls = {"caller": rounds, "short_leaf": 2 * rounds, "wide_leaf": 2 * rounds}
    expected = Counter({paths[name]: count * len(code[name]) for name, count in calls.items()})
    entry_length = 1 if core == "ibex" else len(code["irq_entry"])
    for pc in struck:
        (interrupted,) = (name for name in paths if pc in code[name])
        expected[f"{paths[interrupted]};[trap];{ENTRIES[core]}"] += entry_length

    stacks = stacks_by(programs, output, "instructions")
    assert {stack: stacks[stack] for stack in expected} == expected
    handlers = {f"{stack};on_irq" for stack in expected if "[trap]" in stack}
    assert {s for s in stacks if re.search("sweep|trap", s)} == {sweep, *expected, *handlers}
    assert {name: output.functions[name]["calls"] for name in calls} == calls
    assert output.functions["on_irq"]["calls"] == len(struck)


def test_ibex_traps_sleep_nmi_and_debug_mode(programs, cores, tmp_path):
    flags = "-O2 -Wl,--section-start=.debug_rom=0x1a110800"
    elf = with_handlers(tmp_path / "fw.elf", "ibex", "ibex_events.c", flags=flags)
    output = cores.profile("ibex", elf, tmp_path / "out")
    counts, stacks = reported(output), stacks_by(programs, output, "instructions")
    assert counts["early_nmis"] > 0
    assert output.warnings == []

    raisers = ["system_call;[ecall 64]", "nmi_round_ecall;system_call;[ecall 64]"]
    raisers += [f"{name};[exception]" for name in ("breakpoint", "bus_error", "false_call")]
    assert {stack for stack in stacks if re.search(";on_|debug_entry|debugged", stack)} == {
        *(f"_start;main;{raiser};vectors;on_exception" for raiser in raisers),
        "[trap];vectors;on_irq",
        "[trap];vectors;on_nmi",
        "[trap];debug_entry",
        "_start;main;debugged",
        "_start;main;debugged;spin",
    }
    assert output.functions["on_exception"]["calls"] == counts["exceptions"]
    assert output.functions["on_nmi"]["calls"] == counts["nmis"]
    # A trapping instruction is not counted, which leaves only the return.
    assert stacks["_start;main;breakpoint"] == stacks["_start;main;false_call"] == 1
    assert 5000 <= output.functions["doze"]["self_cycles"] < 5030


def test_picorv32_irqs_sleep_and_halt(programs, cores, tmp_path):
    elf = with_handlers(tmp_path / "fw.elf", "picorv32", "picorv32_events.c")
    output = cores.profile("picorv32", elf, tmp_path / "out")
    stacks = stacks_by(programs, output, "instructions")
    assert {stack for stack in stacks if "on_irq" in stack} == {
        "reset;main;system_call;[ecall 64];irq_entry;on_irq",
        "[trap];irq_entry;on_irq",
    }
    assert output.functions["on_irq"]["calls"] == reported(output)["irqs"] == 3
    assert 5000 <= output.functions["doze"]["self_cycles"] < 5060
    assert stacks["reset;main;halt"] == 2
    assert output.warnings == []


def test_the_environment_alone_switches_it_on(cores, counted, tmp_path):
    core, elf, whole = counted
    run(cores.model(core), elf, env={"RVPROF_ELF": str(elf)}, cwd=tmp_path)
    assert Output(tmp_path / "rvprof-out").folded == whole.folded
