"""The benchmarks' results, as Markdown."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

HEADER = (
    "| What | Against | Measured | Limit | Aim | Meets | Behind the figure |\n" + "|---" * 7 + "|"
)


@dataclass
class Row:
    what: str
    against: str
    value: float
    form: str  # How the value and its limits are written, such as "{}x".
    detail: str
    limit: float | None = None
    aim: float | None = None
    higher_is_better: bool = False

    def verdict(self) -> str:
        sign = -1 if self.higher_is_better else 1
        for name, limit in (("aim", self.aim), ("limit", self.limit)):
            if limit is not None and sign * self.value <= sign * limit:
                return name
        return "" if self.limit is None else "**neither**"

    def __str__(self) -> str:
        measured = self.form.format(f"{self.value:.{2 if self.value < 10 else 1}f}")
        limits = ["" if n is None else self.form.format(f"{n:g}") for n in (self.limit, self.aim)]
        cells = [self.what, self.against, measured, *limits, self.verdict(), self.detail]
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def hardware() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = models[0] if models else platform.machine()
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    load = os.getloadavg()[0]
    return f"{processor}, {os.cpu_count()} cores, {system}; load {load:.1f} at the start."
