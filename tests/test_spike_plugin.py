"""librvprof_spike.so in a real Spike, against Spike's own commit log."""

import os
import select
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import record
from support import firmware
from support.live import wait_until
from support.programs import Output, run

SOURCES = firmware.FIXTURES / "spike_plugin"
TRAP_ENTRY = firmware.BOARD / "trap.S"
CALLS = firmware.corpus_elf("calls-rv64-O2")


@dataclass
class Plugin:
    spike: Path
    library: Path
    folder: Path

    @property
    def out(self):
        return self.folder / "plugin"

    def command(self, *arguments):
        return [self.spike, f"--extlib={self.library}", "--extension=rvprof", *arguments]

    def environment(self, **options):
        options = {"out": self.out, **options}
        return os.environ | {f"RVPROF_{name.upper()}": str(v) for name, v in options.items()}

    def run(self, *arguments, status=0, **options):
        return run(
            *self.command(*arguments), env=self.environment(**options), status=status, timeout=60
        )

    def profile(self, *arguments, **options):
        self.run(*arguments, **options)
        return Output(self.out)

    @contextmanager
    def running(self, command, **options):
        """Yields the process once its firmware has said that it is ready."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.environment(**options), **pipes) as process:
            try:
                assert process.stdout.readline() == b"ready\n"
                yield process
            finally:
                process.kill()


@pytest.fixture
def plugin(spike, programs, tmp_path):
    library = programs.build / "librvprof_spike.so"
    if not library.exists():
        pytest.skip("the Spike plugin was not built")
    return Plugin(spike, library, tmp_path)


@pytest.fixture
def same_as_log(plugin, programs):
    """Profiles a run from the plugin and from a log with faults, and returns what they agree on."""

    def compare(*arguments, elfs=None, **options):
        elfs = elfs or [arguments[-1]]
        log = plugin.folder / "commits.log"
        run(plugin.spike, "-l", "--log-commits", f"--log={log}", *arguments)
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        logged = programs.profile(plugin.folder / "log", *elfs, "--input", log, *flags)
        log.unlink()
        seen = plugin.profile(*arguments, elf=",".join(map(str, elfs)), **options)
        assert_same(seen, logged)
        return seen

    return compare


def assert_same(seen, logged):
    folded = [(output.folder / "profile.folded").read_text() for output in (seen, logged)]
    assert folded[0].splitlines() == folded[1].splitlines()
    assert seen.json["functions"] == logged.json["functions"]
    assert seen.warnings == logged.warnings


@pytest.fixture(scope="module", params=["-DSPIN", "-DSLEEP"])
def endless(request, tmp_path_factory):
    elf = tmp_path_factory.mktemp("endless") / "endless.elf"
    return firmware.build(elf, SOURCES / "endless.c", isa="rv64imac", flags=f"-O2 {request.param}")


@pytest.mark.parametrize("name", firmware.CASES)
def test_corpus_matches_the_log(same_as_log, name):
    case = firmware.CASES[name]
    options = [option for option in case.get("spike", "").split() if option != "-l"]
    seen = same_as_log(f"--isa={case['isa']}_zicsr", *options, firmware.corpus_elf(name))
    for function, calls in case["calls"].items():
        assert seen.functions[function]["calls"] == calls


@pytest.mark.parametrize("isa", ["rv32imac", "rv64imac"])
def test_addresses_are_virtual_under_paging(same_as_log, tmp_path, isa):
    elf = firmware.build(tmp_path / "paging.elf", SOURCES / "paging.c", TRAP_ENTRY, isa=isa)
    # Only the virtual alias has symbols, so a physical address would find no function.
    seen = same_as_log(f"--isa={isa}_zicsr", elf, elfs=[f"{elf}@0x40000000"])
    assert seen.functions["leaf"]["calls"] == 111
    assert seen.functions["touch_unmapped"]["self_instructions"] == 1  # The load never retires.


def test_zcmp_reports_sp(same_as_log, tmp_path):
    case = firmware.CASES["jumps-rv32"]
    case = case | {"compiler": "clang-19", "extensions": "_zcmp", "flags": "-Os"}
    elf = tmp_path / "zcmp.elf"
    record.build(case, firmware.BOARD, elf)
    assert b"cm.popret" in run("llvm-objdump-19", "-d", elf).stdout
    assert same_as_log("--isa=rv32imac_zicsr_zcmp", elf).warnings == []


def test_more_instruction_words_than_its_table(same_as_log, tmp_path):
    elf = firmware.build(tmp_path / "words.elf", SOURCES / "many_words.S", isa="rv64imac")
    assert same_as_log(elf).functions["main"]["self_instructions"] == 2 * 70_000 + 8


def test_code_that_is_rewritten(same_as_log, tmp_path):
    elf = firmware.build(tmp_path / "fw.elf", SOURCES / "rewritten.S", isa="rv32imac")
    seen = same_as_log("--isa=rv32imac_zicsr_zifencei", elf)
    assert seen.functions["patched"]["self_instructions"] == 3 * (2 + 2 + 2 + 3 + 2 + 2)


def test_code_that_shares_a_place_in_the_caches(same_as_log, tmp_path):
    elf = firmware.build(tmp_path / "fw.elf", SOURCES / "aliases.S", isa="rv32imac")
    functions = same_as_log("--isa=rv32imac_zicsr", elf).functions
    names = "first", "in_the_cache", "among_the_kept", "across_the_wrap"
    assert [functions[name]["self_instructions"] for name in names] == [10 * 2, 5 * 3, 5 * 4, 5 * 5]


def test_task_names_in_an_elf_that_runs_elsewhere(same_as_log, tmp_path):
    """A jump to a kernel's function must bring its arguments, wherever in a page that lies."""
    sources = firmware.FIXTURES / "time" / "kernels.c", TRAP_ENTRY
    linked = firmware.build(tmp_path / "linked.elf", *sources)
    moved = firmware.build(tmp_path / "moved.elf", *sources, flags="-O2 -Wl,-Ttext=0x80000200")
    seen = same_as_log("--isa=rv32imac_zicsr", moved, elfs=[f"{linked}@0x200"])
    assert {"sensor", "shell"} <= {task["name"] for task in seen.json["task_instances"]}


