"""A Linux boot that runs one position-independent program many times, with the plugin."""

import json
from collections.abc import Iterator

from measure import output_and_peak_mib, wall_and_cpu_seconds, words
from spike_rows import time_ratio
from support import firmware
from support.linux import BENCHMARK_RUNS, Linux
from table import Row
from workloads import Bench, Unavailable

ABOUT_STRIPPED_FILES = {"debug-file-missing", "stripped-elf"}


def boot(bench: Bench) -> Iterator[Row]:
    spike = firmware.find_spike()
    if not spike or not (bench.build / "librvprof_spike.so").exists():
        raise Unavailable("the Spike plugin was not built")
    linux = Linux(bench.build)
    bare = words(*linux.command(spike, pie_runs=bench.sized(BENCHMARK_RUNS)))
    options = ["--spike-plugin", "-o", str(bench.out), f"--sysroot={linux.root}"]
    profiled = f"{words(bench.build / 'rvprof-live', *options, *linux.elfs)} -- {bare}"
    seconds, cpu_seconds = wall_and_cpu_seconds([profiled, bare], 1 if bench.quick else 3)
    _, peak = output_and_peak_mib(profiled)

    profile = json.loads((bench.out / "profile.json").read_text())
    if {doubt["code"] for doubt in profile["doubts"]} - ABOUT_STRIPPED_FILES:
        raise RuntimeError(f"{bench.out}: {profile['warnings']}")
    what = f"Linux with the plugin, {profile['totals']['instructions'] / 1e6:.0f} M instructions"
    yield time_ratio(f"{what}, time", "Spike alone", seconds, 2, 2)
    yield time_ratio("The same, CPU time of all threads", "Spike alone", cpu_seconds)
    paths = f"{len(profile['contexts']):,} call paths"
    yield Row("The same, peak memory", "", peak, "{} MiB", paths, 200)
    size = (bench.out / "profile.html").stat().st_size / 1e6
    yield Row("The same, the HTML report", "", size, "{} MB", "", 15)
