"""Reading a trace that lies in the page cache, against counting its lines."""

from collections.abc import Iterator
from pathlib import Path

from measure import shell, words
from spike_rows import time_ratio
from table import Row
from verilator_rows import model
from workloads import Bench

LONG_LOG = 10_000_000
LONG_IBEX_TRACE = 4_000_000


def reading(bench: Bench, title: str, elf: Path, log: Path, limit: float, aim: float) -> Row:
    source = f"< {words(log)}"
    seconds = bench.seconds(f"{bench.live(elf)} {source}", f"wc -l {source}", runs=9)
    what = f"Reading {title}, {bench.counted() / 1e6:.1f} M instructions"
    return time_ratio(what, "`wc -l`", seconds, limit, aim)


def commit_log(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(LONG_LOG))
    yield reading(bench, "a commit log", elf, bench.log(elf), 2.2, 1.5)


def disassembly_log(bench: Bench) -> Iterator[Row]:
    elf, log = bench.calls(bench.sized(LONG_LOG)), bench.folder / "disassembly.log"
    for flags in (["-l"], ["-l", "--log-commits"]):
        shell(bench.spike(*flags, f"--log={log}", elf))
        yield reading(bench, f"the log of `spike {words(*flags)}`", elf, log, 5, 3)
    log.unlink()


def ibex_trace(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(LONG_IBEX_TRACE), "ibex")
    log = bench.folder / "trace_core_00000000.log"
    shell(f"cd {words(bench.folder)} && {words(model(bench, 'ibex', None, tracer=True), elf)}")
    yield reading(bench, "Ibex's trace", elf, log, 5, 3)
    log.unlink()


def awk(bench: Bench) -> Iterator[Row]:
    log = words(bench.log(bench.calls(bench.sized(LONG_LOG))))
    histogram = words("awk", "{ n[$4]++ } END { for (pc in n) print pc, n[pc] }")
    seconds = bench.seconds(f"{histogram} < {log}", f"wc -l < {log}", runs=3)
    what = "Alternative: an awk histogram of the commit log, no stacks"
    yield time_ratio(what, "`wc -l`", seconds)
