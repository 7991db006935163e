"""Runs rvprof's programs and reads what they write."""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path


def run(*command, status=0, timeout=300, **options):
    """Runs a command, captures its output as bytes, and checks its exit status unless None."""
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=timeout, **options)
    output = (done.stdout[-2000:] + done.stderr[-4000:]).decode(errors="replace")
    assert status is None or done.returncode == status, f"exit status {done.returncode}\n{output}"
    return done


def read_folded(path):
    stacks = Counter()
    for line in Path(path).read_text().splitlines():
        stack, cost = line.rsplit(" ", 1)
        stacks[stack] += int(cost)
    return stacks


class Output:
    """An output folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.json = json.loads((self.folder / "profile.json").read_text())
        self.folded = read_folded(self.folder / "profile.folded")
        self.functions = {function["name"]: function for function in self.json["functions"]}
        self.totals = self.json["totals"]
        self.warnings = self.json["warnings"]


@dataclass
class Programs:
    build: Path

    def live(self, *arguments, **options):
        return run(self.build / "rvprof-live", *arguments, **options)

    def rvprof(self, *arguments, **options):
        return run(self.build / "rvprof", *arguments, **options)

    def profile(self, folder, *arguments, **options):
        """Runs rvprof-live into `folder` and reads the result."""
        self.live("-o", folder, *arguments, **options)
        return Output(folder)
