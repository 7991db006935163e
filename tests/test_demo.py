"""What `./dev demo` shows."""

from support.firmware import ROOT
from support.programs import Output, run

EIGHT_QUEENS_SEARCH_NODES = 2057
DEADLINE_CYCLES = 100 * 100


def test_the_demo_profiles_both_simulators(programs, spike):
    printed = run(ROOT / "examples" / "demo.sh", programs.build, timeout=900).stdout.decode()
    assert printed.count("8 queens fit in 92 ways; missed deadlines: 1\n") == 2
    for simulator in "ibex", "spike":
        output = Output(programs.build / "demo" / simulator)
        assert f"{output.folder}/profile.html" in printed
        assert output.functions["place_queen"]["calls"] == EIGHT_QUEENS_SEARCH_NODES
        assert "control;steer;crc32;crc_byte_[i];crc_bit_[i]" in output.folded
        tasks = {task["name"] for task in output.json["task_instances"]}
        assert tasks == {"_start#1", "control_stack", "sensor_stack", "puzzle_stack"}
        assert output.json["interrupts_off"][0]["name"] == "save_settings"
        assert output.warnings == []
    [timer] = Output(programs.build / "demo" / "ibex").json["interrupt_latency"]
    assert (timer["line"], timer["masked_by"]) == (7, "save_settings")
    assert timer["max_latency"] > DEADLINE_CYCLES
