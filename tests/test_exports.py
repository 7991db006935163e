"""Opens each format in its real reader."""

import csv
import io
import json
import os
import pstats
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import firmware, reports
from support.programs import run

HOSTILE = {
    "divide": b"</script><b>",
    "descend": b"[u8; 4]::get",
    "mixer": b"say \"a\", 'b' \\",
    "other": b"caf\xe9\n\x1b[2J",
    "say": b"=SUM(A1)+1",
    "handle_trap": b"(1) core 12",
}
SHOWN = {name: text.decode("latin-1") for name, text in HOSTILE.items()}
SHOWN["other"] = r"caf\xe9\x0a\x1b[2J"


@pytest.fixture(scope="module")
def recording(programs, spike, tmp_path_factory):
    return reports.record(programs, spike, tmp_path_factory.mktemp("firmware") / "fw.elf")


@pytest.fixture(scope="module", params=["plain names", "hostile names"])
def timed(request, programs, recording, tmp_path_factory):
    """Also has `expected`, the self cycles under each name as it should be shown."""
    folder = tmp_path_factory.mktemp("timed")
    names = HOSTILE if request.param == "hostile names" else {}
    renames = [b"--redefine-sym=%s=%s" % (old.encode(), new) for old, new in names.items()]
    elf = folder / "renamed.elf"
    run(firmware.TOOLCHAIN + "objcopy", *map(os.fsdecode, renames), recording.elf, elf)
    timed = reports.Timed(programs, recording, folder / "out", elf)
    elf.unlink()
    timed.shown = lambda name: SHOWN[name] if name in names else name
    timed.expected = {timed.shown(name): cost for name, cost in timed.self_cycles().items()}
    return timed


@pytest.fixture
def export(programs, tmp_path):
    def to_file(profile, kind, *flags):
        programs.rvprof("export", profile, f"--format={kind}", "-o", tmp_path / kind, *flags)
        return tmp_path / kind

    return to_file


def pprof(file, *flags):
    done = run("go", "tool", "pprof", "-nodefraction=0", "-edgefraction=0", *flags, file)
    assert done.stderr == b""
    return done.stdout.decode()


def pprof_top(file, *flags):
    """The sample type, the total, and each row's flat and cumulative cost."""
    text = pprof(file, "-top", "-nodecount=1000", *flags)
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", text)
    total = int(re.search(r"of (\d+) total", text)[1])
    costs = {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}
    return re.search(r"Type: (.*)", text)[1], total, costs


@pytest.mark.parametrize("case", ["harts-rv64", "rtos-rv32"])
def test_pprof_has_the_folded_stacks_in_any_order_of_contexts(programs, tmp_path, case):
    """A merge lists contexts level by level."""
    ran = programs.profile(
        tmp_path / "ran", firmware.corpus_elf(case), input=firmware.corpus_log(case)
    )
    programs.rvprof("merge", ran.folder, "-o", tmp_path / "merged")
    for folder in (ran.folder, tmp_path / "merged"):
        stacks = Counter()
        for trace in re.split(r"-+\+-+\n", pprof(folder / "profile.pb.gz", "-traces"))[1:-1]:
            cost, frames = trace.replace(" (inline)", "_[i]").split(maxsplit=1)
            stacks[";".join(line.strip() for line in frames.splitlines()[::-1])] += int(cost)
        assert stacks == ran.folded


def test_pprof_has_exact_cycles_and_instructions(timed):
    file = timed.folder / "profile.pb.gz"
    kind, total, rows = pprof_top(file, "-noinlines")
    assert (kind, total) == ("cycles", timed.cycles) and total > 2**32
    assert {name: flat for name, (flat, _) in rows.items() if flat} == timed.expected
    assert rows["_start"][1] == timed.cycles - timed.expected["[unknown]"]
    assert pprof_top(file, "-sample_index=instructions")[1] == timed.instructions


def test_pprof_has_lines_and_inlining(timed):
    rows = pprof_top(timed.folder / "profile.pb.gz", "-lines")[2]
    source = reports.SOURCES / "main.c"
    slow = source.read_text().split("1000 /")[0].count("\n") + 1
    assert rows[f"{timed.shown('divide')} {source}:{slow}"][0] // reports.DIVIDE_CYCLES == 14
    assert rows[f"stir {reports.SOURCES}/mix.h:2 (inline)"][0] > 0
    traces = pprof(timed.folder / "profile.pb.gz", "-traces")
    mixer = re.escape(timed.shown("mixer"))
    assert re.search(rf"helper\n +blend \(inline\)\n +{mixer}\n +main\n +_start\n", traces)


