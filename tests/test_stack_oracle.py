"""Stacks against DWARF unwinding, which shares no logic with a shadow stack."""

import re
from collections import Counter

import check
import pytest
import record
from support import firmware
from support.stacks import COMMIT, commit_log, only_pcs
from unwind import Functions, Unwinder, fold

BUILDS = {
    f"gcc-{isa}{flags.split()[0]}": {"isa": isa, "flags": flags}
    for isa in ("rv32imac", "rv64imac")
    for flags in ("-O0", "-O2", "-O3", "-Os -msave-restore")
} | {
    f"clang-{isa}-zcmp": {
        "isa": isa,
        "flags": "-Os -fasynchronous-unwind-tables",
        "compiler": "clang-19",
        "extensions": "_zcmp",
    }
    for isa in ("rv32imac", "rv64imac")
}
PROGRAMS = ["calls-rv32-O2", "jumps-rv32", "traps-rv32", "rtos-rv32", "fibers-rv64"]


@pytest.mark.parametrize("name", firmware.CASES)
def test_recorded_corpus(programs, tmp_path, name):
    tool, elf = str(programs.build / "rvprof-live"), firmware.corpus_elf(name)
    assert check.judge(tool, elf, firmware.CASES[name], verbose=True)[1] == []
    assert programs.profile(tmp_path, elf, input=firmware.corpus_log(name)).warnings == []


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("build", BUILDS)
def test_compilers(programs, spike, tmp_path, build, program):
    case, elf = firmware.CASES[program] | BUILDS[build], tmp_path / "fw.elf"
    record.build(case, firmware.BOARD, elf)
    isa = f"{case['isa']}_zicsr{case.get('extensions', '')}"
    log = commit_log(spike, elf, isa, "--instructions=45000")
    unwound = fold(
        Unwinder(str(elf), {"_start", *case.get("roots", [])}), log.decode().splitlines()
    )
    elf.with_suffix(".folded").write_text("".join(f"{s} {n}\n" for s, n in unwound.items()))
    truth = check.true_stacks(elf.with_suffix(".folded"), case)

    options = ["--tail-calls=replace", "--no-inlines"]
    output = programs.profile(tmp_path / "out", elf, *options, input=log)
    missing = truth - check.comparable(output.folded, Functions(str(elf)))
    assert truth.total() > unwound.total() / 2  # DWARF cannot place millicode
    assert missing.total() <= (1 - check.REQUIRED_AGREEMENT) * truth.total(), missing.most_common(5)
    assert output.folded.total() == unwound.total()
    assert output.warnings == []


@pytest.mark.parametrize(
    "name", ["calls-rv32i-millicode", "calls-rv64-O2", "jumps-rv32", "fibers-rv64"]
)
def test_an_interrupt_after_every_instruction(programs, tmp_path, name):
    elf, log = firmware.corpus_elf(name), firmware.corpus_log(name)
    lines = [commit[0] + b"\n" for commit in COMMIT.finditer(log)]
    width = len(COMMIT.search(log)[1])
    handler = b"core   0: 3 0x%0*x (0x30200073)\n" % (width, 0x90000000)
    boot, program = lines[:6], lines[6:]
    interrupted = b"".join(boot) + b"".join(handler + line for line in program)
    clean = programs.profile(tmp_path / "clean", elf, input=log)
    output = programs.profile(tmp_path / "out", elf, input=interrupted)
    assert output.folded == clean.folded + Counter({"[trap];0x90000000": len(program)})
    for name, function in clean.functions.items():
        for figure in ("calls", "max_latency", "max_stack"):
            assert output.functions[name][figure] == function[figure], (name, figure)


@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize("name", ["calls-rv32-O2", "calls-rv32i-millicode", "traps-rv32"])
def test_pc_alone_gives_the_same_stacks(programs, tmp_path, name, words):
    elf, log = firmware.corpus_elf(name), firmware.corpus_log(name)
    full = programs.profile(tmp_path / "full", elf, input=log)
    wanted = Counter()
    for stack, cost in full.folded.items():
        wanted[re.sub(r"\[ecall \d+\]", "[ecall]", stack)] += cost
    output = programs.profile(tmp_path / "out", elf, input=only_pcs(log, words))
    assert output.folded == wanted
    assert any("without sp" in warning for warning in output.warnings) == ("traps" in name)


def test_without_sp_tasks_are_given_up_and_not_guessed(programs, tmp_path):
    elf, log = firmware.corpus_elf("rtos-rv32"), firmware.corpus_log("rtos-rv32")
    truth = check.read_folded(elf.with_suffix(".folded"))
    output = programs.profile(tmp_path, elf, "--no-inlines", input=only_pcs(log))
    assert check.costs(output.folded)[0]["spin"] == check.costs(truth)[0]["spin"]
    assert any(stack.startswith("[unknown];") for stack in output.folded)
    assert any("[unknown]" in warning for warning in output.warnings)
    assert any("without sp" in warning for warning in output.warnings)
    assert not any("walk" in stack and "main" in stack for stack in output.folded)


def test_a_wrong_elf_is_named_with_the_first_address(programs, tmp_path):
    elf, log = firmware.corpus_elf("jumps-rv32"), firmware.corpus_log("traps-rv32")
    own = {pc: word for pc, word, _ in COMMIT.findall(firmware.corpus_log("jumps-rv32"))}
    first = next(pc for pc, word, _ in COMMIT.findall(log) if own.get(pc, word) != word)
    output = programs.profile(tmp_path, elf, input=log)
    assert "does not match" in output.warnings[0] and f"0x{first.decode()}" in output.warnings[0]
    assert output.totals["instructions"] == len(COMMIT.findall(log))
    moved = programs.profile(tmp_path, f"{elf}@0x1000000", input=log)
    assert "none of its code ran" in moved.warnings[0] and "WRONG ELF?" in moved.warnings[0]
