"""rvprof place: its file is linked with, and the new firmware's log shows what it covers."""

import itertools
import re
from collections import Counter

import pytest
from support import coremark, firmware
from support.coremark import FAST, script_with_fast_memory
from support.programs import run

SOURCES = firmware.FIXTURES / "uses"
SECTIONS = "-O2 -ffunction-sections -fdata-sections"


def symbols_of(elf):
    """The addresses and sizes of each name."""
    symbols = {}
    listed = run("llvm-nm-19", "-S", "--defined-only", elf).stdout.decode()
    for address, size, _, name in map(str.split, listed.splitlines()):
        symbols.setdefault(name, []).append((int(address, 16), int(size, 16)))
    return symbols


def until_exit(log, elf):
    """The firmware spins in board_exit until Spike notices."""
    return (
        log[: log.index(b"0x%x (" % symbols_of(elf)["board_exit"][0][0])].rpartition(b"\n")[0]
        + b"\n"
    )


class Report:
    def __init__(self, done):
        text = done.stdout.decode()
        rows = re.findall(r"(?m)^ *(\d+) +(\d+) +(?:(\d+) +)?(function|variable) +(\S+)$", text)
        self.sizes = {name: int(size) for size, *_, name in rows}
        self.accesses = {name: int(count) for _, count, *_, name in rows}
        self.stalls = {name: int(count) for _, _, count, _, name in rows if count}
        self.bytes = int(re.search(r"at most (\d+) of", text)[1])
        shares = re.findall(r"% of the (.*) \((\d+) of (\d+)\)", text)
        self.shares = {title: (int(part), int(whole)) for title, part, whole in shares}
        self.text = text


@pytest.fixture(scope="module")
def record(programs, spike):
    def profile(elf, *flags):
        log = until_exit(coremark.commit_log(spike, elf), elf)
        programs.live("-o", elf.with_suffix(".out"), *flags, elf, input=log)
        return elf.with_suffix(".out"), log

    return profile


def fast_fetches(log):
    return len(re.findall(rb": 3 0x%x" % (FAST >> 16), log))


def fast_accesses(log):
    return sum(int(address, 16) >= FAST for address in re.findall(rb" mem 0x(\w+)", log))


