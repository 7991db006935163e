"""Profiling Spike: from its log, through the plugin, and by other means."""

from collections.abc import Iterator

from measure import shell, wall_and_cpu_seconds, words
from table import Row
from workloads import Bench, Unavailable

TO_NULL = ["--log-commits", "--log=/dev/null"]


def time_ratio(what: str, against: str, seconds: list[float], *limits: float) -> Row:
    ours, theirs = seconds
    must, aim = limits or (None, None)
    return Row(what, against, ours / theirs, "{}x", f"{ours:.2f} s, {theirs:.2f} s", must, aim)


def launch(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(3_000_000))
    seconds = bench.seconds(f"{bench.live(elf)} -- {bench.spike(elf)}", bench.spike(*TO_NULL, elf))
    bench.counted()
    what = "`rvprof-live fw.elf -- spike …`"
    yield time_ratio(what, "Spike logging to `/dev/null`", seconds, 1.1, 1.0)


def pipe(bench: Bench) -> Iterator[Row]:
    elf = bench.calls(bench.sized(250_000))
    spike = bench.spike("--log-commits", elf) + " 2>&1"
    seconds = bench.seconds(f"{spike} | {bench.live(elf)}", f"{spike} | cat >/dev/null")
    bench.counted()
    what = "`spike … 2>&1 | rvprof-live`"
    yield time_ratio(what, "the same into `cat >/dev/null`", seconds, 1.0, 0.7)


def plugin(bench: Bench) -> Iterator[Row]:
    library = bench.build / "librvprof_spike.so"
    if not library.exists():
        raise Unavailable("the Spike plugin was not built")
    environment = words("env", f"RVPROF_OUT={bench.out}")
    profiled = f"{environment} {bench.spike(f'--extlib={library}', '--extension=rvprof')}"

    # The log is too slow for the long run, and the short one would time little but start-up.
    short, long = bench.calls(bench.sized(3_000_000)), bench.calls(bench.sized(200_000_000))
    shell(f"{profiled} {words(short)}")
    short_count = bench.counted()
    commands = [f"{profiled} {words(long)}", bench.spike(long), bench.spike("-g", long)]
    commands.append(bench.spike(*TO_NULL, short))
    (*seconds, log_seconds), cpu_seconds = wall_and_cpu_seconds(commands, 1 if bench.quick else 5)
    ours, bare, histogram = (bench.counted() / taken / 1e6 for taken in seconds)
    log = short_count / log_seconds / 1e6

    what, against = "Spike with the plugin, instructions a second", "Spike logging to `/dev/null`"
    yield Row(what, against, ours / log, "{}x", f"{ours:.1f} M, {log:.2f} M", 10, 50, True)

    def against_bare(what: str, rate: float, *limits: float) -> Row:
        detail = f"{rate:.1f} M, {bare:.1f} M instructions a second"
        must, aim = limits or (None, None)
        return Row(f"{what}, time", "Spike alone", bare / rate, "{}x", detail, must, aim)

    yield against_bare("Spike with the plugin", ours, 1.6, 1.25)
    yield time_ratio("The same, CPU time of all threads", "Spike alone", cpu_seconds[:2])
    yield against_bare("Alternative: `spike -g`, no stacks", histogram)
