"""Loads and stores as Spike's log lists them, and as a profile with --data does."""

import random
import re
from collections import Counter

from support import firmware
from support.programs import run

COMMIT = re.compile(rb"core +(\d+): \d 0x(\w+) \(0x\w+\)([^\n]* mem [^\n]*)")
ACCESS = re.compile(rb"mem 0x(\w+)( 0x)?")


def logged(log, hart=None):
    """The count of each (pc, address, "loads" or "stores")."""
    return Counter(
        (int(pc, 16), int(address, 16), "stores" if value else "loads")
        for core, pc, rest in COMMIT.findall(log)
        if hart in (None, int(core))
        for address, value in ACCESS.findall(rest)
    )


def counted(profile):
    """The same with a datum's index in place of the address."""
    found = Counter()
    for location, _, datum, loads, stores, *_ in profile["data_accesses"]:
        pc = int(profile["locations"][location][0], 16)
        found.update({(pc, datum, "loads"): loads, (pc, datum, "stores"): stores})
    return +found


def by_name(profile):
    return {row["name"]: (row["loads"], row["stores"]) for row in profile["data"]}


def label_each_address(elf, accesses, isa):
    """An ELF with a variable of one byte at each address. Given first, it makes data exact."""
    lines = [
        f".type at_{at:x}, @object; .set at_{at:x}, {at:#x}; .size at_{at:x}, 1\n"
        for at in {address for _, address, _ in accesses}
    ]
    target = [f"-march={isa[:4]}i", f"-mabi={firmware.abi(isa)}", "-nostdlib", "-Wl,-e0x10000"]
    source = ("".join(lines) + "nop\n").encode()
    run(firmware.TOOLCHAIN + "gcc", *target, "-xassembler", "-", "-o", elf, input=source)
    return elf


def holds(datum, address):
    return 0 <= address - int(datum["address"], 16) < datum["size"]


def unexplained(profile, accesses):
    """What is left of the logged accesses, once each that the profile places has cancelled one at
    its instruction and within its datum. Fails if there is none to cancel."""
    left, at_pc = Counter(accesses), {}
    for key in left:
        at_pc.setdefault(key[0], []).append(key)
    smallest_first = sorted(
        counted(profile).items(), key=lambda it: profile["data"][it[0][1]]["size"]
    )
    for (pc, index, direction), count in smallest_first:
        datum = profile["data"][index]
        if datum["kind"] == "unplaced":
            continue
        for key in at_pc.get(pc, []):
            if key[2] == direction and holds(datum, key[1]):
                taken = min(count, left[key])
                left[key] -= taken
                count -= taken
        assert count == 0, f"{count} more {direction} of {datum['name']} at {pc:#x} than logged"
    return +left


def compressed_forms(isa):
    """(base register, word) for each offset of each 16-bit load and store."""
    chance = random.Random(1)
    widths = [1] * ("d" in isa.split("_")[0]) + [2] + [3] * (isa[2] == "6" or "f" in isa)
    for width in widths:
        for stores in 0, 1:
            top = stores << 15 | width << 13
            for offset in range(32):
                base, other = chance.randrange(8), chance.randrange(8)
                yield 8 + base, top | offset >> 2 << 10 | base << 7 | (offset & 3) << 5 | other << 2
            for offset in range(64):
                other = chance.randrange(5, 32)
                load = offset >> 5 << 12 | other << 7 | (offset & 31) << 2
                yield 2, top | (offset << 7 | other << 2 if stores else load) | 2
    for kind in range(4):  # Zcb. Its c.sh has no offset 1 or 3.
        for offset in range(2 if kind == 3 else 4):
            yield 9, 0x8000 | kind << 10 | 1 << 7 | offset << 5 | chance.randrange(2) << 2


def every_form(source, isa):
    """Writes a main that runs every form of load and store on a buffer, many of them into their
    own base registers."""
    chance, lines = random.Random(2), [".option arch, +f, +d", "li t0, 1 << 13; csrs mstatus, t0"]
    if "zcmp" in isa:
        for registers in range(4, 16):
            fields = registers << 4 | chance.randrange(4) << 2 | 2
            lines += [f".insn 2, {high << 8 | fields:#x}" for high in (0xB8, 0xBA)]
    for base, word in compressed_forms(isa):
        lines.append(f"la x{base}, buffer + 2048; .insn 2, {word:#x}")
    wide = ["ld", "sd", "lwu"] * ("64" in isa) + ["fld", "fsd"] * ("d" in isa.split("_")[0])
    lines.append(".option norvc")
    for name in ["lb", "lbu", "lh", "lhu", "lw", "sb", "sh", "sw", "flw", "fsw", *wide] * 8:
        base, offset = chance.choice(["a0", "a1"]), chance.randrange(-2048, 2048, 8)
        lines.append(
            f"la {base}, buffer + 2048; {name} {'f' * (name[0] == 'f')}a0, {offset}({base})"
        )
    for name in "amoadd.w", "amoswap.w.aq", "amomaxu.w":
        lines.append(f"la a0, buffer; {name} a0, a1, (a0)")
    lines.append("la a0, buffer; lr.w a1, (a0); sc.w a2, a1, (a0); sc.w a2, a1, (a0)")
    lines.append("la sp, __stack_top; li a0, 0; call board_exit")
    body = "\n".join(lines)
    source.write_text(
        f'#include "asm.h"\n.option norelax\nBEGIN(main)\n{body}\nEND(main)\n'
        ".bss\n.balign 16\n.type buffer, @object\nbuffer: .zero 4096\n.size buffer, 4096\n"
    )
    return source
