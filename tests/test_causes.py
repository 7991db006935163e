"""Cycles by cause, on made-up cores whose every wait follows from a rule, and in every report."""

import csv
import io
import json
from collections import Counter

import pytest
from support import firmware
from support.made_up_core import MadeUpCore, causes
from support.reports import VERSION_1, table

SLOW_MEMORY = {"branch": 2, "jump": 1, "load": 3, "store": 1, "multiply": 2, "divide": 30}
SLOW_BRANCHES = {**SLOW_MEMORY, "branch": 5, "load": 2}
CASE = "calls-rv32-O2"


@pytest.fixture(scope="module")
def core(programs, tmp_path_factory):
    return MadeUpCore(programs, tmp_path_factory.mktemp("core"), CASE, SLOW_MEMORY)


def exported(programs, profile, *flags):
    return json.loads(programs.rvprof("export", profile, "--format=json", *flags).stdout)


def assert_sums(profile):
    assert sum(profile["cycles_by_cause"].values()) == profile["totals"]["cycles"]
    for key in "functions", "inlined_functions", "pseudo_functions":
        for function in profile[key]:
            by_cause = function["cycles_by_cause"]
            assert sum(by_cause.values()) == function["self_cycles"] >= max(by_cause.values())
    assert sum(map(causes, profile["functions"]), Counter()) == causes(profile)


@pytest.mark.parametrize("case", [CASE, "calls-rv64-O2", "calls-rv32i-millicode"])
@pytest.mark.parametrize("pace", [1, 4])
def test_each_wait_has_the_cause_that_made_it(programs, tmp_path, case, pace):
    core = MadeUpCore(programs, tmp_path, case, SLOW_MEMORY, pace=pace)
    profile = core.output.json
    assert causes(profile) == core.causes()
    for function in profile["functions"]:
        name = core.code[int(function["address"], 16)].function  # Of its aliases, objdump's.
        assert causes(function) == core.causes(name), name
    stalls, lost = Counter(), Counter()
    for location, cause, cycles in profile["stalls"]:
        stalls[int(profile["locations"][location][0], 16), cause] += cycles
    for location, _, _, cycles in profile["branches"]:
        lost[int(profile["locations"][location][0], 16)] += cycles
    assert stalls == Counter({key: n for key, n in core.spent.items() if key[1] != "retiring"})
    assert lost == core.lost


def test_a_use_waits_for_its_load(programs, tmp_path):
    core = MadeUpCore(programs, tmp_path, CASE, {"load": 1, "load_use": 2, "branch": 1})
    assert causes(core.output.json) == core.causes() and core.causes()["load_use"] > 500


def test_traps_and_sleep(programs, tmp_path):
    nop, wfi, mret = "0x13", "0x10500073", "0x30200073"
    steps = [(1, 0x1000 + 4 * i, nop) for i in range(8)] + [(1, 0x1020, wfi), (501, 0x1024, nop)]
    steps += [
        (7, 0x2000, nop),
        (1, 0x2004, nop),
        (2, 0x2008, mret),
        (4, 0x1028, nop),
        (9, 0x102C, nop),
    ]
    now = 0
    trace = "".join(f"{(now := now + gap)} {pc:#x} {word}\n" for gap, pc, word in steps)
    profile = programs.profile(tmp_path, input=trace.encode()).json
    assert causes(profile) == {"retiring": len(steps), "sleep": 500, "trap": 6 + 1 + 3, "other": 8}


@pytest.mark.parametrize(
    "flag", ["--focus=fib", "--ignore=scale_twice", "--focus=apply", "--no-inlines", "--mnemonics"]
)
def test_they_sum_after_a_filter(programs, core, flag):
    profile = exported(programs, core.output.folder, flag)
    assert_sums(profile)
    assert causes(profile)["retiring"] == profile["totals"]["instructions"]


def test_a_filter_that_keeps_whole_functions_keeps_their_causes(programs, core):
    assert causes(exported(programs, core.output.folder, "--focus=fib")) == core.causes("fib")


def test_a_filter_that_splits_a_function_divides_its_stalls_alike(programs, core):
    """A third of the calls of scale() are from dispatch(), and all take the same way."""
    functions = exported(programs, core.output.folder, "--ignore=scale_twice")["functions"]
    left = next(causes(function) for function in functions if function["name"] == "scale")
    assert left + left + left == core.causes("scale") and len(left) > 1


@pytest.mark.parametrize(
    "flag", ["--max-depth=6", "--max-addresses=100", "--only=fib", "--from=5001"]
)
def test_they_sum_where_the_run_was_cut(programs, tmp_path, flag):
    core = MadeUpCore(programs, tmp_path, CASE, SLOW_MEMORY, flag)
    assert_sums(core.output.json)
    assert_sums(exported(programs, tmp_path, "--focus=fib"))


def test_a_merge_adds_them(programs, core, tmp_path):
    other = MadeUpCore(programs, tmp_path / "other", CASE, SLOW_BRANCHES)
    programs.rvprof("merge", core.output.folder, other.output.folder, "-o", tmp_path / "sum.json")
    profile = exported(programs, tmp_path / "sum.json")
    assert_sums(profile)
    assert causes(profile) == core.causes() + other.causes()
    assert sum(row[3] for row in profile["branches"]) == causes(profile)["branch"]


