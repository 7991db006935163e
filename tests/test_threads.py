"""The threaded parts under ThreadSanitizer, which makes a race the exit status 66."""

import pytest
from support.live import ELF, log, log_lines
from support.programs import Output, run

pytestmark = pytest.mark.slow

# Older runtimes cannot place their shadow memory under full address randomisation.
FIXED_ADDRESSES = ["setarch", "-R"]


def test_rvprof_live_counts_beside_its_reader(programs, tmp_path):
    live = programs.build / "tests" / "threads" / "live_tsan"
    options = ["-o", tmp_path, "--snapshot-every=5ms", "--top"]
    run(*FIXED_ADDRESSES, live, ELF, *options, input=log())
    assert Output(tmp_path).totals["instructions"] == len(log_lines())


def test_the_history_streams_beside_the_counting(programs, tmp_path):
    live = programs.build / "tests" / "threads" / "live_tsan"
    options = ["-o", tmp_path, "--snapshot-every=5ms", "--history=all"]
    run(*FIXED_ADDRESSES, live, ELF, *options, input=log())
    assert Output(tmp_path).warnings == [] and (tmp_path / "profile.pftrace").stat().st_size


def test_models_on_four_threads_beside_the_writer(programs, tmp_path):
    models = programs.build / "tests" / "threads" / "models_tsan"
    run(*FIXED_ADDRESSES, models, f"+rvprof_out={tmp_path}", "+rvprof_snapshot_every=5ms")
    costs = [hart["cost"] for hart in Output(tmp_path).json["harts"]]
    assert costs == [
        {"instructions": 20_000, "cycles": 20_000, "misses": 20_000 * n} for n in (1, 2, 3, 4)
    ]
