"""Dumps that Verilator, Icarus and GHDL wrote, against the monitor's profile of the same run."""

import gzip
import os
import random
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import pythondata_cpu_picorv32
from support import replay
from support.cores import HARNESS, SOURCES, build_firmware, locked
from support.firmware import ROOT, TOOLCHAIN, corpus_elf
from support.live import descendants, is_alive, running, script, wait_until
from support.programs import Output, run
from support.replay import WIDE, WIDE_SECOND, Record

EXAMPLE = ROOT / "examples" / "cocotb"
PICORV32 = Path(pythondata_cpu_picorv32.data_location) / "picorv32.v"
DESIGN = ["-DRISCV_FORMAL", replay.SOURCES / "dumped.v", EXAMPLE / "system.v", PICORV32]


@pytest.fixture(scope="module")
def fibonacci(tmp_path_factory):
    elf = tmp_path_factory.mktemp("firmware") / "fw.elf"
    flags = ["-march=rv32i", "-mabi=ilp32", "-O1", "-g", "-nostdlib", "-Wl,-Ttext=0,-N"]
    run(TOOLCHAIN + "gcc", *flags, EXAMPLE / "start.S", EXAMPLE / "fibonacci.c", "-o", elf)
    as_words = ["-O", "verilog", "--verilog-data-width=4"]
    run(TOOLCHAIN + "objcopy", *as_words, elf, elf.with_name("firmware.hex"))
    return elf


def simulate(model, elf, folder, *arguments):
    """Leaves the file run.dump in the folder, and returns the monitor's profile."""
    (folder / "firmware.hex").symlink_to(elf.with_name("firmware.hex"))
    run(model, *arguments, f"+rvprof_elf={elf}", "+rvprof_out=monitor", cwd=folder)
    return Output(folder / "monitor")


@pytest.fixture(scope="module")
def icarus(cores, tmp_path_factory):
    model = tmp_path_factory.mktemp("icarus") / "dumped"
    return cores.icarus(model, "-s", "dumped", *DESIGN, HARNESS / "rvprof_monitor.v")


@pytest.fixture(scope="module")
def dumped(icarus, fibonacci, tmp_path_factory):
    """A VCD of Icarus's, and the monitor's profile."""
    folder = tmp_path_factory.mktemp("dumped")
    return folder / "run.dump", simulate(icarus, fibonacci, folder)


