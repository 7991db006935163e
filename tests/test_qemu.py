"""Real QEMU's log, against Spike's and against what the firmware counts for itself."""

import re
import shlex
import shutil

import pytest
from support import firmware
from support.programs import Output, run

# QEMU's virt board has Spike's CLINT and RAM, a UART, and a device that ends the run.
BOARD = shlex.split(
    "-M virt -nic none -display none -monitor none -serial stdio -icount 0,sleep=off"
)
LOG = ["-d", "exec,nochain,int"]
SOURCE = firmware.FIXTURES / "qemu.c"


def qemu(name):
    program = shutil.which(f"qemu-{name}") or pytest.skip(f"no qemu-{name} on this host")
    if b"-singlestep" in run(program, "-h").stdout:
        return [program, "-singlestep"]
    return [
        program,
        *(["-accel", "tcg,one-insn-per-tb=on"] if "system" in name else ["-one-insn-per-tb"]),
    ]


def under(output, function):
    stacks = output.folded.items()
    return {stack: cost for stack, cost in stacks if f";{function};" in f"{stack};"}


@pytest.mark.parametrize("xlen", [32, 64])
def test_stacks_equal_spikes(programs, spike, tmp_path, xlen):
    isa = f"rv{xlen}imac"
    elf = firmware.build(tmp_path / "fw.elf", SOURCE, isa=isa, flags="-O2 -DON_QEMU")
    command = [*qemu(f"system-riscv{xlen}"), *BOARD, "-bios", elf, *LOG]
    printed = programs.live(elf, "-o", tmp_path / "qemu", "--", *command, input=b"").stdout
    ours = Output(tmp_path / "qemu")
    counts = {name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", printed.decode())}
    assert set(counts) == {"fib", "on_timer", "on_exception"} and counts["on_timer"] > 10
    assert {name: ours.functions[name]["calls"] for name in counts} == counts
    assert [doubt["code"] for doubt in ours.json["doubts"]] == ["no-sp"]
    causes = {(row["is_interrupt"], row["cause"]): row["count"] for row in ours.json["trap_causes"]}
    assert causes == {(True, 7): counts["on_timer"], (False, 11): 20, (False, 2): 20}

    elf = firmware.build(tmp_path / "spike.elf", SOURCE, isa=isa)
    command = [spike, f"--isa={isa}_zicsr", "-l", elf]
    theirs = programs.profile(tmp_path / "spike", elf, "--", *command)
    for function in "fib", "on_exception":
        assert sum(under(ours, function).values()) == sum(under(theirs, function).values())
    assert under(ours, "fib") == under(theirs, "fib")
    assert (
        ours.functions["work"]["self_instructions"] == theirs.functions["work"]["self_instructions"]
    )


def test_no_line_is_lost_while_rvprof_falls_behind(programs, tmp_path):
    """QEMU makes its standard output non-blocking, and drops what a full pipe refuses."""
    elf = firmware.build(tmp_path / "fw.elf", SOURCE, flags="-O2 -DON_QEMU")
    command = shlex.join(map(str, [*qemu("system-riscv32"), *BOARD, "-bios", elf, *LOG]))
    script = f"kill -STOP $PPID; (sleep 1; kill -CONT $PPID) & exec {command}"
    done = programs.live(elf, "-o", tmp_path / "out", "--", "sh", "-c", script, input=b"")
    output = Output(tmp_path / "out")
    assert output.functions["fib"]["calls"] == int(re.search(rb"fib=(\d+)", done.stdout)[1])
    assert [doubt["code"] for doubt in output.json["doubts"]] == ["no-sp"]


def test_a_linux_program_whose_ecalls_qemu_serves(programs, tmp_path):
    (tmp_path / "main.S").write_text(
        '#include "asm.h"\n'
        "BEGIN(_start); li s0, 9; 1: jal getpid; addi s0, s0, -1; bnez s0, 1b\n"
        "li a0, 0; li a7, 93; ecall; END(_start)\n"
        "BEGIN(getpid); li a7, 172; ecall; ret; END(getpid)\n"
    )
    compiler = [firmware.TOOLCHAIN + "gcc", "-nostdlib", f"-I{firmware.BOARD}"]
    run(*compiler, "main.S", "-o", "a.elf", cwd=tmp_path)
    run(*qemu("riscv64"), *LOG, "-D", "log", "a.elf", cwd=tmp_path)
    output = programs.profile(tmp_path, tmp_path / "a.elf", "--input", tmp_path / "log")
    assert output.folded == {"_start": 1 + 9 * 3 + 2, "_start;getpid": 9 * 3}


def test_a_log_of_whole_blocks_is_refused(programs, tmp_path):
    elf = firmware.build(tmp_path / "fw.elf", SOURCE, flags="-O2 -DON_QEMU")
    command = [qemu("system-riscv32")[0], *BOARD, "-bios", elf, *LOG]
    done = programs.live(elf, "-o", tmp_path / "out", "--", *command, input=b"", status=1)
    assert b"-singlestep" in done.stderr and not (tmp_path / "out" / "profile.json").exists()
