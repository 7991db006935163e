"""The monitor's ports and options, on records replayed into them."""

import os
from collections import Counter
from dataclasses import replace
from signal import SIGUSR2

import pytest
from support import replay
from support.cores import HARNESS
from support.firmware import corpus_elf, corpus_log
from support.programs import Output, read_folded, run
from support.replay import (
    COUNTING,
    CVA6,
    PC_ONLY,
    PLAIN,
    WIDE,
    WIDE_SECOND,
    Record,
    one_a_cycle,
    play,
)

NOP, CALL_0X100_AHEAD, RETURN, ILLEGAL = 0x13, 0x100000EF, 0x8067, 0xFFFFFFFF


def nops(count, start=0x1000, **fields):
    return [Record(start + 4 * i, NOP, **fields) for i in range(count)]


@pytest.fixture(scope="module", params=["verilator", "icarus"])
def model(request, cores, tmp_path_factory):
    if request.param == "verilator":
        return replay.build(cores)
    return replay.build_for_icarus(cores, tmp_path_factory.mktemp("icarus"))


def only_on(simulator):
    return pytest.mark.parametrize("model", [simulator], indirect=True)


# Icarus takes seconds to read a whole program's records.
with_a_long_script = pytest.mark.parametrize(
    "model", ["verilator", pytest.param("icarus", marks=pytest.mark.slow)], indirect=True
)


def on_wide_and_cva6(name, wide, cva6):
    cases = [("verilator", wide), ("icarus", wide), ("verilator", cva6)]
    return pytest.mark.parametrize(("model", name), cases, indirect=["model"])


@pytest.fixture
def profile(model, tmp_path):
    def play_into_folder(script, *plusargs, **options):
        said = play(model, script, f"+rvprof_out={tmp_path}/out", *plusargs, **options)
        output = Output(tmp_path / "out")
        output.said = said
        return output

    return play_into_folder


@pytest.fixture
def stacks(programs, tmp_path):
    def export(output, metric="instructions"):
        path = tmp_path / "exported"
        programs.rvprof("export", output.folder, "--format=folded", "--metric", metric, "-o", path)
        return read_folded(path)

    return export


def from_log(programs, case, folder):
    """Spike's log is held to the DWARF unwinder elsewhere."""
    return programs.profile(folder, corpus_elf(case), input=corpus_log(case)).folded


@on_wide_and_cva6("channels", (WIDE, WIDE_SECOND), (CVA6, replay.CVA6_SECOND))
def test_two_retirements_a_cycle_at_64_bits(programs, profile, stacks, tmp_path, channels):
    records = replay.corpus_records("fibers-rv64")
    pairs = [records[i : i + 2] for i in range(0, len(records), 2)]
    script = "".join("".join(map(Record.on, p, channels)) + "tick 1\n" for p in pairs)
    output = profile(script, f"+rvprof_elf={corpus_elf('fibers-rv64')}")
    assert (output.totals["instructions"], output.totals["cycles"]) == (len(records), len(pairs))
    assert stacks(output) == from_log(programs, "fibers-rv64", tmp_path / "log")


def test_addresses_above_32_bits(profile):
    high = 0xFFFF_FFC0_0000_0000
    records = [Record(high, CALL_0X100_AHEAD, 1, high + 4), Record(high + 0x100, NOP)]
    assert f"{high + 0x100:#x}" in profile(one_a_cycle(records, WIDE)).functions


@with_a_long_script
def test_a_hart_id_that_changes(programs, profile, stacks, tmp_path):
    script = one_a_cycle(replay.corpus_records("harts-rv64"), WIDE)
    output = profile(script, f"+rvprof_elf={corpus_elf('harts-rv64')}")
    assert stacks(output) == from_log(programs, "harts-rv64", tmp_path / "log")


@with_a_long_script
def test_a_core_that_gives_only_pc(profile):
    records = replay.corpus_records("calls-rv32-O2")
    output = profile(one_a_cycle(records, PC_ONLY), f"+rvprof_elf={corpus_elf('calls-rv32-O2')}")
    assert output.totals["instructions"] == len(records)
    assert output.functions["fib"]["calls"] == 1973
    assert "_start;main;dispatch;apply;scale_twice;scale" in output.folded


@on_wide_and_cva6("channel", WIDE, CVA6)
def test_a_trap_while_valid_is_low(profile, channel):
    fault = Record(0x1008, ILLEGAL, valid=False, trap=True)
    handler = [Record(0x2000, NOP, intr=True), Record(0x2004, NOP)]
    output = profile(one_a_cycle([*nops(2), fault, *handler], channel))
    assert (output.totals["instructions"], output.totals["cycles"]) == (4, 5)
    assert sum(cost for stack, cost in output.folded.items() if "[exception]" in stack) == 2