@pytest.fixture(scope="module")
def small(record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("placed")
    sources = [SOURCES / "placed.c", SOURCES / "namesake.c"]
    run(*coremark.GCC, "-g", *SECTIONS.split(), "-c", *sources, cwd=folder)
    objects = sorted(folder.glob("*.o"))
    return objects, *record(coremark.link(folder / "fw.elf", coremark.GCC, *objects), "--data")


@pytest.mark.parametrize("size", [40, 100, 200, 260, 330, 400, 520, 2048])
def test_what_it_picks_fits_and_moves(programs, record, small, tmp_path, size):
    objects, folder, _ = small
    flags = [f"--size={size}", "--data", "-o", tmp_path / "fast.ld"]
    report = Report(programs.rvprof("place", folder, *flags))
    script = script_with_fast_memory(tmp_path, report.bytes)
    elf = coremark.link(tmp_path / "fast.elf", coremark.GCC, *objects, script=script)
    moved = {name for name, places in symbols_of(elf).items() if min(places) >= (FAST, 0)}
    assert report.bytes <= size and report.sizes and moved - {"zealous"} == set(report.sizes)
    _, log = record(elf)
    assert fast_accesses(log) == report.shares["loads and stores"][0]
    # Longer calls and addresses add instructions.
    assert 1 <= (fast_fetches(log) or 1) / (report.shares["fetches"][0] or 1) < 1.3
    assert ("seldom" in moved) == (size == 2048) and "startle" not in moved


def test_the_choice_is_the_best_there_is(programs, small):
    """Variables do not grow, so every subset can be tried."""
    _, folder, log = small
    symbols = symbols_of(folder.with_suffix(".elf"))
    addresses = Counter(int(address, 16) for address in re.findall(rb" mem 0x(\w+)", log))
    items = []
    for name in ["counter", "total", "bytes", "table", "seldom"]:
        [(start, size)] = symbols[name]
        items.append((-(-size // 4) * 4, sum(addresses[start + i] for i in range(size))))
    subsets = [each for n in range(6) for each in itertools.combinations(items, n)]
    for room in [4, 8, 12, 24, 64, 68, 72, 80, 92, 1292]:
        best = max(sum(n for _, n in each) for each in subsets if sum(s for s, _ in each) <= room)
        report = Report(programs.rvprof("place", folder, f"--size={room}", "--data-only"))
        assert report.shares == {"loads and stores": (best, addresses.total())}


@pytest.mark.parametrize("compiler", [coremark.GCC, coremark.CLANG], ids=["ld", "lld"])
def test_coremark_with_a_fragment(programs, record, tmp_path, compiler):
    objects = coremark.compile_objects(tmp_path, compiler, SECTIONS)
    folder, log = record(coremark.link(tmp_path / "fw.elf", compiler, *objects))
    report = Report(programs.rvprof("place", folder, "--size=2K", "-o", tmp_path / "fast.ld"))
    script = script_with_fast_memory(tmp_path, "2K")
    elf = coremark.link(tmp_path / "fast.elf", compiler, *objects, script=script)
    covered, whole = report.shares["fetches"]
    print(f"{covered / whole:.1%} of the fetches")
    assert whole == log.count(b"\n") and covered > 0.6 * whole and report.bytes > 1900
    assert 1 <= fast_fetches(record(elf)[1]) / covered < 1.01


def test_an_ordering_file(programs, record, small, spike, tmp_path):
    objects, folder, _ = small
    programs.rvprof("place", folder, "--size=300", "-o", tmp_path / "fast.order")
    order = (tmp_path / "fast.order").read_text().split()
    assert order[:2] == ["mix", "busy"]
    assert (
        programs.rvprof("place", folder, "--size=300", "-f", "lld").stdout.decode().split() == order
    )
    flag = "-Wl,--symbol-ordering-file=fast.order,--fatal-warnings"
    elf = coremark.link(tmp_path / "fw.elf", coremark.CLANG, *objects, flag)
    symbols = symbols_of(elf)
    places = [min(symbols[name]) for name in ["_start", *order, "startle"]]
    assert places == sorted(places) and sum(places[-2]) - places[1][0] <= 300
    run(spike, "--isa=rv32imac_zicsr", elf)


def test_stalls_on_ibex(programs, cores, small, tmp_path):
    """There a taken branch or a jump waits, and so does every load and store."""
    output = cores.profile("ibex", small[1].with_suffix(".elf"), tmp_path, "+rvprof_data")
    report = Report(programs.rvprof("place", tmp_path, "--size=4K", "--data", "--by=stalls"))
    assert report.stalls["mix"] > 0 and report.stalls["table"] >= report.accesses["table"] == 1600
    causes = output.json["cycles_by_cause"]
    covered, whole = report.shares["stall cycles of fetches"]
    assert whole == causes["branch"] + causes["jump"] + causes["other"] and covered > 0.98 * whole
    variables = ["counter", "total", "bytes", "table", "seldom"]
    covered, whole = report.shares["stall cycles of loads and stores"]
    assert covered == sum(report.stalls[name] for name in variables) < whole
    assert "main" in report.sizes and "other_mix" in report.sizes


def test_what_cannot_or_must_not_move(programs, record, small, tmp_path):
    done = programs.rvprof("place", small[1], "--size=1M", "--exclude=zeal*", "--exclude=mian")
    assert set(Report(done).sizes) == {"mix", "main", "other_mix"}
    assert b"--exclude=mian names nothing" in done.stderr
    assert set(
        Report(programs.rvprof("place", small[1], "--size=1M", "--focus=other_mix")).sizes
    ) == {"mix", "other_mix"}

    folder, _ = record(firmware.build(tmp_path / "fw.elf", SOURCES / "count_down.S"))
    report = Report(programs.rvprof("place", folder, "--size=0x400"))
    assert not report.sizes and "count_down has " in report.text and "stall" not in report.text
    assert (
        b"again with --data"
        in programs.rvprof("place", folder, "--size=1K", "--data", status=1).stderr
    )
    run(firmware.TOOLCHAIN + "strip", "-g", tmp_path / "fw.elf", "-o", tmp_path / "bare.elf")
    bare = Report(programs.rvprof("place", record(tmp_path / "bare.elf")[0], "--size=1K"))
    assert "may be assembly" in bare.text and "may be assembly" not in report.text
    programs.rvprof("merge", folder, small[1], "-o", tmp_path / "both")
    assert (
        b"several ELFs" in programs.rvprof("place", tmp_path / "both", "--size=1K", status=1).stderr
    )
    one = programs.rvprof(
        "place", tmp_path / "both", "--size=1K", f"--elf={small[1].with_suffix('.elf')}"
    )
    assert "busy" in Report(one).sizes and b"the figures include them" in one.stderr


@pytest.mark.parametrize("compiler", [coremark.GCC, coremark.CLANG], ids=["ld", "lld"])
def test_small_variables_and_names_beyond_ascii_move(programs, record, tmp_path, compiler):
    (tmp_path / "main.c").write_text(
        "volatile int zähler;\n"
        "__attribute__((noinline, hot)) void größe(void) { zähler++; }\n"
        "int main(void) { größe(); return 0; }\n"
    )
    run(*compiler, "-g", *SECTIONS.split(), "-msmall-data-limit=0", "-c", "main.c", cwd=tmp_path)
    folder, _ = record(coremark.link(tmp_path / "fw.elf", compiler, "main.o"), "--data")
    done = programs.rvprof("place", folder, "--size=1K", "--data", "-o", tmp_path / "fast.ld")
    assert (b"-msmall-data-limit=0" in done.stdout) == (compiler == coremark.CLANG)
    script = script_with_fast_memory(tmp_path, "1K")
    symbols = symbols_of(coremark.link(tmp_path / "fast.elf", compiler, "main.o", script=script))
    assert min(symbols["größe"] + symbols["zähler"]) >= (FAST, 0)


@pytest.mark.parametrize(
    "flags, status, message",
    [
        ("--size=16KiB", 0, "of 16384 bytes"),
        ("--size=1m", 0, "of 1048576 bytes"),
        ("", 2, "--size=16K"),
        ("--size=-1", 2, "--size=16K"),
        ("--size=16Q", 2, "--size=16K"),
        ("--size=1K --by=luck", 2, "accesses or stalls"),
        ("--size=1K --format=gold", 2, "ld or lld"),
        ("--size=1K --by=stalls", 1, "cycles by cause"),
    ],
)
def test_its_flags(programs, small, flags, status, message):
    done = programs.rvprof("place", small[1], *flags.split(), status=status)
    assert message in (done.stdout + done.stderr).decode()
