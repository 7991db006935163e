"""A program that was built against release 1 works with today's library."""

from support.firmware import FIXTURES
from support.programs import Output, run


def test_a_record_of_release_1(programs, tmp_path):
    link = [f"-L{programs.build}/hook", "-lrvprof", f"-Wl,-rpath,{programs.build}/hook"]
    run("cc", "-Wall", "-Werror", FIXTURES / "release_1" / "caller.c", *link, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)
    output = Output(tmp_path / "rvprof-out")
    assert output.totals == {"instructions": 100, "cycles": 1 + 2 * 99}
    assert output.folded == {"[unknown]": 1 + 2 * 49, "[trap];0x10c8": 2 * 50}
