#!/usr/bin/env python3
"""Builds each case of a cases.json, runs it on Spike, and stores ELF, log and true stacks.

Needs riscv64-unknown-elf-gcc with picolibc, zstd, and spike on PATH.

    record.py CORPUS_DIR [CASE...]
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from unwind import Unwinder, fold

BOARD = Path(__file__).resolve().parents[2] / "fixtures" / "corpus" / "src"
PICOLIBC = "/usr/lib/picolibc/riscv64-unknown-elf"
GCC = "riscv64-unknown-elf-gcc"


def build(case: dict[str, Any], sources: Path, elf: Path) -> None:
    isa = case["isa"]
    abi = f"-mabi={'lp64' if '64' in isa else 'ilp32'}"
    common = [abi, "-mcmodel=medany", "-g", f"-I{BOARD}", *case["flags"].split()]
    common += [f"-fdebug-prefix-map={folder}=src" for folder in (BOARD, sources)]
    gcc = [GCC, "--specs=picolibc.specs", "-misa-spec=2.2", f"-march={isa}", *common]
    compiler = gcc
    if "compiler" in case:
        march = f"-march={isa}_zicsr{case.get('extensions', '')}"
        compiler = [
            case["compiler"],
            f"--target=riscv{isa[2:4]}",
            march,
            f"-I{PICOLIBC}/include",
            *common,
        ]
    objects: list[Path] = []
    link: list[str | Path]
    for name in ["start.S", "board.c", *case["sources"]]:
        folder = sources if (sources / name).exists() else BOARD
        objects.append(elf.with_name(name + ".o"))
        subprocess.run([*compiler, "-c", name, "-o", objects[-1]], cwd=folder, check=True)
    if "compiler" in case:
        libgcc = subprocess.check_output([*gcc, "-print-libgcc-file-name"], text=True).strip()
        libc = f"{PICOLIBC}/lib/{isa}/{abi[6:]}/libc.a"
        link = ["ld.lld-19", "--gc-sections", "-T", BOARD / "link.ld", *objects, libc, libgcc]
    else:
        link = [
            *gcc,
            "-nostartfiles",
            "-Wl,--no-warn-rwx-segments",
            "-T",
            BOARD / "link.ld",
            *objects,
        ]
    subprocess.run([*link, "-o", elf], check=True)
    for path in objects:
        path.unlink()


def record(name: str, case: dict[str, Any], corpus: Path) -> None:
    elf = corpus / "data" / f"{name}.elf"
    elf.parent.mkdir(exist_ok=True)
    build(case, corpus / "src", elf)
    isa = f"--isa={case['isa']}_zicsr{case.get('extensions', '')}"
    run = subprocess.run(
        ["spike", isa, "--log-commits", *case.get("spike", "").split(), elf.name],
        cwd=elf.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if case.get("merged") else subprocess.PIPE,
        check=True,
        timeout=120,
    )
    log = run.stdout if case.get("merged") else run.stderr
    subprocess.run(["zstd", "-qf19", "-o", elf.with_suffix(".log.zst")], input=log, check=True)
    stacks = fold(Unwinder(str(elf), {"_start", *case.get("roots", [])}), log.decode().splitlines())
    elf.with_suffix(".folded").write_text("".join(f"{s} {n}\n" for s, n in sorted(stacks.items())))
    unknown = sum(n for stack, n in stacks.items() if stack.startswith("?"))
    print(f"{name}: {stacks.total()} instructions, {len(stacks)} stacks, {unknown} not unwound")


def main() -> None:
    corpus = Path(sys.argv[1]).resolve()
    for name, case in json.loads((corpus / "cases.json").read_text()).items():
        if name in sys.argv[2:] or not sys.argv[2:]:
            record(name, case, corpus)


if __name__ == "__main__":
    main()
