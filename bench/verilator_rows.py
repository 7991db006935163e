"""Profiling Verilated cores: with rvprof's monitor, and by other means."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import host_instructions, shell, words
from support.cores import Cores
from table import Row
from workloads import ROUND, Bench, Unavailable


def model(bench: Bench, core: str, monitor: str | None, **features: bool) -> Path:
    optimise = "-O0" if bench.quick else "-O2"
    return Path(Cores(bench.build).model(core, monitor, optimise=optimise, **features))


def profiled(bench: Bench, core: str, elf: Path, monitor: str = "rvprof") -> str:
    return words(model(bench, core, monitor), elf, f"+rvprof_elf={elf}", f"+rvprof_out={bench.out}")


def overhead(bench: Bench, core: str, title: str, monitor: str = "rvprof") -> Row:
    """The steady cost: the difference between two lengths of run, without the last write."""

    def count(command: str, monitor: str) -> int:
        report = bench.build / f"{core}-{monitor}.callgrind"
        return host_instructions(command, report, "rvp_session_conclude", inside=False)

    ours, empty, records = [], [], []
    for rounds in (1, 2):
        elf = bench.calls(rounds * ROUND, core)
        # Under callgrind the run can last long enough for a snapshot.
        command = profiled(bench, core, elf, monitor) + " +rvprof_snapshot_every=0"
        ours.append(count(command, monitor))
        records.append(bench.counted())
        empty.append(count(words(model(bench, core, "empty"), elf), "empty"))
    with_ours, with_empty = ((n[1] - n[0]) / (records[1] - records[0]) for n in (ours, empty))
    percent = 100 * (with_ours / with_empty - 1)
    what = f"Verilated {title}, host instructions"
    detail = f"{with_ours:,.0f}, {with_empty:,.0f} a record"
    return Row(what, "an empty monitor", percent, "+{}%", detail, 1.5, 0.5)


def ibex(bench: Bench) -> Iterator[Row]:
    yield overhead(bench, "ibex", "Ibex with rvprof", "plain")
    yield overhead(bench, "ibex", "Ibex with its bind file")


def picorv32(bench: Bench) -> Iterator[Row]:
    yield overhead(bench, "picorv32", "PicoRV32 with rvprof")


def in_folder(bench: Bench, command: str) -> str:
    return f"cd {words(bench.folder)} && {command}"


def against_bare_ibex(bench: Bench, what: str, command: str, elf: Path, runs: int) -> Row:
    alone = words(model(bench, "ibex", None), elf)
    ours, bare = bench.seconds(in_folder(bench, command), alone, runs=runs)
    return Row(what, "Ibex alone", ours / bare, "{}x", f"{ours:.2f} s, {bare:.2f} s")


def tracer(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(500_000), "ibex")
    command = profiled(bench, "ibex", elf)
    yield against_bare_ibex(bench, "Verilated Ibex with rvprof, time", command, elf, runs=5)
    command = words(model(bench, "ibex", None, tracer=True), elf)
    yield against_bare_ibex(bench, "Alternative: Ibex's tracer, time", command, elf, runs=3)


def fst(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(ROUND, "ibex")
    command = words(model(bench, "ibex", None, fst=True), elf)
    yield against_bare_ibex(bench, "Alternative: an FST dump, time", command, elf, runs=3)


def need_fst2vcd() -> None:
    if not shutil.which("fst2vcd"):
        raise Unavailable("fst2vcd is not installed")


def rv_profile(bench: Bench) -> Iterator[Row]:
    program = Path(sys.executable).with_name("rv_profile")
    if not program.exists():
        raise Unavailable("rv-profile is not installed")
    need_fst2vcd()
    elf = bench.calls(ROUND, "ibex")
    steps = [
        words("cp", Path(__file__).with_name("ibex.wal"), "."),
        words("TMPDIR=.", program, "--elf", elf, "--fst", "waves.fst", "--cfg", "ibex.wal"),
        "grep -q fib flamegraph.svg",
    ]
    dump = in_folder(bench, words(model(bench, "ibex", None, fst=True), elf))
    dumping, theirs = bench.seconds(dump, in_folder(bench, " && ".join(steps)), runs=1)
    fst = bench.folder / "waves.fst"
    ours, converter, bare = bench.seconds(
        f"{bench.live(elf)} --input {words(fst)}",
        f"fst2vcd {words(fst)} >/dev/null",
        words(model(bench, "ibex", None), elf),
    )
    what = "Alternative: an FST dump and rv-profile, time"
    both = dumping + theirs
    yield Row(what, "Ibex alone", both / bare, "{}x", f"{both:.2f} s, {bare:.2f} s")
    what = f"Reading that FST, {bench.counted():,} instructions, speed"
    detail = f"{ours:.2f} s, {theirs:.2f} s; fst2vcd alone takes {converter:.2f} s"
    yield Row(what, "rv-profile", theirs / ours, "{}x", detail, 20, 100, higher_is_better=True)


def vcd(bench: Bench) -> Iterator[Row]:
    need_fst2vcd()
    elf = bench.calls(ROUND, "ibex")
    dump = words(model(bench, "ibex", None, fst=True), elf)
    shell(in_folder(bench, f"{dump} && fst2vcd waves.fst >waves.vcd"))
    path = bench.folder / "waves.vcd"
    ours, lines = bench.seconds(f"{bench.live(elf)} --input {words(path)}", words("wc", "-l", path))
    what = f"Reading a VCD of {path.stat().st_size / 1e6:.0f} MB, {bench.counted():,} instructions"
    path.unlink()
    yield Row(what, "`wc -l`", ours / lines, "{}x", f"{ours:.2f} s, {lines:.2f} s")
