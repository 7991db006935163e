"""How a dump's signals are found, on made-up VCDs of a recorded run. The expected profile is that
of the same records as a plain trace."""

import functools
import itertools
import re

import pytest
from support import replay
from support.firmware import ROOT, corpus_elf
from support.programs import Output, run

ELF = corpus_elf("calls-rv32-O2")


@functools.cache
def cycles():
    """In each, a record or None."""
    records = replay.corpus_records("calls-rv32-O2")[:400]
    return [each for i, record in enumerate(records) for each in [None] * (i % 3) + [record]]


def field(name, low=0, width=32):
    return lambda record: getattr(record, name) >> low & (1 << width) - 1 if record else 0


VALID, PC, INSN, RD, VALUE = map(field, ["valid", "pc", "insn", "rd", "value"])
CLOCK, LOW, HIGH = "clock", lambda _: 0, lambda _: 1


def port(scope, prefix="rvfi_", suffix=""):
    widths = {"valid": 1, "pc_rdata": 32, "insn": 32, "rd_addr": 5, "rd_wdata": 32}
    pairs = zip(widths.items(), [VALID, PC, INSN, RD, VALUE], strict=True)
    return [(f"{scope}/{prefix}{name}{suffix}", width, source) for (name, width), source in pairs]


def codes():
    letters = [chr(code) for code in range(33, 127)]
    return itertools.chain(letters, map("".join, itertools.product(letters, repeat=2)))


def vcd(signals, aliased=False, rows=None):
    """Each signal is (path with slashes, width, function of a cycle or CLOCK). Like a register,
    it changes at the very time of the edge, here before the clock does."""
    lines, fresh, by_source, sources = ["$timescale 1ns $end"], codes(), {}, {}
    for (*scopes,), group in itertools.groupby(signals, lambda s: s[0].split("/")[:-1]):
        lines += [f"$scope module {scope} $end" for scope in scopes]
        for path, width, source in group:
            code = by_source.setdefault(source, next(fresh)) if aliased else next(fresh)
            sources[code] = width, source
            lines.append(f"$var wire {width} {code} {path.split('/')[-1]} $end")
        lines += ["$upscope $end"] * len(scopes)
    lines.append("$enddefinitions $end")
    clocks = [code for code, (_, source) in sources.items() if source is CLOCK]
    for time, row in enumerate([*(rows or cycles()), None]):
        lines.append(f"#{10 * time}")
        for code, (width, source) in sources.items():
            if source is not CLOCK:
                lines.append(f"b{source(row):b} {code}" if width > 1 else f"{source(row):b}{code}")
        lines += [*(f"1{c}" for c in clocks), f"#{10 * time + 5}", *(f"0{c}" for c in clocks)]
    return "\n".join(lines) + "\n"


CLK = [("top/clk", 1, CLOCK)]
USUAL = CLK + port("top")


def plain(programs, folder, rows):
    lines = [f"{time} {r.pc:x} {r.insn:x} {r.rd} {r.value:x}\n" for time, r in rows if r]
    columns = "--columns=cycle,pc,insn,rd,wdata"
    return programs.profile(folder, ELF, columns, input="".join(lines).encode()).json


@pytest.fixture(scope="module")
def expected(programs, tmp_path_factory):
    return plain(programs, tmp_path_factory.mktemp("plain"), enumerate(cycles(), 1))


@pytest.fixture
def read(programs, tmp_path):
    return lambda text, *flags: programs.profile(tmp_path, ELF, *flags, input=text.encode())


@pytest.fixture
def refusal(programs, tmp_path):
    def said(text, *flags, status=1):
        done = programs.live(ELF, "-o", tmp_path, *flags, input=text.encode(), status=status)
        assert done.stdout == b"" and not (tmp_path / "profile.json").exists()
        return done.stderr.decode()

    return said


def with_pc(*parts):
    return [signal for signal in USUAL if "pc_rdata" not in signal[0]] + list(parts)