@only_on("verilator")
def test_cva6s_interrupt_is_no_exception(profile):
    displaced = Record(0x1008, NOP, value=1 << 63 | 7, valid=False, trap=True)
    output = profile(one_a_cycle([*nops(2), displaced, Record(0x2000, NOP, intr=True)], CVA6))
    assert output.folded == {"[unknown]": 2, "[trap];0x2000": 2}


@pytest.mark.parametrize(
    ("insn", "writes_sp"),
    [(0x00053107, False), (0x2102, False), (0x02007153, False), (0x02007143, False)]
    + [(0x00053103, True), (0x6102, True), (0xE2000153, True)],
    ids=["fld", "c.fldsp", "fadd.d", "fmadd.d", "ld", "c.ldsp", "fmv.x.d"],
)
@only_on("verilator")
def test_cva6s_f2_is_not_sp(profile, insn, writes_sp):
    call = Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004)
    after = Record(0x1100 + (4 if insn & 3 == 3 else 2), NOP)
    output = profile(one_a_cycle([call, Record(0x1100, insn, 2, 0x7F00), after], CVA6))
    saw_sp = output.functions["0x1100"]["max_stack"] is not None
    assert saw_sp == writes_sp


def test_a_trap_that_stays_high_is_one_trap(profile):
    fault = Record(0x1008, ILLEGAL, trap=True)
    halted = [replace(fault, valid=False)] * 50
    output = profile(one_a_cycle([*nops(2), fault, *halted]))
    assert (output.totals["instructions"], output.totals["cycles"]) == (2, 3)


def test_micro_operations_are_one_instruction(profile):
    load_ra, raise_sp = 0x00C12083, 0x01010113
    popret = [Record(0x1100, load_ra, 1, 0x1004), Record(0x1100, raise_sp), Record(0x1100, RETURN)]
    records = [Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004), *popret, *nops(2, 0x1004)]
    callee = profile(one_a_cycle(records)).functions["0x1100"]
    assert (callee["calls"], callee["total_instructions"], callee["total_cycles"]) == (1, 1, 3)


@pytest.mark.parametrize(("ids", "harts"), [((3, 7), (3, 7)), ((0, 0), (0, 1))])
def test_instances_write_one_profile(profile, stacks, ids, harts):
    script = one_a_cycle(nops(5, hart=ids[0]), PLAIN) + one_a_cycle(nops(9, hart=ids[1]), WIDE)
    output = profile(script + one_a_cycle(nops(2, 0x1014, hart=ids[0]), PLAIN))
    costs = Counter()
    for stack, cost in stacks(output).items():
        costs[stack.split(";")[0]] += cost
    assert costs == {f"[hart {harts[0]}]": 7, f"[hart {harts[1]}]": 9}
    assert ("replay.wide.monitor is hart 1" in output.said) == (ids != harts)


def test_a_hart_past_the_limit_is_named_once(profile):
    script = "".join(one_a_cycle(nops(5, hart=hart), PLAIN) for hart in range(3))
    output = profile(script, "+rvprof_max_harts=1")
    assert output.said.count("more harts than +rvprof_max_harts=1") == 1
    assert output.json["ending"] == "failed"
    assert output.totals["instructions"] == 5


def test_a_hart_past_the_limit_charges_no_other_its_events(profile):
    script = one_a_cycle(nops(5, hart=0), PLAIN)
    script += "".join("events 1\n" + one_a_cycle([nop], COUNTING) for nop in nops(5, hart=1))
    assert profile(script, "+rvprof_max_harts=1").totals["a"] == 0


def test_events_go_to_the_next_instruction_to_retire(profile, stacks):
    one_to_eight = "events 0807060504030201\n"
    script = one_to_eight + one_a_cycle([Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004)], COUNTING)
    script += (one_to_eight + "tick 1\n") * 300 + one_a_cycle(nops(3, 0x1100), COUNTING)
    output = profile(script)
    for amount, name in enumerate("abcdefgh", 1):
        assert stacks(output, name) == {"[unknown]": amount, "[unknown];0x1100": 300 * amount}


@pytest.mark.parametrize(("opening", "counted"), [("", 2 + 5), ("action p tick 1\n", 5)])
def test_pause_and_resume(profile, opening, counted):
    script = opening + one_a_cycle(nops(2)) + "action p tick 1\n" + one_a_cycle(nops(30, 0x1008))
    script += "action r tick 1\n" + one_a_cycle(nops(5, 0x1080))
    assert profile(script).totals["instructions"] == counted


