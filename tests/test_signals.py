"""rvprof_signals, as the simulator's own waveform shows it."""

import re
from bisect import bisect

import pytest
from support import replay
from support.cores import HARNESS, locked
from support.firmware import TOOLCHAIN, corpus_elf
from support.programs import run

RECORDS = 30000
LONG_NAME = "walk_" + "0123456789" * 8


@pytest.fixture(scope="module", params=["verilator", "icarus"])
def model(request, cores, tmp_path_factory):
    suffix = ".sv" if request.param == "verilator" else ".v"
    sources = [HARNESS / f"rvprof_{name}{suffix}" for name in ("monitor", "signals")]
    sources.append(replay.SOURCES / "waves.v")
    if request.param == "icarus":
        model = tmp_path_factory.mktemp("icarus") / "waves"
        return cores.icarus(model, "-g2001", "-Wall", f"-Pwaves.RECORDS={RECORDS}", *sources)
    with locked(cores.build / "models" / "waves") as folder:
        options = [
            "--main",
            "--timing",
            "--trace",
            f"-GRECORDS={RECORDS}",
            "-CFLAGS",
            "-std=gnu++20",
        ]
        return cores.verilate(folder, "waves", *options, *sources)


def play(model, folder, *plusargs):
    """The records, and each signal's text at each rising edge."""
    records = replay.corpus_records("rtos-rv32")[:RECORDS]
    lines = [f"{r.pc:08x}{r.insn:08x}{r.rd:08x}{r.value:08x}\n" for r in records]
    (folder / "records.hex").write_text("".join(lines))
    run(model, *plusargs, cwd=folder)
    header, body = (folder / "waves.vcd").read_text().split("$enddefinitions")
    codes = {
        name: code for code, name in reversed(re.findall(r"\$var \w+ +\d+ (\S+) (\w+)", header))
    }
    values, edges = {}, []
    for line in body.splitlines():
        if line == "1" + codes["clk"]:
            names = ("function_name", "task_name", "absent_name")
            edges.append({name: values[codes[name]] for name in names})
        elif match := re.fullmatch(r"b([01]+) (\S+)", line):
            values[match[2]] = int(match[1], 2).to_bytes(64).lstrip(b"\0").decode("latin-1")
    return records, edges


def test_the_names_follow_each_record(model, tmp_path):
    elf = tmp_path / "fw.elf"
    run(TOOLCHAIN + "objcopy", f"--redefine-sym=walk={LONG_NAME}", corpus_elf("rtos-rv32"), elf)
    symbols = run(TOOLCHAIN + "readelf", "-Ws", elf).stdout.decode()
    functions = sorted(re.findall(r"(\w{8}) +\d+ FUNC .* (\w+)", symbols))
    records, edges = play(model, tmp_path, f"+rvprof_elf={elf}")

    assert [edge["function_name"] for edge in edges[:2]] == ["", ""]
    tasks = {}
    for record, edge in list(zip(records, edges[2::2], strict=True))[5:]:  # After the boot ROM.
        name = functions[bisect(functions, (f"{record.pc:08x}", "~")) - 1][1]
        assert edge["function_name"] == name[:64]
        tasks.setdefault(name, set()).add(edge["task_name"])
    assert [tasks[name] for name in ("main", LONG_NAME, "filter")] == [
        {"_start"},
        {"walker"},
        {"cruncher"},
    ]
    assert {edge["absent_name"] for edge in edges} == {""}


def test_they_are_empty_while_rvprof_is_off(model, tmp_path):
    _, edges = play(model, tmp_path)
    assert {text for edge in edges for text in edge.values()} == {""}
