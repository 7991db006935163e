"""Checks that each folder includes only from those above it in docs/architecture.md, and that no
struct, union or enum tag has two meanings."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def include_faults() -> list[str]:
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
    return faults


def tag_faults() -> list[str]:
    """Like a static function, a tag without the prefix that no header defines is its file's own."""
    definitions: dict[str, list[Path]] = {}
    for folder in ("hook", "host", "rtl_harness"):
        for source in sorted((ROOT / folder).rglob("*.[ch]*")):
            for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", source.read_text()):
                definitions.setdefault(tag, []).append(source.relative_to(ROOT))
    return [
        f"the tag {tag} is defined more than once: {', '.join(map(str, sources))}"
        for tag, sources in definitions.items()
        if len(sources) > 1
        and (tag.startswith("rvp") or any(source.suffix == ".h" for source in sources))
    ]


def main() -> int:
    faults = include_faults() + tag_faults()
    for fault in faults:
        print(fault)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