def test_they_are_unknown_without_cycles_and_in_an_older_profile(programs, core, tmp_path):
    counted = programs.profile(tmp_path, firmware.corpus_elf(CASE), input=firmware.corpus_log(CASE))
    programs.rvprof("merge", core.output.folder, VERSION_1, "-o", tmp_path / "sum.json")
    for path, why in [
        (counted.folder, b"no clock"),
        (VERSION_1, b"earlier"),
        (tmp_path / "sum.json", b"earlier"),
    ]:
        profile = exported(programs, path)
        assert profile["cycles_by_cause"] is profile["functions"][0]["cycles_by_cause"] is None
        assert b"by cause" not in programs.rvprof("top", path).stdout
        assert (
            why
            in programs.rvprof("check", path, "--budget=cycles_by_cause.load<=1", status=1).stderr
        )


@pytest.mark.parametrize(
    "place, value, message",
    [
        (2, 2**63, "stalls exceed the cycles"),
        (1, "retiring", "is no stall"),
        (1, "mine", "not a known one"),
    ],
)
def test_damage_is_named(programs, core, tmp_path, place, value, message):
    profile = json.loads(json.dumps(core.output.json))
    profile["stalls"][0][place] = value
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    assert message in programs.rvprof("top", tmp_path, status=1).stderr.decode()


def test_top(programs, core):
    text = programs.rvprof("top", core.output.folder).stdout.decode()
    rows, expected = table(text, "spent on"), core.causes()
    assert {row["spent on"]: int(row["cycles"]) for row in rows} == expected
    bar = text.split("inferred from the instructions that retired\n[")[1].split("]")[0]
    assert len(bar) == 60
    for row in rows:
        assert abs(bar.count(row["bar"]) - 60 * int(row["cycles"]) / expected.total()) <= 1
    hottest = table(text, "spent in")[0]
    stalls = core.causes(hottest["spent in"])
    del stalls["retiring"]
    assert hottest["main stall"].split()[0] == stalls.most_common(1)[0][0]
    branches = table(text, "branch in")
    assert [int(row["cycles lost"]) for row in branches] == [
        n for _, n in core.lost.most_common(10)
    ]
    assert all(core.lost[int(row["address"], 16)] == int(row["cycles lost"]) for row in branches)
    assert (
        len(table(programs.rvprof("top", core.output.folder, "-n12").stdout.decode(), "branch in"))
        == 12
    )


def test_annotate_shows_a_branchs_cost_beside_the_branch(programs, core):
    text = programs.rvprof("annotate", core.output.folder, "fib").stdout.decode()
    lines = {pc: line for line in text.splitlines() for pc in core.code if f" {pc:x}  " in line}
    branches = [pc for pc in lines if core.lost[pc]]
    assert branches
    for pc in branches:
        assert f"{core.lost[pc] // 2} (" in lines[pc] and f" {core.lost[pc]}  " in lines[pc]
    for (pc, cause), cycles in core.spent.items():
        assert pc not in lines or cause == "retiring" or f"{cause} {cycles}" in lines[pc]


def test_annotate_lists_the_targets_of_a_jump(programs, core):
    rows = table(programs.rvprof("annotate", core.output.folder, "apply").stdout.decode(), "target")
    assert {row["target"].split()[1]: row["count"] for row in rows} == {
        "<scale_twice>": "8",
        "<negate>": "8",
    }


def test_csv(programs, core):
    text = programs.rvprof("export", core.output.folder, "--format=csv").stdout.decode()
    fib = next(row for row in csv.DictReader(io.StringIO(text)) if row["name"] == "fib")
    assert int(fib["cycles_by_cause.load"]) == core.causes("fib")["load"] > 0


def test_diff_says_which_cause_changed(programs, core, tmp_path):
    new = MadeUpCore(programs, tmp_path, CASE, SLOW_BRANCHES)
    changes = {cause: new.causes()[cause] - core.causes()[cause] for cause in ("branch", "load")}
    order = sorted(changes, key=lambda cause: -abs(changes[cause]))
    text = (
        programs.rvprof("diff", core.output.folder, tmp_path)
        .stdout.decode()
        .replace(":\n", ":\n\n")
    )
    rows = table(text, "Cause")
    assert [(row["Cause"], int(row["Change"])) for row in rows] == [(c, changes[c]) for c in order]
    in_fib = {cause: new.causes("fib")[cause] - core.causes("fib")[cause] for cause in changes}
    cause = (max if sum(in_fib.values()) > 0 else min)(in_fib, key=in_fib.get)
    assert any(
        " fib " in line and line.endswith(f" {cause} {in_fib[cause]:+}")
        for line in text.splitlines()
    )
    markdown = programs.rvprof(
        "diff", core.output.folder, tmp_path, "--format=markdown"
    ).stdout.decode()
    assert f"| `branch` | {core.causes()['branch']} | {new.causes()['branch']} |" in markdown
    assert b"Cause" not in programs.rvprof("diff", VERSION_1, tmp_path).stdout


@pytest.mark.parametrize("function", [None, "fib"])
def test_a_cause_can_be_a_budget(programs, core, function):
    figure, cycles = (
        f"{function}:" * bool(function) + "cycles_by_cause.",
        core.causes(function)["branch"],
    )
    programs.rvprof("check", core.output.folder, f"--budget={figure}branch<={cycles}")
    programs.rvprof("check", core.output.folder, f"--budget={figure}branch<={cycles - 1}", status=3)
    done = programs.rvprof("check", core.output.folder, f"--budget={figure}brnch<=1", status=1)
    assert b"no such cause" in done.stderr and b"branch" in done.stderr
