"""Causes, branches, source and disassembly in the pages, against made-up cores and llvm-objdump."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support import firmware, reports
from support.made_up_core import MadeUpCore
from support.pages import HOSTILE_NAMES, number
from support.programs import run

pytest_plugins = ["support.chromium"]

CASE = "calls-rv32-O2"
WAITS = {"branch": 2, "jump": 1, "load": 3, "store": 1, "multiply": 2}
GLIBC = "/usr/riscv64-linux-gnu/lib/libc.so.6"


@pytest.fixture(scope="module")
def core(programs, tmp_path_factory):
    return MadeUpCore(programs, tmp_path_factory.mktemp("core"), CASE, WAITS)


def open_details(page, name):
    page.get_by_role("searchbox", name="Filter").fill(name)
    page.button(name, "#functions").click()


def bars(page, selector):
    """What each says of itself, checked against the widths of its parts."""
    read = """bars => bars.map(bar =>
        [bar.ariaLabel, [...bar.children].map(part => part.getBoundingClientRect().width)])"""
    found = []
    for label, widths in page.locator(f"{selector} .stacked").evaluate_all(read):
        cycles = {cause: number(n) for cause, n in re.findall(r"(\w+) ([\d,]+) \(", label)}
        scale = sum(widths) / sum(cycles.values())
        assert widths == pytest.approx([n * scale for n in cycles.values()], abs=0.1)
        found.append(cycles)
    return found


def test_the_runs_causes_and_its_costliest_branches(visit, core):
    page = visit(core.output.folder / "profile.html")
    assert bars(page, "#why .by-cause") == [core.causes()]
    assert "Inferred" in page.locator("#why header").inner_text()
    assert page.locator("#why").bounding_box()["y"] > 900, "it is not on the first screen"
    assert bars(page, "#why td")[0] == core.causes(page.rows("Functions by cause")[0]["Function"])
    rows = page.rows("Branches")
    assert [number(row["Cycles lost"]) for row in rows] == [n for _, n in core.lost.most_common(10)]
    assert all(core.lost[int(row["Address"], 16)] == 2 * number(row["Taken"]) for row in rows)


def test_disassembly_has_each_instructions_figures(visit, core):
    page = visit(core.output.folder / "profile.html")
    open_details(page, "fib")
    assert bars(page, "#detail .by-cause") == [core.causes("fib")]
    rows = page.rows("Disassembly")
    pcs = sorted({pc for pc, _ in core.spent if core.code[pc].function == "fib"})
    assert [int(row["Address"], 16) for row in rows] == pcs
    for pc, row, bar in zip(
        pcs, rows, bars(page, "#detail [aria-label=Disassembly] td"), strict=True
    ):
        assert bar == {cause: n for (at, cause), n in core.spent.items() if at == pc}
        assert number(row["Cycles"]) == sum(bar.values())
        assert not core.lost[pc] or f", {core.lost[pc]:,} cycles lost" in row["Instruction"]
    assert any(re.fullmatch(r"jal\s+fib", row["Instruction"]) for row in rows)


def test_a_jumps_targets_lead_to_their_functions(visit, programs, tmp_path):
    programs.profile(tmp_path, firmware.corpus_elf(CASE), input=firmware.corpus_log(CASE))
    page = visit(tmp_path / "profile.html")
    assert page.locator("#why").is_hidden() and "Cycles lost" not in page.rows("Branches")[0]
    open_details(page, "apply")
    notes = page.locator("#detail .note").all_inner_texts()
    assert sorted(" ".join(note.split()) for note in notes) == [
        "8 (50.0%) to negate",
        "8 (50.0%) to scale_twice",
    ]
    page.button("negate", "#detail .listing").click()
    assert page.locator("#detail h2").inner_text() == "negate"


@pytest.fixture(scope="module")
def built(programs, spike, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    return reports.Timed(programs, reports.record(programs, spike, folder / "fw.elf"), folder)


def test_source_is_what_addr2line_says(visit, built):
    text = (reports.SOURCES / "main.c").read_text().splitlines()
    pcs = [pc for pc in built.counts if built.code[pc].function == "divide"]
    places = run(firmware.TOOLCHAIN + "addr2line", "-e", built.folder / "fw.elf", *map(hex, pcs))
    cycles = Counter()
    for pc, line in zip(pcs, re.findall(rb":(\d+)", places.stdout), strict=True):
        cycles[int(line)] += built.counts[pc] * built.cycles_at(pc)
    page = visit(built.folder / "profile.html")
    open_details(page, "divide")
    rows = page.rows("Source")
    assert {int(row["Line"]): number(row["Cycles"]) for row in rows if row["Cycles"]} == cycles
    assert [row["Text"] for row in rows] == [text[int(row["Line"]) - 1].strip() for row in rows]
    assert any("The one slow instruction" in row["Text"] and not row["Cycles"] for row in rows)


def test_source_can_be_left_out(visit, programs, built, tmp_path):
    programs.rvprof("export", built.folder, "--no-source", "-o", tmp_path / "page.html")
    assert "1000 / (sink" in (built.folder / "profile.html").read_text()
    assert "1000 / (sink" not in (tmp_path / "page.html").read_text()
    page = visit(tmp_path / "page.html")
    open_details(page, "divide")
    assert not page.locator("#detail [aria-label=Source]").count() and page.rows("Disassembly")


def test_a_run_and_a_merge_can_leave_source_out(programs, spike, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; /* trade secret */ }\n")
    elf = firmware.build(tmp_path / "fw.elf", tmp_path / "main.c")
    for flags in [], ["--no-source"]:
        programs.live("-o", tmp_path / "run", *flags, elf, "--", spike, "--isa=rv32imac", elf)
        programs.rvprof("merge", tmp_path / "run", *flags, "-o", tmp_path / "sum")
        holders = [path for path in tmp_path.glob("*/*") if b"trade secret" in path.read_bytes()]
        assert [path.name for path in holders] == ([] if flags else ["profile.html"] * 2)


def test_source_stays_text(visit, programs, built, tmp_path):
    line = "</pre>" + " ".join(HOSTILE_NAMES)
    (tmp_path / "main.c").write_bytes(f"\t{line} {'€' * 200}\r\n".encode() * 100)
    programs.rvprof(
        "export", built.folder, f"--source-dir={tmp_path}", "-o", tmp_path / "page.html"
    )
    (tmp_path / "page.html").read_bytes().decode()
    page = visit(tmp_path / "page.html")
    open_details(page, "divide")
    assert all(
        re.fullmatch(re.escape(line) + r" €+\.\.\.", row["Text"]) for row in page.rows("Source")
    )
    assert page.evaluate("window.attacked") is None


def test_a_diff_shows_which_cause_changed(visit, programs, core, tmp_path):
    new = MadeUpCore(programs, tmp_path, CASE, {**WAITS, "load": 9})
    programs.rvprof("diff", core.output.folder, tmp_path, "-o", tmp_path / "diff.html")
    page = visit(tmp_path / "diff.html")
    assert bars(page, "#cause-changes") == [core.causes(), new.causes()]
    first, second, *_ = page.rows("Cycles by cause")
    assert (first["Cause"], number(first["Change"])) == ("load", 2 * core.causes()["load"])
    assert number(second["Change"]) == 0
    most = page.rows("Functions")[0]
    assert most["Main cause"] == f"load +{2 * core.causes(most['Function'])['load']:,}"


def differences(page, elf, xlen, arch=""):
    """Between the page's text of each instruction and llvm-objdump's; also the mnemonics seen."""
    listing = run("llvm-objdump-19", "-d", elf).stdout.decode()
    rows = {
        word: (address, re.sub(r" <.*", "", text).replace("\t", " "))
        for address, word, text in re.findall(r"(?m)^ *(\w+): (\w+) +\t([a-z].*)", listing)
    }
    decode = """([lines, elf]) => lines.split(",").map(line => line.split(" "))
        .map(([address, word]) => new InstructionWord({address, word}, elf).text()).join(";")"""
    lines = ",".join(f"0x{address} 0x{word}" for word, (address, _) in rows.items())
    texts = page.evaluate(decode, [lines, {"xlen": xlen, "arch": arch}]).split(";")

    def plain(text):
        return re.sub(r"0x[0-9a-f]+", lambda found: str(int(found[0], 16)), text)

    pairs = [(word, ours, rows[word][1]) for word, ours in zip(rows, texts, strict=True)]
    wrong = [
        pair
        for pair in pairs
        if plain(pair[1]) != plain(pair[2]) and not OTHER_SPELLING.match(pair[2])
    ]
    return wrong, {theirs.split()[0] for _, ours, theirs in pairs if ours}


# Hints, which no compiler emits, and LLVM's aliases for the floating-point CSRs.
OTHER_SPELLING = re.compile(r"c\.|unimp|(mv|add|li|lui|slli) zero,|f[rs](flags|rm|csr)")


def test_the_disassembler_on_glibc(visit, core):
    if not Path(GLIBC).exists():
        pytest.skip(f"no {GLIBC} on this host")
    wrong, seen = differences(visit(core.output.folder / "profile.html"), GLIBC, 64)
    assert wrong[:20] == [] and len(seen) > 100


@pytest.mark.slow
@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize("compressed", ["dc", "_zca_zcb_zcmp_zcmt"])
def test_the_disassembler_on_every_kind_of_word(visit, core, tmp_path, xlen, compressed):
    """Every 16-bit word, and each 32-bit opcode but SYSTEM with every function code."""
    chance, arch = random.Random(xlen), f"rv{xlen}imaf{compressed}_zfh_zba_zbb_zbc_zbs_zicond"
    lines = [f".insn 2, {word:#x}" for word in range(1, 1 << 16) if word & 3 != 3]
    for opcode in (code for code in range(3, 128, 4) if code & 0x1F != 0x1F and code != 0x73):
        for funct in range(1 << 10):
            for rs2 in {
                chance.randrange(32),
                *range(8 * (opcode in (0x13, 0x1B, 0x2F, 0x53))),
                0,
                24,
            }:
                rd, rs1 = (chance.choice([0, 1, chance.randrange(32)]) for _ in range(2))
                word = funct >> 3 << 25 | rs2 << 20 | rs1 << 15 | funct % 8 << 12 | rd << 7 | opcode
                lines.append(f".insn 4, {word:#x}")
    lines += [
        "ecall",
        "mret",
        "sret",
        "wfi",
        "sfence.vma",
        "sfence.vma a0",
        "csrr a0, mcause",
        "csrw mtvec, a1",
    ]
    lines += ["csrrci a0, mstatus, 8", "csrsi sie, 2", "csrrw a0, 0x7c1, a1", "csrr a0, mhartid"]
    (tmp_path / "all.s").write_text("\n".join(lines) + "\n")
    run(
        "clang-19",
        f"--target=riscv{xlen}",
        f"-march={arch}",
        "-c",
        tmp_path / "all.s",
        "-o",
        tmp_path / "all.o",
    )
    wrong, seen = differences(
        visit(core.output.folder / "profile.html"), tmp_path / "all.o", xlen, arch
    )
    assert wrong[:20] == [] and len(seen) > 200
    assert ("cm.popretz" in seen) == ("zcmp" in arch) and {"sh2add", "czero.eqz", "fmadd.h"} <= seen
