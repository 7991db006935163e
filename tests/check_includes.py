"""Checks that each folder includes only from those above it in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    page = (ROOT / "docs" / "architecture.md").read_text()
    folders: list[str] = re.findall(r"(?m)^\| `((?:hook|host)/\w+|rtl_harness)` \|", page)
    rank = {Path(folder).name: position for position, folder in enumerate(folders)}
    faults = [
        f"{folder.relative_to(ROOT)}: not in docs/architecture.md"
        for folder in [*ROOT.glob("hook/*/"), *ROOT.glob("host/*/")]
        if folder.name not in rank
    ]
    for position, folder in enumerate(folders):
        for source in (ROOT / folder).rglob("*.[ch]*"):
            faults += [
                f"{source.relative_to(ROOT)}: includes from {included}/, which lies below it"
                for included in re.findall(r'#include "(\w+)/', source.read_text())
                if rank.get(included, 0) > position
            ]
    for fault in faults:
        print(fault)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
