"""What firmware gains when it is rebuilt with its profile."""

import json
from collections.abc import Iterator
from pathlib import Path

from measure import shell, words
from support import coremark
from table import Row
from verilator_rows import profiled
from workloads import Bench


def cycles_on_ibex(bench: Bench, elf: Path) -> int:
    """The testbench fails unless CoreMark validates its results."""
    shell(profiled(bench, "ibex", elf))
    bench.counted()
    return int(json.loads((bench.out / "profile.json").read_text())["totals"]["cycles"])


def code_size(elf: Path) -> int:
    return int(shell(words("llvm-size-19", elf)).stdout.splitlines()[1].split()[0])


def profile_guided(bench: Bench) -> Iterator[Row]:
    def build(name: str, flags: str, seed: int = coremark.PERFORMANCE_SEED) -> Path:
        iterations = 1 if bench.quick else 4
        folder = bench.folder / f"coremark-{name}-{seed}"
        return Path(coremark.build(folder, coremark.CLANG, flags, iterations=iterations, seed=seed))

    samples = bench.folder / "coremark.prof"
    cycles_on_ibex(bench, build("training", "-O2 -fdebug-info-for-profiling"))
    shell(words(bench.build / "rvprof", "export", bench.out, "-o", samples))
    inputs = {"the same": coremark.PERFORMANCE_SEED, "other": coremark.VALIDATION_SEED}
    for title, seed in inputs.items():
        elfs = (
            build("plain", "-O2", seed),
            build("guided", f"-O2 -fprofile-sample-use={samples}", seed),
        )
        plain, guided = (cycles_on_ibex(bench, elf) for elf in elfs)
        growth = code_size(elfs[1]) / code_size(elfs[0]) - 1
        detail = f"{guided:,}, {plain:,} cycles; {growth:+.0%} code"
        what = f"CoreMark on Ibex, rebuilt with its profile, on {title} input"
        saved = 100 * (1 - guided / plain)
        yield Row(what, "clang -O2", saved, "{}% fewer cycles", detail, 10, higher_is_better=True)