def build_rounds(folder, rounds):
    sources, flags = (SOURCES / "rounds.c", TRAP_ENTRY), f"-O2 -DROUNDS={rounds}"
    return firmware.build(folder / "rounds.elf", *sources, isa="rv64imac", flags=flags)


def assert_rounds(profile, rounds):
    assert profile.functions["step"]["calls"] == rounds
    assert profile.functions["handle_trap"]["calls"] == rounds // 256
    assert profile.functions["illegal"]["self_instructions"] == rounds // 256  # Its return.
    assert profile.warnings == []


def test_a_word_of_all_ones_is_one_fault(same_as_log, tmp_path):
    assert_rounds(same_as_log(build_rounds(tmp_path, 1024)), 1024)


@pytest.mark.parametrize("core_count", [1, 2])
def test_nothing_is_lost_in_many_laps_of_the_queue(plugin, tmp_path, core_count):
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:core_count]))
    command = plugin.command(build_rounds(tmp_path, 2**21))
    run("taskset", "-c", cores, *command, env=plugin.environment(snapshot_every="5ms"))
    assert_rounds(Output(plugin.out), 2**21)


def test_spike_runs_little_past_max_instructions(plugin, tmp_path):
    elf = build_rounds(tmp_path, 2**16)
    assert plugin.run(elf).stdout == b"done\n"
    whole = Output(plugin.out)
    printing = sum(cost for stack, cost in whole.folded.items() if ";board_" in stack)
    limit = whole.totals["instructions"] - printing - 15_000
    assert plugin.run(elf, max_instructions=limit).stdout == b""
    assert Output(plugin.out).totals["instructions"] == limit


def build_extension(spike, library, *arguments, fitting=True):
    """If not `fitting`, with the other std::string than Spike's, which shifts its members."""
    headers = Path(spike).resolve().parent.parent / "include"
    old_strings = b"htif_tC1ERKSt6vectorISs" in run("nm", "-D", spike).stdout
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={int(old_strings != fitting)}"
    run("c++", "-std=c++20", "-shared", "-fPIC", abi, "-I", headers, *arguments, "-o", library)


@pytest.fixture(scope="module")
def answer_extension(spike, tmp_path_factory):
    library = tmp_path_factory.mktemp("answer") / "answer.so"
    build_extension(spike, library, SOURCES / "answer_extension.cpp")
    return [f"--extlib={library}", "--extension=answer"]


@pytest.mark.parametrize("ours_first", [True, False])
def test_registers_written_by_any_extension(plugin, answer_extension, tmp_path, ours_first):
    sources = SOURCES / "registers.c", TRAP_ENTRY
    elf = firmware.build(tmp_path / "fw.elf", *sources, isa="rv64imafdc", flags="-O2 -mabi=lp64d")
    spike, *ours = plugin.command()
    extensions = ours + answer_extension if ours_first else answer_extension + ours
    run(spike, *extensions, elf, env=plugin.environment())
    seen = Output(plugin.out)
    calls = {stack: cost for stack, cost in seen.folded.items() if stack.endswith(";trap_entry")}
    path = "_start;main;make_calls;[ecall {}];trap_entry"
    assert set(calls) == {path.format(number) for number in (11, 22, 42)}
    assert len(set(calls.values())) == 1
    assert seen.functions["make_calls"]["self_instructions"] == 3 * (3 + 3 + 1 + 1)


