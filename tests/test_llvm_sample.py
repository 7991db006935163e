"""export --format=llvm-sample, against llvm-profgen on Spike's log, and read by clang."""

import re
from collections import Counter
from itertools import pairwise

import pytest
from support import coremark, firmware, replay
from support.programs import run

DISPATCH = firmware.FIXTURES / "uses" / "dispatch.c"
LINE_ZERO = 60_000  # An offset from here on is that of line 0, which rvprof leaves out.


def read_samples(text):
    """Each figure by its path: the function, then the position and name of each inlined call."""
    lines, targets, calls, totals, path = {}, {}, {}, {}, []
    for row in text.splitlines():
        depth = len(row) - len(row.lstrip())
        if not depth:
            name, total, calls[name] = row.split(":")[0], *map(int, row.split(":")[1:])
            path = [name]
            totals[name,] = total
            continue
        position, first, *callees = row.split()
        path = [*path[:depth], position + first.rpartition(":")[0]]
        if ":" in first:
            totals[tuple(path)] = int(first.split(":")[1])
        elif float(position[:-1]) < LINE_ZERO:
            lines[tuple(path)] = int(first)
            targets[tuple(path)] = sorted(callees)
    return lines, targets, calls, totals


def by_profgen(elf, log):
    """llvm-profgen takes the straight runs, and the jumps between them."""
    records = [record for record in replay.log_records(log) if record.pc >= 0x8000_0000]
    runs, jumps, first = Counter(), Counter(), records[0].pc
    for record, after in pairwise(records):
        if after.pc != record.pc + (4 if record.insn & 3 == 3 else 2):
            runs[f"{first:x}-{record.pc:x}"] += 1
            jumps[f"{record.pc:x}->{after.pc:x}"] += 1
            first = after.pc
    runs[f"{first:x}-{records[-1].pc:x}"] += 1
    rows = [
        row
        for each in (runs, jumps)
        for row in [len(each), *map("{0[0]}:{0[1]}".format, each.items())]
    ]
    elf.with_suffix(".runs").write_text("".join(f"{row}\n" for row in rows))
    run("llvm-objcopy-19", "-N", "__dso_handle", elf, elf.with_suffix(".copy"))
    files = [
        f"--binary={elf.with_suffix('.copy')}",
        f"--unsymbolized-profile={elf.with_suffix('.runs')}",
    ]
    options = ["--format=text", "--use-offset=0", "--output=-"]
    return run("llvm-profgen-19", *files, *options).stdout.decode()


@pytest.fixture
def record(programs, spike):
    def profile(elf):
        log = coremark.commit_log(spike, elf)
        programs.live("-o", elf.with_suffix(".out"), elf, input=log)
        return elf.with_suffix(".out"), log

    return profile


def export(programs, *arguments, **options):
    return programs.rvprof("export", "--format=llvm-sample", *arguments, **options).stdout.decode()


@pytest.mark.parametrize("flags", ["-O2 -fdebug-info-for-profiling", "-Os -mno-relax"])
def test_coremark_equals_llvm_profgen(programs, record, tmp_path, flags):
    elf = coremark.build(tmp_path, coremark.CLANG, flags)
    folder, log = record(elf)
    lines, targets, calls, totals = read_samples(export(programs, folder))
    # memset is assembly, which no compiler could use a profile of.
    expected = read_samples(re.sub(r"(?m)^memset:.*\n( .*\n)*", "", by_profgen(elf, log)))
    assert len(lines) > 300 and max(map(len, lines)) > 3
    assert (targets, calls) == expected[1:3]
    # llvm-profgen expects lost samples, so it raises a line to the sum of the calls made there.
    made = {path: sum(int(each.split(":")[1]) for each in targets[path]) for path in lines}
    assert {path: max(count, made[path]) for path, count in lines.items()} == expected[0]
    assert any("." in path[-1] for path in lines) == ("profiling" in flags)
    for path, total in totals.items():
        assert total == sum(count for line, count in lines.items() if line[: len(path)] == path)


def build_dispatch(elf, *flags):
    done = run(
        *coremark.CLANG,
        "-O2",
        "-g",
        "-fdebug-info-for-profiling",
        *flags,
        "-c",
        DISPATCH,
        cwd=elf.parent,
    )
    coremark.link(elf, coremark.CLANG, "dispatch.o")
    return done.stderr.decode()


def test_clang_promotes_an_indirect_call_in_inlined_code(programs, record, tmp_path):
    build_dispatch(tmp_path / "fw.elf")
    folder, _ = record(tmp_path / "fw.elf")
    programs.rvprof("export", folder, "-o", tmp_path / "fw.prof")
    text = (tmp_path / "fw.prof").read_text()
    assert re.search(r"\n 0\.\d+: handle:\d+\n  1: 5000\n  2: 5000 common:4950 rare:50\n", text)
    run("llvm-profdata-19", "merge", "--sample", "fw.prof", "-o", "fw.data", cwd=tmp_path)
    remarks = build_dispatch(
        tmp_path / "new.elf", "-fprofile-sample-use=fw.prof", "-Rpass=pgo-icall"
    )
    assert "Promote indirect call to common" in remarks


def test_a_merge_of_two_elfs_adds_up(programs, record, tmp_path):
    build_dispatch(tmp_path / "a.elf")
    (tmp_path / "gap.S").write_text(".text\n.fill 4\n")
    coremark.link(tmp_path / "b.elf", coremark.CLANG, "gap.S", "dispatch.o")
    folders = [record(tmp_path / name)[0] for name in ("a.elf", "b.elf")]
    programs.rvprof("merge", *folders, "-o", tmp_path / "both")
    one, both = (read_samples(export(programs, each)) for each in (folders[0], tmp_path / "both"))
    ours = [path for path in one[0] if path[0] != "board_exit"]  # It spins until Spike notices.
    assert [both[0][path] for path in ours] == [2 * one[0][path] for path in ours]
    assert ["common:9900", "rare:100"] in both[1].values() and both[2]["common"] == 9900


def test_it_needs_the_elf_that_ran(programs, record, tmp_path):
    elf = tmp_path / "fw.elf"
    build_dispatch(elf)
    folder, _ = record(elf)
    expected = export(programs, folder)
    elf.rename(tmp_path / "kept.elf")
    build_dispatch(elf, "-O1", "-fno-inline")
    done = programs.rvprof("export", folder, "-o", tmp_path / "fw.prof", status=1)
    assert done.stderr.decode().startswith(f"rvprof: {folder}: {elf} is not the ELF that ran")
    assert export(programs, folder, f"--elf={tmp_path}/kept.elf") == expected
    run("llvm-objcopy-19", "--strip-debug", tmp_path / "kept.elf", elf)
    done = programs.rvprof("export", folder, "-o", tmp_path / "fw.prof", status=1)
    assert b"build with -g" in done.stderr and not (tmp_path / "fw.prof").exists()


def test_coremark_gains_a_tenth_on_ibex(programs, cores, tmp_path):
    """A simulated core's cycles do not vary, so this is no timing."""

    def cycles(name, flags):
        elf = coremark.build(tmp_path / name, coremark.CLANG, flags)
        return cores.profile("ibex", elf, tmp_path / name / "out").totals["cycles"]

    plain = cycles("plain", "-O2 -fdebug-info-for-profiling")
    programs.rvprof("export", tmp_path / "plain/out", "-o", tmp_path / "fw.prof")
    assert cycles("guided", f"-O2 -fprofile-sample-use={tmp_path}/fw.prof") < 0.9 * plain
