"""The decoder against objdump, on every instruction of binaries that others built."""

import re
from collections import Counter
from pathlib import Path

import pytest
from record import PICOLIBC
from support.firmware import TOOLCHAIN
from support.programs import run

LINKED = {
    "glibc": (64, "/usr/riscv64-linux-gnu/lib/libc.so.6", {"ecall", "ebreak"}),
    "opensbi": (
        64,
        "/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf",
        {"trap-return", "wfi"},
    ),
}
PICOLIBCS = ["rv32i/ilp32", "rv32emac/ilp32e", "release/rv32imafdc/ilp32d", "rv64imac/lp64"]
LINE = re.compile(r"(?m)^ *([0-9a-f]+):\t([0-9a-f]+) +\t([a-z]\S*)\t?(\S*)")
BRANCHES = {"beq", "bne", "blt", "bge", "bltu", "bgeu", "c.beqz", "c.bnez"}
SYSTEM = {"ecall": "ecall", "ebreak": "ebreak", "c.ebreak": "ebreak", "wfi": "wfi"}
SYSTEM |= {"mret": "trap-return", "sret": "trap-return"}
LINK_REGISTERS = ("x1", "x5")


def jump(link, base, offset):
    """The kinds are those of the hints for return-address stacks in the RISC-V manual."""
    if link in LINK_REGISTERS:
        kind = "call"
    else:
        kind = "jump" if base == "pc" else "return" if base in LINK_REGISTERS else "indirect"
    return kind, link, base, offset


def meaning(pc, mnemonic, operands):
    """Kind, link register, base register and offset, or None for what it does not have."""
    match mnemonic, re.split("[,()]", operands):
        case "jal", [link, target]:
            return jump(link, "pc", int(target, 16) - pc)
        case "c.j" | "c.jal", [target]:
            return jump("x1" if mnemonic == "c.jal" else "x0", "pc", int(target, 16) - pc)
        case "jalr", [link, offset, base, _]:
            return jump(link, base, int(offset))
        case "c.jr" | "c.jalr", [base]:
            return jump("x1" if mnemonic == "c.jalr" else "x0", base, 0)
        case _, [tested, *_, target] if mnemonic in BRANCHES:
            return "branch", None, tested, int(target, 16) - pc
    return SYSTEM.get(mnemonic, "next"), None, None, None


def compare(programs, elf, xlen):
    """Returns how often each kind of instruction, and each mnemonic, was compared."""
    listing = run(TOOLCHAIN + "objdump", "-d", "-M", "no-aliases,numeric", elf).stdout.decode()
    # The zero word is padding. It never retires, and in a record it means "not known".
    lines = [line for line in LINE.findall(listing) if int(line[1], 16)]
    words = "".join(f"{word}\n" for _, word, _, _ in lines).encode()
    answers = run(programs.build / "tests/decode_probe", xlen, input=words).stdout.decode()
    seen, wrong = Counter(), []
    for (pc, word, mnemonic, operands), answer in zip(lines, answers.splitlines(), strict=True):
        wanted = (len(word) // 2, *meaning(int(pc, 16), mnemonic, operands))
        pairs = zip(wanted, answer.split(), strict=True)
        if any(field is not None and str(field) != decoded for field, decoded in pairs):
            wrong.append(f"{pc}: {word} {mnemonic} {operands} is {wanted}, not {answer}")
        seen.update({wanted[1], mnemonic})
    assert not wrong, (len(wrong), wrong[:10])
    assert len(lines) > 15_000 and {"branch", "jump", "call", "indirect", "return"} <= set(seen)
    print(len(lines), "instructions, of which", len(lines) - seen["next"], "may change the flow")
    return seen


@pytest.mark.parametrize("name", LINKED)
def test_debian_binaries(programs, name):
    xlen, elf, kinds = LINKED[name]
    if not Path(elf).exists():
        pytest.skip(f"no {elf} on this host")
    assert kinds <= set(compare(programs, elf, xlen))


@pytest.mark.parametrize("multilib", PICOLIBCS)
def test_picolibc(programs, tmp_path, multilib):
    """The archive is linked whole, since only the linker makes jal and c.jal out of calls."""
    elf, xlen = tmp_path / "libc.elf", 64 if "rv64" in multilib else 32
    lenient = ["--unresolved-symbols=ignore-all", "--allow-multiple-definition", "--noinhibit-exec"]
    archive = ["--whole-archive", f"{PICOLIBC}/lib/{multilib}/libc.a"]
    run(TOOLCHAIN + "ld", f"-melf{xlen}lriscv", "--strip-debug", *lenient, *archive, "-o", elf)
    seen = compare(programs, elf, xlen)
    assert ("c.jal" in seen) == bool(re.search(r"rv32\w+c/", multilib))