@pytest.fixture(scope="module")
def fst(icarus, fibonacci, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fst")
    simulate(icarus, fibonacci, folder, "-fst")
    return folder / "run.dump"


@pytest.mark.parametrize("kind", ["-vcd", "-fst", "-fst-space"])
def test_two_picorv32s_on_icarus(programs, icarus, fibonacci, tmp_path, kind):
    monitor = simulate(icarus, fibonacci, tmp_path, kind)
    done = programs.live(fibonacci, "--input", tmp_path / "run.dump", "-o", tmp_path / "out")
    assert Output(tmp_path / "out").json == monitor.json
    assert monitor.functions["main"]["calls"] == 3
    assert b"dumped.first.core is 0, dumped.second.core is 1" in done.stderr
    assert done.stdout == b""


def test_two_picorv32s_on_verilator(programs, cores, fibonacci, tmp_path):
    monitor = [HARNESS / "rvprof_monitor.sv", HARNESS / "rvprof_bind_picorv32.sv"]
    options = ["--main", "--timing", "--trace", "-CFLAGS", "-std=gnu++20", "-Wno-lint"]
    with locked(cores.build / "models" / "dumped") as folder:
        model = cores.verilate(folder, "dumped", *options, *DESIGN, *monitor)
    expected = simulate(model, fibonacci, tmp_path)
    assert expected.functions["main"]["calls"] == 3
    assert (
        programs.profile(tmp_path, fibonacci, "--input", tmp_path / "run.dump").json
        == expected.json
    )


def test_the_reset_matters(programs, fibonacci, dumped, tmp_path):
    dump, monitor = dumped
    output = programs.profile(tmp_path, fibonacci, "--input", dump, "--signals=reset=0")
    assert output.totals["instructions"] > monitor.totals["instructions"]


@pytest.mark.parametrize("scope", ["first", "FIRST.core", "dumped.first.core"])
def test_a_scope_picks_one_hart(programs, fibonacci, dumped, tmp_path, scope):
    dump, monitor = dumped
    output = programs.profile(tmp_path, fibonacci, "--input", dump, f"--scope={scope}")
    prefix = "[hart 0];"
    first = {s.removeprefix(prefix): n for s, n in monitor.folded.items() if s.startswith(prefix)}
    assert output.folded == first != {}


def test_signals_of_the_cores_own(programs, fibonacci, dumped, tmp_path):
    """These are what PicoRV32 makes its RVFI of, so they show each instruction a cycle earlier."""
    signals = "--signals=valid=launch_next_insn,pc=next_pc"
    output = programs.profile(tmp_path, fibonacci, "--input", dumped[0], "--scope=first", signals)
    assert output.functions["fibonacci"]["calls"] == 2 * 34 - 1  # fibonacci(9) is 34.


CORE_FIRMWARE = {
    "ibex": (["ibex_events.c", "ibex_vectors.S"], "-Wl,--section-start=.debug_rom=0x1a110800"),
    "picorv32": (["picorv32_events.c"], ""),
}


@pytest.mark.slow
@pytest.mark.parametrize("core", CORE_FIRMWARE)
def test_verilators_fst_with_sleep_traps_and_latency(programs, cores, tmp_path, core):
    names, flags = CORE_FIRMWARE[core]
    sources = [SOURCES / name for name in names]
    elf = build_firmware(tmp_path / "fw.elf", core, *sources, flags=f"-O2 {flags}")
    model = cores.model(core, fst=True, optimise="-O0")
    run(model, elf, f"+rvprof_elf={elf}", "+rvprof_out=monitor", cwd=tmp_path)
    monitor = Output(tmp_path / "monitor")
    assert monitor.json["interrupt_latency"] and not monitor.warnings

    arguments = [elf, "--input", tmp_path / "waves.fst"]
    counters = ["--counters=fetch_stalls,data_stalls"] * (core == "ibex")
    assert programs.profile(tmp_path, *arguments, *counters).json == monitor.json
    if core == "ibex":
        gated = programs.profile(tmp_path, *arguments, "--scope=u_ibex_core")
        assert gated.totals["cycles"] < monitor.totals["cycles"]
        assert any("stops during sleep" in warning for warning in gated.warnings)


IDLE = Record(0, valid=False)
CASE = "fibers-rv64"
# Another of the testbench's monitors has these, and gets no events.
COUNTERS = ["--counters=a,b,c,d,e,f,g,h", "--signals=a=0,b=0,c=0,d=0,e=0,f=0,g=0,h=0"]


def in_two_channels(records, chance):
    """Cycles of none, one or two records, with noise on the idle channels."""
    records = list(records)
    while records:
        count = chance.choice([0, 1, 1, 2, 2])
        noise = Record(chance.getrandbits(64), valid=False, trap=chance.random() < 0.3)
        yield (records[:count] + [noise, IDLE])[:2]
        del records[:count]


def with_unknowns(records):
    unknown = {500: {"pc": "x"}, 900: {"insn": "z"}, 1300: {"rd": "x"}, 1700: {"valid": "x"}}
    unknown |= {2100: {"value": "x"}, 2500: {"trap": "x", "intr": "x"}}
    return [replace(record, **unknown.get(i, {})) for i, record in enumerate(records)]


@pytest.fixture(scope="module")
def replayer(cores, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    (folder / "dump.v").write_text("module dump; initial $dumpvars(0, replay); endmodule\n")
    sources = [replay.SOURCES / "replay.v", HARNESS / "rvprof_monitor.v", folder / "dump.v"]
    return cores.icarus(folder / "replay", *sources)


def replay_on_icarus(replayer, cycles, folder):
    lines = [first.on(WIDE) + second.on(WIDE_SECOND) + "tick 1\n" for first, second in cycles]
    plusargs = [f"+rvprof_elf={corpus_elf(CASE)}", "+rvprof_out=monitor"]
    replay.play(replayer, "".join(lines), *plusargs, cwd=folder)
    return Output(folder / "monitor")


def test_channels_unknown_values_and_hart_ids_on_icarus(programs, replayer, tmp_path):
    records = with_unknowns(replay.corpus_records(CASE)[:3000])
    cycles = list(in_two_channels(records, random.Random(1)))
    cycles += [[Record(0x1000, 0x13), Record(0x1004, 0xFFFFFFFF, valid=False, trap=True)]]
    cycles = [[replace(r, hart=hart) for r in cycle] for hart in (7, 2) for cycle in cycles]
    monitor = replay_on_icarus(replayer, cycles, tmp_path)
    assert sum("was X or Z" in warning for warning in monitor.warnings) == 2

    arguments = [corpus_elf(CASE), "--input", tmp_path / "dump.vcd", "-o", tmp_path]
    said = programs.live(*arguments, status=1).stderr.decode()
    assert all(f"replay.{name}" in said for name in ("wide", "plain", "counting"))
    programs.live(*arguments, "--scope=wide", *COUNTERS)
    assert Output(tmp_path).json == monitor.json


def as_std_logic(cycle, chance):
    def letters(value, width):
        if isinstance(value, str):
            return chance.choice("UXZW-") * width
        digits = f"{value:0{width}b}"
        return digits.translate(str.maketrans("01", "LH")) if chance.random() < 0.2 else digits

    widths = {"valid": 1, "trap": 1, "intr": 1, "pc": 64, "insn": 32, "rd": 5, "value": 64}
    fields = [[letters(getattr(r, name), width) for r in cycle] for name, width in widths.items()]
    return " ".join(second + first for first, second in fields) + "\n"


@pytest.mark.parametrize("kind", ["vcd", "fst"])
def test_ghdl(programs, replayer, tmp_path, kind):
    """GHDL has no monitor, so Icarus's gets the same cycles."""
    chance = random.Random(2)
    cycles = list(in_two_channels(with_unknowns(replay.corpus_records(CASE)[:3000]), chance))
    (tmp_path / "records.txt").write_text("".join(as_std_logic(c, chance) for c in cycles))
    run("ghdl", "-a", "--std=08", replay.SOURCES / "player.vhd", cwd=tmp_path)
    run("ghdl", "--elab-run", "--std=08", "player", f"--{kind}=ghdl.{kind}", cwd=tmp_path)
    monitor = replay_on_icarus(replayer, [[IDLE, IDLE], *cycles], tmp_path)
    arguments = [corpus_elf(CASE), "--input", tmp_path / f"ghdl.{kind}", *COUNTERS]
    assert programs.profile(tmp_path, *arguments).json == monitor.json


def test_a_pipe_and_a_packed_file(programs, fibonacci, dumped, tmp_path):
    dump, monitor = dumped
    for data in dump.read_bytes(), gzip.compress(dump.read_bytes(), 1):
        assert programs.profile(tmp_path, fibonacci, input=data).json == monitor.json


def test_a_named_pipe(programs, icarus, fibonacci, dumped, tmp_path):
    os.mkfifo(tmp_path / "run.dump")
    with running(programs, fibonacci, "--input=run.dump", cwd=tmp_path) as process:
        simulate(icarus, fibonacci, tmp_path)
        assert process.wait(timeout=60) == 0
    assert Output(tmp_path / "rvprof-out").json == dumped[1].json


@pytest.mark.parametrize("packed", [False, True])
def test_a_cut_dump_keeps_its_profile(programs, icarus, fibonacci, dumped, tmp_path, packed):
    whole = dumped[0].read_bytes()
    cut = gzip.compress(whole, 1)[:-20000] if packed else whole[: whole.index(b"\nb1", 400000) + 3]
    output = programs.profile(tmp_path, fibonacci, input=cut)
    assert output.json["ending"] == "failed"
    assert output.warnings == [
        f"standard input: the {'gzip' if packed else 'vcd'} file is truncated"
    ]
    count = output.totals["instructions"]
    assert 100 < count < dumped[1].totals["instructions"]
    limited = simulate(icarus, fibonacci, tmp_path, f"+rvprof_max_instructions={count}")
    assert output.folded == limited.folded


def test_a_dump_that_reaches_its_limit(programs, cores, fibonacci, dumped, tmp_path):
    limit = tmp_path / "limit.v"
    limit.write_text("module limit; initial $dumplimit(400000); endmodule\n")
    sources = [*DESIGN, HARNESS / "rvprof_monitor.v", limit]
    model = cores.icarus(tmp_path / "limited", "-s", "dumped", "-s", "limit", *sources)
    simulate(model, fibonacci, tmp_path)
    output = programs.profile(tmp_path, fibonacci, "--input", tmp_path / "run.dump")
    assert 100 < output.totals["instructions"] < dumped[1].totals["instructions"]
    assert output.json["ending"] == "failed"
    assert any("reached its $dumplimit" in warning for warning in output.warnings)


def test_fst_on_standard_input(programs, fibonacci, dumped, fst, tmp_path):
    with fst.open("rb") as file:
        assert programs.profile(tmp_path, fibonacci, stdin=file).json == dumped[1].json
    said = programs.live(fibonacci, "-o", tmp_path, input=fst.read_bytes(), status=1).stderr
    assert b"give --input the file itself" in said


def test_without_fst2vcd(programs, fibonacci, fst, tmp_path):
    done = programs.live(fibonacci, "--input", fst, "-o", tmp_path, env={"PATH": "/none"}, status=1)
    assert b"needs fst2vcd, from the package gtkwave" in done.stderr


@pytest.mark.parametrize("tenths", [1, 5, 9])
def test_a_cut_fst(programs, fibonacci, fst, tmp_path, tenths):
    (tmp_path / "cut").write_bytes(fst.read_bytes()[: fst.stat().st_size * tenths // 10])
    done = programs.live(fibonacci, "--input", tmp_path / "cut", "-o", tmp_path, status=1)
    assert b"cut: fst2vcd " in done.stderr and b"its simulator has closed it" in done.stderr


def with_converter(folder, commands):
    script(folder / "fst2vcd", commands)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_a_converter_that_crashes_leaves_the_profile(programs, fibonacci, dumped, fst, tmp_path):
    environment = with_converter(tmp_path, f"cat {dumped[0]}; echo sorry >&2; kill -SEGV $$")
    done = programs.live(fibonacci, "--input", fst, "-o", tmp_path, env=environment, status=1)
    assert b"fst2vcd was killed by signal 11 (sorry)" in done.stderr
    output = Output(tmp_path)
    assert (output.folded, output.json["ending"]) == (dumped[1].folded, "failed")


def test_a_converter_that_hangs_ends_with_us(programs, fibonacci, dumped, fst, tmp_path):
    environment = with_converter(tmp_path, f"cat {dumped[0]}; touch written; exec sleep 600")
    options = {"env": environment, "cwd": tmp_path, "stdin": subprocess.DEVNULL}
    with running(programs, fibonacci, "--input", fst, **options) as process:
        wait_until((tmp_path / "written").exists, "the dump is written")
        children = descendants(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
    assert children and not any(map(is_alive, children))
    output = Output(tmp_path / "rvprof-out")
    assert (output.folded, output.json["ending"]) == (dumped[1].folded, "signal")
