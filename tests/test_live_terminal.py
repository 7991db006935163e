"""rvprof-live's command line, and what it shows while it runs."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios
from collections import Counter

import pytest
from support import firmware
from support.live import ELF, ISA, feed, log, log_lines, running
from support.programs import Output, run


@contextlib.contextmanager
def on_terminal(programs, *arguments, streams=("stderr",), columns=100, **environment):
    """Yields the process, and a function that reads the screen up to a pattern or the end."""
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))

    def read(pattern=None):
        seen = b""
        with contextlib.suppress(OSError):
            while not (pattern and re.search(pattern, seen)):
                seen += os.read(screen, 65536)
        return seen

    options = dict.fromkeys(streams, device) | {"env": {"TERM": "xterm", **environment}}
    with running(programs, *arguments, **options) as live:
        os.close(device)
        yield live, read
    os.close(screen)


def test_the_progress_line_names_the_current_function(programs, tmp_path):
    with on_terminal(programs, ELF, "-o", tmp_path) as (live, read):
        feed(live, log())
        line = rb"80\.0 k instructions, [\d.]+ ?\w?/s, in board_exit"
        assert re.search(line, read(line))
        live.stdin.close()
        assert re.search(rb"\x1b\[J80,?000 instructions", read())


def test_a_file_gets_a_bar(programs, tmp_path):
    with open(tmp_path / "log", "wb") as file:
        file.write(log())
        file.truncate(2**40)
    with on_terminal(programs, ELF, "-o", tmp_path, "--input", tmp_path / "log") as (_, read):
        bar = rb"\[\.{16}\]  0%, \d+:\d\d left, 80\.0 k instructions"
        assert re.search(bar, read(bar))


def test_top_is_a_live_table_that_fits(programs, tmp_path):
    with on_terminal(programs, ELF, "-o", tmp_path, "--top", columns=60) as (live, read):
        feed(live, log())
        seen = read(rb"(?s)1,?973 +fib.*\x1b8")
    assert re.search(rb"1,?973 +fib", seen)
    assert max(map(len, re.split(rb"\r|\x1b.", seen))) < 60


def test_top_writes_plain_text_to_a_pipe(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path, "--top") as live:
        feed(live, log())
        table = b"".join(iter(live.stderr.readline, b"\n"))
        table += live.communicate()[1]
    assert b"/s, in " in table and b"\x1b" not in table and b"\r" not in table


@pytest.mark.parametrize(("flags", "variables"), [(["--quiet"], {}), ([], {"TERM": "dumb"})])
def test_nothing_is_drawn_where_it_is_not_wanted(programs, tmp_path, flags, variables):
    with on_terminal(programs, ELF, "-o", tmp_path, *flags, **variables) as (live, read):
        feed(live, log())
        live.stdin.close()
        seen = read()
    assert b"\x1b" not in seen and (seen == b"") == ("--quiet" in flags)


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_no_color(programs, tmp_path, no_colour):
    with on_terminal(programs, ELF, "-o", tmp_path, NO_COLOR=no_colour) as (live, read):
        live.stdin.write(log(1000) + b"core   0: 3 0x")
        live.stdin.close()
        assert bool(re.search(rb"\x1b\[[\d;]*m", read())) != bool(no_colour)


def test_spikes_output_does_not_run_into_the_progress_line(programs, tmp_path, spike):
    arguments = [ELF, "-o", tmp_path, "--", spike, ISA, ELF]
    options = {"streams": ("stdout", "stderr"), "PATH": os.environ["PATH"]}
    with on_terminal(programs, *arguments, **options) as (_, read):
        seen = read()
    assert b"610 1 118.59" in seen
    assert not re.search(rb"\x1b8(?!\x1b\[J)", seen)


def events(programs, tmp_path, case, *flags):
    arguments = [firmware.corpus_elf(case), "-o", tmp_path, "--trace-calls", *flags]
    return programs.live(*arguments, input=log(case=case)).stdout.decode()


def test_trace_calls_heeds_the_region(programs, tmp_path):
    def calls(*flags):
        text = events(programs, tmp_path, "calls-rv32-O2", *flags)
        return [(int(at), name) for at, name in re.findall(r"(\d+)  hart 0 +call (.*)", text)]

    inside = [call for call in calls() if 5000 <= call[0] < 6000]
    assert inside and calls("--from=5000", "--to=6000") == inside


def test_trace_calls_shows_each_call_indented_and_timed(programs, tmp_path):
    text = events(programs, tmp_path, "calls-rv32-O2")
    rows = re.findall(r"(?m)^ *(\d+)  hart 0  ( *)(.*)$", text)
    assert len(rows) == text.count("\n")
    assert [int(row[0]) for row in rows] == sorted(int(row[0]) for row in rows)
    counts = Counter(row[2] for row in rows)
    assert counts["call fib"] == counts["return from fib"] == 1973
    assert counts["tail call is_odd"] == 2500
    assert {len(indent) // 2 for _, indent, what in rows if what == "call fib"} == set(range(2, 17))


def test_the_programs_output_cuts_into_no_event(programs, tmp_path, spike):
    arguments = [ELF, "-o", tmp_path, "--trace-calls"]
    piped = programs.live(*arguments, input=log().replace(b"core", b"result: core", 1))
    started = programs.live(*arguments, "--", spike, ISA, ELF)
    for done in (piped, started):
        assert b"result:" in done.stdout
        lines = [line for line in done.stdout.splitlines() if b"hart 0" in line]
        assert lines and all(re.fullmatch(rb"[ \d]{12}  hart 0  [][\w .]+", line) for line in lines)


def test_spikes_prompt_reads_the_terminal(programs, tmp_path, spike):
    (tmp_path / "commands").write_text("rs 10\n")
    arguments = [
        ELF,
        "-o",
        tmp_path,
        "--",
        spike,
        "-d",
        f"--debug-cmd={tmp_path}/commands",
        ISA,
        ELF,
    ]
    screen, device = pty.openpty()
    streams = dict.fromkeys(("stdout", "stderr"), device)
    with running(programs, *arguments, env=os.environ | {"TERM": "xterm"}, **streams) as live:
        os.write(screen, b"quit\n")
        assert live.wait(60) == 0
    os.close(screen)
    os.close(device)
    assert Output(tmp_path).totals["instructions"] == 10


def test_trace_calls_shows_traps_and_switches(programs, tmp_path):
    assert events(programs, tmp_path, "traps-rv32").count("  trap [ecall 64]\n") == 12
    assert "  switch to " in events(programs, tmp_path, "fibers-rv64")


def test_echo_puts_each_call_before_its_first_line(programs, tmp_path):
    lines = events(programs, tmp_path, "calls-rv32-O2", "--echo").splitlines(keepends=True)
    assert [line.encode() for line in lines if line.startswith("core")] == log_lines()
    symbols = run(firmware.TOOLCHAIN + "nm", ELF).stdout.decode()
    address = re.search(r"(\w+) T fib\n", symbols)[1]
    after = {lines[i + 1].split()[3] for i, line in enumerate(lines) if " call fib\n" in line}
    assert after == {f"0x{address}"}


def test_help_and_version(programs):
    text = programs.live("--help").stdout.decode()
    assert text.startswith("usage: rvprof-live") and "Examples:" in text
    assert all(flag in text for flag in ("--input=FILE", "-o, --out=DIR", "--max-depth=N"))
    assert max(map(len, text.splitlines())) <= 100
    assert re.fullmatch(rb"rvprof-live \d+\.\d+\.\d+\n", programs.live("--version").stdout)


@pytest.mark.parametrize(
    "words",
    [
        "--max-instructions=900 {elf} -o {out} --format=spike",
        "{elf} --max-instructions 900 --out {out} --format SPIKE --input -",
        "-o{out} --elf={elf} --max-instructions 900",
    ],
)
def test_flags_in_any_form_and_place_win_over_the_environment(programs, tmp_path, words):
    variables = {"RVPROF_MAX_INSTRUCTIONS": "5", "RVPROF_QUIET": "1"}
    done = programs.live(*words.format(elf=ELF, out=tmp_path).split(), input=log(), env=variables)
    assert Output(tmp_path).totals["instructions"] == 900 and done.stderr == b""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--max-dept=3", "unknown option --max-dept; did you mean --max-depth"),
        ("--trace-call", "did you mean --trace-calls"),
        ("-z", "unknown option -z"),
        ("--input", "--input needs a value"),
        ("--echo=yes", "--echo takes no value"),
        ("--max-depth=deep", "--max-depth"),
        ("--format=spoke", "the formats are spike"),
        ("--", "no simulator after --"),
        ("--input a --input b", "twice"),
        ("--input log -- spike", "not both"),
        ("--spike-plugin", "needs Spike's command"),
        ("--spike-plugin --echo -- spike", "need a log"),
    ],
)
def test_wrong_usage_gets_one_line(programs, tmp_path, words, message):
    done = programs.live(ELF, *words.split(), input=b"", cwd=tmp_path, status=2)
    assert message in done.stderr.decode() and done.stderr.count(b"\n") == 1


def test_a_terminal_is_not_waited_on_for_a_trace(programs):
    with on_terminal(programs, ELF, streams=("stdin", "stderr")) as (live, read):
        assert b"no trace" in read() and live.wait(60) == 2
