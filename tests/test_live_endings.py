"""However a run ends, its profile is written and no simulator is left behind."""

import gzip
import json
import os
import resource
import signal
import subprocess

import pytest
from support import firmware
from support.live import (
    ELF,
    ISA,
    descendants,
    feed,
    is_alive,
    log,
    running,
    script,
    wait_until,
)
from support.programs import Output, run

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU, signal.SIGUSR2]


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    folder = tmp_path_factory.mktemp("endless")
    (folder / "main.c").write_text("int main(void) { for (volatile int i = 0;; i++) {} }")
    return firmware.build(folder / "endless.elf", folder / "main.c")


def written(folder):
    """The instructions in the folder's profile, or 0 without one."""
    path = folder / "profile.json"
    return json.loads(path.read_text())["totals"]["instructions"] if path.exists() else 0


def ending(folder):
    return json.loads((folder / "profile.json").read_text())["ending"]


def processes_once_counting(live, folder):
    wait_until(lambda: written(folder), "a snapshot shows that the simulator runs")
    return descendants(live.pid)


@pytest.mark.parametrize("stop", STOPS)
def test_a_signal_while_the_input_is_silent(programs, tmp_path, stop):
    with running(programs, ELF, "-o", tmp_path) as live:
        feed(live, log(1000))
        live.stdin.write(log(1001)[len(log(1000)) :] + b"core   0: 3 0x80")
        live.stdin.flush()
        live.send_signal(stop)
        assert live.wait(60) == 0
    assert (written(tmp_path), ending(tmp_path)) == (1001, "signal")
    assert Output(tmp_path).warnings == [f"{stop.name} stopped the run before its end"]


def test_nohup_is_respected(programs, tmp_path):
    def ignore_hangups():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with running(programs, ELF, "-o", tmp_path, preexec_fn=ignore_hangups) as live:
        feed(live, log(1000))
        live.send_signal(signal.SIGHUP)
        feed(live, b"")
        live.communicate(log(2000)[len(log(1000)) :])
    assert (written(tmp_path), Output(tmp_path).warnings) == (2000, [])


def test_a_signal_inside_an_endless_repeat(programs, tmp_path):
    with running(programs, "-o", tmp_path, "--snapshot-every=10ms") as live:
        live.stdin.write(b"core   0: 0x00001000 (0x0000a001) c.j pc + 0\n")
        live.stdin.write(b"core   0: Executed 999999999999999 times\n")
        live.stdin.flush()
        wait_until(lambda: written(tmp_path) > 1, "the repeats are being counted")
        live.terminate()
        assert live.wait(60) == 0


def test_snapshots_on_request_and_after_kill_9(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path, "--snapshot-every=0") as live:
        feed(live, log(1000))
        assert not written(tmp_path)
        live.send_signal(signal.SIGUSR1)
        wait_until((tmp_path / "profile.html").exists, "the snapshot is written")
        feed(live, log(1000))
    assert live.returncode == -signal.SIGKILL
    assert written(tmp_path) == Output(tmp_path).folded.total() == 1000
    assert ending(tmp_path) == "snapshot"


def test_timed_snapshots_do_not_disturb_the_count(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path, "--snapshot-every=20ms") as live:
        feed(live, log(30_000))
        wait_until(lambda: written(tmp_path) == 30_000, "a snapshot is written")
        live.communicate(log()[len(log(30_000)) :])
    assert Output(tmp_path).folded == programs.profile(tmp_path / "plain", ELF, input=log()).folded


