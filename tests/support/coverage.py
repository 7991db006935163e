"""Reads lcov's tracefiles, and holds them to the rules at which genhtml 2 stops."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Source:
    path: Path
    lines: dict = field(default_factory=dict)
    starts: dict = field(default_factory=dict)
    calls: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)  # By line: a count, or None, for each direction.
    totals: dict = field(default_factory=dict)

    def check(self):
        assert set(self.lines) <= set(range(1, len(self.path.read_bytes().splitlines()) + 1))
        for line, counts in self.branches.items():
            assert {count is None for count in counts} == {self.lines[line] == 0}, line
        for name, start in self.starts.items():
            end = min((line for line in self.starts.values() if line > start), default=2**32)
            hit = any(count for line, count in self.lines.items() if start <= line < end)
            assert hit == bool(self.calls[name]), name
        directions = [count for counts in self.branches.values() for count in counts]
        for key, counts in [
            ("L", self.lines.values()),
            ("FN", self.calls.values()),
            ("BR", directions),
        ]:
            assert self.totals.get(key + "F", 0) == len(counts)
            assert self.totals.get(key + "H", 0) == sum(map(bool, counts))


def read_lcov(text, check=True):
    """Each source, by its base name."""
    sources = {}
    for row in text.splitlines():
        key, _, value = row.partition(":")
        first, _, rest = value.partition(",")
        if key == "SF":
            assert Path(value).name not in sources
            source = sources[Path(value).name] = Source(Path(value))
        elif key == "DA":
            source.lines[int(first)] = int(rest)
        elif key == "FN":
            assert rest not in source.starts
            source.starts[rest] = int(first)
        elif key == "FNDA":
            source.calls[rest] = int(first)
        elif key == "BRDA":
            count = rest.split(",")[2]
            source.branches.setdefault(int(first), []).append(None if count == "-" else int(count))
        elif key == "end_of_record":
            if check:
                source.check()
        elif key != "TN":
            source.totals[key] = int(value)
    return sources
