"""Verilated models that are restored from a checkpoint, or run in several contexts at once."""

import pytest
from support import replay
from support.cores import HARNESS, locked
from support.programs import Output, run


@pytest.fixture(scope="module")
def model(cores):
    sources = [HARNESS / "rvprof_monitor.sv", *sorted(replay.SOURCES.glob("farm.*"))]
    with locked(cores.build / "models" / "farm") as folder:
        return cores.verilate(folder, "farm", "-Wall", "--savable", *sources)


def costs(folder):
    return [hart["cost"] for hart in Output(folder).json["harts"]]


def costs_of_one_model(cycles):
    return [
        {"instructions": cycles, "cycles": cycles, "fast": cycles, "slow": 0},
        {"instructions": cycles // 2, "cycles": cycles - 1, "fast": 0, "slow": 3 * cycles},
    ]


@pytest.mark.parametrize("saved_with", [[], ["+rvprof_out=before"]])
@pytest.mark.parametrize("mode", ["restore", "eval-and-restore"])
def test_a_restored_model_is_profiled_from_there_on(model, tmp_path, saved_with, mode):
    run(model, "save", 50, *saved_with, cwd=tmp_path)
    assert run(model, mode, 100, cwd=tmp_path).stderr.count(b"rvprof: off") == 1
    run(model, mode, 100, "+rvprof_out=out", cwd=tmp_path)
    output = Output(tmp_path / "out")
    assert costs(output.folder) == costs_of_one_model(100)
    assert (output.json["ending"], output.warnings) == ("finished", [])


@pytest.mark.parametrize(("cycles", "repeats"), [(10, 30), (50_000, 1)])
def test_contexts_on_threads(model, tmp_path, cycles, repeats):
    """Short runs race at start-up, and may end before the next has begun."""
    for _ in range(repeats):
        run(model, "threads", cycles, f"+rvprof_out={tmp_path}")
        assert costs(tmp_path) == [c for n in (1, 2, 3, 4) for c in costs_of_one_model(n * cycles)]
        assert (Output(tmp_path).json["ending"], Output(tmp_path).warnings) == ("finished", [])


def test_the_limit_stops_every_model(model, tmp_path):
    run(model, "threads", 10**12, f"+rvprof_out={tmp_path}", "+rvprof_max_instructions=9000")
    assert Output(tmp_path).totals["instructions"] == 9000