def test_one_profile_after_another(model, tmp_path):
    """The second starts on an empty stack, and is not charged what came between."""
    call = Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004, hart=3)
    script = "tick 1 action e tick 1\n" + one_a_cycle(nops(7, hart=3))
    script += "action a tick 9\n" + one_a_cycle([call, *nops(4, 0x1100, hart=3)])
    script += "action E tick 1\n" + one_a_cycle(nops(7, 0x1110, hart=3))
    script += "action b tick 500\n" + one_a_cycle(nops(2, 0x5000, hart=3))
    play(model, script, f"+rvprof_out={tmp_path}")
    first, second = Output(tmp_path / "a"), Output(tmp_path / "b")
    assert (first.folded, second.folded) == (
        {"[unknown]": 1, "[unknown];0x1100": 4},
        {"[unknown]": 2},
    )
    assert (first.json["ending"], second.json["ending"]) == ("failed", "finished")
    assert [hart["id"] for hart in first.json["harts"] + second.json["harts"]] == [3, 3]


@only_on("verilator")
def test_a_handled_signal_marks_only_its_own_profile(model, tmp_path):
    script = f"handler {SIGUSR2:x} note action a tick 1\n" + one_a_cycle(nops(5))
    script += f"raise {SIGUSR2:x} action b tick 1\n" + one_a_cycle(nops(5)) + "action E tick 1"
    play(model, script, f"+rvprof_out={tmp_path}")
    assert [Output(tmp_path / name).json["ending"] for name in "ab"] == ["signal", "failed"]


@pytest.mark.parametrize("before", [0, 3])
def test_the_profile_that_began_unasked_is_written_unless_empty(model, tmp_path, before):
    script = "tick 1\n" + one_a_cycle(nops(before)) + "action a tick 1\n" + one_a_cycle(nops(5))
    said = play(model, script, f"+rvprof_out={tmp_path}", "+rvprof_quiet", "+rvprof_typo")
    assert len(said.splitlines()) == 2 + bool(before) and said.count("ignoring an option") == 1
    assert Output(tmp_path / "a").totals["instructions"] == 5
    assert (tmp_path / "profile.json").exists() == bool(before)
    assert not before or Output(tmp_path).totals["instructions"] == before


def test_each_profile_has_the_options(model, tmp_path):
    script = "".join(f"action {name} tick 1\n" + one_a_cycle(nops(9)) for name in "ab")
    variables = {"RVPROF_TO": "6i", "PATH": os.environ["PATH"]}
    play(model, script, f"+rvprof_out={tmp_path}", "+rvprof_from=2i", env=variables)
    assert [Output(tmp_path / name).totals["instructions"] for name in "ab"] == [4, 4]


def doubts(output):
    return {doubt["code"]: doubt["count"] for doubt in output.json["doubts"]}


@only_on("icarus")
def test_x_where_it_means_nothing(profile):
    all_x = Record(*["x"] * 8)
    idle = replace(all_x, valid=False)
    tied_to_nothing = [
        replace(nop, hart="z", rd="z", value="z", trap="z", intr="z") for nop in nops(3)
    ]
    script = one_a_cycle([all_x, all_x, *tied_to_nothing[:2], idle, replace(idle, trap=True)])
    output = profile(script + one_a_cycle(tied_to_nothing[2:]))
    assert (output.totals["instructions"], output.folded) == (3, {"[unknown]": 5})
    assert doubts(output) == doubts(profile(one_a_cycle(nops(3))))


@only_on("icarus")
@pytest.mark.slow
def test_a_word_with_x_is_read_from_the_elf(programs, profile, stacks, tmp_path):
    records = replay.corpus_records("calls-rv32-O2")
    records = [replace(record, insn=f"{record.insn >> 4:x}x") for record in records]
    output = profile(one_a_cycle(records), f"+rvprof_elf={corpus_elf('calls-rv32-O2')}")
    assert stacks(output) == from_log(programs, "calls-rv32-O2", tmp_path / "log")
    assert output.warnings == []


@only_on("icarus")
def test_an_sp_with_x_is_not_believed(profile):
    load_sp, lower_sp = 0x00008137, 0xFF010113
    records = [Record(0xFFC, load_sp, 2, 0x8000), Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004)]
    records += [Record(0x1100, lower_sp, 2, "7xf0"), Record(0x1104, NOP)]
    assert profile(one_a_cycle(records)).functions["0x1100"]["max_stack"] == 16


@only_on("icarus")
@pytest.mark.parametrize(
    ("field", "port", "instructions"), [("valid", "rvfi_valid", 7), ("pc", "rvfi_pc_rdata", 9)]
)
def test_x_that_loses_something_is_named(profile, field, port, instructions):
    records = nops(9)
    records[4:6] = [replace(record, **{field: "x"}) for record in records[4:6]]
    output = profile(one_a_cycle(records))
    assert (output.totals["instructions"], output.folded) == (instructions, {"[unknown]": 9})
    assert doubts(output)["unknown-values"] == 2
    assert any(port in warning for warning in output.warnings)


