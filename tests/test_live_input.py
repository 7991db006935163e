"""Logs as people really have them give the profile of a clean log, or a clear message."""

import re

import pytest
from support import firmware
from support.live import ELF, log, log_lines, running
from support.programs import Output

LINES = 20_000
VECTOR = b" e8 m8 l4096" + b" mem 0x80004040 0x00" * 6000


@pytest.fixture(scope="module")
def clean(programs, tmp_path_factory):
    profile = programs.profile(tmp_path_factory.mktemp("clean"), ELF, input=log(LINES))
    assert profile.totals["instructions"] == LINES and not profile.warnings
    return profile


def each_line(change):
    return b"".join(change(i, line) for i, line in enumerate(log_lines()[:LINES]))


def every(period, change):
    return each_line(lambda i, line: change(line) if i % period == period // 2 else line)


VARIANTS = {
    "crlf": lambda: log(LINES).replace(b"\n", b"\r\n"),
    "byte order mark": lambda: b"\xef\xbb\xbf" + log(LINES),
    "trailing blanks": lambda: log(LINES).replace(b"\n", b" \t\n"),
    "no last newline": lambda: log(LINES)[:-1],
    "upper-case digits": lambda: re.sub(rb"(?<=0x)\w+", lambda m: m[0].upper(), log(LINES)),
    "time stamps": lambda: each_line(lambda i, line: b"[12:00:%09.6f] " % (i / 999) + line),
    "prompts": lambda: each_line(lambda _, line: b"(spike) " + line),
    "vector lines": lambda: every(5000, lambda line: line[:-1] + VECTOR + b"\n"),
    "v1.1.0": lambda: re.sub(rb" x(\d)  ", rb" x \1 ", log(LINES)),
    "v1.0.0": lambda: re.sub(rb"core   0: | mem .*| c\d+_\w+ \w+", b"", log(LINES)),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_profile_as_a_clean_log(programs, tmp_path, clean, variant):
    (tmp_path / "log").write_bytes(VARIANTS[variant]())
    done = programs.live(ELF, "--input", tmp_path / "log", "-o", tmp_path)
    profile = Output(tmp_path)
    assert (profile.folded, profile.warnings, done.stdout) == (clean.folded, [], b"")


def padded(width):
    return each_line(lambda _, line: line[:-1].ljust(width) + b"\n")


@pytest.mark.parametrize("start", [0, 12345])
def test_a_file_that_is_large_enough_to_be_mapped(programs, tmp_path, clean, start):
    """Its lines straddle the ends of the mappings, and standard input may stand anywhere."""
    output = b"output\n" * 300_000
    lines = padded(150).splitlines(keepends=True)
    data = b"".join([bytes(start), *lines[:15_000], output, *lines[15_000:]])
    (tmp_path / "log").write_bytes(data)
    with open(tmp_path / "log", "rb", buffering=0) as file:
        file.seek(start)
        done = programs.live(ELF, "-o", tmp_path, stdin=file)
    profile = Output(tmp_path)
    assert (profile.folded, profile.warnings) == (clean.folded, [])
    assert done.stdout == output


def test_a_file_that_shrinks_under_the_reader_keeps_its_profile(programs, tmp_path, clean):
    """The reader waits in the middle of a mapping, since nobody takes the program's output."""
    path = tmp_path / "log"
    path.write_bytes(padded(110) + b"output\n" * 1_000_000)
    with running(programs, ELF, "--input", path, "-o", tmp_path) as process:
        assert process.stdout.readline() == b"output\n"
        path.write_bytes(b"")
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and b"the file shrank" in errors
    assert Output(tmp_path).folded == clean.folded


def test_other_text_passes_through(programs, tmp_path, clean):
    banner = b"=== nightly run ===\n\n1 2\ncore 0: booting\n"
    output = "héllo 世界\nscore   1: 2 points\n\n".encode() + b"\xff\x00\xfe\r\nno newline: "
    data = banner + every(5000, lambda line: output + line)
    done = programs.live(ELF, "-o", tmp_path, input=data)
    assert done.stdout == banner + 4 * output
    assert (Output(tmp_path).folded, Output(tmp_path).warnings) == (clean.folded, [])


def test_a_log_may_start_in_mid_run(programs, tmp_path):
    profile = programs.profile(tmp_path, ELF, input=b"".join(log_lines()[30_000:])[40:])
    assert profile.totals["instructions"] == len(log_lines()) - 30_001
    assert not any("[trap]" in stack for stack in profile.folded)


@pytest.mark.parametrize("output", [b"hello\n", b"610 1 118.59\n", b"result:"])
def test_output_between_the_logs_blocks(programs, tmp_path, clean, output):
    data = log(LINES)
    blocks = [data[start : start + 4096 * 8] for start in range(0, len(data), 4096 * 8)]
    done = programs.live(ELF, "-o", tmp_path, input=output.join(blocks))
    profile = Output(tmp_path)
    assert profile.folded == clean.folded
    assert done.stdout.count(output) == len(blocks) - 1
    assert len(profile.warnings) == 1 and "damaged" in profile.warnings[0]


@pytest.mark.parametrize("output", [b"12345", b"ab\ncd", b"1\n2\n3"])
def test_output_that_could_be_part_of_the_line_invents_nothing(programs, tmp_path, output):
    data = log(LINES)
    blocks = [data[start : start + 4096] for start in range(0, len(data), 4096)]
    profile = programs.profile(tmp_path, ELF, input=output.join(blocks))
    assert profile.totals["instructions"] == LINES
    assert not any("[trap]" in stack or "[hart" in stack for stack in profile.folded)
    assert not any("WRONG ELF" in warning for warning in profile.warnings)


def test_lines_that_lost_their_pc_count_and_invent_no_trap(programs, tmp_path):
    profile = programs.profile(tmp_path, ELF, input=every(200, lambda line: line[:18] + b"\n"))
    assert profile.totals["instructions"] == LINES
    assert not any("[trap]" in stack for stack in profile.folded)
    assert any(f"{LINES // 200} damaged" in warning for warning in profile.warnings)


def test_end_of_input_in_mid_line(programs, tmp_path):
    profile = programs.profile(tmp_path, ELF, input=log(LINES) + log_lines()[LINES][:18])
    assert profile.totals["instructions"] == LINES
    assert "damaged" in profile.warnings[0]


def test_a_huge_line_is_skipped_in_bounded_memory(programs, tmp_path, clean):
    with running(programs, ELF, "-o", tmp_path) as live:
        live.stdin.write(log(100))
        for _ in range(200):
            live.stdin.write(b"x" * 2**20)
        live.stdin.flush()
        with open(f"/proc/{live.pid}/status") as status:
            peak_kib = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
        output, _ = live.communicate(b"\n" + b"".join(log_lines()[100:LINES]))
    assert (live.returncode, output) == (0, b"") and peak_kib < 32 * 1024
    assert Output(tmp_path).folded == clean.folded
    assert Output(tmp_path).warnings == ["skipped 1 line longer than 1 MiB, the first at line 101"]


def test_disassembly_alone_agrees_with_commits(programs, tmp_path):
    case = "traps-rv64-disassembly"
    is_commit = re.compile(rb"core   0: \d ").match
    lines = log_lines(case)
    end = max(i for i, line in enumerate(lines) if b"(0x00008082)" in line) + 2
    lines, elf = lines[:end], firmware.corpus_elf(case)
    both = programs.profile(tmp_path / "both", elf, input=b"".join(lines))
    data = b"".join(line for line in lines if not is_commit(line))
    alone = programs.profile(tmp_path / "alone", elf, input=data)
    assert alone.totals["instructions"] == sum(map(bool, map(is_commit, lines)))
    for name, calls in firmware.CASES[case]["calls"].items():
        assert alone.functions[name]["calls"] == calls
    for name, function in both.functions.items():
        assert alone.functions[name]["self_instructions"] == function["self_instructions"]


def test_output_without_a_log_gets_the_commands_that_work(programs, tmp_path):
    done = programs.live(ELF, "-o", tmp_path, input=b"result: 610 1\n", status=1)
    assert (
        f"spike --log-commits --isa=rv32gc {ELF} 2>&1 | rvprof-live {ELF}" in done.stderr.decode()
    )
    assert f"rvprof-live {ELF} -- spike --isa=rv32gc {ELF}" in done.stderr.decode()
    assert done.stdout == b"result: 610 1\n" and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b"\nCycle: \x1b[1m12\nmore\n",
            r'known format \(spike.*first line is "Cycle: \\x1b\[1m12"',
        ),
        (b"", "it is empty"),
        (b"core   0: 3 0x00001000 (0x0001)\r" * 3, "lines end with CR alone"),
        (b"core   0: >>>>  main\ncore   0: 3 0x80", "1 damaged line, the first near line 2"),
        (None, "cannot read: No such file"),
    ],
)
def test_a_bad_file_gets_one_line(programs, tmp_path, content, cause):
    path = tmp_path / "trace.log"
    if content is not None:
        path.write_bytes(content)
    done = programs.live(ELF, "--input", path, "-o", tmp_path / "out", status=1)
    assert re.fullmatch(f"rvprof: {path}: .*{cause}.*\n", done.stderr.decode())


def test_a_bad_elf_or_folder_is_found_before_the_run(programs, tmp_path):
    (tmp_path / "file").touch()
    for arguments, name in [
        ((tmp_path / "missing.elf", "-o", tmp_path), "missing.elf"),
        ((ELF, "-o", tmp_path / "file" / "out"), "file/out"),
    ]:
        done = programs.live(*arguments, "--", "touch", tmp_path / "ran", status=1)
        assert done.stderr.count(b"\n") == 1 and name.encode() in done.stderr
    assert not (tmp_path / "ran").exists()