def test_pprof_has_counters_harts_and_the_chosen_default(programs, spike, export, tmp_path):
    recording = reports.record(programs, spike, tmp_path / "fw.elf", harts=2)
    folder = recording.play(tmp_path / "out", counters={"cache_misses": 3}).folder
    assert "cycles" not in pprof(folder / "profile.pb.gz", "-raw").replace(str(tmp_path), "")
    assert pprof_top(folder / "profile.pb.gz")[0] == "instructions"
    kind, total, rows = pprof_top(export(folder, "pprof", "--metric=cache_misses"))
    assert (kind, total) == ("cache_misses", 3 * len(recording.records))
    for hart, count in Counter(step.hart for step in recording.records).items():
        assert rows[f"[hart {hart}]"] == (0, 3 * count)


def test_pprof_without_an_elf(programs, tmp_path):
    programs.profile(tmp_path, input=b"1 0x1000 0x008000ef\n5 0x1008 0x8067\n6 0x1004 0x13\n")
    assert pprof_top(tmp_path / "profile.pb.gz")[2]["0x1008"] == (4, 4)


def test_folded_keeps_each_name_one_frame(programs, timed):
    def folded_name(name):
        return name.replace(";", ":").replace("core 12", "core_12")

    leaves = Counter()
    for stack, cost in reports.folded(programs, timed.folder, "--no-inlines").items():
        leaves[stack[-1]] += cost
    assert leaves == {folded_name(name): cost for name, cost in timed.expected.items()}
    mixer = folded_name(timed.shown("mixer"))
    assert timed.output.folded[f"_start;main;{mixer};blend_[i];helper"] == 5 * 2
    assert timed.output.folded.total() == timed.cycles


def callgrind_annotate(file, *flags):
    """Above the sources, it would shorten only some of their paths, and list functions twice."""
    done = run("callgrind_annotate", "--auto=no", "--threshold=100", *flags, file, cwd=file.parent)
    assert done.stderr == b""
    return done.stdout.decode()


def callgrind_rows(file, *flags):
    row = r"(?m)^ *([\d,]+) +[\d,]+  (?:\S*?:)?(.*?)(?: \[[/?].*\])?$"
    costs = Counter()
    for cost, name in re.findall(row, callgrind_annotate(file, "--show-percs=no", *flags)):
        costs[name] += int(cost.replace(",", ""))
    return costs


def test_callgrind(timed, export):
    file = export(timed.folder, "callgrind")
    rows = callgrind_rows(file)
    assert rows.pop("PROGRAM TOTALS") == timed.cycles
    assert +rows == timed.expected
    inclusive = callgrind_rows(file, "--inclusive=yes")
    assert inclusive["main"] == timed.output.functions["main"]["total_cycles"]
    tree = callgrind_annotate(file, "--tree=caller")
    assert re.search(rf"< \S*main.c:{re.escape(timed.shown('mixer'))} \(5x\)", tree)
    by_instructions = callgrind_rows(export(timed.folder, "callgrind", "--metric=instructions"))
    assert by_instructions["PROGRAM TOTALS"] == timed.instructions


def test_pstats(timed, export):
    stats = pstats.Stats(str(export(timed.folder, "pstats")), stream=io.StringIO())
    assert stats.total_tt == timed.cycles
    own = Counter()
    for (_, _, name), (_, _, cost, _, _) in stats.stats.items():
        own[name] += cost
    assert +own == timed.expected
    entries = {key[2]: entry for key, entry in stats.stats.items()}
    primitive, calls, _, _, callers = entries[timed.shown("descend")]
    assert (primitive, calls) == (2, 5)
    counts = {key[2]: edge[:2] for key, edge in callers.items()}
    assert counts == {"main": (2, 2), timed.shown("descend"): (3, 0)}
    assert [key[2] for key, entry in stats.stats.items() if not entry[4]] == ["[all]"]
    stats.sort_stats("cumulative").print_stats().print_callers().print_callees()


def flameprof(file):
    done = run(sys.executable, "-W", "ignore", "-m", "flameprof", "--threshold=0", file)
    assert done.stderr == b""
    return "".join(ElementTree.fromstring(done.stdout).itertext())


def test_flameprof(timed, export):
    assert timed.shown("divide") in flameprof(export(timed.folder, "pstats"))


def test_flameprof_on_one_function(programs, export, tmp_path):
    programs.profile(tmp_path / "out", input=b"1 0x1000 0x13\n2 0x1004 0x13\n")
    assert "[unknown]" in flameprof(export(tmp_path / "out", "pstats"))


def test_pstats_keeps_namesakes_without_files_apart(export, tmp_path):
    profile = json.loads(reports.VERSION_1.read_text())
    for function in profile["functions"]:
        function.update(name="same", file="", line=0)
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    assert pstats.Stats(str(export(tmp_path, "pstats"))).total_tt == profile["totals"]["cycles"]


