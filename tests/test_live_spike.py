"""Each way to connect a real Spike gives the same profile."""

import shlex

import pytest
from support.live import ELF, ISA, script
from support.programs import Output, run

CONSOLE = b"result: 610 1 118.59\n"


@pytest.fixture(scope="module")
def recorded(spike, tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "spike.log"
    run(spike, ISA, "--log-commits", f"--log={path}", ELF)
    return path


@pytest.fixture(scope="module")
def expected(programs, recorded):
    profile = programs.profile(recorded.parent, ELF, "--input", recorded)
    assert profile.totals["instructions"] == recorded.read_bytes().count(b"\n")
    assert profile.functions["fib"]["calls"] == 1973
    return profile.folded


@pytest.mark.parametrize(
    "command",
    [
        "{spike} {isa} {elf}",
        "{spike} {isa} --log-commits {elf}",
        "{spike} -l {isa} {elf}",
        "env A=spike timeout 600 {spike} {isa} {elf}",
        "{wrapper} {isa} {elf}",
        "sh {wrapper_with_isa} {elf}",
        "sh -c '{spike} {isa} --log-commits --log=/dev/stderr {elf} | cat >{out}/console'",
    ],
)
def test_running_spike(programs, tmp_path, spike, expected, command):
    words = command.format(
        spike=spike,
        isa=ISA,
        elf=ELF,
        out=tmp_path,
        wrapper=script(tmp_path / "sim", f'exec {spike} "$@"'),
        wrapper_with_isa=script(tmp_path / "board.sh", f'{spike} {ISA} "$@"'),
    )
    done = programs.live(ELF, "-o", tmp_path, "--", *shlex.split(words))
    assert (Output(tmp_path).folded, Output(tmp_path).warnings) == (expected, [])
    console = tmp_path / "console"
    assert (console.read_bytes() if console.exists() else done.stdout) == CONSOLE
    assert b"hint" not in done.stderr


def test_a_file_named_after_spike_is_not_spike(programs, tmp_path, recorded, expected):
    assert programs.profile(tmp_path, ELF, "--", "cat", recorded).folded == expected


def test_the_advised_command_works(programs, tmp_path, spike):
    advice = programs.live(ELF, "-o", tmp_path, input=b"", status=1).stderr.decode()
    words = advice.rpartition(" -- spike ")[2].split()
    assert programs.profile(tmp_path, ELF, "--", spike, *words).functions["fib"]["calls"] == 1973


@pytest.mark.parametrize("option", ["--log={}", "--log {}"])
def test_the_users_own_log_file_is_still_written(programs, tmp_path, spike, recorded, option):
    words = option.format(tmp_path / "mine.log").split()
    profile = programs.profile(tmp_path, ELF, "--", spike, ISA, *words, ELF)
    assert (tmp_path / "mine.log").read_bytes() == recorded.read_bytes()
    assert profile.totals["instructions"] == recorded.read_bytes().count(b"\n")


def piped(programs, tmp_path, spike, options, status=0):
    live = f"{programs.build}/rvprof-live {ELF} -o {tmp_path}"
    return run("sh", "-c", f"{spike} {ISA} {options.format(ELF)} | {live}", status=status)


def test_an_unbuffered_pipe_gets_one_hint(programs, tmp_path, spike, expected):
    done = piped(programs, tmp_path, spike, "--log-commits {} 2>&1")
    assert (Output(tmp_path).folded, done.stdout) == (expected, CONSOLE)
    assert done.stderr.count(b"hint") == 1 and b"-- spike" in done.stderr


def test_a_log_on_standard_output_is_mended(programs, tmp_path, spike, expected):
    done = piped(programs, tmp_path, spike, "--log-commits --log=/dev/stdout {}")
    assert Output(tmp_path).folded == expected
    assert b"result:" in done.stdout and b"610 1 118.59\n" in done.stdout
    assert b"damaged" in done.stderr and b"hint" not in done.stderr


def test_spikes_own_failure(programs, tmp_path, spike):
    done = programs.live(ELF, "-o", tmp_path, "--", spike, "--no-such-option", ELF, status=1)
    assert done.stderr.endswith(b"spike: exited with status 1\n")


def test_a_simulator_that_cannot_run_or_logs_nothing(programs, tmp_path):
    done = programs.live(ELF, "-o", tmp_path, "--", tmp_path / "spike", ELF, status=1)
    assert done.stderr.endswith(b"spike: cannot run: No such file or directory\n")
    done = programs.live(ELF, "-o", tmp_path, "--", "true", status=1)
    assert b"true: it logged no instruction" in done.stderr
