"""trap_causes: what the Spike plugin counts, and how the list is stored, merged and filtered."""

import json
import os
import re

import pytest
from support.programs import Output, run
from support.reports import VERSION_1
from support.stack_programs import PROGRAMS

MRET = 0x30200073


def counts(profile):
    return [(row["is_interrupt"], row["cause"], row["count"]) for row in profile["trap_causes"]]


def shown(programs, profile, *flags):
    text = programs.rvprof("top", profile, *flags).stdout.decode()
    rows = re.findall(r"(?m)^ *(\d+) .* ((?:interrupt|exception) \d+.*)$", text)
    return {cause: int(count) for count, cause in rows}, text


@pytest.fixture(scope="module")
def ran(programs, spike, tmp_path_factory):
    """For each program, a folder with its commit log and the profiles `plugin` and `log`."""
    library = programs.build / "librvprof_spike.so"
    if not library.exists():
        pytest.skip("the Spike plugin was not built")
    folders = {}
    for name in ("faults", "vectored"):
        folder = folders[name] = tmp_path_factory.mktemp(name)
        elf, log = PROGRAMS[name].build(folder), folder / "commits.log"
        command = [spike, f"--isa={PROGRAMS[name].isa}"]
        environment = os.environ | {"RVPROF_OUT": str(folder / "plugin"), "RVPROF_ELF": str(elf)}
        run(*command, f"--extlib={library}", "--extension=rvprof", elf, env=environment)
        run(*command, "--log-commits", f"--log={log}", elf)
        programs.profile(folder / "log", elf, "--input", log)
    return folders


def test_exceptions_are_those_of_the_source(programs, ran):
    expected = [(False, 1, 1), (False, 2, 1), (False, 5, 1), (False, 11, 4)]
    assert counts(Output(ran["faults"] / "plugin").json) == expected
    causes, text = shown(programs, ran["faults"] / "plugin")
    assert causes == {
        "exception 1: instruction access fault": 1,
        "exception 2: illegal instruction": 1,
        "exception 5: load access fault": 1,
        "exception 11: ecall from M-mode": 4,
    }
    assert "unknown cause" not in text


def test_an_interrupt_lasts_from_its_vector_to_its_mret(ran):
    folder = ran["vectored"]
    profile = Output(folder / "plugin").json
    assert counts(profile) == [(True, 1, 3), (True, 5, 3), (True, 9, 3)]
    commits = re.findall(r"0x(\w+) \(0x(\w+)\)", (folder / "commits.log").read_text())
    pcs, words = ([int(commit[i], 16) for commit in commits] for i in (0, 1))
    symbols = run("llvm-nm-19", folder / "fw.elf").stdout.decode()
    table = int(re.search(r"(?m)^(\w+) . table$", symbols)[1], 16)
    for row in profile["trap_causes"][1:]:  # Nothing nests in these two.
        start = pcs.index(table + 4 * row["cause"])
        length = words.index(MRET, start) - start + 1
        figures = [row[key] for key in ("completed_calls", "min_latency", "max_latency")]
        assert figures == [3, length, length]


@pytest.mark.parametrize("name", ["faults", "vectored"])
def test_a_log_gives_the_same_causes_by_mcause_or_the_vector(ran, name):
    assert counts(Output(ran[name] / "log").json) == counts(Output(ran[name] / "plugin").json)


def test_the_list_loads_as_it_was_saved(programs, ran):
    folder = ran["faults"] / "plugin"
    saved = programs.rvprof("export", folder, "--format=json").stdout
    assert saved == (folder / "profile.json").read_bytes()


def test_a_merge_adds_by_cause_in_any_order_and_grouping(programs, ran, tmp_path):
    def merged(name, *inputs):
        programs.rvprof("merge", *inputs, "-o", tmp_path / name)
        return tmp_path / name / "profile.json"

    faults, vectored = ran["faults"] / "plugin", ran["vectored"] / "plugin"
    without = tmp_path / "without.json"
    without.write_text(json.dumps(Output(faults).json | {"trap_causes": []}))
    whole = merged("whole", vectored, faults, without, faults)
    grouped = merged("grouped", merged("part", without, faults), faults, vectored)
    assert whole.read_bytes() == grouped.read_bytes()
    profile = json.loads(whole.read_text())
    assert counts(profile) == [
        *[(False, 1, 2), (False, 2, 2), (False, 5, 2), (False, 11, 8)],
        *[(True, 1, 3), (True, 5, 3), (True, 9, 3)],
    ]
    assert profile["trap_causes"][3]["completed_calls"] == 8
    assert "\nand 7 traps of unknown cause\n" in shown(programs, whole)[1]


@pytest.mark.parametrize(
    "flag, stays",
    [("--no-inlines", True), ("--ignore=board_exit", True), ("--ignore=bad_load", False)],
)
def test_a_filter_keeps_them_only_with_every_trap(programs, ran, flag, stays):
    folder = ran["faults"] / "plugin"
    whole = Output(folder).json
    part = json.loads(programs.rvprof("export", folder, "--format=json", flag).stdout)
    assert (part["totals"] == whole["totals"]) == (flag == "--no-inlines")
    assert part.get("trap_causes") == (whole["trap_causes"] if stays else None)


def test_a_cause_that_a_filter_dropped_does_not_count_as_zero(programs, ran):
    budget = "--budget=[exception 11]:count<=0"
    programs.rvprof("check", ran["faults"] / "plugin", budget, status=3)
    programs.rvprof("check", ran["faults"] / "plugin", "--ignore=bad_load", budget, status=1)


def with_causes(folder, *rows):
    profile = json.loads(VERSION_1.read_text())
    profile["trap_causes"] = [
        {**profile["handlers"][0], "is_interrupt": is_interrupt, "cause": cause}
        for is_interrupt, cause in rows
    ]
    (folder / "profile.json").write_text(json.dumps(profile))
    return folder


def test_only_standard_causes_have_names(programs, tmp_path):
    rows = [(False, 7), (False, 14), (False, 24), (True, 7), (True, 16), (True, 2**63 - 1)]
    assert list(shown(programs, with_causes(tmp_path, *rows))[0]) == [
        "exception 7: store/AMO access fault",
        "exception 14",
        "exception 24",
        "interrupt 7: machine timer",
        "interrupt 16",
        f"interrupt {2**63 - 1}",
    ]


@pytest.mark.parametrize(
    "rows, message",
    [
        ([(1, 7)], "trap_causes[0]: is_interrupt is not true or false"),
        ([(True, -1)], "trap_causes[0]: cause is not a count"),
        ([(True, 7), (True, 7)], "trap_causes[1]: cause is out of sequence"),
        ([(True, 3), (False, 7)], "trap_causes[1]: cause is out of sequence"),
    ],
)
def test_damage_is_named(programs, tmp_path, rows, message):
    refusal = programs.rvprof("top", with_causes(tmp_path, *rows), status=1).stderr.decode()
    assert message in refusal