def pc_bits(form):
    return with_pc(*((f"top/{form.format(i)}", 1, field("pc", i, 1)) for i in range(32)))


FOUND = {
    "usual": USUAL,
    "upper-case": [(path.upper(), *rest) for path, *rest in USUAL],
    "suffix": CLK + port("top", suffix="_o"),
    "prefix": CLK + port("top", prefix="io_rvfi_"),
    "flattened": [("top/\\cpu.clk", 1, CLOCK), *port("top", prefix="\\cpu.rvfi_")],
    "no-scope": [(path.removeprefix("top/"), *rest) for path, *rest in USUAL],
    "bits": pc_bits("rvfi_pc_rdata [{}]"),
    "escaped-bits": pc_bits("\\rvfi_pc_rdata[{}]"),
    "round-bits": pc_bits("rvfi_pc_rdata({})"),
    "halves": with_pc(
        ("top/rvfi_pc_rdata [31:16]", 16, field("pc", 16, 16)),
        ("top/rvfi_pc_rdata[15:0]", 16, field("pc", 0, 16)),
    ),
    "no-bit-0": with_pc(("top/rvfi_pc_rdata [31:1]", 31, field("pc", 1, 31))),
    "ascending": with_pc(("top/rvfi_pc_rdata [0:31]", 32, PC)),
    "sign-extended": with_pc(("top/rvfi_pc_rdata", 64, lambda r: PC(r) | 0xFFFFFFFF << 32)),
    "clock-above": CLK + port("top/a/b"),
    "clock-beside": [("top/clk", 1, LOW), ("top/a/sys_clk_i", 1, CLOCK), *port("top/a")],
    "clock-gated": [("top/clk", 1, LOW), ("top/clk_i", 1, CLOCK), *port("top")],
    "clock-enable": [*CLK, ("top/a/clk_en", 1, HIGH), *port("top/a")],
    "scope-reopened": [*CLK, ("other/x", 1, LOW), *port("top")],
    "wrapper": [("top/clk", 1, LOW), *port("top"), ("top/a/clk", 1, CLOCK), *port("top/a")],
    "poor-checker": USUAL + [("top/a/rvfi_valid", 1, LOW), ("top/a/rvfi_pc_rdata", 32, PC)],
    "other-stages": [*USUAL, ("top/rvfi_valid_q", 1, HIGH), ("top/rvfi_insn_id", 32, LOW)],
    "other-resets": [*port("top/a"), *CLK, ("top/resetn", 1, LOW), ("top/a/reset", 1, HIGH)],
}


@pytest.mark.parametrize("name", FOUND)
def test_found_by_itself(read, expected, name):
    assert read(vcd(FOUND[name])).json == expected


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank-lines": lambda text: "\ufeff\n" + text.replace("\n", "  \n\n"),
    "indented": lambda text: text.replace("\n", "\n\t"),
    "a-line-for-each-time": lambda text: re.sub(r"\n(?=[b01])", " ", text),
    "a-word-on-each-line": lambda text: re.sub(
        r"(?m)^\$.*", lambda m: m[0].replace(" ", "\n"), text
    ),
    "capital-b": lambda text: text.replace("\nb", "\nB"),
    "scalars-as-vectors": lambda text: re.sub(r"(?m)^([01])", r"b\1 ", text),
    "times-twice": lambda text: re.sub(r"(?m)^(#\d+\n)((?:.*\n){5})(?=1)", r"\1\2\1", text),
    "comments": lambda text: text.replace("\n#20\n", '\n$comment\n1!\n#7\n0" $end\n#20\n'),
    "reals": lambda text: text.replace("\n#20\n", "\n#20\nr1.5 ~\nsmain }\n"),
    "title": lambda text: "VCD info: dumpfile opened for output.\n" + text,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_however_it_is_written(read, expected, name):
    text = SPELLINGS[name](vcd(USUAL))
    assert text != vcd(USUAL) and read(text).json == expected


def in_pairs():
    records = [record for record in cycles() if record]
    return list(zip(records[::2], records[1::2], strict=True))


