"""The history in Perfetto's trace processor and as text, kept or streamed."""

import os
import resource
import signal
import subprocess
import time
from collections import Counter

import pytest
from support import perfetto
from support.timed import ISA, Timed


def trace_of(profile):
    return profile.folder / "profile.pftrace"


def named(slices, name):
    return [each for each in slices if each.name == name]


@pytest.fixture
def plugin(programs, spike, tmp_path):
    return Timed(programs, spike, tmp_path, "plugin")


@pytest.mark.parametrize("history", ["last", "all"])
def test_slices_have_the_firmwares_calls_depths_and_times(timed, history):
    timed.build("slow_call.c")
    profile, printed = timed.run(f"--history={history}")
    began, took = map(int, printed)
    slices = perfetto.slices(trace_of(profile))
    calls = named(slices, "control")
    assert Counter((call.track, call.depth) for call in calls) == {("_start#1", 2): 1000}
    slowest = max(calls, key=lambda call: call.duration)
    assert calls.index(slowest) == 731
    assert abs(slowest.start - began) <= 8 and abs(slowest.duration - took) <= 8
    interrupts = [each for each in slices if each.track == "hart 0: interrupts"]
    assert [each[1:3] for each in interrupts] == [("[trap]", 0), ("handler", 1), ("flush", 2)]
    assert slowest.start < interrupts[0].start
    assert 0 < slowest.duration - interrupts[0].duration < 100
    assert all(each.duration >= 0 for each in slices)
    assert trace_of(profile).stat().st_size < 12 * 2 * len(slices)


def test_each_task_has_a_track_and_the_hart_shows_which_runs(timed):
    timed.build("shared_entry.c")
    kept = perfetto.slices(trace_of(timed.run()[0]))
    profile, _ = timed.run("--history=all", "--max-events=3")
    assert perfetto.slices(trace_of(profile)) == kept
    stacks = {"net_stack", "ui_stack", "log_stack"}
    assert {each.track for each in named(kept, "worker")} == stacks
    assert {each.track for each in named(kept, "deep")} == {"log_stack"}
    running = [each for each in kept if each.track == "hart 0: running"]
    for task in profile.json["task_instances"]:
        turns = named(running, task["name"])
        assert len(turns) == 1 + task["resumes"]
        assert sum(turn.duration for turn in turns) == task["cost"]["instructions"]


@pytest.mark.parametrize("history", ["last", "all"])
def test_short_calls_can_be_left_out(timed, history):
    profile = timed.profile("slow_call.c", f"--history={history}", "--min-duration=1000")
    slices = perfetto.slices(trace_of(profile))
    assert len(named(slices, "control")) == len(named(slices, "flush")) == 1
    assert min(each.duration for each in slices) >= 1000
    assert profile.functions["control"]["calls"] == 1000


@pytest.mark.parametrize("rate, nanoseconds", [("100MHz", 10), ("300MHz", 10 / 3)])
def test_a_clock_turns_cycles_into_time(programs, spike, tmp_path, rate, nanoseconds):
    elf = Timed(programs, spike, tmp_path, "log").build("calls.c", "-O2 -DCALLS=5")
    log = subprocess.run([spike, f"--isa={ISA}_zicsr", "--log-commits", elf], capture_output=True)
    pcs = [line.split()[3] for line in log.stderr.decode().splitlines() if line.startswith("core")]
    (tmp_path / "trace").write_text("".join(f"{3 * i + 3} {pc}\n" for i, pc in enumerate(pcs)))
    times = []
    for clock in ([], [f"--clock={rate}"]):
        profile = programs.profile(tmp_path / "out", elf, "--input", tmp_path / "trace", *clock)
        times.append([each.start for each in named(perfetto.slices(trace_of(profile)), "step")])
    assert len(times[0]) == 5
    assert times[1] == [round(cycle * nanoseconds) for cycle in times[0]]


