"""One run of real Ibex, seen by both the monitor and Ibex's own tracer."""

import re

import pytest
from support.cores import SOURCES, Cores, build_firmware
from support.programs import Output, run

FIELDS = ("calls", "self_instructions", "self_cycles", "total_instructions", "total_cycles")


def figures(output):
    return {name: [row[field] for field in FIELDS] for name, row in output.functions.items()}


@pytest.mark.slow
def test_the_tracers_log_gives_the_monitors_profile(programs, tmp_path):
    sources = SOURCES / "every_trap.c", SOURCES / "ibex_vectors.S"
    elf = build_firmware(tmp_path / "fw.elf", "ibex", *sources)
    model = Cores(programs.build).model("ibex", tracer=True, optimise="-O0")
    done = run(model, elf, f"+rvprof_elf={elf}", "+rvprof_out=monitor", cwd=tmp_path)
    monitor = Output(tmp_path / "monitor")
    log = tmp_path / "trace_core_00000000.log"
    traced = programs.profile(tmp_path / "traced", elf, "--input", log)

    assert figures(traced) == figures(monitor)
    assert traced.folded == monitor.folded
    assert traced.warnings == []
    counted = dict(re.findall(r"^(on_\w+)=(\d+)$", done.stdout.decode(), re.M))
    assert int(counted["on_exception"]) == traced.functions["on_exception"]["calls"] == 6 * 20
    assert int(counted["on_irq"]) == traced.functions["on_irq"]["calls"] >= 20
