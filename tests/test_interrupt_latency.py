"""Interrupt latency on real cores, against what their firmware measures."""

import pytest
from support.cores import HARNESS, SOURCES, build_firmware, reported
from support.programs import Output, run

FLAGS = "-O2 -DOWN_HANDLER -ffixed-t5 -ffixed-t6"


def measure(cores, core, folder, *plusargs):
    elf = build_firmware(folder / "fw.elf", core, SOURCES / "latency.c", flags=FLAGS)
    output = cores.profile(core, elf, folder / "out", *plusargs)
    assert output.warnings == []
    return output, reported(output)


def excesses(line, own):
    """By how much the least, the greatest and the mean latency exceed the firmware's."""
    assert line["completed_calls"] == own["rounds"]
    mean = round(line["mean_latency"] - own["sum"] / own["rounds"], 6)
    return {line["min_latency"] - own["least"], line["max_latency"] - own["most"], mean}


def test_on_ibex_it_is_what_mcycle_measures(programs, cores, tmp_path):
    output, own = measure(cores, "ibex", tmp_path)
    [line] = output.json["interrupt_latency"]
    assert (line["line"], excesses(line, own)) == (16, {0})
    assert own["most"] > 100 * own["least"]
    assert line["masked_by"] == "critical"
    assert [frame["name"] for frame in line["stack"]] == ["_start", "main", "critical", "spin"]
    for limit, status in (own["most"], 0), (own["most"] - 1, 3):
        budget = f"--budget=[interrupt 16]:max_latency<={limit}"
        programs.rvprof("check", output.folder, budget, status=status)


def test_on_picorv32_it_differs_from_rdcycle_by_a_constant(cores, tmp_path):
    """The firmware cannot see when its store reaches the bus, nor when rdcycle retires."""
    output, own = measure(cores, "picorv32", tmp_path)
    [line] = output.json["interrupt_latency"]
    [excess] = excesses(line, own)
    assert line["line"] == 3 and abs(excess) < 10
    assert [frame["name"] for frame in line["stack"]][-2:] == ["critical", "spin"]


def test_a_rerun_from_its_moment_holds_the_longest_alone(cores, tmp_path):
    [line] = measure(cores, "ibex", tmp_path)[0].json["interrupt_latency"]
    start, length = line["max_latency_at"], line["max_latency"]
    bounds = [f"+rvprof_from={start - 20}", f"+rvprof_to={start + length + 20}"]
    [again] = measure(cores, "ibex", tmp_path, *bounds)[0].json["interrupt_latency"]
    assert (again["completed_calls"], again["max_latency"]) == (1, length)


TWO_HARTS = """module top;
  reg clk = 0;
  reg [7:0] cycle = 0;
  initial begin
    repeat (80) #1 clk = !clk;
    $finish;
  end
  always @(posedge clk) cycle <= cycle + 1;
  hart #(.RISES(10), .LINE(2)) first (clk, cycle);
  hart #(.RISES(17), .LINE(5)) second (clk, cycle);
endmodule

// It spins, and enters its handler in cycle 20. Line 0 is raised from the start.
module hart #(parameter RISES = 0, LINE = 0) (input wire clk, input wire [7:0] cycle);
  wire in_handler = cycle >= 20 && cycle < 25;
  wire [31:0] pc = in_handler ? 'h2000 + 4 * (cycle - 20) : 'h1000;
  wire [31:0] insn = !in_handler ? 'h6f : cycle == 24 ? 'h30200073 : 'h13;
  wire [7:0] requests = cycle >= 22 ? 0 : cycle >= RISES ? 1 << LINE | 1 : 1;
  rvprof_monitor rvprof (clk, 32'd0, cycle >= 2, pc, insn, 1'b0, cycle == 20, 5'd0, 32'd0);
  rvprof_interrupt_monitor #(.LINES(8)) interrupts (clk, requests);
  rvprof_interrupt_monitor #(.LINES(8), .MONITOR("rv")) stray (clk, requests);
endmodule
"""


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_each_instance_serves_the_monitor_beside_it(cores, tmp_path, simulator):
    (tmp_path / "top.v").write_text(TWO_HARTS)
    if simulator == "icarus":
        model = cores.icarus(tmp_path / "top", tmp_path / "top.v", HARNESS / "rvprof_monitor.v")
    else:
        sources = [tmp_path / "top.v", HARNESS / "rvprof_monitor.sv"]
        model = cores.verilate(tmp_path, "top", "--main", "--timing", "-Wno-lint", *sources)
    said = run(model, f"+rvprof_out={tmp_path}/out").stderr.decode()
    lines = Output(tmp_path / "out").json["interrupt_latency"]
    assert [(line["line"], line["max_latency"]) for line in lines] == [(2, 10), (5, 3)]
    assert said.count("stray: no monitor beside it is called rv;") == 2
