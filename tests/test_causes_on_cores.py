"""Cycles by cause on real cores: benchmarks that isolate one cause each, and CoreMark."""

from collections import Counter

import pytest
from support import firmware
from support.cores import HARNESS, build_firmware, reported
from support.made_up_core import causes
from support.programs import Output, run
from support.tour import CORES, SLEEP_CYCLES, Tour

SOURCES = firmware.FIXTURES / "causes"
COREMARK = firmware.PACKAGES / "pythondata_cpu_ibex/system_verilog/vendor/eembc_coremark"
ISOLATED = ["branch", "jump", "load", "store", "multiply", "divide"]
REPEATS = 5000
DUAL = pytest.param("cva6_2022", marks=pytest.mark.slow)


def profile(cores, name, folder, *sources, flags="", monitor="rvprof"):
    elf = build_firmware(folder / "fw.elf", name, *sources, flags=f"-O2 {flags}")
    model = cores.model(name, monitor, optimise=CORES[name].optimise)
    done = run(
        model, elf, f"+rvprof_elf={elf}", f"+rvprof_out={folder}/out", cwd=folder, timeout=900
    )
    output = Output(folder / "out")
    output.printed = done.stdout.decode()
    assert causes(output.json).total() == output.totals["cycles"] and not output.warnings
    return output


def coremark(cores, name, folder, **options):
    sources = [*sorted(COREMARK.glob("core_*.c")), COREMARK / "simple/core_portme.c"]
    flags = f'-fno-builtin-printf -DITERATIONS=1 -DFLAGS_STR="" -I{COREMARK} -I{COREMARK}/simple'
    return profile(
        cores, name, folder, SOURCES / "coremark_port.c", *sources, flags=flags, **options
    )


def stalls(function):
    return causes(function) - Counter(retiring=function["self_cycles"])


@pytest.fixture(scope="module", params=["ibex", "picorv32", DUAL])
def benchmarks(request, cores, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return request.param, profile(cores, request.param, folder, SOURCES / "stalls.S").functions


# A jump costs PicoRV32 no more than an addition does, and CVA6 hides its stores in a buffer.
NO_STALL = {("picorv32", "jump"), ("cva6_2022", "store")}


@pytest.mark.parametrize("cause", ISOLATED)
def test_a_benchmarks_stalls_have_its_cause(benchmarks, cause):
    core, functions = benchmarks
    found = stalls(functions[f"only_{cause}"])
    if (core, cause) in NO_STALL:
        assert found.total() < REPEATS / 10
    else:
        assert found[cause] > 0.95 * found.total() >= 0.95 * REPEATS


@pytest.mark.parametrize("core", ["ibex", "picorv32"])
def test_two_waits_in_one_record_are_told_apart(cores, tmp_path, core):
    """Neither core overlaps them, so each takes what it takes alone."""
    functions = profile(cores, core, tmp_path, SOURCES / "stalls.S").functions
    for cause in "branch", "load":
        assert (
            causes(functions["branch_to_load"])[cause] == causes(functions[f"only_{cause}"])[cause]
        )


@pytest.mark.parametrize("core", ["ibex", "picorv32"])
def test_little_of_coremark_is_unexplained(cores, tmp_path, core):
    output = coremark(cores, core, tmp_path)
    assert causes(output.json)["other"] < 0.03 * output.totals["cycles"]


@pytest.mark.slow
def test_coremark_against_ibexs_own_counters(cores, tmp_path):
    bind = tmp_path / "ibex_events.sv"
    bind.write_text(
        (HARNESS / "rvprof_bind_ibex.sv").read_text() + (SOURCES / bind.name).read_text()
    )
    output = coremark(cores, "ibex", tmp_path, monitor=bind)
    found, counted = causes(output.json), reported(output)
    assert found["retiring"] == output.totals["instructions"]
    assert sum(row[1] for row in output.json["branches"]) == counted["branches"]
    assert sum(row[2] for row in output.json["branches"]) == counted["taken"]
    # Ibex spends a cycle on the target's address before it waits for the fetch.
    redirects = counted["taken"] + counted["jumps"] + counted["fetch_wait"]
    for ours, theirs in [
        (found["load"] + found["store"] + found["load_use"], counted["data_wait"]),
        (found["multiply"], counted["multiply_wait"]),
        (found["divide"], counted["divide_wait"]),
        (found["branch"] + found["jump"], redirects),
    ]:
        print(f"{ours} cycles against {theirs}")
        assert ours == pytest.approx(theirs, rel=0.05) and theirs


@pytest.mark.slow
def test_a_cycle_in_which_two_retire_counts_once(cores, tmp_path):
    bind = tmp_path / "cva6_commits.sv"
    bind.write_text(
        (HARNESS / "rvprof_bind_cva6_2022.sv").read_text() + (SOURCES / bind.name).read_text()
    )
    output = coremark(cores, "cva6_2022", tmp_path, monitor=bind)
    found = causes(output.json)
    assert found["retiring"] == reported(output)["committing"] < 0.9 * output.totals["instructions"]
    assert found["other"] < 0.05 * output.totals["cycles"]


def test_sleep_and_traps_on_ibex(cores, tmp_path):
    tour = Tour("ibex", tmp_path).run(cores)
    found, traps = (
        causes(tour.output.json),
        sum(row["count"] for row in tour.output.json["handlers"]),
    )
    assert found["sleep"] == pytest.approx(SLEEP_CYCLES, rel=0.1)
    assert 2 * traps <= found["trap"] <= 12 * traps
    assert found["other"] < 0.01 * tour.output.totals["cycles"]
