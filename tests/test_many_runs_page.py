"""Runs the scripts of docs/many-runs.md as they stand there."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import firmware
from support.programs import Output, run

GATE, SWEEP = re.findall(
    r"```sh\n(.*?)```", (firmware.ROOT / "docs/many-runs.md").read_text(), re.S
)


@pytest.fixture
def shell(programs, spike, tmp_path):
    path = os.pathsep.join([str(programs.build), str(Path(spike).parent), os.environ["PATH"]])
    return lambda script, status=0: run(
        "sh", "-c", script, cwd=tmp_path, env={**os.environ, "PATH": path}, status=status
    ).stdout.decode()


def test_the_gate_passes_the_same_source_and_stops_a_slower_one(shell, work, tmp_path):
    work.moved.play(tmp_path / "baseline", stop="board_exit")
    shutil.copy(work.old.elf, tmp_path / "fw.elf")
    assert [line.split()[0] for line in shell(GATE).splitlines()] == ["ok"] * 3
    assert "No function changed" in (tmp_path / "comment.md").read_text()

    shutil.copy(work.new.elf, tmp_path / "fw.elf")
    verdicts = shell(GATE, status=3)
    assert re.search(r"OVER +out: instructions", verdicts)
    assert re.search(r"OVER +out: checksum .*max_latency", verdicts)
    for report in ("comment.md", "diff.html"):
        assert "notify" in (tmp_path / report).read_text()


def test_the_sweep(shell, work, tmp_path):
    (tmp_path / "tests").mkdir()
    tests = {"first test": work.old, "second": work.new}
    for name, recording in tests.items():
        shutil.copy(recording.elf, tmp_path / "tests" / f"{name}.elf")
    assert "checksum" in shell(SWEEP)

    rows = csv.DictReader((tmp_path / "summary/runs.csv").read_text().splitlines())
    assert [(row["test"], int(row["repeat"])) for row in rows] == [
        (name, repeat) for name in tests for repeat in (1, 2, 3, 4)
    ]
    groups = json.loads((tmp_path / "summary/report.json").read_text())["groups"]
    assert [(group["value"], len(group["runs"])) for group in groups] == [
        (name, 4) for name in tests
    ]
    assert Output(tmp_path / "all").functions["checksum"]["calls"] == 4 * (4 + 8)
