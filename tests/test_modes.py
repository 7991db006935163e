"""The privilege mode, which is followed from the instructions alone, on real cores and on inputs
that cannot show it."""

import pytest
from support.cores import SOURCES, build_firmware
from support.stack_programs import PROGRAMS
from support.stacks import commit_log, logged_modes, modes_of, only_pcs

ROUNDS, STEPS = 40, 50
NMI, DEBUG = 2, 4


@pytest.mark.parametrize(
    ("start", "line", "looks"),
    [
        *(("WRITE", line, looks) for line in (NMI, DEBUG) for looks in (0, 1)),
        ("RETURN", 0, 0),
        ("RESET", 0, 0),
    ],
)
def test_user_mode_on_ibex(cores, tmp_path, start, line, looks):
    flags = f"-DSTART_BY_{start} -DLINE={line} -DLOOKS={looks} -DROUNDS={ROUNDS} -DSTEPS={STEPS}"
    flags += " -Wl,--section-start=.debug_rom=0x1a110800"
    sources = [SOURCES / "user_mode.S", SOURCES / "ibex_vectors.S"]
    elf = build_firmware(tmp_path / "fw.elf", "ibex", *sources, flags=flags)
    output = cores.profile("ibex", elf, tmp_path / "out")
    if line:
        assert output.functions["on_nmi" if line == NMI else "debug_entry"]["calls"] == ROUNDS
    user = ROUNDS * (10 + 2 * STEPS)
    assert modes_of(output) == {"user": user, "machine": output.totals["instructions"] - user}
    assert output.warnings == []


@pytest.mark.slow
def test_serv_has_no_user_mode_whatever_its_mstatus_says(cores, tmp_path):
    elf = build_firmware(tmp_path / "fw.elf", "serv", SOURCES / "saved_status.S", isa="rv32ic")
    output = cores.profile("serv", elf, tmp_path / "out", "+rvprof_max_instructions=1000")
    assert output.functions["handler"]["calls"] == 3
    assert "context_modes" not in output.json


@pytest.fixture(scope="module")
def three_modes(spike, tmp_path_factory):
    elf = PROGRAMS["modes"].build(tmp_path_factory.mktemp("modes"))
    return elf, commit_log(spike, elf, "rv32imac_zicsr")


def test_a_log_that_begins_late_has_the_right_modes_or_none(programs, three_modes, tmp_path):
    elf, log = three_modes
    lines = log.splitlines(keepends=True)[:200]
    has_modes = []
    for first in range(60):
        rest = b"".join(lines[first:])
        modes = modes_of(programs.profile(tmp_path / str(first), elf, input=rest))
        assert modes in ({}, logged_modes(rest)), first
        has_modes.append(bool(modes))
    assert has_modes[:10] == [True] * 10  # These begin before mtvec is set.


def test_an_input_without_registers_has_no_modes(programs, three_modes, tmp_path):
    elf, log = three_modes
    output = programs.profile(tmp_path, elf, input=only_pcs(log))
    assert "context_modes" not in output.json
    refusal = programs.rvprof("top", tmp_path, "--mode=user", status=1).stderr.decode()
    assert "lacks register writes" in refusal
