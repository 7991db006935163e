"""Drives an rvprof-live that is still running, and compares its profiles with a recorded log's."""

import contextlib
import functools
import subprocess
import time
from pathlib import Path

from support import firmware

CASE = "calls-rv32-O2"
ELF = firmware.corpus_elf(CASE)
ISA = "--isa=rv32imac"


@functools.cache
def log_lines(case=CASE):
    return firmware.corpus_log(case).splitlines(keepends=True)


def log(count=None, case=CASE):
    """The log's first lines, each of which is one instruction."""
    return b"".join(log_lines(case)[:count])


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return result


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [found for child in map(int, children) for found in (child, *descendants(child))]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def running(programs, *arguments, **options):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [programs.build / "rvprof-live", *map(str, arguments)]
    with subprocess.Popen(command, **streams | options) as process:
        try:
            yield process
        finally:
            process.kill()


def feed(process, data):
    """Returns once the data has been read, which a line that passes through after it shows."""
    process.stdin.write(data + b"all read\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"all read\n"
