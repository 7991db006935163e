"""Real cores under Verilator, built once in each build folder, and firmware for them.

A model runs as `MODEL fw.elf +rvprof_elf=fw.elf`. Its board is Spike's, so what `firmware.build`
makes runs on Ibex as it is, but for Ibex's vectored mtvec. See rtl_harness/testbench/board.sv.
"""

import fcntl
import re
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import firmware
from support.programs import Output, read_folded, run

HARNESS = firmware.ROOT / "rtl_harness"
TESTBENCH = HARNESS / "testbench"
SOURCES = firmware.FIXTURES / "cores"
QUICK_BUILD = ["OBJCACHE=ccache", "OPT_FAST=-O0", "OPT_GLOBAL=-O0", "CXX=g++", "LINK=g++", "AR=ar"]
NO_MICROMAMBA = (
    "conda-forge's Verilator needs micromamba: unpack bin/micromamba from conda-forge's micromamba "
    "package into a folder on PATH, or see mamba.readthedocs.io"
)


@contextmanager
def locked(folder):
    """Tests run side by side, and share what they build."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


@dataclass
class Cores:
    build: Path

    def conda_verilator(self):
        """The path of conda-forge's Verilator, which is installed when it is first asked for."""
        prefix = self.build / "conda-verilator"
        with locked(self.build / "models"):
            if not (prefix / "bin" / "verilator").exists():
                if not shutil.which("micromamba"):
                    pytest.skip(NO_MICROMAMBA)
                create = ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"]
                run("micromamba", *create, "verilator=5.052", timeout=800)
        return prefix / "bin" / "verilator"

    def model(self, core, monitor="rvprof", tracer=False, fst=False, optimise="-O1"):
        """The path of a model of a core in TESTBENCH. `monitor` is "rvprof", "empty", None, or the
        Path of a bind file to use in place of the shipped one.

        On Ibex, "plain" is rvprof without counters. Its `tracer` writes trace_core_00000000.log,
        and `fst` waves.fst, in the working folder.
        """
        bind = HARNESS / f"rvprof_bind_{core}.sv"
        label = monitor or "bare"
        if isinstance(monitor, Path):
            bind, label, monitor = monitor, monitor.stem, "rvprof"
        sources = {
            "rvprof": [HARNESS / "rvprof_monitor.sv", bind],
            "plain": [HARNESS / "rvprof_monitor.sv", TESTBENCH / "bind_ibex_plain.sv"],
            "empty": [TESTBENCH / "empty_monitor.sv", TESTBENCH / "empty_monitor.cpp", bind],
            None: [],
        }[monitor] + [TESTBENCH / "bind_ibex_tracer.sv"] * tracer
        name = f"{core}-{label}{'-tracer' * tracer}{'-fst' * fst}{optimise}"
        verilator = self.conda_verilator() if core == "cva6_2022" else "verilator"
        with locked(self.build / "models" / name) as folder:
            settings = {
                "CORE": core,
                "VERILATOR": verilator,
                "BUILD": self.build,
                "OUT": folder,
                "PYTHON": sys.executable,
                "MONITOR": " ".join(map(str, sources)),
                "EXTRA": "--trace-fst" * fst,
                "OPTIMISE": optimise,
            }
            assignments = [f"{key}={value}" for key, value in settings.items()]
            run("make", "-f", TESTBENCH / "Makefile", *assignments, timeout=900)
        return folder / "Vtestbench"

    def verilate(self, folder, top, *arguments, verilator="verilator"):
        """Builds any other testbench against the build's library, for quick compilation."""
        packages = ["libdw", "libelf", "libcjson", "zlib", "libzstd"]
        libraries = run("pkg-config", "--libs", *packages).stdout
        link = f"{self.build}/librvprof.a {libraries.decode().strip()} -liberty"
        model = folder / f"V{top}"
        if model.exists() and model.stat().st_mtime < (self.build / "librvprof.a").stat().st_mtime:
            model.unlink()
        options = ["--cc", "--exe", "--top-module", top, "-Mdir", folder, "-LDFLAGS", link]
        run(verilator, *options, "-CFLAGS", "-std=gnu++17", *arguments)
        run("make", "-C", folder, "-f", f"V{top}.mk", *QUICK_BUILD, timeout=900)
        return model

    def icarus(self, model, *arguments):
        """Compiles a testbench, which must draw no warning, into a program that runs vvp."""
        compiled = model.with_suffix(".vvp")
        done = run("iverilog", "-L", self.build, "-m", "rvprof", "-o", compiled, *arguments)
        assert done.stderr == b""
        model.write_text(f'#!/bin/sh\nexec vvp -N {compiled} "$@"\n')
        model.chmod(0o755)
        return model

    def profile(self, core, elf, folder, *plusargs):
        """Runs an ELF to its end, and checks that the cycles sum to the run's length."""
        files = [f"+rvprof_elf={elf}", f"+rvprof_out={folder}"]
        done = run(self.model(core), elf, *files, *plusargs, timeout=120)
        output = Output(folder)
        output.printed = done.stdout.decode()
        output.run_length = int(re.search(r"records in (\d+) cycles", output.printed)[1])
        assert sum(output.folded.values()) == output.totals["cycles"]
        assert plusargs or output.totals["cycles"] == output.run_length
        return output


def build_firmware(elf, core, *sources, isa="rv32imc", flags="-O2"):
    """As `firmware.build`, for one of the cores. On PicoRV32, IRQs call on_irq(pending) if any."""
    flags += f" -I{SOURCES} -DCORE_{core.upper()}"
    if core == "picorv32":
        flags += " -Wl,--entry=reset,--section-start=.irq=0x10"
        sources += (SOURCES / "picorv32_start.S",)
    return firmware.build(elf, *sources, isa=isa, flags=flags)


def reported(output):
    """What the firmware printed. Of a repeated name, the last value."""
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", output.printed)}


def stacks_by(programs, output, metric):
    path = output.folder / f"{metric}.folded"
    options = ["--format=folded", f"--metric={metric}", "--no-inlines"]
    programs.rvprof("export", output.folder, *options, "-o", path)
    return read_folded(path)


def total(stacks, *functions):
    """The cost of the stacks that hold all of these."""
    return sum(cost for stack, cost in stacks.items() if set(functions) <= set(stack.split(";")))
