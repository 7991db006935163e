"""The ways in which docs/testbench.md says to attach rvprof, each by a real profile."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import pythondata_cpu_picorv32
from support import replay
from support.cores import QUICK_BUILD, SOURCES, TESTBENCH, build_firmware
from support.firmware import ROOT, TOOLCHAIN
from support.programs import Output, run

PICORV32 = Path(pythondata_cpu_picorv32.data_location)


@pytest.fixture(scope="module")
def installed(programs, tmp_path_factory):
    """An environment in which pkg-config finds an installed rvprof."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", programs.build, "--prefix", prefix)
    (package,) = prefix.rglob("rvprof.pc")
    search = {"PKG_CONFIG_PATH": str(package.parent)}
    return os.environ | search | {"MAKEFLAGS": " ".join(QUICK_BUILD)}


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firmware")
    return build_firmware(folder / "fw.elf", "picorv32", SOURCES / "picorv32_events.c")


@pytest.fixture(scope="module")
def conda_verilator(programs):
    prefix = programs.build / "conda"
    if not (prefix / "bin" / "verilator").exists():
        if not shutil.which("micromamba"):
            pytest.skip("no micromamba, to install conda-forge's Verilator with")
        channel = ["--override-channels", "-c", "conda-forge"]
        # Its other dependencies are Perl and a whole compiler; the system's serve.
        packages = ["--no-deps", "verilator", "libstdcxx", "libgcc"]
        run("micromamba", "create", "-y", "-p", prefix, *channel, *packages)
    return prefix / "bin" / "verilator"


@pytest.fixture(params=["debian", "conda"])
def verilator(request):
    return request.getfixturevalue("conda_verilator") if request.param == "conda" else "verilator"


def documented(heading):
    """The first commands under a heading of the manual."""
    manual = (ROOT / "docs" / "testbench.md").read_text()
    return re.search(rf"# {heading}\n.*?```sh\n(.*?)```", manual, re.S)[1]


def test_picorv32s_own_testbench_unedited(installed, tmp_path):
    folder = shutil.copytree(PICORV32, tmp_path / "picorv32")
    run("make", "-C", folder, "firmware/firmware.hex", f"TOOLCHAIN_PREFIX={TOOLCHAIN}")
    done = run("bash", "-ec", documented("PicoRV32's own testbench"), cwd=folder, env=installed)
    assert b"ALL TESTS PASSED" in done.stdout
    functions = Output(folder / "rvprof-out").functions
    primes = re.findall(rb"prime is", done.stdout)
    assert functions["print_prime"]["calls"] == len(primes) > 0
    assert functions["irq"]["calls"] > 0 and functions["sieve"]["calls"] == 1


def test_fusesoc(installed, elf, tmp_path):
    for name in "board.sv", "picorv32_testbench.sv", "main.cpp", "memory.cpp", "memory.h":
        shutil.copy(TESTBENCH / name, tmp_path)
    shutil.copy(PICORV32 / "picorv32.v", tmp_path)
    shutil.copy(replay.SOURCES / "system.core", tmp_path)
    (tmp_path / "main.cpp").write_text(
        (TESTBENCH / "main.cpp").read_text().replace("Vtestbench", "Vpicorv32_testbench")
    )
    svdir = run("pkg-config", "--variable=svdir", "rvprof", env=installed).stdout.decode().strip()
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--cores-root=.", "--cores-root", svdir]
    command = ["run", "--target=sim", "::system", f"--run_options={elf}"]
    home = {"XDG_CACHE_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    plusargs = [f"--rvprof_elf={elf}", "--rvprof_out=out"]
    run(*fusesoc, *command, *plusargs, cwd=tmp_path, env=installed | home)
    assert Output(tmp_path / "out").functions["on_irq"]["calls"] == 3


def test_the_c_api_example(installed, tmp_path):
    makefile = ROOT / "examples" / "c_api" / "Makefile"
    run("make", "-f", makefile, f"PICORV32={PICORV32}/picorv32.v", cwd=tmp_path, env=installed)
    elf = build_firmware(tmp_path / "fw.elf", "picorv32", SOURCES / "counters.c")
    printed = run(tmp_path / "obj_dir" / "Vpicorv32", elf, tmp_path / "out").stdout.decode()
    functions = Output(tmp_path / "out").functions
    cycles = functions["long_run"]["total_cycles"] - functions["short_run"]["total_cycles"]
    assert f"\ncycles={cycles}\n" in printed
    assert f"\nfib={functions['fib']['calls']}\n" in printed


def test_two_threads(cores, verilator, tmp_path):
    model = replay.build(cores, threads=2, verilator=verilator)
    records = [replay.Record(0x1000 + 4 * i, 0x13) for i in range(200)]
    channels = [replay.WIDE, replay.PLAIN, replay.COUNTING, replay.PC_ONLY]
    script = "".join("".join(map(record.on, channels)) + "tick 1\n" for record in records)
    for ending in "action f tick 1 final", "action s tick 1":
        folder = tmp_path / ending.split()[1]
        replay.play(
            model,
            script + ending,
            f"+rvprof_out={folder}",
            status=None,
            env={"REPLAY_THREADS": "2"},
        )
        assert Output(folder).folded == {f"[hart {hart}];[unknown]": 200 for hart in range(4)}


@pytest.mark.parametrize("core", ["ibex", "picorv32"])
def test_bind_files_draw_no_warning(verilator, core):
    """With no waivers, which would hide a warning that involves both the core and the bind file."""
    settings = [f"CORE={core}", f"VERILATOR={verilator}", f"PYTHON={sys.executable}"]
    done = run("make", "-s", "-f", TESTBENCH / "Makefile", *settings, "WAIVERS=-Wno-fatal", "lint")
    assert re.findall(rb"rvprof_\w+\.sv:.*", done.stderr) == []
