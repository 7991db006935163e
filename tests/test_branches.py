"""The outcomes of branches and the targets of jumps, against Spike's log and objdump."""

import json
from collections import Counter
from itertools import pairwise

import pytest
from support import firmware, replay, reports
from support.programs import run


def outcomes(profile):
    """By address: (executed, taken) of each branch, and the count of each (jump, target)."""
    addresses = [int(location[0], 16) for location in profile["locations"]]
    executed, taken, targets = Counter(), Counter(), Counter()
    for location, runs, times, *_ in profile["branches"]:
        executed[addresses[location]] += runs
        taken[addresses[location]] += times
    for location, address, _, count in profile["jump_targets"]:
        targets[addresses[location], int(address, 16)] += count
    return {pc: (executed[pc], taken[pc]) for pc in executed}, targets


def logged_outcomes(elf, records):
    """The same for a run of one hart. Where a trap came between, its mret shows the way."""
    code = reports.disassemble(elf)
    following = dict(pairwise(sorted(code)))
    executed, taken, targets, interrupted = Counter(), Counter(), Counter(), []
    for step, after in pairwise(record.pc for record in records):
        if step not in code:
            continue
        if code[step].mnemonic == "mret":
            step = interrupted.pop()
        if code[after].function == "trap_entry" != code[step].function and is_entry(code, after):
            interrupted.append(step)
            continue
        _, mnemonic, operands = code[step]
        if mnemonic.startswith("b"):
            executed[step] += 1
            taken[step] += after != following[step]
        elif mnemonic in ("jr", "jalr") and operands != "t0" and "(" not in operands:
            targets[step, after] += 1
    return {pc: (executed[pc], taken[pc]) for pc in executed}, targets


def is_entry(code, pc):
    return all(code[pc - n].function != code[pc].function for n in (2, 4) if pc - n in code)


def in_the_elf(found):
    """Without Spike's boot ROM."""
    return found[0], Counter({arc: n for arc, n in found[1].items() if arc[0] >= 0x80000000})


def exported(programs, profile, *flags):
    return json.loads(programs.rvprof("export", profile, "--format=json", *flags).stdout)


def of_corpus(programs, folder, case, *flags):
    return programs.profile(
        folder, firmware.corpus_elf(case), *flags, input=firmware.corpus_log(case)
    )


@pytest.fixture(scope="module")
def calls(programs, tmp_path_factory):
    return of_corpus(programs, tmp_path_factory.mktemp("calls"), "calls-rv32-O2")


@pytest.mark.parametrize(
    "case", ["calls-rv32-O2", "calls-rv64-O2", "calls-rv32i-millicode", "traps-rv32"]
)
def test_outcomes_are_those_of_the_log(programs, tmp_path, case):
    expected = logged_outcomes(firmware.corpus_elf(case), replay.corpus_records(case))
    assert any(0 < taken < executed for executed, taken in expected[0].values())
    assert in_the_elf(outcomes(of_corpus(programs, tmp_path, case).json)) == expected


def test_the_log_and_the_plugin_give_a_programs_known_outcomes(timed):
    source = timed.folder / "fw.c"
    source.write_text("""
        volatile int sink;
        __attribute__((noipa)) void often(void) { sink = 1; }
        __attribute__((noipa)) void seldom(void) { sink = 2; }
        void (*volatile table[])(void) = {seldom, often, often, often};
        int main(void) {
          for (int i = 0; i < 1000; i++) table[i & 3]();
          return 0;
        }""")
    firmware.build(timed.folder / "fw.elf", source, isa="rv32imc")
    output = timed.run()[0]
    profile, main = output.json, output.functions["main"]["id"]

    def in_main(rows):
        return [row for row in rows if profile["lines"][profile["locations"][row[0]][2]][2] == main]

    assert [row[1:3] for row in in_main(profile["branches"])] == [[1000, 999]]
    assert [row[1:] for row in in_main(profile["jump_targets"])] == [
        [output.functions[name]["address"], output.functions[name]["id"], count]
        for name, count in [("often", 750), ("seldom", 250)]
    ]


def test_a_merge_adds_them(programs, calls, tmp_path):
    programs.rvprof("merge", calls.folder, calls.folder, "-o", tmp_path / "sum.json")
    branches, targets = outcomes(calls.json)
    doubled = {pc: (2 * executed, 2 * taken) for pc, (executed, taken) in branches.items()}
    assert outcomes(exported(programs, tmp_path / "sum.json")) == (doubled, targets + targets)


def test_a_merge_with_a_profile_that_has_none_has_none(programs, calls, tmp_path):
    old = {
        key: value for key, value in calls.json.items() if key not in ("branches", "jump_targets")
    }
    (tmp_path / "old.json").write_text(json.dumps(old))
    programs.rvprof("merge", calls.folder, tmp_path / "old.json", "-o", tmp_path / "sum.json")
    assert not {"branches", "jump_targets"} & exported(programs, tmp_path / "sum.json").keys()


@pytest.mark.parametrize("name", ["fib", "dispatch", "apply", "qsort"])
def test_what_a_filter_keeps_is_what_a_run_of_that_part_counts(programs, calls, tmp_path, name):
    branches, targets = outcomes(exported(programs, calls.folder, f"--focus={name}"))
    alone = outcomes(of_corpus(programs, tmp_path, "calls-rv32-O2", f"--only={name}").json)
    assert branches or targets
    assert branches.items() <= alone[0].items() and targets.items() <= alone[1].items()


def test_a_cut_tree_leaves_no_wrong_outcome(programs, calls, tmp_path):
    cut = outcomes(of_corpus(programs, tmp_path, "calls-rv32-O2", "--max-depth=6").json)[0]
    assert cut and cut.items() < outcomes(calls.json)[0].items()


def test_more_taken_than_executed_is_damage(programs, calls, tmp_path):
    profile = json.loads(json.dumps(calls.json))
    profile["branches"][1][2] = profile["branches"][1][1] + 1
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    done = run(programs.build / "rvprof", "top", tmp_path, status=1)
    assert b"branches[1]: taken exceeds executed" in done.stderr
