"""Under a limit on address space, a run is either refused at its start or writes its profile."""

import json
import resource

import pytest
from support.live import ELF, log

CALL, RETURN, NOP = 0x000780E7, 0x00008067, 0x13
COUNT = 300_000
TABLES = [f"--max-contexts={COUNT}", f"--max-addresses={COUNT * 3}", "--max-depth=20", "--quiet"]


def many_paths():
    """Each of 300 functions calls each of 1,000, so there are as many pairs as paths."""
    for caller in range(COUNT // 1000):
        yield 0x1000 + 4 * caller, CALL
        start = 0x100000 + 0x2000 * caller
        for leaf in range(1000):
            yield start + 4 * leaf, CALL
            yield 0x4000000 + 64 * leaf, NOP
            yield 0x4000004 + 64 * leaf, RETURN
        yield start + 4000, RETURN


def many_addresses():
    return ((0x100000 + 4 * i, NOP) for i in range(COUNT * 3))


def limited(mib):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20))


def least_mib_to_start(programs, folder, *arguments):
    refused, enough = 64, 8192
    while enough - refused > 1:
        mib = (refused + enough) // 2
        options = {"input": log(10), "preexec_fn": limited(mib), "status": None}
        done = programs.live("-o", folder, *arguments, **options)
        assert done.returncode == 0 or b"max-addresses" in done.stderr
        refused, enough = (mib, enough) if done.returncode else (refused, mib)
    assert 65 < enough < 8192
    return enough


@pytest.mark.parametrize("records", [many_paths, many_addresses])
def test_full_tables_are_written_under_the_tightest_limit(programs, tmp_path, records):
    lines = [f"{cycle} {pc:#x} {word:#x}\n" for cycle, (pc, word) in enumerate(records(), 1)]
    limit = limited(least_mib_to_start(programs, tmp_path / "trial", *TABLES))
    flags = "--format=plain", "--snapshot-every=10ms"
    trace = "".join(lines).encode()
    programs.live("-o", tmp_path, *TABLES, *flags, input=trace, preexec_fn=limit)
    profile = json.loads((tmp_path / "profile.json").read_text())
    assert profile["totals"]["instructions"] == len(lines)
    assert max(len(profile["contexts"]), len(profile["locations"]) // 3) >= COUNT


def test_the_defaults_are_refused_with_advice_or_write(programs, tmp_path):
    least_mib_to_start(programs, tmp_path, ELF)
