"""How a run ended is in every report, and rvprof check and summary heed it."""

import csv
import ctypes
import gzip
import json

import pytest
from support.live import ELF, log
from support.made_up import made_up_run
from support.programs import Output

pytest_plugins = ["support.chromium"]

ENDINGS = ["finished", "limit", "signal", "snapshot", "failed"]
ROOMY = "--budget=instructions<=1000000"


@pytest.fixture(scope="module")
def runs(programs, tmp_path_factory):
    """A profile with each ending, one that is empty, and one that states none, as in release 1."""
    folder = tmp_path_factory.mktemp("runs")
    whole = programs.profile(folder / "whole", ELF, input=log(1000)).json
    del whole["ending"]
    for name in [*ENDINGS, "unstated"]:
        (folder / name).mkdir()
        stated = {} if name == "unstated" else {"ending": name}
        (folder / name / "profile.json").write_text(json.dumps(whole | stated))
    programs.live(ELF, "-o", folder / "empty", "--from=1G", input=log(1000))
    return folder


def test_a_crashed_run_does_not_pass_for_a_faster_one(programs, tmp_path):
    (tmp_path / "log").write_bytes(log())
    programs.live(ELF, "-o", "whole", "--input=log", cwd=tmp_path)
    crash = ["sh", "-c", "ulimit -c 0; head -n 3000 log; kill -SEGV $$"]
    said = programs.live(ELF, "-o", "out", "--", *crash, cwd=tmp_path, status=139).stderr
    assert b"ending: failed" in said
    gate = ["check", "out", "--baseline=whole", "--max-increase=5%"]
    assert programs.rvprof(*gate, cwd=tmp_path, status=1).stdout == b""
    assert programs.rvprof(*gate, "--allow-unfinished", cwd=tmp_path).stdout.startswith(b"ok")


@pytest.mark.parametrize("name", [*ENDINGS, "unstated", "empty"])
def test_check_of_one_run(programs, runs, name):
    programs.rvprof("check", runs / name, ROOMY, status=name in ("failed", "snapshot", "empty"))
    programs.rvprof("check", runs / name, ROOMY, "--allow-unfinished")


@pytest.mark.parametrize(
    ("baseline", "name", "status"),
    [("limit", "limit", 0), ("signal", "signal", 0), ("unstated", "limit", 0)]
    + [("signal", "unstated", 0), ("finished", "limit", 1), ("signal", "finished", 1)]
    + [("failed", "failed", 1), ("snapshot", "unstated", 1), ("empty", "finished", 1)],
)
def test_check_against_a_baseline(programs, runs, baseline, name, status):
    gate = ["check", name, f"--baseline={baseline}", "--max-increase=5%"]
    assert (
        b"--allow-unfinished" in programs.rvprof(*gate, cwd=runs, status=status).stderr
    ) == status
    programs.rvprof(*gate, "--allow-unfinished", cwd=runs, status=3 if baseline == "empty" else 0)


def test_check_refuses_a_counter_that_nothing_fed(programs, tmp_path):
    with made_up_run(programs, tmp_path / "run", "counters=errors,misses") as run:
        run.leave(run.enter(0x2000))
        run.library.rvprof_count(run.handle, 0, ctypes.c_uint64(0))
    programs.rvprof("merge", "run", "run", "-o", "merged", cwd=tmp_path)
    for folder in tmp_path / "run", tmp_path / "merged":
        programs.rvprof("check", folder, "--budget=errors<=0", "--budget=0x2000:self_errors<=0")
        for limit in (
            ["--budget=misses<=5"],
            ["--budget=[hart 0]:misses<=5"],
            ["--budget=0x2000:total_misses<=5"],
            [f"--baseline={folder}", "--max-increase=5%", "--metric=misses"],
        ):
            assert programs.rvprof("check", folder, *limit, status=1).stdout == b""


