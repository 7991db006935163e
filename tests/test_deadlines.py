"""The longest calls and their history, interrupts-off time, and traps without a source's help."""

import json

import pytest
from support.firmware import TOOLCHAIN
from support.programs import run
from support.reports import VERSION_1
from support.timed import Timed, events


def test_the_longest_call_is_the_one_that_the_firmware_timed(timed):
    timed.build("slow_call.c")
    profile, printed = timed.run("--history=slowest:control", "--max-events=100")
    began, took = map(int, printed)
    control = profile.functions["control"]
    at, elapsed = control["max_elapsed_at"], control["max_elapsed"]
    assert abs(at - began) <= 8 and abs(elapsed - took) <= 8
    assert control["max_latency"] < 100
    history = [event for event in events(profile) if event[1] not in ("find", "leave")]
    assert len(history) == 100
    assert [event[1:] for event in history[-8:]] == [
        *[("call", "control"), ("trap", "[trap]"), ("call", "handler"), ("call", "flush")],
        *[("return", "flush"), ("return", "handler"), ("trap_return", "[trap]")],
        ("return", "control"),
    ]
    assert (history[-8][0], history[-1][0]) == (at, at + elapsed)

    again, _ = timed.run(f"--from={at}", f"--to={at + elapsed}")
    assert again.totals["instructions"] == elapsed
    assert (again.functions["control"]["calls"], again.functions["flush"]["calls"]) == (1, 1)
    assert {event[0] for event in events(again)} <= set(range(at, at + elapsed + 1))


def test_the_last_events_are_kept_unless_the_history_is_off(timed):
    profile = timed.profile("slow_call.c", "--max-events=5")
    history = events(profile)
    assert history[:2] == [(history[0][0], "find", name) for name in ("_start", "main")]
    assert history[-1] == (profile.totals["instructions"], "leave", "_start")
    assert "history" not in timed.run("--history=off")[0].json


def test_the_longest_masked_stretch_is_the_one_that_the_firmware_timed(timed):
    timed.build("interrupts_off.c")
    profile, [took] = timed.run()
    [row] = profile.json["interrupts_off"]
    assert (row["name"], row["count"]) == ("flash_write", 20)
    assert abs(row["longest"] - int(took)) <= 8
    assert [frame["name"] for frame in row["stack"]] == ["_start", "main", "flash_write"]
    start = row["longest_at"]
    again, _ = timed.run(f"--from={start}", f"--to={start + row['longest']}")
    assert again.functions["work"]["calls"] == 1
    assert again.functions["work"]["self_instructions"] > int(took) - 8


def test_each_way_to_mask_has_its_length(timed):
    rows = timed.profile("masking.S").json["interrupts_off"]
    assert [(row["name"], row["count"], row["longest"]) for row in rows] == [
        ("masked_ecall", 1, 7),
        ("handler", 1, 6),
        ("by_swap", 1, 5),
        ("nested", 1, 4),
        ("by_constant", 1, 3),
    ]


def test_a_source_without_registers_cannot_tell_masking(programs, spike, tmp_path):
    elf = Timed(programs, spike, tmp_path, "log").build("masking.S")
    log = run(spike, "--isa=rv32imc_zicsr", "--log-commits", elf).stderr.decode()
    pcs = [line.split()[3] for line in log.splitlines() if line.startswith("core")]
    (tmp_path / "trace").write_text("".join(f"{i} {pc}\n" for i, pc in enumerate(pcs)))
    profile = programs.profile(tmp_path / "out", elf, "--input", tmp_path / "trace")
    assert "interrupts_off" not in profile.json


def test_a_merge_with_release_1_knows_no_elapsed_time_or_masking(programs, timed, tmp_path):
    new = timed.profile("masking.S")
    old = json.loads(VERSION_1.read_text())
    stripped = {key: value for key, value in new.json.items() if key in old}
    for key in ("functions", "pseudo_functions"):
        stripped[key] = [
            {name: value for name, value in row.items() if name in old["functions"][0]}
            for row in stripped[key]
        ]
    (tmp_path / "old.json").write_text(json.dumps(stripped))
    for other, is_known in ((tmp_path / "old.json", False), (new.folder, True)):
        programs.rvprof("merge", new.folder, other, "-o", tmp_path / "sum")
        merged = json.loads((tmp_path / "sum" / "profile.json").read_text())
        [nested] = [row for row in merged["functions"] if row["name"] == "nested"]
        assert (nested["max_elapsed"], nested["max_elapsed_at"]) == (6 if is_known else None, None)
        assert ("interrupts_off" in merged) == is_known


