"""A real Linux on Spike, against its programs' own counts and against DWARF."""

import subprocess
from functools import cache

import linux_check
import pytest
from support.linux import BENCHMARK_RUNS, Linux, reported_calls
from support.programs import Output

pytestmark = pytest.mark.slow

# Debian's OpenSBI, dynamic loader and libc are stripped.
ABOUT_STRIPPED_FILES = {"debug-file-missing", "stripped-elf"}
AS_DWARF_SEES_IT = ("--tail-calls=replace", "--no-inlines")
FILES = {"init", "primes", "sorter", "threads", "pie", "libdigest.so"}
BOOTS = [(1, "--spike-plugin"), (2, "--spike-plugin"), (2, "--format=spike")]


@pytest.fixture(scope="module")
def linux(programs):
    return Linux(programs.build)


@pytest.fixture(scope="module")
def boot(programs, spike, linux, tmp_path_factory):
    @cache
    def boot(harts, *options, pie_runs=2):
        """The profile, and the calls that the programs have counted."""
        out = tmp_path_factory.mktemp("linux")
        files = [*linux.elfs, f"--sysroot={linux.root}"]
        command = linux.command(spike, harts=harts, pie_runs=pie_runs)
        done = programs.live(
            "-o", out, *files, *options, "--", *command, stdin=subprocess.DEVNULL, timeout=1200
        )
        return Output(out), reported_calls(done.stdout.decode())

    return boot


@pytest.fixture(scope="module")
def true_stacks(linux, spike):
    return cache(lambda harts: linux_check.true_stacks(linux, spike, harts))


def assert_exact(output, reported):
    files = [elf["path"].split("/")[-1] for elf in output.json["elfs"]]
    calls = {(files[f["elf"]], f["name"]): f["calls"] for f in output.json["functions"] if f["elf"]}
    expected = {(file, name): n for file, counts in reported.items() for name, n in counts.items()}
    assert {file for file, _ in expected} == FILES
    assert {function: calls.get(function) for function in expected} == expected
    unknown = sum(count for stack, count in output.folded.items() if "[unknown]" in stack)
    assert unknown < 0.005 * output.folded.total()
    assert {doubt["code"] for doubt in output.json["doubts"]} <= ABOUT_STRIPPED_FILES


@pytest.mark.parametrize(("harts", "source"), BOOTS)
def test_calls_are_the_programs_own(boot, harts, source):
    assert_exact(*boot(harts, source, *AS_DWARF_SEES_IT))


@pytest.mark.parametrize(("harts", "source"), BOOTS)
def test_stacks_are_those_of_dwarf(boot, linux, true_stacks, harts, source):
    output, _ = boot(harts, source, *AS_DWARF_SEES_IT)
    assert linux_check.judge(linux, true_stacks(harts), output.folded) == []


@pytest.mark.parametrize(("harts", "source"), BOOTS)
def test_traps_stand_under_the_code_that_raised_them(boot, harts, source):
    output, reported = boot(harts, source, *AS_DWARF_SEES_IT)

    def callees(name):
        return {callee["name"]: callee["calls"] for callee in output.functions[name]["callees"]}

    assert callees("touch_page")["[exception]"] == reported["primes"]["touch_page"]
    assert callees("syscall")["[syscall getppid]"] == reported["primes"]["ask_parent"]
    [signal] = [f for f in output.json["pseudo_functions"] if f["name"] == "[signal]"]
    assert signal["calls"] == reported["threads"]["on_signal"]
    assert output.functions["__vdso_rt_sigreturn"]["calls"] == signal["calls"]
    assert output.functions["digest@plt"]["calls"] == reported["libdigest.so"]["digest"]


def test_tasks_are_named_after_programs_and_kernel_threads(boot):
    output, _ = boot(1, "--spike-plugin", *AS_DWARF_SEES_IT)
    starts = {task["name"]: task["starts"] for task in output.json["task_instances"]}
    assert {"kernel_init", "kthreadd", "worker_thread", "threads/2", "threads/4"} <= set(starts)
    # The program `threads` forks once.
    assert [starts[name] for name in ("primes", "sorter", "threads", "pie")] == [1, 1, 2, 2]


def test_data_is_each_processs_own(boot):
    """A function adds one to its counter, and `main` reads that to print it."""
    output, reported = boot(1, "--spike-plugin", "--data")
    stores = {datum["name"]: datum["stores"] for datum in output.json["data"]}
    for file in ("primes", "sorter", "pie", "libdigest.so"):
        assert {name: stores[f"{name}_calls"] for name in reported[file]} == reported[file]


def test_many_runs_of_one_program_fill_no_table(boot):
    assert_exact(*boot(1, "--spike-plugin", pie_runs=BENCHMARK_RUNS))


def test_each_process_is_a_row_with_its_threads(boot):
    output, _ = boot(1, "--spike-plugin", *AS_DWARF_SEES_IT)
    threads = {(row["program"], row["process"], row["thread"]) for row in output.json["threads"]}
    # `threads` has two workers and a watcher, and forks once. `init` forks five times.
    assert threads == {
        *(("threads", 1, thread) for thread in (1, 2, 3, 4)),
        *(("init", process, 1) for process in range(1, 7)),
        *((program, process, 1) for program in ("threads", "pie") for process in (1, 2)),
        *((program, 1, 1) for program in ("primes", "sorter")),
    }
    tasks = [task for task in output.json["task_instances"] if "program" in task]
    assert sum(row["instructions"] for row in output.json["threads"]) == sum(
        task["cost"]["instructions"] for task in tasks
    )
    modes, elfs = (
        {row["name"]: row["cost"]["instructions"] for row in output.json[key]}
        for key in ("mode_shares", "elf_shares")
    )
    assert modes["supervisor"] == elfs["vmlinux"]
    assert modes["machine"] == elfs["fw_jump.elf"] + elfs["[no ELF]"]


def test_the_report_of_many_runs_is_under_15_mb(boot):
    output, _ = boot(1, "--spike-plugin", pie_runs=BENCHMARK_RUNS)
    assert (output.folder / "profile.html").stat().st_size < 15e6