def of_channel(channel, source):
    return lambda pair: source(pair and pair[channel])


def packed(width, source):
    return lambda pair: of_channel(1, source)(pair) << width | of_channel(0, source)(pair)


def each_channel(form):
    return [
        (form.format(path, i, width - 1), width, of_channel(i, source))
        for path, width, source in port("top")
        for i in (1, 0)
    ]


STRUCTS = [
    f"{role}=slot[{i}].rvfi_{role}"
    for role in ("valid", "pc_rdata", "insn", "rd_addr", "rd_wdata")
    for i in (0, 1)
]
CHANNELS = {
    "packed": ([(path, 2 * width, packed(width, f)) for path, width, f in port("top")], []),
    "arrays": (each_channel("{}[{}] [{}:0]"), []),
    "arrays-without-ranges": (each_channel("{}({})"), []),
    "structs": (
        [
            (path.replace("top/", f"top/slot[{i}]/"), width, of_channel(i, source))
            for i in (0, 1)
            for path, width, source in port("top")
        ],
        ["--signals=" + ",".join(STRUCTS)],
    ),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_two_channels(programs, read, tmp_path, name):
    signals, flags = CHANNELS[name]
    rows = [(time, record) for time, pair in enumerate(in_pairs(), 1) for record in pair]
    expected = plain(programs, tmp_path / "plain", rows)
    assert read(vcd(CLK + signals, rows=in_pairs()), *flags).json == expected


def test_scopes_that_share_their_signals_are_one_core(read, expected):
    signals = CLK + port("top/core") + port("top/checker")
    assert read(vcd(signals, aliased=True)).json == expected


def test_unlike_scopes_are_listed(read, refusal, expected):
    text = vcd([*CLK, *port("top/big"), ("top/big/fpu", 1, LOW), *port("top/little")])
    assert "fit: top.big, top.little; pick one with --scope=PATH" in refusal(text)
    assert "none of the scopes that fit: top.big, top.little" in refusal(text, "--scope=ig")
    assert read(text, "--scope=top.little").json == expected
    both = read(text, "--scope=big", "--scope=little")
    assert both.totals["instructions"] == 2 * expected["totals"]["instructions"]


def test_harts_have_their_own_ids(read, expected):
    cores = [
        [*port(f"top/{name}"), (f"top/{name}/hart_id_i", 32, lambda _, n=n: n)]
        for name, n in (("a", 5), ("b", 3))
    ]
    output = read(vcd(CLK + port("top") + cores[0] + cores[1]))
    for hart in 5, 3:
        own = sum(n for stack, n in output.folded.items() if stack.startswith(f"[hart {hart}];"))
        assert own == expected["totals"]["cycles"]


def bundle(record):
    return INSN(record) << 40 | PC(record) << 8 | VALID(record) << 2 | 3


OTHER_CORE = [
    ("top/tick", 1, CLOCK),
    ("top/cpu/fetch/pc", 32, LOW),
    ("top/cpu/fetch/stall", 1, HIGH),
    ("top/cpu/wb/pc", 32, PC),
    ("top/cpu/wb/stall", 1, lambda record: not record),
    ("top/cpu/wb/bundle [71:0]", 72, bundle),
    ("top/cpu/wb/is_branch", 1, lambda record: INSN(record) & 0x7F == 0x63),
    ("top/cpu/rf/wen", 1, lambda record: RD(record) != 0),
    ("top/cpu/rf/addr", 5, lambda record: RD(record) or 2),
    ("top/cpu/rf/data", 32, VALUE),
]
WRITES = "--signals=clk=tick, we=wen, rd=rf.addr, wdata=RF.data, insn=bundle[71:40]"


@pytest.mark.parametrize(
    "flags",
    [
        ["--signals=pc=wb.pc,valid=!stall"],
        ["--signals=pc=pc,valid=1,reset=stall", "--scope=wb"],
        ["--signals=pc=top.cpu.wb.bundle[39:8],rvfi_valid=bundle[2]"],
    ],
)
def test_any_other_core(read, expected, flags):
    assert read(vcd(OTHER_CORE), WRITES, *flags).json == expected


NUMBERED_OTHERWISE = [
    *CLK,
    ("top/bundle [8:79]", 72, bundle),
    ("top/flags [0:3]", 4, lambda record: VALID(record) << 3 | 6),
    ("top/short_pc [31:1]", 31, field("pc", 1, 31)),
    ("top/addr [11:7]", 5, RD),
    ("top/data [0:31]", 32, VALUE),
]


@pytest.mark.parametrize(
    "signals",
    [
        "pc=bundle[40:71],valid=bundle[77],wdata=data[0:31]",
        "pc=short_pc[31:1],valid=flags[0],wdata=data",
        "pc=short_pc,valid=bundle[77],wdata=data",
    ],
)
def test_indices_are_those_of_the_dump(read, expected, signals):
    flag = f"--signals={signals},insn=bundle[8:39],rd=addr[11:7]"
    assert read(vcd(NUMBERED_OTHERWISE), flag).json == expected


def test_the_manuals_mapping(programs, expected, tmp_path):
    manual = (ROOT / "docs" / "trace-formats.md").read_text()
    command = re.search(r"(?s)# Naming the signals\n.*?```sh\n(.*?)```", manual)[1]
    (tmp_path / "fw.elf").symlink_to(ELF)
    (tmp_path / "dump.vcd").write_text(vcd(CLK + OTHER_CORE))
    run("bash", "-c", f"{programs.build}/{command}", cwd=tmp_path)
    assert Output(tmp_path / "rvprof-out").json["contexts"] == expected["contexts"]


def test_a_falling_edge(read, expected):
    text = re.sub(r"(?m)^([01])!$", lambda m: f"{1 - int(m[1])}!", vcd(USUAL))
    assert read(text, "--signals=clk=!clk").json == expected
    late = re.sub(r"(?m)^1!$", "1! b0 #", text)  # Each pc is gone by the falling edge.
    assert read(late).json == expected != read(late, "--signals=clk=!clk").json


def test_counters(read):
    flags = ["--counters=branches,never,unnamed", "--signals=branches=is_branch,never=fetch.pc"]
    output = read(vcd(OTHER_CORE), WRITES, "--signals=pc=wb.pc,valid=!stall", *flags)
    assert output.totals["branches"] == sum(INSN(record) & 0x7F == 0x63 for record in cycles()) > 0
    assert [warning.split(":")[0] for warning in output.warnings] == ["unnamed"]


TWO_CLOCKS = [("top/bus_clk", 1, LOW), ("top/cpu_clk", 1, CLOCK), *port("top")]
REFUSALS = [
    (OTHER_CORE, "", "no scope has both rvfi_valid and rvfi_pc_rdata.*--signals="),
    (OTHER_CORE, "pc=wb.pc", "must name valid too"),
    (OTHER_CORE, "pc=b.pc,valid=1", "no signal's path ends in b.pc"),
    (OTHER_CORE, "pc=pc,valid=1", "fit: top.cpu.fetch, top.cpu.wb; pick one with --scope"),
    (OTHER_CORE, "pc=data,valid=stall", "fit: top.cpu.fetch.stall, top.cpu.wb.stall; give"),
    (OTHER_CORE, "pc=wb.pc,valid=1", "no clock is in or above top.cpu.wb; .*--signals=clk="),
    (OTHER_CORE, "pc=bundle[72:41],valid=1", "bundle has no index 72"),
    (OTHER_CORE, "pc=wb.pc,valid=data", "valid has 32 bits, and the most channels are 8"),
    (OTHER_CORE, "pc=wb.pc,valid=bundle[1:0]", "pc has 32 bits, which do not fit the 2 channels"),
    (OTHER_CORE, "pc=wb.pc,pc=data,valid=1", "names pc 2 times, but valid has 1 channel"),
    (NUMBERED_OTHERWISE, "pc=bundle[7:38],valid=1", "bundle has no index 7"),
    (NUMBERED_OTHERWISE, "pc=bundle[49:80],valid=1", "bundle has no index 80"),
    (NUMBERED_OTHERWISE, "pc=short_pc,valid=1,rd=addr", "top.addr are numbered from 7; give"),
    (TWO_CLOCKS, "", "clocks fit: top.bus_clk, top.cpu_clk; pick one with --signals=clk=NAME"),
    (TWO_CLOCKS, "clk=bus_clk", "the clock top.bus_clk never rises"),
    ([*USUAL, ("top/rst_n", 1, LOW)], "", "no instruction in 799 cycles.*top.rst_n.*reset=0"),
    ([("a/" * 300 + "clk", 1, CLOCK)], "", "more than 256 deep"),
    ([("a" * 5000, 1, CLOCK)], "", "longer than 4,096"),
]


@pytest.mark.parametrize(("signals", "flag", "pattern"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_says_what_to_do(refusal, signals, flag, pattern):
    assert re.search(pattern, refusal(vcd(signals), *[f"--signals={flag}"] * bool(flag)))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--signals=pc"], "give ROLE=NAME"),
        (["--signals=pc="], "give ROLE=NAME"),
        (["--signals=pcc=a"], "pcc is no role; they are clk"),
        (["--signals=clk=1"], "needs a signal"),
        (["--signals=clk=a,clk=b"], "given twice"),
        (["--scope="], "needs a path"),
        (["--scope=a", "--format=spike"], "--scope is for the format vcd"),
    ],
)
def test_wrong_usage(refusal, flags, words):
    assert words in refusal("", *flags, status=2)


def test_a_cut_in_the_declarations(refusal):
    assert "ends within its declarations" in refusal(vcd(USUAL)[:150])


def test_a_second_dump_ends_the_run(programs, expected, tmp_path):
    done = programs.live(ELF, "-o", tmp_path, input=2 * vcd(USUAL).encode(), status=1)
    assert b"a second dump begins" in done.stderr
    assert Output(tmp_path).totals == expected["totals"]


def test_time_that_is_switched_off_is_no_trap(read):
    text = vcd(USUAL)
    off = '#2007\n$dumpoff\nx!\nx"\n$end\n#4000\n$dumpon\n$end\n'
    output = read(text[: text.index("#2010\n")] + off + text[text.index("#4000\n") :])
    assert any("switched off" in warning for warning in output.warnings)
    assert output.totals["instructions"] == 400 - sum(map(bool, cycles()[200:400]))
    assert not any("[trap]" in stack for stack in output.folded)


def test_a_damaged_value_is_counted(read):
    text = vcd(USUAL).replace("\n#2010\n", "\nb10q1 #\n!!!\n#2010\n")
    line = text[: text.index("b10q1")].count("\n") + 1
    assert any(
        f"2 damaged trace lines, the first near line {line}:" in w for w in read(text).warnings
    )


def test_memory_follows_neither_the_design_nor_the_run(programs, expected, tmp_path):
    """200,000 scopes with a clock in each, and then 100 MB of changes that are not needed."""
    cell = "$scope module c{} $end $var wire 1 ~~~ clk $end $var wire 64 ~~} d $end $upscope $end\n"
    cells = "".join(cell.replace("{}", str(i)) for i in range(200_000))
    large = vcd(USUAL).replace("$var wire 32 #", cells + "$var wire 32 #")
    large = re.sub(r"(?m)^#\d+\n", lambda m: m[0] + f"b{'10' * 30} ~~}}\n" * 1000, large)

    def peak_kib(text):
        live = [programs.build / "rvprof-live", ELF, "--quiet", "-o", tmp_path]
        return int(run("time", "-f%M", *live, input=text.encode()).stderr)

    small = peak_kib(vcd(USUAL))
    assert peak_kib(large) - small < 4096
    assert Output(tmp_path).json == expected