def test_a_failed_snapshot_warns_and_the_run_goes_on(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path) as live:
        feed(live, log(1000))
        live.send_signal(signal.SIGUSR1)
        wait_until((tmp_path / "profile.html").exists, "the snapshot is written")
        limits = resource.prlimit(live.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(live.pid, resource.RLIMIT_FSIZE, (100, limits[1]))
        feed(live, log(1000))
        live.send_signal(signal.SIGUSR1)
        assert b"snapshot failed" in live.stderr.readline()
        assert written(tmp_path) == 1000 and len(list(tmp_path.iterdir())) == 5
        resource.prlimit(live.pid, resource.RLIMIT_FSIZE, limits)
        live.communicate()
    assert (live.returncode, written(tmp_path)) == (0, 2000)


def test_a_failed_final_write_still_prints_the_table(programs, tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = programs.live(ELF, "-o", tmp_path, input=log(), preexec_fn=fill_the_disk, status=1)
    assert b"fib" in done.stderr and b"profile.json: cannot write" in done.stderr


@pytest.mark.parametrize(
    ("streams", "status"), [("2>&1 | true", 0), (">&- 2>&-", 0), (">/dev/full", 1)]
)
def test_lost_standard_output_costs_no_profile(programs, tmp_path, streams, status):
    command = ["bash", "-o", "pipefail", "-c", f'"$@" {streams}', "-"]
    live = [programs.build / "rvprof-live", ELF, "-o", tmp_path]
    run(*command, *live, input=b"text\n" * 100_000 + log(1000), status=status)
    assert (written(tmp_path), ending(tmp_path)) == (1000, "finished")


def test_a_signal_while_standard_output_is_stalled(programs, tmp_path):
    (tmp_path / "log").write_bytes(log(1000) + b"text\n" * 100_000)
    with running(programs, ELF, "-o", tmp_path, "--input", tmp_path / "log") as live:
        live.stdout.read(1)
        live.terminate()
        assert live.wait(60) == 0
    assert written(tmp_path) == 1000


def test_max_instructions_on_a_pipe_that_stays_open(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path, "--max-instructions", 700) as live:
        live.stdin.write(log(1000))
        live.stdin.flush()
        assert live.wait(60) == 0
    assert (written(tmp_path), Output(tmp_path).warnings) == (700, [])
    assert ending(tmp_path) == "limit"


def test_a_hart_past_the_limit_ends_the_run(programs, tmp_path):
    with running(programs, ELF, "-o", tmp_path, "--max-harts=1") as live:
        live.stdin.write(log(1000) + log(1).replace(b"core   0", b"core   1"))
        live.stdin.flush()
        assert live.wait(60) == 1
        assert b"standard input: more harts than --max-harts=1" in live.stderr.read()
    assert (written(tmp_path), ending(tmp_path)) == (1000, "failed")


def test_max_instructions_stops_spike(programs, tmp_path, spike, endless):
    wrapper = script(tmp_path / "sim", f'echo $$ >{tmp_path}/pid; exec {spike} "$@"')
    arguments = [endless, "--max-instructions=50000", "--", wrapper, ISA, endless]
    profile = programs.profile(tmp_path, *arguments)
    assert (profile.totals["instructions"], profile.warnings) == (50_000, [])
    assert ending(tmp_path) == "limit"
    assert not is_alive(int((tmp_path / "pid").read_text()))


def test_a_run_that_ends_in_the_boot_rom_does_not_blame_the_elf(programs, tmp_path, spike, endless):
    arguments = [endless, "--max-instructions=1", "--", spike, ISA, endless]
    [warning] = programs.profile(tmp_path, *arguments).warnings
    assert "boot ROM" in warning and "WRONG ELF" not in warning


@pytest.mark.parametrize("stop", STOPS)
def test_a_signal_to_the_job_stops_spike_cleanly(programs, tmp_path, spike, endless, stop):
    arguments = [endless, "-o", tmp_path, "--snapshot-every=10ms", "--", spike, ISA, endless]
    with running(programs, *arguments, start_new_session=True) as live:
        started = processes_once_counting(live, tmp_path)
        os.killpg(live.pid, stop)
        _, errors = live.communicate(timeout=60)
    assert live.returncode == 0 and b"(spike)" not in errors
    assert started and not any(map(is_alive, started))
    assert ending(tmp_path) == "signal"
    assert Output(tmp_path).warnings == [f"{stop.name} stopped the run before its end"]


def test_ctrl_c_on_a_pipeline(programs, tmp_path, spike, endless):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([spike, ISA, "--log-commits", endless], **streams) as writer:
        arguments = [endless, "-o", tmp_path, "--snapshot-every=10ms"]
        with running(programs, *arguments, stdin=writer.stdout) as live:
            writer.stdout.close()
            processes_once_counting(live, tmp_path)
            writer.send_signal(signal.SIGINT)
            live.send_signal(signal.SIGINT)
            assert live.wait(60) == 0
        writer.wait(60)
    assert not any("[trap]" in stack for stack in Output(tmp_path).folded)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stubborn_grandchild_is_not_left_behind(programs, tmp_path, stop):
    (tmp_path / "log").write_bytes(log(100))
    text = f"trap '' TERM; sleep 1000 & cat {tmp_path}/log; wait"
    arguments = [ELF, "-o", tmp_path, "--snapshot-every=10ms", "--", "sh", "-c", text]
    with running(programs, *arguments, start_new_session=True) as live:
        wait_until(lambda: written(tmp_path), "the log is read")
        started = descendants(live.pid)
        os.killpg(live.pid, stop)
        live.wait(60)
    assert len(started) >= 3
    wait_until(lambda: not any(map(is_alive, started)), "every process is gone")


@pytest.mark.parametrize(
    ("last", "status", "message", "stored"),
    [
        ("exit 7", 7, b"exited with status 7", "failed"),
        ("kill -SEGV $$", 128 + signal.SIGSEGV, b"Segmentation fault", "failed"),
        ("kill -KILL $$", 128 + signal.SIGKILL, b"Killed", "failed"),
        ("kill -XCPU $$", 128 + signal.SIGXCPU, b"SIGXCPU stopped", "signal"),
        ("sleep 1000 &", 0, b"wrote", "finished"),
    ],
)
def test_the_simulators_status_is_returned(programs, tmp_path, last, status, message, stored):
    (tmp_path / "log").write_bytes(log(1000))
    simulator = script(tmp_path / "sim", f"ulimit -c 0; cat {tmp_path}/log >&2; {last}")
    done = programs.live(ELF, "-o", tmp_path, "--", simulator, status=status)
    assert message in done.stderr and (written(tmp_path), ending(tmp_path)) == (1000, stored)


def test_a_truncated_file_is_a_failed_run(programs, tmp_path):
    programs.live(ELF, "-o", tmp_path, input=gzip.compress(log())[:-1000])
    assert written(tmp_path) and ending(tmp_path) == "failed"


def test_any_early_allocation_may_fail(programs, tmp_path):
    """The first allocations are rvprof-live's own: its flags, buffers, thread and command."""
    shim = tmp_path / "failing_malloc.so"
    run("cc", "-shared", "-fPIC", "-o", shim, firmware.ROOT / "tests/support/failing_malloc.c")
    (tmp_path / "log").write_bytes(log(10))
    simulator = script(tmp_path / "spike", f'/bin/cat {tmp_path}/log >"${{2#--log=}}"')
    statuses = set()
    for failing in range(1, 120):
        folder = tmp_path / str(failing)
        variables = {"LD_PRELOAD": str(shim), "FAILING_ALLOCATION": str(failing)}
        arguments = ["-o", folder, "--top"]
        done = programs.live(*arguments, "--", simulator, env=variables, status=None)
        statuses.add(done.returncode)
        if done.returncode:
            assert done.returncode == 1 and b"memory" in done.stderr, failing
        else:
            assert written(folder) == 10, failing
    assert statuses == {0, 1}
