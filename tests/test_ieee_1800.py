"""The SystemVerilog modules under slang, which stands in for simulators that cannot be had."""

import re
import sys

import pytest
from support.cores import HARNESS, TESTBENCH
from support.programs import run
from support.replay import SOURCES

SLANG = """
import shlex, sys
from pyslang.driver import CommandLineOptions, Driver
driver = Driver()
driver.addStandardArgs()
assert driver.parseCommandLine(shlex.join(sys.argv), CommandLineOptions())
assert driver.processOptions() and driver.parseAllSources()
sys.exit(not driver.runFullCompilation())
"""
MONITOR = HARNESS / "rvprof_monitor.sv"


def slang(*arguments, status=0):
    """Its diagnostics."""
    strict = ["--std=1800-2017", "--timescale=1ns/1ps", "-Wextra", "-Wpedantic"]
    strict.append("-Wno-useless-cast")  # Whether one is depends on XLEN.
    return run(sys.executable, "-c", SLANG, *strict, *arguments, status=status).stderr.decode()


def about_rvprof(diagnostics):
    return re.findall(r"rvprof_\w+\.s?v:\d+:\d+: (?:warning|error).*", diagnostics)


def test_the_monitor_in_every_shape():
    sources = [HARNESS / "rvprof_bind_cva6.sv", SOURCES / "cva6_rvfi.sv", SOURCES / "replay.sv"]
    assert about_rvprof(slang(*sources, MONITOR, "--top=replay", "--top=cva6")) == []


def test_the_signals():
    assert about_rvprof(slang(HARNESS / "rvprof_signals.sv")) == []


@pytest.mark.parametrize("core", ["ibex", "picorv32"])
def test_a_real_core_with_its_bind_file(core):
    settings = [f"CORE={core}", f"PYTHON={sys.executable}", "VERILATOR=echo", "WAIVERS="]
    printed = run("make", "-s", "-f", TESTBENCH / "Makefile", *settings, "lint").stdout.decode()
    design = printed.split(f"--top-module {core}_testbench")[1].split()
    folders = [f"-I{design[i + 1]}" for i, word in enumerate(design) if word == "-y"]
    design.append("-DSYNTHESIS")  # One of Ibex's assertions names a signal that it lacks.
    assert about_rvprof(slang(*design, *folders, f"--top={core}_testbench")) == []


def test_it_refuses_what_only_verilator_takes():
    assert about_rvprof(slang(MONITOR, "-DVERILATOR", status=1))
