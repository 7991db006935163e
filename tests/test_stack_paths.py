"""Vendor instructions, micro-operations, clocks and wrong ELFs, on traces of known paths."""

import re

import pytest
from support import firmware
from support.paths import CALL_F, PATHS, START, Path
from support.programs import run

IBEX_ZCMP = firmware.FIXTURES / "ibex_zcmp"
TWO_INSTRUCTIONS = Path(START + "f: nop; ret", CALL_F + "f*2 _start+2", {})


def codes(output):
    return [doubt["code"] for doubt in output.json["doubts"]]


@pytest.mark.parametrize("registers", [True, False], ids=["registers", "pcs"])
@pytest.mark.parametrize("name", PATHS)
def test_path(programs, tmp_path, name, registers):
    path = PATHS[name]
    elf = path.build(tmp_path)
    output = programs.profile(tmp_path / "out", elf, input=path.trace(elf, registers))
    assert output.folded == path.stacks
    has_trap = any("[trap]" in stack for stack in path.stacks)
    assert codes(output) == (["no-sp"] if has_trap and not registers else [])


@pytest.fixture(scope="module")
def ibex_log():
    """A real Ibex, whose interrupts abandon Zcmp's micro-operations and start them again."""
    return run("zstd", "-dc", IBEX_ZCMP / "ibex-zcmp.log.zst").stdout


@pytest.mark.parametrize("given", ["trace", "no attributes", "pcs"])
def test_interrupted_micro_operations(programs, tmp_path, ibex_log, given):
    elf, trace = tmp_path / "fw.elf", ibex_log
    removal = ["--remove-section=.riscv.attributes"] * (given == "no attributes")
    run("llvm-objcopy-19", *removal, IBEX_ZCMP / "ibex-zcmp.elf", elf)
    rows = re.findall(rb"(?m)^ *\d+\t *(\d+)\t(\w{8})\t.*?\t(.*)", ibex_log)
    if given == "pcs":
        trace = b"".join(b"%s %s\n" % row[:2] for row in rows)
    output = programs.profile(tmp_path / "out", elf, input=trace)
    last = rb"^jalr|^addi\tx2,x2.*cm\.(push|pop\t)|^addi\t(x11,|x\d+,x11,).*cm\.mv"
    retired = [row for row in rows if b"expand_insn" not in row[2] or re.search(last, row[2])]
    assert output.totals["instructions"] == len(retired) < len(rows)
    assert "crc" not in output.functions
    assert output.functions["fib"]["calls"] == 34
    assert codes(output) == (["no-sp"] if given == "pcs" else [])


def timed(programs, folder, path, cycles):
    elf = path.build(folder)
    rows = zip(cycles, path.records(elf), strict=True)
    trace = "".join(f"{cycle} {pc}\n" for cycle, (pc, _, _) in rows)
    return programs.profile(folder / "out", elf, input=trace.encode())


def test_a_frozen_clock_gives_a_profile_by_instructions(programs, tmp_path):
    output = timed(programs, tmp_path, TWO_INSTRUCTIONS, [7] * 5)
    assert codes(output) == ["clock-frozen"]
    assert output.totals["cycles"] is None
    assert output.folded == {"_start": 3, "_start;f": 2}
    assert output.functions["f"]["max_latency"] == 2


def test_several_instructions_may_retire_in_the_first_cycle(programs, tmp_path):
    output = timed(programs, tmp_path, TWO_INSTRUCTIONS, [7, 7, 7, 7, 9])
    assert codes(output) == []
    assert output.totals["cycles"] == 3
    output = timed(programs, tmp_path, TWO_INSTRUCTIONS, [7, 7, 7, 12, 13])
    assert output.functions["f"]["max_latency"] == 5


@pytest.mark.parametrize("moves", ["before", "after"])
def test_a_clock_that_stands_still_for_a_time(programs, tmp_path, moves):
    path = Path(START + "f: ret", CALL_F + "f" + " _start+2" * 397, {})
    cycles = [min(n, 200) if moves == "before" else max(n, 200) for n in range(400)]
    output = timed(programs, tmp_path, path, cycles)
    assert codes(output) == ["clock-stalled"]
    assert output.totals["cycles"] == cycles[-1] - cycles[0] + 1


@pytest.mark.parametrize(
    ("start", "then", "total", "doubts"),
    [(3_000_000_000, 100, 5, ["clock-backwards"]), (2**32 - 5, 100, 107, [])],
    ids=["restarts", "wraps"],
)
def test_a_clock_that_goes_back(programs, tmp_path, start, then, total, doubts):
    output = timed(
        programs, tmp_path, TWO_INSTRUCTIONS, [start, start + 1, start + 2, then, then + 1]
    )
    assert (output.totals["cycles"], codes(output)) == (total, doubts)


@pytest.mark.parametrize("held", [5000, 5_000_000])
def test_time_in_reset_is_nobodys(programs, tmp_path, held):
    after_return = PATHS["reset_after_a_return"]
    output = timed(programs, tmp_path, after_return, [1, 2, 3, *range(held, held + 4)])
    assert output.folded == after_return.stacks
    output = timed(programs, tmp_path, PATHS["reset"], [1, 2, 3, *range(held, held + 6)])
    assert output.folded == PATHS["reset"].stacks
    assert sum(period["cycles"] for period in output.json["timeline"]) == 9


@pytest.mark.parametrize(
    ("code", "steps", "doubt"),
    [
        ("f: nop; nop; ret\ng: nop; nop; nop", "f g+1*2", "odd-trap"),
        ("f: lw sp, 0(a0); mret\ng: nop; nop", "f x2=0x00001000 f+1 g+1", "stack-lost"),
        ("f: nop; ret\nirq: mret\ng: nop; nop", "f irq g+1", "from-nowhere"),
        ("f: nop; ret\nirq: ret", "f irq _start+2", "trap-unreturned"),
        ("f: jal g; ret\ng: ret", "f x1=_start+2 g _start+2", "return-missed"),
        ("f: jal g; ret\ng: mret", "f x1=f+1 g _start+2", "trap-missed"),
    ],
)
def test_what_real_firmware_does_not_do_is_doubted(programs, tmp_path, code, steps, doubt):
    path = Path(START + code, CALL_F + steps, {})
    elf = path.build(tmp_path)
    output = programs.profile(tmp_path / "out", elf, input=path.trace(elf, registers=True))
    [found] = output.json["doubts"]
    assert (found["code"], found["count"]) == (doubt, 1)
    assert found["first_pc"][2:] in [pc for pc, _, _ in path.records(elf)[-2:]]
    assert found["first_pc"] in output.warnings[0]
