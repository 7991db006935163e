"""Events by address: on a made-up hart in both simulators, through the C API, and on real CVA6."""

import ctypes
import json
import re
from collections import Counter

import pytest
from support import replay, reports
from support.cores import HARNESS, SOURCES, build_firmware, reported
from support.made_up import made_up_run
from support.programs import Output, run

pytest_plugins = ["support.chromium"]
TOP = """
module top;
  reg clk = 0;
  initial begin
    repeat (2 * 220) #1 clk = !clk;
    $finish;
  end
  pc_events hart (clk);
endmodule
"""


def charged(profile, counter):
    """By the address of the instruction, and of the call that led to it."""
    column, found = profile["counters"].index(counter) + 2, Counter()
    addresses = [int(location[0], 16) for location in profile["locations"]]
    for _, _, call, _, _, samples in profile["contexts"]:
        for location, *costs in map(str.split, filter(None, samples.split(","))):
            found[addresses[int(location)], call and addresses[call]] += int(costs[column])
    return +found


def unretired(profile):
    return {row["counter"]: row["count"] for row in profile.get("unretired_events", [])}


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_events_wait_for_their_instructions_on_any_lane(cores, tmp_path, simulator):
    (tmp_path / "top.v").write_text(TOP)
    sources = [tmp_path / "top.v", replay.SOURCES / "pc_events.v"]
    if simulator == "icarus":
        model = cores.icarus(tmp_path / "top", *sources, HARNESS / "rvprof_monitor.v")
    else:
        sources.append(HARNESS / "rvprof_monitor.sv")
        model = cores.verilate(tmp_path, "top", "--main", "--timing", "-Wno-lint", *sources)
    said = run(model, f"+rvprof_out={tmp_path}/out").stderr.decode()
    profile = Output(tmp_path / "out").json
    assert charged(profile, "first") == {(0x2004, 0x1004): 1, (0x2004, 0x1008): 1}
    assert charged(profile, "last") == {(0x2000, 0x1004): 1, (0x2000, 0x1008): 1}
    assert charged(profile, "stalls") == {(0x2004, 0x1004): 3 * 90}
    assert charged(profile, "guesses") == {(0x100C, None): 1}
    assert unretired(profile) == {"first": 0, "last": 0, "lost": 0, "stalls": 0, "guesses": 1}
    assert "1 guesses, and 1 more of instructions that never retired" in said
    assert "stray: no monitor beside it is called rv;" in said
    assert [doubt["code"] for doubt in profile["doubts"]] == ["counter-unfed"]


def raise_at(made_up, pc, amount=1, in_flight=8, hart=0):
    numbers = ctypes.c_uint64(amount), hart, ctypes.c_uint64(pc), in_flight
    made_up.library.rvprof_count_at(made_up.handle, 0, *numbers)


def loop_with_squashes(programs, folder, squashed):
    with made_up_run(programs, folder, "counters=misses") as made_up:
        made_up.step()
        for _ in range(50):
            made_up.record.pc = 0x1004
            raise_at(made_up, 0x2004, amount=2)
            raise_at(made_up, 0x3000, amount=squashed)
            with made_up.call(0x2000):
                made_up.step(cycles=1000)
                made_up.step()
            made_up.step(0xFFDFF06F)  # j 0x1004
        made_up.record.pc = 0x1004
    return Output(folder)


def test_unretired_events_show_in_every_report(programs, visit, tmp_path):
    old, new = (loop_with_squashes(programs, tmp_path / str(n), n) for n in (3, 1))
    assert old.warnings == [] and charged(old.json, "misses") == {(0x2004, 0x1004): 100}
    assert unretired(old.json) == {"misses": 150}
    assert b"\n100 misses, and 150 more of" in programs.rvprof("top", old.folder).stdout
    assert "+150 never retired" in visit(old.folder / "profile.html").locator("#cards").inner_text()
    difference = programs.rvprof("diff", old.folder, new.folder).stdout.decode()
    assert re.search(r"150 +50 +-100 +\S+ +\[unretired\]:misses", difference)
    programs.rvprof("check", old.folder, "--budget=[unretired]:misses<=149", status=3)
    programs.rvprof("merge", old.folder, new.folder, "-o", tmp_path / "sum")
    assert unretired(Output(tmp_path / "sum").json) == {"misses": 200}
    focused = programs.rvprof("export", old.folder, "--format=json", "--focus=0x2000").stdout
    assert unretired(json.loads(focused)) == {}


