"""Drives tests/rtl/replay.cpp: monitors with no core behind them, in a testbench that obeys."""

import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

from support import firmware
from support.cores import HARNESS, Cores, locked
from support.programs import run

WIDE, WIDE_SECOND, PLAIN, COUNTING, CVA6, CVA6_SECOND, PC_ONLY = range(7)
SOURCES = firmware.ROOT / "tests" / "rtl"
COMMIT = re.compile(
    rb"core +(\d+): \d 0x(\w+) \(0x(\w+)\)(?:.*? x ?(\d+) +0x(\w+))?",
)


def build(cores: Cores, threads=1, verilator="verilator"):
    name = f"replay-{threads}" + "-other" * (verilator != "verilator")
    options = ["--threads", threads, "-Wno-UNOPTTHREADS"]
    with locked(cores.build / "models" / name) as folder:
        sources = [HARNESS / "rvprof_monitor.sv", HARNESS / "rvprof_bind_cva6.sv"]
        sources += [SOURCES / name for name in ("cva6_rvfi.sv", "replay.sv", "replay.cpp")]
        return cores.verilate(folder, "replay", "-Wall", *options, *sources, verilator=verilator)


def build_for_icarus(cores: Cores, folder):
    """A program that takes the same scripts, but for CVA6's channels and what needs C++."""
    sources = [SOURCES / "replay.v", HARNESS / "rvprof_monitor.v"]
    return cores.icarus(folder / "replay", "-g2001", "-Wall", *sources)


def digits(field):
    return field if isinstance(field, str) else f"{field:x}"


@dataclass
class Record:
    """Under Icarus, a field may also be hexadecimal digits with x or z among them."""

    pc: int
    insn: int = 0
    rd: int = 0
    value: int = 0
    hart: int = 0
    valid: bool = True
    trap: bool = False
    intr: bool = False

    def on(self, channel):
        """The command that presents this record in the coming cycle."""
        fields = [channel, self.hart, self.pc, self.insn, self.rd, self.value]
        fields += [self.valid, self.trap, self.intr]
        return "record " + " ".join(map(digits, fields)) + "\n"


def one_a_cycle(records, channel=PLAIN):
    return "".join(record.on(channel) + "tick 1\n" for record in records)


def log_records(log):
    """The records in a commit log of Spike's."""
    return [
        Record(int(pc, 16), int(insn, 16), int(rd or 0), int(value or "0", 16), int(hart))
        for hart, pc, insn, rd, value in COMMIT.findall(log)
    ]


def corpus_records(case):
    return log_records(firmware.corpus_log(case))


def play(model, script, *plusargs, **options):
    """Runs a script to its end, and returns what was printed on stderr."""
    return run(model, *plusargs, input=script.encode(), **options).stderr.decode()


@contextmanager
def started(model, script, *plusargs):
    """A running testbench whose script has said "ready". It takes more commands on stdin."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([model, *plusargs], text=True, **pipes) as process:
        try:
            process.stdin.write(script)
            process.stdin.flush()
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
