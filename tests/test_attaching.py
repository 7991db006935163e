"""The ways in which the manual says to attach rvprof, each by a real profile."""

import json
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
SOURCES_OF_FARM = f"{replay.SOURCES}/farm.sv {replay.SOURCES}/farm.cpp"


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
def conda_verilator(cores):
    return cores.conda_verilator()


@pytest.fixture(params=["debian", "conda"])
def verilator(request):
    return request.getfixturevalue("conda_verilator") if request.param == "conda" else "verilator"


def documented(heading):
    """The first commands under a heading of the manual."""
    manual = (ROOT / "docs/testbench.md").read_text()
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


def from_first_record(output):
    """The profile with its moments shifted, since two testbenches hold reset for unlike times."""
    [start, kind, *_] = output.json["history"][0]
    assert kind == "start"

    def shift(row):
        moments = {key: at for key, at in row.items() if key.endswith("_at") and at is not None}
        return row | {key: at - start for key, at in moments.items()}

    profile = json.loads((output.folder / "profile.json").read_text(), object_hook=shift)
    return profile | {"history": [[at - start, *rest] for at, *rest in profile["history"]]}


@pytest.mark.slow
def test_icarus_equals_verilator_on_picorv32s_own_testbench(installed, tmp_path):
    folder = shutil.copytree(PICORV32, tmp_path / "picorv32")
    run("make", "-C", folder, "firmware/firmware.hex", f"TOOLCHAIN_PREFIX={TOOLCHAIN}")
    # Only under Icarus does the testbench run on after the core halts, and so see the last ebreak.
    testbench = folder / "testbench.v"
    running_on = "`ifndef VERILATOR\n\t\t\trepeat (10) @(posedge clk);\n`endif\n"
    testbench.write_text(testbench.read_text().replace(running_on, ""))
    commands = {
        "verilator": documented("PicoRV32's own testbench"),
        "icarus": documented("Icarus Verilog"),
    }
    for name, command in commands.items():
        environment = installed | {"RVPROF_OUT": name}
        done = run("bash", "-ec", command, cwd=folder, env=environment, timeout=900)
        assert b"ALL TESTS PASSED" in done.stdout
    icarus, verilator = (from_first_record(Output(folder / name)) for name in sorted(commands))
    assert icarus == verilator


def run_cocotb(installed, folder, simulator, *tools, source=None, status=0):
    folder.mkdir()
    source = source or Path(installed["PKG_CONFIG_PATH"]) / "../../share/doc/rvprof"
    folders = [
        *tools,
        Path(sys.executable).parent,
        Path(installed["PKG_CONFIG_PATH"]) / "../../bin",
    ]
    settings = {"PATH": ":".join([*map(str, folders), os.environ["PATH"]]), "SIM": simulator}
    settings |= {"rvprof": str(source), "picorv32": str(PICORV32), "PYTHONDONTWRITEBYTECODE": "1"}
    command = documented("cocotb")
    run("bash", "-ec", command, cwd=folder, env=installed | settings, status=status, timeout=900)
    return {each.name: Output(each) for each in (folder / "profiles").glob("*/")}


def test_cocotb_writes_a_profile_for_each_test(installed, tmp_path):
    profiles = run_cocotb(installed, tmp_path / "icarus", "icarus")
    calls = {
        test: {name: function["calls"] for name, function in output.functions.items()}
        for test, output in profiles.items()
    }
    assert calls == {
        "fibonacci": {"_start": 1, "main": 1, "fibonacci": 2 * 34 - 1},  # fibonacci(9) is 34.
        "sieve": {"_start": 1, "main": 1, "strike_multiples": 15},
    }
    starts = [output.functions["_start"]["self_cycles"] for output in profiles.values()]
    assert starts[0] == starts[1], "the second was charged the reset between them"
    assert all((p.json["ending"], p.warnings) == ("finished", []) for p in profiles.values())


