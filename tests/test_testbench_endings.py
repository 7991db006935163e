"""However a Verilated simulation ends, it leaves its profile, once, and ends as it would have."""

import fcntl
import resource
from pathlib import Path
from signal import SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU

import pytest
from support import replay
from support.programs import Output, run
from support.replay import PLAIN, Record, one_a_cycle, play, started, wait_for

TEN_INSTRUCTIONS = one_a_cycle(Record(0x1000 + 4 * i, 0x13) for i in range(10))
JUMP_TO_ITSELF = Record(0x1028, 0x6F).on(PLAIN)
# What the testbench is doing when a signal comes.
STATES = {"retiring": JUMP_TO_ITSELF + "say ready run\n", "hung": "say ready run\n"}
STATES["blocked"] = "say ready\n"


@pytest.fixture(scope="module", autouse=True)
def no_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture(scope="module")
def model(cores):
    return replay.build(cores)


@pytest.fixture
def out(tmp_path):
    return f"+rvprof_out={tmp_path}"


def tables(said):
    """How many were printed: the one function has a row in each."""
    return sum(line.endswith("[unknown]") and "%" in line for line in said.splitlines())


def instructions(folder):
    """Of a whole profile, whose figures agree."""
    output = Output(folder)
    assert (
        sum(f["self_instructions"] for f in output.functions.values())
        == output.totals["instructions"]
    )
    return output.totals["instructions"]


def ending(folder):
    return Output(folder).json["ending"]


@pytest.mark.parametrize(
    ("script", "status", "stored"),
    [
        ("action f tick 1 final", 0, "finished"),
        ("action f tick 1 final _exit", 0, "finished"),
        ("action f tick 1", 0, "finished"),
        ("action 2 tick 1", 0, "finished"),
        ("", 0, "finished"),
        (f"final raise {SIGUSR1:x} raise {SIGTERM:x}", -SIGTERM, "finished"),
        ("action F tick 1", -SIGABRT, "failed"),
        ("action s tick 1", -SIGABRT, "failed"),
        ("lenient action F tick 1 final", 0, "failed"),
        ("abort", -SIGABRT, "failed"),
        ("exit 3", 3, "failed"),
        ("final exit 3", 3, "failed"),
        ("final abort", -SIGABRT, "failed"),
        ("crash 0", -SIGSEGV, "failed"),
        ("overflow 0", -SIGSEGV, "failed"),
        (f"raise {SIGINT:x} _exit", -SIGINT, "signal"),
    ],
)
def test_an_ending_from_within(model, out, tmp_path, script, status, stored):
    assert tables(play(model, TEN_INSTRUCTIONS + script, out, status=status)) == 1
    assert (instructions(tmp_path), ending(tmp_path)) == (10, stored)


def test_a_stack_overflow_while_instructions_retire(model, out, tmp_path):
    play(model, TEN_INSTRUCTIONS + JUMP_TO_ITSELF + "overflow 1", out, status=-SIGSEGV)
    assert instructions(tmp_path) > 1000 and ending(tmp_path) == "failed"


def test_the_limit_stands_whatever_the_testbench_makes_of_it(model, out, tmp_path):
    play(model, TEN_INSTRUCTIONS + "final exit 1", out, "+rvprof_max_instructions=4", status=1)
    assert (instructions(tmp_path), ending(tmp_path)) == (4, "limit")


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR2])
def test_a_signal_that_kills(model, out, tmp_path, number, state):
    with started(model, TEN_INSTRUCTIONS + STATES[state], out) as process:
        process.send_signal(number)
        assert tables(process.stderr.read()) == 1
        assert process.wait() == -number
    assert instructions(tmp_path) >= 10 and ending(tmp_path) == "signal"
    assert Output(tmp_path).warnings == [f"{number.name} stopped the run before its end"]


def with_handler(when, number, handler):
    install = f"handler {number:x} {handler}\n"
    return {"before": install + TEN_INSTRUCTIONS, "after": TEN_INSTRUCTIONS + install}[when]


@pytest.mark.parametrize(
    ("when", "handler", "status", "stored"),
    [
        ("before", "note", 0, "signal"),
        ("before", "chain", 0, "signal"),
        ("before", "exit", 7, "signal"),
        ("before", "_exit", 7, "signal"),
        ("before", "reraise", -SIGTERM, "signal"),
        ("after", "chain", 0, "signal"),
        # rvprof does not see these two signals, but only how the process ends.
        ("after", "note", 0, "finished"),
        ("after", "exit", 7, "failed"),
    ],
)
def test_the_testbenchs_own_handler(model, out, tmp_path, when, handler, status, stored):
    with started(model, with_handler(when, SIGTERM, handler) + STATES["retiring"], out) as process:
        process.send_signal(SIGTERM)
        printed, said = process.communicate()
    assert (process.returncode, printed) == (status, "handled\n" * (status == 0))
    assert tables(said) == 1 or handler in ("_exit", "reraise")
    assert instructions(tmp_path) >= 10 and ending(tmp_path) == stored


