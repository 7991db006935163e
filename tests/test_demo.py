"""What `./dev demo` shows, and the tutorial that follows it."""

import re

import pytest
from support.firmware import ROOT, TOOLCHAIN
from support.programs import Output, run

EIGHT_QUEENS_SEARCH_NODES = 2057
DEADLINE_CYCLES = 100 * 100


@pytest.fixture(scope="module")
def printed(programs, spike):
    return run(ROOT / "examples" / "demo.sh", programs.build, timeout=900).stdout.decode()


def test_the_demo_profiles_both_simulators(programs, printed):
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


def test_dev_takes_over_a_folder_that_plain_cmake_made(tmp_path):
    """Whoever follows docs/install.md and then the tutorial has one."""
    (tmp_path / "CMakeLists.txt").write_text("project(empty NONE)\n")
    run("cmake", "-S", ".", "-B", "build", "-G", "Unix Makefiles", cwd=tmp_path)
    configure = re.search(r"(?ms)^configure\(\) \{.*?^\}", (ROOT / "dev").read_text())[0]
    run("bash", "-ec", f"{configure}; configure -DSEEN=yes", cwd=tmp_path)
    assert "SEEN:UNINITIALIZED=yes" in (tmp_path / "build/CMakeCache.txt").read_text()


def test_the_tutorial_as_printed(programs, printed, tmp_path):
    """Each block of commands prints the lines of the block after it, in their order."""
    (tmp_path / "build").mkdir()
    for name in "fixtures", "examples":
        (tmp_path / name).symlink_to(ROOT / name)
    for name in "rvprof", "models":
        (tmp_path / "build" / name).symlink_to(programs.build / name)
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"(?s)```sh\n(.*?)```\n\n```\n(.*?)```", page)
    assert len(steps) == page.count("```sh") > 0
    script = "echo NEXT-STEP\n".join(commands for commands, _ in steps)
    outputs = run("bash", "-ec", script, cwd=tmp_path).stdout.decode().split("NEXT-STEP\n")
    assert "missed deadlines: 1" in outputs[0] and "missed deadlines: 0" in outputs[-2]
    assert outputs[-1].count("ok ") == 2 and outputs[-1].endswith("exit status 3\n")
    if run(TOOLCHAIN + "gcc", "-dumpversion").stdout.startswith(b"12."):  # The page's figures.
        for (_, quoted), output in zip(steps, outputs, strict=True):
            remaining = iter(output.splitlines())
            for line in filter(None, quoted.splitlines()):
                assert line in remaining, line