def test_a_cocotb_test_that_fails_says_so_in_its_own_profile(installed, tmp_path):
    example = shutil.copytree(ROOT / "examples" / "cocotb", tmp_path / "examples" / "cocotb")
    tests = example / "firmware_tests.py"
    tests.write_text(tests.read_text().replace("== 21", "== 22"))
    profiles = run_cocotb(installed, tmp_path / "run", "icarus", source=tmp_path, status=2)
    endings = {test: output.json["ending"] for test, output in profiles.items()}
    assert endings == {"fibonacci": "failed", "sieve": "finished"}


@pytest.mark.slow
def test_cocotb_on_verilator_equals_icarus(installed, conda_verilator, tmp_path):
    icarus = run_cocotb(installed, tmp_path / "icarus", "icarus")
    verilator = run_cocotb(installed, tmp_path / "verilator", "verilator", conda_verilator.parent)
    assert verilator.keys() == icarus.keys() == {"fibonacci", "sieve"}
    for test in icarus:
        assert verilator[test].json == icarus[test].json


@pytest.mark.slow
@pytest.mark.parametrize("target", ["tool", "flow"])
def test_fusesoc(installed, elf, tmp_path, target):
    for name in "board.sv", "picorv32_testbench.sv", "main.cpp", "memory.cpp", "memory.h":
        shutil.copy(TESTBENCH / name, tmp_path)
    shutil.copy(PICORV32 / "picorv32.v", tmp_path)
    shutil.copy(replay.SOURCES / "system.core", tmp_path)
    (tmp_path / "main.cpp").write_text(
        (TESTBENCH / "main.cpp").read_text().replace("Vtestbench", "Vpicorv32_testbench")
    )
    svdir = run("pkg-config", "--variable=svdir", "rvprof", env=installed).stdout.decode().strip()
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--cores-root=.", "--cores-root", svdir]
    command = ["run", f"--target={target}", "::system", f"--run_options={elf}"]
    home = {"XDG_CACHE_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    plusargs = [f"--rvprof_elf={elf}", "--rvprof_out=out"]
    run(*fusesoc, *command, *plusargs, cwd=tmp_path, env=installed | home)
    assert Output(tmp_path / "out").functions["on_irq"]["calls"] == 3


@pytest.mark.slow
def test_the_manuals_link_line_with_condas_own_compiler(installed, conda_verilator, tmp_path):
    command = documented("Verilator").splitlines()[:-1]
    usual = f"--cc --exe --build --savable -Wno-lint --top-module farm {SOURCES_OF_FARM}"
    script = "\n".join(command).replace("YOUR_USUAL_ARGUMENTS", usual)
    quick = " ".join(flag for flag in QUICK_BUILD if flag.startswith("OPT_"))
    settings = {"PATH": f"{conda_verilator.parent}:{os.environ['PATH']}", "MAKEFLAGS": quick}
    done = run("bash", "-ec", script, cwd=tmp_path, env=installed | settings)
    assert b"conda-linux-gnu" in done.stdout
    model = tmp_path / "obj_dir" / "Vfarm"
    run(model, "save", 10, cwd=tmp_path)
    run(model, "restore", 100, "+rvprof_out=out", cwd=tmp_path)
    assert Output(tmp_path / "out").totals["instructions"] == 150


def test_the_c_api_example(installed, tmp_path):
    makefile = ROOT / "examples" / "c_api" / "Makefile"
    run("make", "-f", makefile, f"PICORV32={PICORV32}/picorv32.v", cwd=tmp_path, env=installed)
    elf = build_firmware(tmp_path / "fw.elf", "picorv32", SOURCES / "counters.c")
    printed = run(tmp_path / "obj_dir" / "Vpicorv32", elf, tmp_path / "out").stdout.decode()
    functions = Output(tmp_path / "out").functions
    cycles = functions["long_run"]["total_cycles"] - functions["short_run"]["total_cycles"]
    assert f"\ncycles={cycles}\n" in printed
    assert f"\nfib={functions['fib']['calls']}\n" in printed


@pytest.mark.slow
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
