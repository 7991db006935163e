"""Writing large profiles: the time, the wait for a snapshot, deep recursion and full tables."""

import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from library_rows import open_and_write
from measure import output_and_peak_mib, words
from table import Row
from workloads import HAS_CYCLE, RECORD, Bench

CALL, RETURN, NOP = 0x000780E7, 0x00008067, 0x13


def snapshot_hold(program: Path, elf: Path, log: Path, out: Path) -> float:
    """The longest that rvprof-live takes to pass a line on, while a snapshot is written."""
    page = out / "profile.html"
    page.unlink(missing_ok=True)
    command: list[str | Path] = [program, elf, "--quiet", "-o", out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as live:

        def round_trip(before: bytes = b"") -> float:
            assert live.stdin and live.stdout
            start = time.perf_counter()
            live.stdin.write(before + b"ping\n")
            live.stdin.flush()
            if live.stdout.readline() != b"ping\n":
                raise RuntimeError(f"{program} has stopped")
            return time.perf_counter() - start

        round_trip(log.read_bytes())
        time.sleep(0.5)  # The last records are still being counted.
        live.send_signal(signal.SIGUSR1)
        waits = [round_trip()]
        deadline = time.monotonic() + 60
        while not page.exists():
            if time.monotonic() > deadline:
                raise RuntimeError(f"{program} wrote no snapshot")
            waits.append(round_trip())
        waits.append(round_trip())
        live.kill()
    return max(waits)


def writing(bench: Bench) -> Iterator[Row]:
    callers = bench.sized(200)
    elf, paths = bench.tree(callers, 1000), f"{callers * 1000:,} call paths"
    seconds, _ = open_and_write(bench, elf)
    megabytes = sum(file.stat().st_size for file in bench.out.iterdir()) / 1e6
    yield Row(f"Writing {paths}, time", "", seconds * 1000, "{} ms", f"{megabytes:.0f} MB of files")
    holds = [
        snapshot_hold(bench.build / "rvprof-live", elf, bench.log(elf), bench.out)
        for _ in range(1 if bench.quick else 5)
    ]
    what = "How long a snapshot of those holds the simulation"
    yield Row(what, "", statistics.median(holds) * 1000, "{} ms", "")


def recursion(bench: Bench) -> Iterator[Row]:
    """Both depths are past the sizes at which folded stacks and pprof collapse."""
    depths = [bench.sized(10_000) * n for n in (1, 10)]
    writes, exports = [], []
    for depth in depths:
        elf, out = bench.tree(depth=depth), bench.folder / f"deep-{depth}"
        flags = f"--max-depth={depth + 9}", "--max-tasks=1", "--max-harts=1", "--input"
        live = words(bench.build / "rvprof-live", elf, "-o", out, *flags, bench.log(elf))
        writes.append(live)
        export = words(bench.build / "rvprof", "export", out, "-o", out / "export")
        formats = "json", "pprof", "folded", "html", "svg", "callgrind", "pstats", "csv"
        exports.append(" && ".join(f"{export} --format={name}" for name in formats))
    for what, commands in ("rvprof-live", writes), ("`rvprof export` in 8 formats", exports):
        small, large = bench.seconds(*commands)
        what, detail = f"{what}, {depths[1]:,} frames deep", f"{large:.3f} s, {small:.3f} s"
        yield Row(what, f"{depths[0]:,}", large / small, "{}x", detail, 12, 10)


def shared_code(contexts: int) -> Iterator[tuple[int, int]]:
    """Each of many calls to one function makes it call 1,000 others, of three instructions."""
    for caller in range(contexts // 1000):
        yield 0x1000 + 4 * caller, CALL
        for leaf in range(1000):
            start = 0x200000 + 64 * leaf
            yield from ((0x100000 + 4 * leaf, CALL), (start, NOP), (start + 4, NOP))
            yield start + 8, RETURN
        yield 0x100000 + 4000, RETURN


def distinct_code(contexts: int) -> Iterator[tuple[int, int]]:
    """Straight code, so that each counter has an instruction of its own."""
    return ((0x100000 + 4 * i, NOP) for i in range(4 * contexts))


def distinct_jumps(contexts: int) -> Iterator[tuple[int, int]]:
    """The worst case: each instruction also has an arc of its own."""
    jump_256_ahead = 0x1000006F
    return ((0x100000 + 256 * i, jump_256_ahead) for i in range(4 * contexts))


def full_tables(bench: Bench) -> Iterator[Row]:
    elf, records = bench.tree(), bench.folder / "full.records"
    for code, what in (
        (shared_code, "a few thousand distinct instructions"),
        (distinct_code, "4 million distinct instructions"),
        (distinct_jumps, "4 million distinct jumps"),
    ):
        with records.open("wb") as file:
            for pc, word in code(bench.sized(1_000_000)):
                file.write(RECORD.pack(RECORD.size, word, 0, HAS_CYCLE, pc, 0, 0, 0, 0))
        seconds, peak = output_and_peak_mib(bench.replay(elf, records))
        what = f"Peak memory with full tables, in {what}"
        yield Row(what, "", peak, "{} MiB", f"{float(seconds):.1f} s to open and write")
