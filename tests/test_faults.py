"""Fails each allocation and each output call in turn; tests/faults/trials.c says what must hold."""

import re
import tempfile
from pathlib import Path

import pytest
from support import firmware, runs
from support.programs import run
from support.system import System

pytestmark = pytest.mark.slow

SMALL_TABLES = ["max-contexts", "100", "max-addresses", "1000", "max-depth", "20"]
FORMATS = ["json", "pprof", "folded", "html", "svg", "callgrind", "pstats", "csv"]
FORMATS += ["timeline-csv", "pftrace", "llvm-sample"]
COMMANDS = [
    *(f"export {{new}} --format={name} -o out/file" for name in FORMATS),
    "export {new} --format=folded --focus=main --ignore=wait --hart=0 --no-inlines",
    "top {new} --mnemonics",
    "top {new} --callers=wait --callees=main",
    "annotate {new} checksum",
    "history {new} --min-duration=2 --task=*",
    "merge {old} {new} -o out",
    "diff {old} {new}",
    "diff {old} {new} -o out/diff.md",
    "diff {old} {new} -o out/diff.html",
    "check {new} --baseline={old} --max-increase=5% --budget=main:calls<=+1%",
    "coverage {old} {new}",
    "coverage {new} -o out/file.xml",
    "place {new} --size=100 -o out/file",
    "summary {old} {new} --group-by=test -o out",
]


@pytest.fixture(scope="module")
def profiles(work, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    return {
        "old": work.moved.play(
            folder / "old", 2, {"miss": 1}, {"test": "a"}, max_contexts=6, length=60
        ).folder,
        "new": work.new.play(
            folder / "new", 3, {"stall": 1}, {"test": "a"}, clock="1MHz", length=150
        ).folder,
    }


@pytest.fixture
def scratch():
    """In memory: a disk would take minutes to replace files so many times."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def inject(programs, scratch):
    """Runs all trials, and returns how many allocations and output calls there were to fail."""

    def trials(*command):
        done = run(
            programs.build / "tests/faults/faults", *command, cwd=scratch, timeout=800, status=None
        )
        assert done.returncode == 0, done.stderr.decode()
        return [int(count) for count in re.findall(rb": (\d+)\n", done.stdout)[:2]]

    return trials


def test_the_c_api(inject, work, scratch):
    (scratch / "records").write_bytes(b"".join(runs.packed(work.old.records, cpi=2)))
    options = [
        "elf",
        work.old.elf,
        "out",
        "out",
        "counters",
        "miss",
        "label",
        "a=b",
        "only",
        "main",
    ]
    allocations, output_calls = inject("--spare-json", "c-api", *options, *SMALL_TABLES)
    assert allocations > 200 and output_calls >= 4 * 5


def test_a_debug_file_compressed_with_zstd(inject, work, scratch):
    (scratch / "records").write_bytes(b"".join(runs.packed(work.old.records[:60])))
    objcopy = firmware.TOOLCHAIN + "objcopy"
    keep = ["--only-keep-debug", "--compress-debug-sections=zstd"]
    run(objcopy, *keep, work.old.elf, "fw.debug", cwd=scratch)
    run(objcopy, "--strip-all", "--add-gnu-debuglink=fw.debug", work.old.elf, "fw.elf", cwd=scratch)
    allocations, _ = inject("--spare-json", "c-api", "elf", "fw.elf", "out", "out", *SMALL_TABLES)
    assert allocations > 200


def test_rvprof_live(inject, scratch):
    (scratch / "log").write_text("1 0x1000 0x008000ef\nhello\n2 0x1008 0x00008067\n3 0x1004 0x13\n")
    flags = [
        f"--{name}={value}"
        for name, value in zip(SMALL_TABLES[::2], SMALL_TABLES[1::2], strict=True)
    ]
    allocations, output_calls = inject(
        "--spare-json", "rvprof-live", "--input=log", "-o", "out", *flags
    )
    assert allocations > 100 and output_calls >= 4 * 5


def test_loading_and_saving(inject, work, tmp_path):
    """The other tests take each of these as one allocation, which saves them minutes."""
    short = work.old.play(tmp_path, 2, {"miss": 1}, {"a": "b"}, only="checksum", length=150)
    allocations, _ = inject("rvprof", "export", short.folder, "--format=json", "-o", "out/file")
    assert allocations > 500


def test_merging_builds_with_and_without_debug_information(inject, programs, work, tmp_path):
    run(firmware.TOOLCHAIN + "strip", "--strip-debug", work.old.elf, "-o", tmp_path / "bare.elf")
    bare = runs.Recording(programs, tmp_path / "bare.elf", work.old.records)
    inputs = [
        each.play(tmp_path / str(i), length=20).folder for i, each in enumerate([bare, work.old])
    ]
    allocations, _ = inject("--spare-json", "rvprof", "merge", *inputs, "-o", "out")
    assert allocations > 100


@pytest.mark.parametrize("command", COMMANDS)
def test_rvprof(inject, profiles, command):
    words = [word.format(**profiles) for word in command.split()]
    allocations, output_calls = inject("--spare-json", "rvprof", *words)
    assert allocations > 5 and output_calls > 0


def test_no_command_or_format_is_missed(programs):
    def listed(heading, *arguments):
        section = programs.rvprof(*arguments).stdout.decode().split(f"{heading}:\n")[1]
        return set(re.findall(r"^  (\S+)", section.split("\n\n")[0], re.M))

    assert listed("Commands", "--help") == {command.split()[0] for command in COMMANDS}
    assert listed("Formats", "export", "--help") == set(FORMATS)


@pytest.mark.parametrize(
    "command",
    [
        "top {out} --process=beta.elf --in-elf=*",
        "top {out} --mode=user",
        "diff {out} {alone}",
        "merge {out} {alone} -o out",
    ],
)
def test_modes_and_processes(inject, system, command):
    words = [word.format(out=system.out, alone=system.alone) for word in command.split()]
    allocations, _ = inject("--spare-json", "rvprof", *words)
    assert allocations > 50


@pytest.fixture(scope="module")
def system(programs, spike, tmp_path_factory):
    system = System(programs, spike, tmp_path_factory.mktemp("system"))
    system.out = system.profile("short", system.alpha, system.beta, "--history=off").folder
    system.alone = system.profile("alone", system.alpha, "--history=off").folder
    return system