def test_leaves_the_commit_log_as_it_is(plugin, programs, tmp_path):
    arguments = ["--isa=rv32imac_zicsr", "--log-commits", firmware.corpus_elf("traps-rv32")]
    run(plugin.spike, f"--log={tmp_path / 'alone.log'}", *arguments)
    seen = plugin.profile(f"--log={tmp_path / 'beside.log'}", *arguments)
    run("cmp", tmp_path / "alone.log", tmp_path / "beside.log")
    logged = programs.profile(tmp_path / "log", arguments[-1], "--input", tmp_path / "alone.log")
    assert_same(seen, logged)


@pytest.mark.parametrize(
    "region", [{"only": "fib"}, {"start": "qsort", "stop": "fib"}, {"from": 1000, "to": 5000}]
)
def test_regions(same_as_log, plugin, region):
    whole = plugin.profile(CALLS).totals["instructions"]
    assert 0 < same_as_log(CALLS, **region).totals["instructions"] < whole


def test_hart_ids_are_spikes(same_as_log):
    seen = same_as_log("--hartids=0,1,3", "--instructions=30000", firmware.corpus_elf("harts-rv64"))
    assert {stack.split(";")[0] for stack in seen.folded} == {"[hart 0]", "[hart 1]", "[hart 3]"}


def test_named_in_the_isa_string(plugin):
    isa = "--isa=rv64imac_zicsr_xrvprof"
    run(plugin.spike, f"--extlib={plugin.library}", isa, CALLS, env=plugin.environment())
    assert Output(plugin.out).functions["fib"]["calls"] == 1973


@pytest.mark.parametrize("endless", ["-DSPIN"], indirect=True)
def test_max_instructions_ends_spike(plugin, endless):
    assert plugin.profile(endless, max_instructions=123_456).totals["instructions"] == 123_456
    assert Output(plugin.out).json["ending"] == "limit"


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU, signal.SIGUSR2]
)
def test_a_signal_ends_spike_and_leaves_the_profile(plugin, endless, ending):
    with plugin.running(plugin.command(endless)) as process:
        process.send_signal(ending)
        assert process.wait(60) == 0
    assert Output(plugin.out).functions["hang"]["calls"] == 1
    assert Output(plugin.out).warnings == [f"{ending.name} stopped the run before its end"]
    assert Output(plugin.out).json["ending"] == "signal"


def test_signals_that_come_together_end_spike_once(plugin, endless):
    with plugin.running(plugin.command(endless)) as process:
        for number in (
            signal.SIGSTOP,
            signal.SIGINT,
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGCONT,
        ):
            process.send_signal(number)
        assert process.wait(60) == 0
    assert len(list(plugin.out.iterdir())) == 5


def test_harts_past_the_limit_are_named_at_the_start(plugin):
    done = plugin.run("-p2", firmware.corpus_elf("harts-rv64"), max_harts=1)
    assert done.stderr.startswith(b"rvprof: Spike has more harts than max-harts=1")


def test_snapshot_on_sigusr1(plugin, endless):
    with plugin.running(plugin.command(endless), snapshot_every=0) as process:
        process.send_signal(signal.SIGUSR1)
        wait_for_snapshot(plugin.out)
        assert process.poll() is None
    assert Output(plugin.out).functions["hang"]["calls"] == 1


def test_snapshots_by_the_clock(plugin, endless):
    with plugin.running(plugin.command(endless), snapshot_every="0.1s"):
        wait_for_snapshot(plugin.out)
    assert Output(plugin.out).totals["instructions"] > 0
    assert Output(plugin.out).json["ending"] == "snapshot"


def wait_for_snapshot(folder):
    files = [folder / "profile.json", folder / "profile.folded"]
    wait_until(lambda: all(file.exists() for file in files), "there is a snapshot")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"elf": "missing.elf"}, "missing.elf"),
        ({"max_depth": "deep"}, "RVPROF_MAX_DEPTH"),
        ({"out": "/dev/null/out"}, "/dev/null/out"),
    ],
)
def test_a_failure_is_one_line_and_spike_runs_on(plugin, options, cause):
    done = plugin.run(CALLS, **options)
    assert done.stdout.startswith(b"result: 610 1")
    [line] = done.stderr.decode().splitlines()
    assert cause in line


def test_keeps_the_firmwares_exit_status(plugin, tmp_path):
    (tmp_path / "fail.c").write_text("int main(void) { return 7; }")
    plugin.run(firmware.build(tmp_path / "fail.elf", tmp_path / "fail.c", isa="rv64imac"), status=7)
    assert Output(plugin.out).functions["main"]["calls"] == 1
    assert Output(plugin.out).json["ending"] == "failed"