@pytest.mark.parametrize("flags", [[], ["--focus=main"]])
def test_a_cut_tree_loses_nothing(export, flags):
    total = json.loads(export(reports.VERSION_1, "json", *flags).read_text())["totals"]["cycles"]
    assert pprof_top(export(reports.VERSION_1, "pprof", *flags))[1] == total
    assert pstats.Stats(str(export(reports.VERSION_1, "pstats", *flags))).total_tt == total
    assert "[truncated]" in flameprof(export(reports.VERSION_1, "pstats", *flags))
    rows = read_csv(export(reports.VERSION_1, "csv", *flags))
    assert sum(int(row["self_cycles"]) for row in rows) == total


def read_csv(file):
    with open(file, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, strict=True))


def test_csv_has_rank_and_the_fields_of_the_json(timed, export):
    def cell(value):
        text = "" if value is None else str(value)
        return "'" + text if text.startswith("=") else text

    rows = read_csv(export(timed.folder, "csv"))
    assert [int(row.pop("rank")) for row in rows] == list(range(1, len(rows) + 1))
    costs = [int(row["self_cycles"]) for row in rows]
    assert costs == sorted(costs, reverse=True) and sum(costs) == timed.cycles
    assert {row["name"] for row in rows} == set(map(cell, timed.expected))
    functions = {function["address"]: function for function in timed.output.json["functions"]}
    for row in rows:
        function = functions[row["address"]]
        function |= {f"cycles_by_cause.{c}": n for c, n in function["cycles_by_cause"].items()}
        assert row == {column: cell(function[column]) for column in row}
    nested = {"id", "elf", "namesake", "latency_sum", "latency_buckets", "callers", "callees"}
    nested |= {"standing", "aliases", "cycles_by_cause"}
    assert set(function) - set(row) == nested | {"time_self_ns", "time_total_ns"}


def test_csv_with_a_clock(timed, export):
    first = read_csv(export(timed.folder, "csv", "--clock=250MHz"))[0]
    assert float(first["time_self_ns"]) == pytest.approx(4 * max(timed.expected.values()))


def test_timeline_csv(programs, timed, export):
    rows = read_csv(export(timed.folder, "timeline-csv", "--clock=1GHz"))
    assert sum(int(row["instructions"]) for row in rows) == timed.instructions
    assert sum(int(row["cycles"]) for row in rows) == timed.cycles
    assert int(rows[-1]["start_cycle"]) + int(rows[-1]["cycles"]) == timed.cycles
    assert float(rows[-1]["start_ns"]) == pytest.approx(int(rows[-1]["start_cycle"]))
    assert timed.shown("divide") in {row["hottest"] for row in rows}


@pytest.mark.parametrize(
    "flags, cause", [("-ftimeline-csv --hart=0", "no timeline"), ("-fpftrace", "history")]
)
def test_what_a_profile_lacks_is_told_under_its_name(programs, tmp_path, flags, cause):
    done = programs.rvprof(
        "export", reports.VERSION_1, *flags.split(), "-o", tmp_path / "file", status=1
    )
    assert re.match(f"rvprof: {re.escape(str(reports.VERSION_1))}: .*{cause}", done.stderr.decode())


def test_nothing_mentions_cycles_that_were_not_counted(programs, recording, tmp_path):
    folder = recording.play(tmp_path / "out").folder
    commands = [
        ["export", folder, f"--format={kind}"]
        for kind in ("csv", "timeline-csv", "callgrind", "pstats", "folded")
    ]
    commands += [
        ["top", folder, "--mnemonics"],
        ["top", folder, "--callers=divide"],
        ["annotate", folder, "divide"],
    ]
    for command in commands:
        done = programs.rvprof(*command, "--clock=1GHz")
        text = (
            (done.stdout + done.stderr)
            .replace(bytes(tmp_path), b"")
            .replace(bytes(firmware.ROOT), b"")
        )
        assert not re.search(rb"(?i)cycle|\bipc\b|\bcpi\b|\bns\b", text), command


@pytest.mark.parametrize(
    "name, start", [("a.csv", b"rank,"), ("timeline.csv", b"start_"), ("A.PB.GZ", b"\x1f\x8b")]
)
def test_the_file_name_implies_the_format(programs, tmp_path, name, start):
    programs.rvprof("export", reports.VERSION_1, "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_failed_export_names_the_file_and_leaves_the_old_one(programs, tmp_path):
    for target, cause in [("/dev/full", b"No space left"), (tmp_path / "no/a", b"No such file")]:
        done = programs.rvprof("export", reports.VERSION_1, "-fcsv", "-o", target, status=1)
        assert str(target).encode() in done.stderr and cause in done.stderr
    (tmp_path / "timeline.csv").write_text("old")
    programs.rvprof(
        "export", reports.VERSION_1, "--hart=0", "-o", tmp_path / "timeline.csv", status=1
    )
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