@pytest.mark.parametrize("name", ENDINGS)
def test_every_report_says_so(programs, runs, tmp_path, name):
    def export(kind):
        programs.rvprof("export", runs / name, f"--format={kind}", "-o", tmp_path / kind)
        return (tmp_path / kind).read_bytes()

    reports = [export("svg"), export("callgrind"), gzip.decompress(export("pprof"))]
    reports.append(programs.rvprof("top", runs / name).stdout)
    for kind in "text", "markdown":
        for sides in ("finished", name), (name, "finished"):
            reports.append(programs.rvprof("diff", *sides, f"--format={kind}", cwd=runs).stdout)
    for report in reports:
        assert report.count(b"ending: ") == report.count(f"ending: {name}".encode())
        assert report.count(b"ending: ") == (name != "finished")


@pytest.mark.parametrize("name", ENDINGS[1:])
def test_both_pages_say_so_in_the_same_words(programs, runs, tmp_path, visit, name):
    note = programs.rvprof("top", runs / name).stdout.decode().splitlines()[-1]
    programs.rvprof("export", runs / name, "--format=html", "-o", tmp_path / "report.html")
    programs.rvprof("diff", "finished", name, "-o", tmp_path / "diff.html", cwd=runs)
    assert visit(tmp_path / "report.html").locator("#warnings li").inner_text() == note
    assert visit(tmp_path / "diff.html").locator("#warnings li").inner_text() == f"New: {note}"


@pytest.mark.parametrize(
    ("names", "merged"),
    [(["finished", "finished"], "finished"), (["finished", "unstated", "finished"], None)]
    + [(["unstated", "limit"], "limit"), (["limit", "signal"], "signal"), (ENDINGS, "failed")],
)
def test_a_merge_has_the_worst(programs, runs, tmp_path, names, merged):
    for order in names, names[::-1]:
        programs.rvprof("merge", *order, "-o", tmp_path, cwd=runs)
        assert Output(tmp_path).json.get("ending") == merged


@pytest.mark.parametrize("allowed", [False, True])
def test_summary_leaves_out_unfinished_runs(programs, runs, tmp_path, allowed):
    names = [*ENDINGS, "unstated", "empty"]
    options = ["-o", tmp_path, *["--allow-unfinished"] * allowed]
    programs.rvprof("summary", *names, *options, cwd=runs, status=not allowed)
    kept = names if allowed else ["finished", "limit", "unstated"]
    stored = {name: {"unstated": None, "empty": "finished"}.get(name, name) for name in kept}
    report = json.loads((tmp_path / "report.json").read_text())
    assert {run["run"]: run["ending"] for run in report["runs"]} == stored
    assert [text.split(":")[0] for text in report["left_out"]] == [
        n for n in names if n not in kept
    ]
    assert report["total"] == 1000 * len(set(kept) - {"empty"})
    rows = csv.DictReader((tmp_path / "runs.csv").read_text().splitlines())
    assert {row["run"]: row["ending"] or None for row in rows} == stored
    text = (tmp_path / "report.txt").read_text()
    assert "ending: limit" in text and ("ending: failed" in text) == allowed


def test_summary_refuses_sums_past_64_bits(programs, tmp_path):
    with made_up_run(programs, tmp_path / "run", "counters=miss") as run:
        run.step(events=2**63)
    options = ["--metric=miss", "-o", "summary"]
    assert (
        b"2^64" in programs.rvprof("summary", "run", "run", *options, cwd=tmp_path, status=1).stderr
    )
    assert not (tmp_path / "summary" / "report.json").exists()
    programs.rvprof("summary", "run", *options, cwd=tmp_path)


def test_the_c_api(programs, tmp_path):
    with made_up_run(programs, tmp_path) as run:
        run.step()
        for name in ENDINGS:
            assert run.library.rvprof_write_as(run.handle, name.encode()) == 0
            assert Output(tmp_path).json["ending"] == name
        for wrong in b"", b"crashed", None:
            assert run.library.rvprof_write_as(run.handle, wrong) == 2
    assert Output(tmp_path).json["ending"] == "finished"
    with made_up_run(programs, tmp_path, "max-instructions=2") as run:
        run.step()
    assert Output(tmp_path).json["ending"] == "limit"