def test_no_unretired_events_are_a_figure_too(programs, visit, tmp_path):
    old, new = (loop_with_squashes(programs, tmp_path / str(n), n) for n in (3, 0))
    programs.rvprof("check", new.folder, "--budget=[unretired]:misses<=0")
    programs.rvprof(
        "check", new.folder, "--budget=[unretired]:misses<=0", "--focus=0x2000", status=1
    )
    difference = programs.rvprof("diff", old.folder, new.folder).stdout.decode()
    assert re.search(r"150 +0 +-150 +\S+ +\[unretired\]:misses", difference)
    assert b"never retired" not in programs.rvprof("top", new.folder).stdout
    assert "never retired" not in visit(new.folder / "profile.html").locator("#cards").inner_text()


def test_harts_and_pauses_keep_their_events_apart(programs, tmp_path):
    with made_up_run(programs, tmp_path, "counters=misses") as made_up:
        raise_at(made_up, 0x1000, amount=1, hart=1)
        raise_at(made_up, 0x1004, amount=10)
        made_up.step()
        made_up.step()
        made_up.library.rvprof_pause(made_up.handle)
        raise_at(made_up, 0x1008, amount=100)
        raise_at(made_up, 0x3000, amount=1000, in_flight=0)
        made_up.step()
        made_up.library.rvprof_resume(made_up.handle)
        made_up.record.hart, made_up.record.pc = 1, 0x1000
    profile = Output(tmp_path).json
    assert [hart["cost"]["misses"] for hart in profile["harts"]] == [10, 1]
    assert unretired(profile) == {"misses": 0}


def test_too_many_waiting_events_are_counted_apart_with_a_warning(programs, tmp_path):
    with made_up_run(programs, tmp_path, "counters=misses") as made_up:
        made_up.step()
        for n in range(1030):
            raise_at(made_up, 0x1004 + 4 * n, in_flight=2000)
        for _ in range(1030):
            made_up.step()
    profile = Output(tmp_path).json
    assert (profile["totals"]["misses"], unretired(profile)) == (1024, {"misses": 6})
    assert [(doubt["code"], doubt["count"]) for doubt in profile["doubts"]] == [("events-full", 6)]


SAVABLE = """
module farm (input logic clk, input logic [31:0] first_hart);
  rvprof_pc_event_monitor #(.NAME("spins")) spins (clk, 1'b1, 32'h1000);
  rvprof_monitor rvprof (clk, first_hart, 1'b1, 32'h1000, 32'h6f, 1'b0, 1'b0, 5'd0, 32'd0);
endmodule
"""


@pytest.mark.slow
def test_a_restored_model_goes_on_raising_events(cores, tmp_path):
    (tmp_path / "farm.sv").write_text(SAVABLE)
    sources = [HARNESS / "rvprof_monitor.sv", tmp_path / "farm.sv", replay.SOURCES / "farm.cpp"]
    model = cores.verilate(tmp_path, "farm", "-Wall", "--savable", *sources)
    run(model, "save", 50, cwd=tmp_path)
    run(model, "restore", 100, "+rvprof_out=out", cwd=tmp_path)
    output = Output(tmp_path / "out")
    # The monitor attaches again only with its first record.
    assert output.totals["spins"] in (99, 100) and output.warnings == []


@pytest.mark.slow
def test_cva6s_events_lie_on_the_instructions_that_raise_them(cores, tmp_path):
    elf = build_firmware(tmp_path / "fw.elf", "cva6_2022", SOURCES / "misses.c")
    plusargs = [f"+rvprof_elf={elf}", f"+rvprof_out={tmp_path}/out", "+rvprof_only=measure"]
    done = run(cores.model("cva6_2022", optimise="-O0"), elf, *plusargs, cwd=tmp_path)
    output = Output(tmp_path / "out")
    output.printed, code = done.stdout.decode(), reports.disassemble(elf)
    assert output.warnings == []

    def share(counter, mnemonics):
        events = charged(output.json, counter)
        fits = (n for (pc, _), n in events.items() if re.match(mnemonics, code[pc].mnemonic))
        return sum(fits) / events.total()

    assert share("mispredicts", "b|j|ret") == share("dcache_misses", "l[bhw]") == 1
    own = output.functions
    assert own["toss"]["self_mispredicts"] > 100  # Of 400 tosses.
    assert own["load_hot"]["self_dcache_misses"] <= 1
    assert own["load_cold"]["self_dcache_misses"] in (299, 300)
    assert abs(own["run_cold"]["self_icache_misses"] - 4096 // 16) <= 2
    # The core's counters are read just outside the region.
    for counter, count in reported(output).items():
        assert 0 <= count - output.totals[counter] - unretired(output.json).get(counter, 0) <= 3
    assert len(reported(output)) == 3
