"""rvprof summary, read with Python's csv and json and checked against its statistics."""

import csv
import json
import math
import statistics
from collections import Counter

import pytest
from support import firmware
from support.runs import by_place, renamed


class Summary:
    def __init__(self, programs, folder, inputs, *options, status=0):
        paths = [getattr(each, "folder", each) for each in inputs]
        self.stderr = programs.rvprof(
            "summary", *paths, "-o", folder, *options, status=status
        ).stderr
        self.runs, self.functions = (
            self.table(folder / name) for name in ("runs.csv", "functions.csv")
        )
        self.json = json.loads((folder / "report.json").read_text())
        self.text = (folder / "report.txt").read_text()

    @staticmethod
    def table(path):
        header, *rows = csv.reader(path.read_text().splitlines(), strict=True)
        assert len(set(header)) == len(header)
        return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture(scope="module")
def sweep(work, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    tests = [
        work.old,
        work.new,
        work.moved,
        work.new,
        work.old,
        work.new,
        work.moved,
        work.new,
        work.old,
    ]
    return [
        test.play(folder / str(seed), cpi, {"miss": seed}, {"test": "ab"[seed % 2], "seed": seed})
        for seed, (test, cpi) in enumerate(zip(tests, [3, 1, 9, 4, 1, 5, 20, 2, 6], strict=True))
    ]


def expected_statistics(values):
    half, mean = len(values) // 2, statistics.mean(values)
    return {
        "median": statistics.median(values),
        "mean": mean,
        "minimum": min(values),
        "maximum": max(values),
        "relative_standard_error": statistics.stdev(values) / math.sqrt(len(values)) / mean,
        "drift": statistics.median(values[-half:]) / statistics.median(values[:half]) - 1,
    }


def test_tables(programs, sweep, tmp_path):
    summary = Summary(programs, tmp_path, sweep)
    assert list(summary.runs[0]) == [
        "run",
        "test",
        "seed",
        "instructions",
        "cycles",
        "ipc",
        "miss",
        "ending",
    ]
    for run, row in zip(sweep, summary.runs, strict=True):
        ipc = run.totals["instructions"] / run.totals["cycles"]
        assert float(row.pop("ipc")) == pytest.approx(ipc, abs=1e-6)
        wanted = {"run": run.folder, **run.json["labels"], **run.totals, "ending": "finished"}
        assert row == {key: str(value) for key, value in wanted.items()}

        fields = ["name", "file", "calls", "self_cycles", "total_instructions", "self_miss"]
        rows = [each for each in summary.functions if each["run"] == row["run"]]
        assert {each["seed"] for each in rows} == {row["seed"]}
        assert sorted([each[field] for field in fields] for each in rows) == sorted(
            [str(each[field]) for field in fields] for each in run.json["functions"]
        )


@pytest.mark.parametrize("metric", ["cycles", "instructions", "miss"])
def test_top_functions_of_each_run_and_of_all(programs, sweep, tmp_path, metric):
    options = [] if metric == "cycles" else [f"--metric={metric}"]
    summary = Summary(programs, tmp_path, sweep[1:], "--top=3", *options)
    costs = [Counter(by_place(run, f"self_{metric}")) for run in sweep[1:]]
    tops = [summary.json["top"], *(run["top"] for run in summary.json["runs"])]
    for top, cost in zip(tops, [sum(costs, Counter()), *costs], strict=True):
        assert [row["self"] for row in top] == [value for _, value in cost.most_common(3)]
        assert top[0]["name"] == "checksum" and f" {top[0]['self']} " in summary.text
    assert summary.json["total"] == sum(run.totals[metric] for run in sweep[1:])


def test_statistics_of_groups(programs, sweep, tmp_path):
    summary = Summary(programs, tmp_path, sweep, "--group-by=test", "--top=0")
    groups = summary.json["groups"]
    assert [group["value"] for group in groups] == ["a", "b"]
    for group, runs in zip(groups, [sweep[::2], sweep[1::2]], strict=True):
        assert group["runs"] == [str(run.folder) for run in runs]
        series = {metric: [run.totals[metric] for run in runs] for metric in runs[0].totals}
        series["ipc"] = [run.totals["instructions"] / run.totals["cycles"] for run in runs]
        for name, values in series.items():
            wanted = {"runs": len(runs), **expected_statistics(values)}
            assert group["totals"][name] == pytest.approx(wanted, rel=1e-12)
        assert len(group["functions"]) == len(by_place(runs[0], "calls"))
        checksum = expected_statistics([run.functions["checksum"]["self_cycles"] for run in runs])
        assert {key: group["functions"][0][key] for key in checksum} == pytest.approx(checksum)
        assert f"{checksum['drift']:+.2%}" in summary.text
        assert f"{checksum['relative_standard_error']:.2%}" in summary.text


def test_undefined_statistics_are_null_and_an_absent_function_costs_nothing(
    programs, sweep, tmp_path
):
    alone = Summary(programs, tmp_path, sweep[:1]).json["groups"][0]["totals"]["cycles"]
    assert (alone["relative_standard_error"], alone["drift"]) == (None, None)
    (group,) = Summary(programs, tmp_path, sweep[:2], "--top=0").json["groups"]
    (notify,) = [function for function in group["functions"] if function["name"] == "notify"]
    cost = sweep[1].functions["notify"]["self_cycles"]
    assert (notify["minimum"], notify["mean"], notify["drift"]) == (0, cost / 2, None)


def test_runs_that_lack_cycles_counters_or_labels(programs, work, sweep, tmp_path):
    bare = work.old.play(tmp_path / "bare")
    mixed = Summary(programs, tmp_path / "mixed", [bare, sweep[0]], "--group-by=test")
    assert [mixed.runs[0][column] for column in ("test", "cycles", "ipc", "miss")] == [""] * 4
    assert mixed.functions[0]["self_cycles"] == "" != mixed.functions[-1]["self_cycles"]
    assert mixed.json["metric"] == "instructions"
    assert [group["value"] for group in mixed.json["groups"]] == [None, "a"]

    programs.rvprof("summary", "bare", "-o", "alone", cwd=tmp_path)
    for file in (tmp_path / "alone").iterdir():
        text = file.read_text().lower().replace(str(firmware.ROOT).lower(), "")
        assert "cycles" not in text and "ipc" not in text


def test_text_stays_text_in_a_spreadsheet(programs, work, tmp_path):
    labels = {"@key": "=1+1", "note": 'a,"b" é', "cycles": "-2", "name": "x"}
    renamed(work.old.play(tmp_path / "run", 1, labels=labels), tmp_path / "=p.json", main="+main")
    programs.rvprof("summary", "=p.json", "-o", ".", cwd=tmp_path)
    safe = {"run": "'=p.json", "'@key": "'=1+1", "note": 'a,"b" é', "label_cycles": "'-2"}
    for name in ("runs.csv", "functions.csv"):
        rows = Summary.table(tmp_path / name)
        assert rows[0].items() >= {**safe, "label_name": "x"}.items()
    assert "'+main" in [row["name"] for row in rows]
    assert json.loads((tmp_path / "report.json").read_text())["runs"][0]["labels"] == labels


def test_unreadable_inputs_are_named_and_the_rest_reported(programs, sweep, tmp_path):
    (tmp_path / "empty.json").touch()
    inputs = [tmp_path / "missing", sweep[0], tmp_path / "empty.json", sweep[1]]
    summary = Summary(programs, tmp_path / "out", inputs, status=1)
    assert [row["seed"] for row in summary.runs] == ["0", "1"]
    for name, reason in zip(["missing", "empty.json"], summary.json["left_out"], strict=True):
        assert name in reason and reason in summary.text and reason.encode() in summary.stderr


def test_an_unknown_label_is_an_error(programs, sweep, tmp_path):
    done = programs.rvprof("summary", sweep[0].folder, "-o", tmp_path, "--group-by=tset", status=1)
    assert b"did you mean test" in done.stderr


def test_labels_come_from_flags_and_the_environment(programs, tmp_path):
    case = "calls-rv32-O2"
    source = {"input": firmware.corpus_log(case)}
    flags = ["--label", "test=a=b,c", "--label=seed=1", "--label=seed=2"]
    first = programs.profile(tmp_path / "1", firmware.corpus_elf(case), *flags, **source)
    second = programs.profile(tmp_path / "2", env={"RVPROF_LABEL": "test=x,seed=3"}, **source)
    rows = Summary(programs, tmp_path / "out", [first, second]).runs
    assert [(row["test"], row["seed"]) for row in rows] == [("a=b,c", "2"), ("x", "3")]
