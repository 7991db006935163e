"""The DPI glue when an allocation fails: the simulation goes on, and nothing is silently wrong."""

import json

from support.firmware import ROOT
from support.programs import run


def test_each_allocation_in_turn(programs, tmp_path):
    library, caller = tmp_path / "failing.so", tmp_path / "caller"
    link = [f"-L{programs.build}/hook", "-lrvprof", f"-Wl,-rpath,{programs.build}/hook"]
    run("cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/support/failing_malloc.c")
    run("cc", ROOT / "tests/probes/dpi_caller.c", *link, "-o", caller)

    outcomes = set()
    for number in range(1, 120):
        out = tmp_path / str(number)
        environment = {"LD_PRELOAD": str(library), "FAILING_ALLOCATION": str(number)}
        said = run(caller, f"+rvprof_out={out}", "+rvprof_quiet", env=environment).stderr
        written = (out / "profile.json").exists()
        outcomes.add(written)
        totals = json.loads((out / "profile.json").read_text())["totals"] if written else None
        is_right = totals == {"instructions": 10, "cycles": 19, "misses": 1}
        assert is_right or b"memory" in said or b"cannot start a thread" in said, (number, said)
    assert outcomes == {False, True}
