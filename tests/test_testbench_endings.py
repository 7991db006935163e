"""However a Verilated simulation ends, it leaves its profile, once, and ends as it would have."""

import resource
from signal import SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM, SIGUSR1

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


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("action f tick 1 final", 0),
        ("action f tick 1 final _exit", 0),
        ("action f tick 1", 0),
        ("action 2 tick 1", 0),
        ("", 0),
        ("action F tick 1", -SIGABRT),
        ("action s tick 1", -SIGABRT),
        ("crash 0", -SIGSEGV),
        (f"raise {SIGINT:x} _exit", -SIGINT),
    ],
)
def test_an_ending_from_within(model, out, tmp_path, ending, status):
    assert tables(play(model, TEN_INSTRUCTIONS + ending, out, status=status)) == 1
    assert instructions(tmp_path) == 10


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP])
def test_a_signal_that_kills(model, out, tmp_path, number, state):
    with started(model, TEN_INSTRUCTIONS + STATES[state], out) as process:
        process.send_signal(number)
        assert tables(process.stderr.read()) == 1
        assert process.wait() == -number
    assert instructions(tmp_path) >= 10


def with_handler(when, number, handler):
    install = f"handler {number:x} {handler}\n"
    return {
        "before": install + TEN_INSTRUCTIONS,
        "after": TEN_INSTRUCTIONS + install + f"overtaken {number:x}\n",
    }[when]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("handler", "status"),
    [("note", 0), ("chain", 0), ("exit", 7), ("_exit", 7), ("reraise", -SIGTERM)],
)
def test_the_testbenchs_own_handler(model, out, tmp_path, when, handler, status):
    with started(model, with_handler(when, SIGTERM, handler) + STATES["retiring"], out) as process:
        process.send_signal(SIGTERM)
        printed, said = process.communicate()
    assert (process.returncode, printed) == (status, "handled\n" * (status == 0))
    assert tables(said) == 1 or handler in ("_exit", "reraise")
    assert instructions(tmp_path) >= 10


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
    assert instructions(tmp_path) >= 10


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


def test_a_model_built_after_the_end_is_not_left_out_in_silence(model, out, tmp_path):
    said = play(model, TEN_INSTRUCTIONS + "final another\n" + TEN_INSTRUCTIONS, out)
    assert said.count("an earlier model's final() has ended the profile") == 1
    assert instructions(tmp_path) == 10


def test_a_write_that_fails_does_not_end_the_simulation(model, out):
    def allow_no_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    script = TEN_INSTRUCTIONS + f"raise {SIGUSR1:x} final say alive"
    done = run(model, out, input=script.encode(), preexec_fn=allow_no_file)
    assert b"File too large" in done.stderr and done.stdout == b"alive\n"
