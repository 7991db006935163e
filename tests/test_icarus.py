"""What is Icarus's own: how vvp ends, and system tasks. test_monitor.py runs on it too."""

from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGXCPU

import pytest
from support import replay
from support.cores import HARNESS
from support.programs import Output, run
from support.replay import PLAIN, Record, one_a_cycle, play, started, wait_for

TEN_INSTRUCTIONS = one_a_cycle(Record(0x1000 + 4 * i, 0x13) for i in range(10))
SPINNING = TEN_INSTRUCTIONS + Record(0x1028, 0x6F).on(PLAIN) + "say ready run\n"


@pytest.fixture(scope="module")
def model(cores, tmp_path_factory):
    return replay.build_for_icarus(cores, tmp_path_factory.mktemp("icarus"))


def result(folder):
    output = Output(folder)
    return output.totals["instructions"], output.json["ending"]


@pytest.mark.parametrize(
    ("script", "status", "stored"),
    [
        ("", 0, "finished"),
        ("action f tick 1", 0, "finished"),
        ("action F tick 1", 1, "failed"),
        ("action s tick 1", 1, "failed"),
    ],
)
def test_an_ending_from_within(model, tmp_path, script, status, stored):
    said = play(model, TEN_INSTRUCTIONS + script, f"+rvprof_out={tmp_path}", status=status)
    assert said.count("10 instructions") == 1
    assert result(tmp_path) == (10, stored)


def test_the_limit_finishes_the_simulation(model, tmp_path):
    play(model, SPINNING, f"+rvprof_out={tmp_path}", "+rvprof_max_instructions=500")
    assert result(tmp_path) == (500, "limit")


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGXCPU])
def test_a_stop_signal_ends_it_as_it_would_have(model, tmp_path, number):
    statuses = []
    for plusargs in [], [f"+rvprof_out={tmp_path}"]:
        with started(model, SPINNING, *plusargs) as process:
            process.send_signal(number)
            statuses.append(process.wait(timeout=60))
    instructions, ending = result(tmp_path)
    assert statuses[0] == statuses[1] and instructions >= 10 and ending == "signal"


def test_a_snapshot_outlives_a_kill(model, tmp_path):
    with started(model, SPINNING, f"+rvprof_out={tmp_path}") as process:
        process.send_signal(SIGUSR1)
        wait_for(lambda: all((tmp_path / f"profile.{e}").exists() for e in ("json", "folded")))
        process.kill()
        assert process.wait() == -SIGKILL
    instructions, ending = result(tmp_path)
    assert instructions >= 10 and ending == "snapshot"


def test_ports_that_are_left_open(cores, tmp_path):
    (tmp_path / "top.v").write_text(
        """module top;
          reg clk = 0;
          reg [31:0] pc = 'h1000;
          rvprof_monitor monitor (.clk(clk), .rvfi_valid(1'b1), .rvfi_pc_rdata(pc));
          initial repeat (14) #1 clk = !clk;
          always @(posedge clk) pc <= pc + 4;
        endmodule\n"""
    )
    model = cores.icarus(tmp_path / "top", tmp_path / "top.v", HARNESS / "rvprof_monitor.v")
    run(model, f"+rvprof_out={tmp_path}")
    assert Output(tmp_path).folded == {"[unknown]": 7}


def test_a_call_with_too_few_arguments_is_named(cores, tmp_path):
    (tmp_path / "top.v").write_text('module top; initial $rvprof_begin_profile("a"); endmodule\n')
    said = run(cores.icarus(tmp_path / "top", tmp_path / "top.v")).stderr.decode()
    assert "top: $rvprof_begin_profile takes 2 arguments, not 1" in said
