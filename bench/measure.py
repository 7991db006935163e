"""Runs a command and measures its time, its memory or its host instructions."""

import re
import resource
import shlex
import statistics
import subprocess
import time
from pathlib import Path


def shell(command: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command}: exit status {done.returncode}\n{done.stderr[-2000:]}")
    return done


def words(*arguments: str | Path | int) -> str:
    """A command for the shell."""
    return shlex.join(map(str, arguments))


def wall_and_cpu_seconds(commands: list[str], runs: int) -> tuple[list[float], list[float]]:
    """Each command's medians. They take turns, so that a drifting host slows all alike."""

    def cpu_so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    walls: list[list[float]] = [[] for _ in commands]
    cpus: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, wall, cpu in zip(commands, walls, cpus, strict=True):
            start, cpu_start = time.perf_counter(), cpu_so_far()
            shell(command)
            wall.append(time.perf_counter() - start)
            cpu.append(cpu_so_far() - cpu_start)
    return list(map(statistics.median, walls)), list(map(statistics.median, cpus))


def seconds_side_by_side(commands: list[str], runs: int) -> list[float]:
    return wall_and_cpu_seconds(commands, runs)[0]


def output_and_peak_mib(command: str) -> tuple[str, float]:
    """GNU time starts the command, since a child of Python would inherit Python's own peak."""
    done = shell(f"command time -f %M {command}")
    return done.stdout, int(done.stderr.split()[-1]) / 1024


def host_instructions(command: str, report: Path, function: str, inside: bool) -> int:
    """Counted by callgrind, either inside a function and its callees or everywhere else."""
    part = [f"--toggle-collect={function}", f"--collect-atstart={'no' if inside else 'yes'}"]
    callgrind = words("valgrind", "--tool=callgrind", f"--callgrind-out-file={report}", *part)
    shell(f"{callgrind} {command}")
    [total] = re.findall(r"^totals: (\d+)", report.read_text(), re.MULTILINE)
    return int(total)