@only_on("icarus")
def test_a_pc_that_is_always_x(model, tmp_path):
    said = play(model, one_a_cycle([Record("x", NOP)] * 5), f"+rvprof_out={tmp_path}")
    assert "saw no instruction" in said and "rvfi_pc_rdata" in said


@only_on("icarus")
def test_an_event_that_is_x_is_none(profile):
    script = "events xx03 tick 1 events 01x2\n" + one_a_cycle(nops(2), COUNTING)
    assert [profile(script).totals[name] for name in "ab"] == [5, 1]


@only_on("verilator")
@pytest.mark.parametrize("edge", range(1, 9))
def test_a_region_that_starts_or_ends_at_any_instruction(profile, edge):
    script = one_a_cycle(nops(9))
    counts = [profile(script, f"+rvprof_{end}={edge}i").totals for end in ("to", "from")]
    assert [count["instructions"] for count in counts] == [edge, 9 - edge]


def test_it_stays_off_and_says_so_once(model, tmp_path):
    said = play(model, one_a_cycle(nops(3)) + "final", "+rvprof_max_depth=9", cwd=tmp_path)
    assert len(said.splitlines()) == 1 and "+rvprof_elf" in said
    assert list(tmp_path.iterdir()) == []


def test_a_monitor_that_saw_nothing(model, tmp_path):
    said = play(model, "tick 20 final", f"+rvprof_out={tmp_path}")
    assert len(said.splitlines()) == 1 and "saw no instruction" in said


@pytest.mark.parametrize("option", ["elf", "out"])
def test_a_bad_file_is_named_before_the_run_which_goes_on(model, tmp_path, option):
    (tmp_path / "file").touch()
    script = "tick 1 say running " + one_a_cycle(nops(3)) + "final say ended"
    command = f"{model} +rvprof_{option}=file/bad 2>&1"
    lines = run("sh", "-c", command, input=script.encode(), cwd=tmp_path).stdout.splitlines()
    assert b"file/bad" in lines[0] and lines[1:] == [b"running", b"ended"]


@pytest.mark.parametrize(
    ("plusarg", "words"),
    [
        ("+rvprof_max_dept=5", ["+rvprof_max_dept", "did you mean +rvprof_max_depth"]),
        ("+rvprof_max_depth=deep", ["+rvprof_max_depth", "deep"]),
    ],
)
def test_a_wrong_plusarg_is_named_and_the_profile_kept(profile, plusarg, words):
    output = profile(one_a_cycle(nops(3)), plusarg)
    for text in output.said.splitlines()[0], "".join(output.warnings):
        assert all(word in text for word in words)
    assert output.totals["instructions"] == 3


@only_on("verilator")
def test_arguments_that_only_verilator_was_given(model, tmp_path):
    given = [f"+rvprof_out={tmp_path}", "+rvprof_max_instructions=2", "+rvprof_quiet"]
    script = "".join(f"argument {plusarg}\n" for plusarg in given) + one_a_cycle(nops(5))
    assert "[unknown]" not in play(model, script)
    assert Output(tmp_path).totals["instructions"] == 2


def test_a_plusarg_wins_over_the_environment(profile):
    variables = {"RVPROF_MAX_INSTRUCTIONS": "2", "PATH": os.environ["PATH"]}
    output = profile(one_a_cycle(nops(5)), "+rvprof_max_instructions=4", env=variables)
    assert output.totals["instructions"] == 4


@pytest.mark.parametrize("timescale", ["", "`timescale 1ns/1ps"])
@pytest.mark.parametrize("monitor_first", [True, False])
def test_an_instance_draws_no_warning(tmp_path, timescale, monitor_first):
    (tmp_path / "top.sv").write_text(
        f"""{timescale}
        module top (
            input logic clk, input logic hart_id,
            input logic [2:0] rvfi_valid, rvfi_trap, rvfi_intr, input logic [95:0] rvfi_insn,
            input logic [191:0] rvfi_pc_rdata, rvfi_rd_wdata, input logic [14:0] rvfi_rd_addr);
          rvprof_monitor #(64, 3) monitor (.hart_id(hart_id), .*);
        endmodule\n"""
    )
    files = sorted([tmp_path / "top.sv", HARNESS / "rvprof_monitor.sv"], key=lambda f: f.name)
    done = run("verilator", "--lint-only", "-Wall", *(files if monitor_first else files[::-1]))
    assert done.stderr == b""
