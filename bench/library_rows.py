"""librvprof alone: the cost of a record, growth with the firmware's size, and memory."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from measure import host_instructions, output_and_peak_mib, words
from table import Row
from workloads import Bench


def hook(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(1_000_000))
    report = bench.build / "hook.callgrind"
    command = bench.replay(elf, bench.records(elf))
    total = host_instructions(command, report, "rvprof_retire", inside=True)
    records = bench.counted()
    what = "`rvprof_retire`, host instructions a record"
    yield Row(what, "", total / records, "{}", f"{records:,} records, with cycles", 55, 35)

    report = bench.build / "hook-data.callgrind"
    with_data = host_instructions(f"{command} data", report, "rvprof_retire", inside=True)
    detail = f"{with_data / bench.counted():.1f}, {total / records:.1f} a record"
    yield Row(
        "`rvprof_retire` with `--data`, host instructions",
        "without",
        with_data / total,
        "{}x",
        detail,
        2,
    )


def open_and_write(bench: Bench, elf: Path) -> tuple[float, float]:
    """Seconds and peak MiB."""
    command = bench.replay(elf, bench.records(elf))
    runs = [output_and_peak_mib(command) for _ in range(1 if bench.quick else 3)]
    bench.counted()
    return statistics.median(float(seconds) for seconds, _ in runs), max(mib for _, mib in runs)


def scaling(bench: Bench) -> Iterator[Row]:
    functions, callers, depth = bench.sized(2000), bench.sized(20), bench.sized(400)
    for name, usual, elfs in (
        ("functions", functions, [bench.tree(leaves=functions * n) for n in (1, 10)]),
        ("call paths", callers * 1000, [bench.tree(callers * n, 1000) for n in (1, 10)]),
        ("frames deep", depth, [bench.tree(depth=depth * n) for n in (1, 10)]),
    ):
        (seconds, mib), (more_seconds, more_mib) = (open_and_write(bench, elf) for elf in elfs)
        large, small = f"{usual * 10:,} {name}", f"{usual:,}"
        detail = f"{more_seconds:.3f} s, {seconds:.3f} s"
        yield Row(f"Open and write, {large}", small, more_seconds / seconds, "{}x", detail, 12, 10)
        detail = f"{more_mib:.1f} MiB, {mib:.1f} MiB"
        yield Row(f"Peak memory, {large}", small, more_mib / mib, "{}x", detail, 12, 10)


def memory(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(1)
    _, peak = output_and_peak_mib(f"{bench.live(elf)} --input {words(bench.log(elf))}")
    yield Row("Peak memory of rvprof-live, ordinary firmware", "", peak, "{} MiB", "", 32)

    records, few, many = bench.records(elf), bench.sized(10**7), bench.sized(10**9)
    short, long = (output_and_peak_mib(bench.replay(elf, records, n))[1] for n in (few, many))
    what, detail = f"Peak memory after {many:,} records", f"{long:.1f} MiB, {short:.1f} MiB"
    yield Row(what, f"after {few:,}", long - short, "{} MiB more", detail, 1)

    leaves = bench.sized(20_000)
    seconds, peak = open_and_write(bench, bench.tree(10, leaves))
    what = f"Peak memory, {leaves:,} functions and {leaves * 10:,} call paths"
    yield Row(what, "", peak, "{} MiB", f"{seconds:.1f} s to open and write", 512)
