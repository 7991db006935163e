"""What `./dev demo` shows."""

from support.firmware import ROOT
from support.programs import Output, run

EIGHT_QUEENS_SEARCH_NODES = 2057


def test_the_demo_profiles_both_simulators(programs, spike):
    printed = run(ROOT / "examples" / "demo.sh", programs.build, timeout=900).stdout.decode()
    assert printed.count("8 queens fit in 92 ways") == 2
    for simulator in "ibex", "spike":
        output = Output(programs.build / "demo" / simulator)
        assert f"{output.folder}/profile.html" in printed
        assert output.functions["place_queen"]["calls"] == EIGHT_QUEENS_SEARCH_NODES
        assert "[trap];vectors;on_timer;log_tick;crc32;crc_byte_[i];crc_bit_[i]" in output.folded
        assert output.warnings == []
