"""The kernel of fixtures/spaces, which runs alpha and beta twice each. Here both have a function
named work, at one address."""

import json
import re

from support.programs import run
from support.spaces import PROGRAMS, build_host, build_programs

ISA = "--isa=rv64imac_zicsr_zifencei"


def work_of(name):
    """The instructions in work, in one run of a program."""
    calls, steps = PROGRAMS[name]
    return calls * 2 * (steps + 1)


def cost_of(name):
    """Those of the whole run in user mode. An ecall does not retire."""
    return 7 + 4 * PROGRAMS[name][0] + work_of(name)


class System:
    def __init__(self, programs, spike, folder):
        self.programs, self.spike, self.folder = programs, spike, folder
        flags = ["-DPROCESS", "-Wl,-e,0x10000", "-UWORK", "-DWORK=work"]
        self.alpha, self.beta = build_programs(folder, 0x10000, *flags)
        self.kernel = build_host(folder, "kernel.c")
        log = run(spike, ISA, "--log-commits", self.kernel).stderr.decode()
        self.retired = re.findall(r"^core +0: (\d) (0x\w+)", log, re.MULTILINE)
        self.output = self.profile("both", self.alpha, self.beta)
        self.out = self.output.folder

    def profile(self, name, *arguments):
        command = [self.spike, ISA, self.kernel]
        return self.programs.profile(self.folder / name, self.kernel, *arguments, "--", *command)

    def text(self, *arguments, **options):
        done = self.programs.rvprof(*arguments, **options)
        return (done.stdout + done.stderr).decode()

    def filtered(self, *flags, source=None):
        """As it loads again."""
        path = self.folder / "filtered.json"
        self.programs.rvprof("export", source or self.out, *flags, "-o", path)
        return json.loads(self.programs.rvprof("export", path, "--format=json").stdout)


def with_threads(system, path, processes, threads):
    """Divides beta's cost among many threads, of which each costs 1 but the first."""
    profile = json.loads(json.dumps(system.output.json))
    own = [row for row in profile["threads"] if row["program"] == "beta.elf"]
    rows = [
        own[0] | {"process": process + 1, "thread": thread + 1, "instructions": 1}
        for process in range(processes)
        for thread in range(threads)
    ]
    rows[0]["instructions"] += sum(row["instructions"] for row in own) - len(rows)
    profile["threads"] = [row for row in profile["threads"] if row not in own] + rows
    path.write_text(json.dumps(profile))
    return path
