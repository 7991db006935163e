"""The benchmarks that need no Verilated model, at small size. No figure is judged."""

import os
import sys

import pytest
from support import firmware
from support.programs import run


def bench(programs, *arguments, status=0):
    script = firmware.ROOT / "bench" / "run.py"
    environment = os.environ | {"PYTHONPATH": str(firmware.ROOT / "tests")}
    command = [sys.executable, script, "--quick", f"--build={programs.build}", *arguments]
    return run(*command, env=environment, status=status)


@pytest.mark.slow
def test_prints_a_row_for_each_figure(programs, spike):
    names = "hook", "reader", "reader-l", "awk", "launch", "plugin"
    printed = bench(programs, *names).stdout.decode()
    header, _, *rows = (line.split(" | ") for line in printed.splitlines() if line.startswith("|"))
    assert [len(row) for row in rows] == [len(header)] * 11
    assert all(float(row[header.index("Measured")].rstrip("x")) > 0 for row in rows)


@pytest.mark.slow
def test_the_rows_on_writing(programs, spike):
    printed = bench(programs, "writing", "recursion", "full-tables").stdout.decode()
    header, _, *rows = (line.split(" | ") for line in printed.splitlines() if line.startswith("|"))
    assert len(rows) == 7
    assert all(float(row[header.index("Measured")].rstrip("x msMiB")) > 0 for row in rows)


def test_an_unknown_name_lists_the_real_ones(programs):
    assert b"reader" in bench(programs, "raeder", status=2).stderr