@pytest.mark.parametrize("endless", ["-DSPIN"], indirect=True)
@pytest.mark.parametrize("crash", [signal.SIGSEGV, signal.SIGABRT])
def test_a_spike_that_crashes_has_failed(plugin, endless, crash):
    with plugin.running(
        ["sh", "-c", 'ulimit -c 0; exec "$@"', "-", *plugin.command(endless)]
    ) as process:
        process.send_signal(crash)
        assert process.wait(60) != 0
    assert Output(plugin.out).json["ending"] == "failed"


@pytest.mark.parametrize("endless", ["-DSLEEP"], indirect=True)
def test_a_failed_last_write_fails_the_run(plugin, endless):
    with plugin.running(plugin.command(endless)) as process:
        plugin.out.rmdir()
        plugin.out.write_text("no longer a folder")
        process.terminate()
        assert process.wait(60) == 1


def test_rvprof_live_loads_it(plugin, programs, tmp_path):
    arguments = ["--spike-plugin", "--only=fib", CALLS, "--", plugin.spike, CALLS]
    assert_same(programs.profile(tmp_path / "live", *arguments), plugin.profile(CALLS, only="fib"))


def rebuild(plugin, library, *flags, fitting=True):
    root = firmware.ROOT
    sources = [*(root / "host/spike_plugin").glob("*.cpp"), library]
    flags += tuple(f"-I{root / folder}" for folder in ("host", "hook", "hook/include"))
    flags += ("-ldw", "-lelf", "-lcjson", "-lz", "-lzstd", "-liberty")
    plugin.library = plugin.folder / "rebuilt.so"
    build_extension(plugin.spike, plugin.library, *sources, *flags, fitting=fitting)


@pytest.mark.slow
def test_the_queue_under_thread_sanitizer(plugin, programs, tmp_path):
    """A race makes the exit status 66. Older runtimes need fixed addresses."""
    rebuild(plugin, programs.build / "tests/threads/librvprof_tsan.a", "-fsanitize=thread", "-O1")
    runtime = run("c++", "-print-file-name=libtsan.so").stdout.decode().strip()
    command = ["setarch", "-R", "env", f"LD_PRELOAD={runtime}"]
    command += plugin.command(build_rounds(tmp_path, 2**19))
    run(*command, env=plugin.environment(snapshot_every="5ms"))
    assert_rounds(Output(plugin.out), 2**19)
    run(*command, env=plugin.environment(max_instructions=3_000_000))
    assert Output(plugin.out).totals["instructions"] == 3_000_000


@pytest.mark.slow
def test_refuses_a_spike_that_it_was_not_built_for(plugin, programs):
    rebuild(plugin, programs.build / "librvprof.a", fitting=False)
    done = plugin.run(CALLS)
    assert b"built for another Spike" in done.stderr
    assert done.stdout.startswith(b"result: 610 1")


@pytest.mark.slow
@pytest.mark.parametrize("headers", [None, "#error A Spike of another age"])
def test_rvprof_builds_without_headers_that_fit(tmp_path, headers):
    for folder in ("bin", "include/riscv"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "bin/spike").touch(mode=0o755)
    for name in ("extension.h", "processor.h", "sim.h") if headers else ():
        (tmp_path / "include/riscv" / name).write_text(headers)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    done = run("cmake", "-S", firmware.ROOT, "-B", tmp_path / "build", "-GNinja", env=environment)
    assert b"No Spike plugin" in done.stdout + done.stderr
    targets = run("ninja", "-C", tmp_path / "build", "-t", "targets").stdout
    assert b"rvprof_shared" in targets and b"rvprof_spike" not in targets


@pytest.mark.parametrize("endless", ["-DSPIN"], indirect=True)
def test_ctrl_c_returns_to_the_debug_prompt(plugin, endless):
    keyboard, terminal = os.openpty()  # The prompt reads from stderr.

    def type_at_prompt(line):
        shown = b""
        while not shown.endswith(b"(spike) "):
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 4096)
        os.write(keyboard, line + b"\n")

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(
        plugin.command("-d", endless), env=plugin.environment(), **streams
    ) as spike:
        try:
            type_at_prompt(b"rs")
            assert spike.stdout.readline() == b"ready\n"
            spike.send_signal(signal.SIGINT)
            type_at_prompt(b"quit")
            assert spike.wait(60) == 0
        finally:
            spike.kill()
            os.close(keyboard)
            os.close(terminal)
    assert Output(plugin.out).json["ending"] == "finished"
    assert Output(plugin.out).functions["hang"]["calls"] == 1


@pytest.mark.parametrize("steps", [3, 101, 102, 103])
def test_quitting_at_the_debug_prompt_keeps_the_open_block(plugin, tmp_path, steps):
    commands = tmp_path / "commands"
    commands.write_text(f"rs {steps}\nquit\n")
    output = plugin.profile("-d", f"--debug-cmd={commands}", CALLS)
    assert output.totals["instructions"] == steps