def test_frames_too_deep_for_perfetto_are_left_out(plugin):
    profile = plugin.profile("calls.c", flags="-O2 -DCALLS=5 -DDEPTH=600")
    slices = perfetto.slices(trace_of(profile))
    assert [each.depth for each in named(slices, "descend")] == list(range(2, 511))
    assert named(slices, "board_print")[0].depth == 2


def test_streaming_loses_no_event_however_fast_they_come(plugin):
    profile = plugin.profile("calls.c", "--history=all", flags="-O2 -DCALLS=300000")
    sql = "select count(*), min(dur), max(dur) from slice where name = 'step'"
    length = profile.functions["step"]["self_instructions"] // 300000
    assert perfetto.query(trace_of(profile), sql) == [[300000, length, length]]
    assert not profile.warnings


@pytest.mark.slow
def test_streaming_stops_at_a_size_that_perfetto_opens(plugin):
    profile = plugin.profile("calls.c", "--history=all", flags="-O2 -DCALLS=6000000")
    assert [doubt["code"] for doubt in profile.json["doubts"]] == ["history-full"]
    assert profile.functions["step"]["calls"] == 6000000
    [[count, shortest]] = perfetto.query(trace_of(profile), "select count(*), min(dur) from slice")
    assert 5000000 <= count < 5000100 and shortest >= 0


def test_a_streamed_history_survives_a_kill(programs, plugin, spike, tmp_path):
    earlier = plugin.profile("slow_call.c").folder
    elf = plugin.build("calls.c", "-O2 -DCALLS=700 -DHANG")
    command = [programs.build / "rvprof-live", "-o", earlier, "--history=all", "--spike-plugin"]
    command += [elf, "--", spike, f"--isa={ISA}_zicsr", elf]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as live:
        try:
            assert live.stdout.readline() == b"done\n"
            deadline = time.monotonic() + 60
            trace = earlier / "profile.pftrace"
            while not (trace.exists() and b"hang" in trace.read_bytes()):
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            os.killpg(live.pid, signal.SIGKILL)
    assert [path.name for path in earlier.glob("profile.*")] == ["profile.pftrace"]
    slices = perfetto.slices(trace)
    assert (len(named(slices, "step")), len(named(slices, "hang"))) == (700, 1)


def test_a_stream_that_cannot_be_written_leaves_a_warning_and_the_profile(plugin):
    plugin.build("calls.c", "-O2 -DCALLS=300000")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    profile, _ = plugin.run("--history=all", "--max-events=10", preexec_fn=limit_files)
    assert profile.warnings == ["profile.pftrace ends early: File too large"]
    assert profile.functions["step"]["calls"] == 300000
    assert perfetto.query(trace_of(profile), "select count(*) from slice")[0][0] > 40000


def test_a_run_without_history_removes_an_earlier_one(programs, plugin):
    folder = plugin.profile("slow_call.c").folder
    exported = programs.rvprof("export", folder, "--format=pftrace").stdout
    assert exported == (folder / "profile.pftrace").read_bytes()
    plugin.run("--history=off")
    assert not (folder / "profile.pftrace").exists()
    assert b"there is no history" in programs.rvprof("history", folder, status=1).stderr


def test_the_text_shows_the_slowest_call_and_takes_filters(programs, timed):
    timed.build("slow_call.c")
    profile, printed = timed.run("--history=slowest:control", "--max-events=100")

    def lines(*options):
        text = programs.rvprof("history", profile.folder, *options).stdout.decode()
        return [line.split() for line in text.splitlines()[1:]]

    long = lines("--focus=control", "--min-duration=1000")
    assert [line[-1] for line in long[:4]] == ["control", "[trap]", "handler", "flush"]
    assert len(long) == 8
    assert all(abs(int(seen) - int(own)) <= 8 for seen, own in zip(long[0], printed, strict=False))
    assert {line[-1] for line in lines("--ignore=[trap]")} == {"_start", "main", "control"}
