"""Measures what rvprof costs, beside the alternatives, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import library_rows
import linux_rows
import reader_rows
import spike_rows
import use_rows
import verilator_rows
import writing_rows
from table import HEADER, Row, hardware
from workloads import Bench, Unavailable

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "hook": library_rows.hook,
    "ibex": verilator_rows.ibex,
    "picorv32": verilator_rows.picorv32,
    "tracer": verilator_rows.tracer,
    "fst": verilator_rows.fst,
    "rv-profile": verilator_rows.rv_profile,
    "vcd": verilator_rows.vcd,
    "reader": reader_rows.commit_log,
    "reader-l": reader_rows.disassembly_log,
    "reader-ibex": reader_rows.ibex_trace,
    "awk": reader_rows.awk,
    "launch": spike_rows.launch,
    "pipe": spike_rows.pipe,
    "plugin": spike_rows.plugin,
    "linux": linux_rows.boot,
    "scaling": library_rows.scaling,
    "memory": library_rows.memory,
    "writing": writing_rows.writing,
    "recursion": writing_rows.recursion,
    "full-tables": writing_rows.full_tables,
    "profile-guided": use_rows.profile_guided,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--quick", action="store_true", help="small sizes, only to see it work")
    parser.add_argument("--build", type=Path, default=Path("build"), help="CMake's build folder")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"no benchmark {name}; there are {', '.join(BENCHMARKS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    for variable in [name for name in os.environ if name.startswith("RVPROF_")]:
        del os.environ[variable]

    print(hardware(), HEADER, sep="\n\n", flush=True)
    notes, failed = [], False
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as folder:
        bench = Bench(build, Path(folder), arguments.quick)
        for name in arguments.names or BENCHMARKS:
            try:
                for row in BENCHMARKS[name](bench):
                    print(row, flush=True)
            except Unavailable as cause:
                notes.append(f"{name} was left out: {cause}")
            except RuntimeError as cause:
                notes.append(f"{name} failed: {cause}")
                failed = True
    for note in notes:
        print(f"\n{note}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