@pytest.mark.parametrize(
    ("first", "second"), [(SIGUSR1, SIGUSR1), (SIGINT, SIGINT), (SIGUSR1, SIGTERM)]
)
def test_a_signal_during_a_snapshot_is_not_dropped(model, out, tmp_path, first, second):
    """A snapshot that fails says so, and stalls there while standard error is a full pipe."""
    script = f"handler {first:x} note\n" + with_handler("before", second, "note")
    with started(model, script + "say ready await 2 _exit\n", out) as process:
        limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (16, limits[1]))
        room = fcntl.fcntl(process.stderr, fcntl.F_GETPIPE_SZ)
        with open(f"/proc/{process.pid}/fd/2", "wb") as errors:
            errors.write(b"." * room)
        process.send_signal(first)
        threads = list(Path(f"/proc/{process.pid}/task").iterdir())
        wait_for(lambda: any("pipe_write" in (each / "wchan").read_text() for each in threads))
        process.send_signal(second)
        wait_for(lambda: f"ShdPnd:\t{0:016}" in Path(f"/proc/{process.pid}/status").read_text())
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        assert process.communicate(timeout=60)[0] == "handled\n" * 2
    assert instructions(tmp_path) == 10


@pytest.mark.parametrize("number", [SIGINT, SIGUSR1])
def test_counting_goes_on_after_a_handled_signal(model, out, tmp_path, number):
    script = with_handler("before", number, "note") + f"raise {number:x} say raised\n"
    printed = run(model, out, input=(script + JUMP_TO_ITSELF + "tick 1").encode()).stdout
    assert printed == b"handled\nraised\n"
    assert instructions(tmp_path) == 11


def test_a_handler_that_is_taken_away_again(model, out, tmp_path):
    script = with_handler("after", SIGINT, "note") + f"restore {SIGINT:x} raise {SIGINT:x}"
    assert tables(play(model, script, out, status=-SIGINT)) == 1


def test_an_ignored_signal_stays_ignored(model, out, tmp_path):
    script = with_handler("before", SIGHUP, "ignore") + f"raise {SIGHUP:x}\n" + JUMP_TO_ITSELF
    play(model, script + "tick 1", out)
    assert instructions(tmp_path) == 11


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("cause", ["signal", "time"])
def test_a_snapshot_outlives_a_kill(model, out, tmp_path, state, cause):
    every = ["+rvprof_snapshot_every=0.1"] * (cause == "time")
    with started(model, TEN_INSTRUCTIONS + STATES[state], out, *every) as process:
        if cause == "signal":
            process.send_signal(SIGUSR1)
        files = [tmp_path / "profile.json", tmp_path / "profile.folded"]
        wait_for(lambda: all(file.exists() for file in files) and instructions(tmp_path) >= 10)
        process.kill()
        assert process.wait() == -SIGKILL
    assert instructions(tmp_path) >= 10 and ending(tmp_path) == "snapshot"


def test_snapshots_disturb_no_count(model, out, tmp_path):
    script = TEN_INSTRUCTIONS + STATES["retiring"] + "_exit\n"
    with started(model, script, out, "+rvprof_max_instructions=1000000") as process:
        wait_for(lambda: process.send_signal(SIGUSR1) or process.poll() is not None)
        assert process.returncode == 0
    totals = Output(tmp_path).totals
    assert (totals["instructions"], totals["cycles"]) == (1000000, 1000000)


@pytest.mark.parametrize("number", [0, SIGTERM])
def test_a_forked_child_writes_nothing(model, out, tmp_path, number):
    script = TEN_INSTRUCTIONS + JUMP_TO_ITSELF + f"fork {number:x} _exit"
    done = run(model, out, input=script.encode())
    assert (done.stdout.decode(), done.stderr) == (f"child {number:d}\n", b"")
    assert list(tmp_path.iterdir()) == []


def test_a_model_built_after_anothers_final_is_a_further_hart(model, out, tmp_path):
    play(model, TEN_INSTRUCTIONS + "final another\n" + TEN_INSTRUCTIONS + "final _exit", out)
    assert Output(tmp_path).folded == {"[hart 0];[unknown]": 10, "[hart 1];[unknown]": 10}
    assert ending(tmp_path) == "finished"


def test_a_run_that_goes_on_after_final_no_longer_passes_for_finished(model, out, tmp_path):
    script = TEN_INSTRUCTIONS + "final another\n" + TEN_INSTRUCTIONS + "say ready\n"
    with started(model, script, out):
        wait_for(lambda: '"snapshot"' in (tmp_path / "profile.json").read_text())


def test_a_write_that_fails_does_not_end_the_simulation(model, out):
    def allow_no_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    script = TEN_INSTRUCTIONS + f"raise {SIGUSR1:x} final say alive"
    done = run(model, out, input=script.encode(), preexec_fn=allow_no_file)
    assert b"File too large" in done.stderr and done.stdout == b"alive\n"