def test_a_handlers_read_of_mcause_gives_the_cause(timed):
    rows = timed.profile("trap_causes.c").json["trap_causes"]
    counts = [(row["is_interrupt"], row["cause"], row["count"]) for row in rows]
    assert counts == [(False, 2, 2), (False, 11, 3), (True, 3, 5)]
    assert [row["completed_calls"] for row in rows] == [2, 3, 5]


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_a_yield_has_no_number(timed, flags):
    rows = timed.profile("yield.c", flags=flags).json["ecalls"]
    assert sorted((row["number"] or 0, row["calls"]) for row in rows) == [(0, 10), (64, 5), (65, 5)]


def test_a_region_starts_and_stops_at_a_label_or_an_address(timed):
    symbols = run(TOOLCHAIN + "nm", timed.build("labels.S")).stdout.decode().split()
    address = {name: "0x" + symbols[symbols.index(name) - 2] for name in symbols[2::3]}
    for start, stop in (
        ("kernel_begin", address["kernel_end"]),
        (address["kernel_begin"], "kernel_end"),
    ):
        assert timed.run(f"--start={start}", f"--stop={stop}")[0].totals["instructions"] == 21


def assert_budget_is_tight(programs, profile, figure, value, slack=0):
    programs.rvprof("check", profile.folder, f"--budget={figure}<={value + slack}")
    programs.rvprof("check", profile.folder, f"--budget={figure}<={value - slack - 1}", status=3)


def test_each_deadline_can_be_a_budget(programs, timed):
    timed.build("slow_call.c")
    profile, [_, took] = timed.run()
    assert_budget_is_tight(programs, profile, "contr*:max_elapsed", int(took), slack=8)
    profile = timed.profile("masking.S")
    assert_budget_is_tight(programs, profile, "max_interrupts_off", 7)
    assert_budget_is_tight(programs, profile, "by_swap:max_interrupts_off", 5)
    assert_budget_is_tight(programs, profile, "main:max_interrupts_off", 7)
    done = programs.rvprof("check", profile.folder, "--budget=max_interrupt_latency<=9", status=1)
    assert b"reported no such request" in done.stderr
    profile = timed.profile("trap_causes.c")
    assert_budget_is_tight(programs, profile, "[interrupt 3]:count", 5)
    assert_budget_is_tight(programs, profile, "[exception 11]:count", 3)
    for limit, status in ("<=0", 0), (">=1", 3):
        programs.rvprof(
            "check", profile.folder, f"--budget=[exception 5]:count{limit}", status=status
        )


def test_top_says_when_and_how_to_look_closer(programs, timed):
    timed.build("slow_call.c")
    profile, _ = timed.run()
    text = programs.rvprof("top", profile.folder, "--callers=control").stdout.decode()
    again, _ = timed.run(*text.split("rerun with ")[1].split()[:2])
    assert (again.functions["control"]["calls"], again.functions["flush"]["calls"]) == (1, 1)
    text = programs.rvprof("top", timed.profile("interrupts_off.c").folder).stdout.decode()
    [table] = [part.splitlines() for part in text.split("\n\n") if "interrupts off by" in part]
    assert table[1].split()[4:] == ["flash_write", "main", "<", "_start"]


def test_a_diff_names_the_deadlines_that_changed(programs, timed, tmp_path):
    timed.profile("slow_call.c", "--to=20000").folder.rename(tmp_path / "old")
    new, [_, took] = timed.run()
    for form in ("text", "markdown"):
        text = programs.rvprof("diff", tmp_path / "old", new.folder, f"--format={form}").stdout
        [row] = [line for line in text.decode().splitlines() if "control:max_elapsed" in line]
        before, after = [int(word) for word in row.split() if word.isdigit()]
        assert before < 100 and abs(after - int(took)) <= 8
