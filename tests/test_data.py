"""--data, against the `mem` fields of Spike's log, nm, and counts that a source gives."""

import ctypes
import json
import re
from collections import Counter

import pytest
from support import accesses, firmware, replay, reports
from support.accesses import by_name, logged, unexplained
from support.made_up import NOP, made_up_run
from support.programs import Output, run
from support.stacks import commit_log, only_pcs

SOURCES = [firmware.FIXTURES / "data" / name for name in ("tables.c", "tick.c")]
WITH_COMMITS = [case for case in firmware.CASES if "disassembly" not in case]


def of_corpus(programs, folder, case, *flags):
    elf, log = firmware.corpus_elf(case), firmware.corpus_log(case)
    return programs.profile(folder, elf, "--data", *flags, input=log)


def exported(programs, profile, *flags):
    return json.loads(programs.rvprof("export", profile.folder, "--format=json", *flags).stdout)


def with_plugin(programs, spike):
    if not (programs.build / "librvprof_spike.so").exists():
        pytest.skip("the Spike plugin was not built")
    return "--spike-plugin", "--", spike


def symbols(elf):
    """The address and size of each name."""
    rows = map(str.split, run(firmware.TOOLCHAIN + "nm", "-S", elf).stdout.decode().splitlines())
    return {row[-1]: (int(row[0], 16), int(row[1], 16) if len(row) == 4 else 0) for row in rows}


@pytest.mark.parametrize("case", WITH_COMMITS)
def test_each_address_equals_spikes(programs, tmp_path, case):
    log = firmware.corpus_log(case)
    expected = logged(log)
    labels = accesses.label_each_address(tmp_path / "at.elf", expected, firmware.CASES[case]["isa"])
    elfs = labels, firmware.corpus_elf(case)
    profile = programs.profile(tmp_path / "out", *elfs, "--data", input=log)
    assert profile.warnings == []
    assert {row["kind"] for row in profile.json["data"]} == {"variable", "stack"}
    assert expected.total() > 5000 and unexplained(profile.json, expected) == {}


@pytest.mark.parametrize("case", ["calls-rv32-O2", "rtos-rv32"])
def test_variables_are_nms_and_the_rest_are_pages(programs, tmp_path, case):
    profile = of_corpus(programs, tmp_path, case).json
    named, expected = symbols(firmware.corpus_elf(case)), logged(firmware.corpus_log(case))
    assert unexplained(profile, expected) == {}
    pages = {int(row["address"], 16): row for row in profile["data"] if row["kind"] == "page"}
    for row in profile["data"]:
        assert row["cycles"] is None
        if row["kind"] == "variable":
            assert (int(row["address"], 16), row["size"]) == named[row["symbol"]]
    stacks = named["__heap_end"][0]
    on_pages = Counter()
    for (_, address, direction), count in expected.items():
        if address < stacks and not any(0 <= address - at < size for at, size in named.values()):
            on_pages[address - address % 4096, direction] += count
    found = Counter(
        {(at, way): row[way] for at, row in pages.items() for way in ("loads", "stores")}
    )
    assert +found == on_pages and len(pages) > 1


@pytest.mark.parametrize("case, size", [("rtos-rv32", 0x1000), ("fibers-rv64", 0x2000)])
def test_each_task_has_its_own_stack(programs, tmp_path, case, size):
    profile = of_corpus(programs, tmp_path, case).json
    named, expected = symbols(firmware.corpus_elf(case)), logged(firmware.corpus_log(case))
    tops = {f"stacks+{size * n:#x}": named["stacks"][0] + size * n for n in (2, 3, 4)}
    tops["_start#1"] = named["__stack_top"][0]
    stacks = {row["name"]: row for row in profile["data"] if row["kind"] == "stack"}
    assert set(stacks) == {f"[stack {task}]" for task in tops}
    # The scheduler makes and reads each task's first frame before that task has run.
    early = by_name(profile).get("stacks", (0, 0))
    assert early == ((3 * 30, 3 * 3) if case == "rtos-rv32" else (0, 0))
    for task, top in tops.items():
        row = stacks[f"[stack {task}]"]
        assert int(row["address"], 16) + row["size"] == top
        inside = sum(n for (_, address, _), n in expected.items() if 0 < top - address <= size)
        assert row["loads"] + row["stores"] == inside - ("+" in task) * sum(early) // 3


@pytest.mark.parametrize("source", ["log", "plugin"])
@pytest.mark.parametrize("isa", ["rv32imafdc_zcb", "rv64imafdc_zcb", "rv32imaf_zca_zcf_zcb_zcmp"])
def test_every_form_of_load_and_store(programs, spike, tmp_path, isa, source):
    main = accesses.every_form(tmp_path / "main.S", isa)
    elf = firmware.build(tmp_path / "fw.elf", main, isa=isa[:4] + "imac")
    log = commit_log(spike, elf, isa + "_zicsr")
    start, size = symbols(elf)["main"]
    expected = Counter({key: n for key, n in logged(log).items() if 0 <= key[0] - start < size})
    flags = [accesses.label_each_address(tmp_path / "at.elf", expected, isa), elf, "--data"]
    flags += ["--only=main", "--stop=board_exit"]
    if source == "log":
        profile = programs.profile(tmp_path / "out", *flags, input=log)
    else:
        command = [*with_plugin(programs, spike), f"--isa={isa}_zicsr", elf]
        profile = programs.profile(tmp_path / "out", *flags, *command)
    assert expected.total() > 400 and unexplained(profile.json, expected) == {}
    kinds = {"variable", "stack"} if "zcmp" in isa else {"variable"}
    assert {row["kind"] for row in profile.json["data"]} == kinds


@pytest.mark.parametrize("case", ["calls-rv64-O2", "rtos-rv32", "traps-rv32", "harts-rv64"])
def test_the_plugin_places_what_its_spike_logs(programs, spike, tmp_path, case):
    elf, isa, log = firmware.corpus_elf(case), firmware.CASES[case]["isa"], tmp_path / "log"
    options = [f"--isa={isa}_zicsr", f"-p{1 + ('harts' in case)}", "--log-commits", f"--log={log}"]
    run(spike, *options, elf)
    labels = accesses.label_each_address(tmp_path / "at.elf", logged(log.read_bytes()), isa)
    command = [*with_plugin(programs, spike), *options, elf]
    profile = programs.profile(tmp_path / "out", labels, elf, "--data", *command)
    assert profile.warnings == [] and unexplained(profile.json, logged(log.read_bytes())) == {}
    of_log = programs.profile(tmp_path / "log-out", labels, elf, "--data", input=log.read_bytes())
    assert profile.json["data"] == of_log.json["data"]


def test_code_that_runs_elsewhere_than_it_was_linked_loses_no_access(programs, tmp_path):
    case, moved = "calls-rv32-O2", tmp_path / "moved.elf"
    run(
        firmware.TOOLCHAIN + "objcopy",
        "--change-addresses=0x10000000",
        firmware.corpus_elf(case),
        moved,
    )
    log = firmware.corpus_log(case)
    profile = programs.profile(tmp_path / "out", moved, "--data", input=log)
    assert profile.functions["fib"]["calls"] == firmware.CASES[case]["calls"]["fib"]
    assert sum(map(sum, by_name(profile.json).values())) == logged(log).total()
    assert "[unknown address]" not in by_name(profile.json)
    budget = "--budget=[unknown address]:loads<=0"
    assert b"loads is 0," in programs.rvprof("check", profile.folder, budget).stdout


def test_each_micro_operation_is_one_access(programs, tmp_path):
    folder = firmware.FIXTURES / "ibex_zcmp"
    trace = run("zstd", "-dc", folder / "ibex-zcmp.log.zst").stdout
    profile = programs.profile(tmp_path, folder / "ibex-zcmp.elf", "--data", input=trace).json
    found = re.findall(rb"\t([0-9a-f]{8})\t *[0-9a-f]+\t.* PA:0x(\w+) (load|store)", trace)
    expected = Counter((int(pc, 16), int(at, 16), way.decode() + "s") for pc, at, way in found)
    assert expected.total() > 500 and unexplained(profile, expected) == {}
    instructions = sum(row["mix_load"] + row["mix_store"] for row in profile["functions"])
    assert sum(row["instructions"] for row in profile["data"]) == instructions


class Block(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_uint32) for name in ("size", "length", "hart", "flags")),
        *((name, ctypes.c_uint64) for name in ("pc", "next_pc")),
        ("code", ctypes.c_char_p),
        ("x", ctypes.POINTER(ctypes.c_uint64)),
        ("cause", ctypes.c_uint64),
        ("xlen", ctypes.c_uint32),
        ("operand", ctypes.c_uint64),
    ]


def retire_blocks(made_up, elf, records, ends_at_accesses):
    """Cuts a run of RV32 into blocks, at least where rvprof.h asks for it."""
    has_operand, code, x = 1 << 7, b"", (ctypes.c_uint64 * 32)()
    listing, names = reports.disassemble(elf), register_names()
    for record, following in zip(records, records[1:], strict=False):
        _, mnemonic, operands = listing.get(record.pc, ("", "j", ""))
        base = re.search(r"\((\w+)\)", operands)
        operand = x[names.index(base[1])] if base else x[record.insn >> 15 & 31]
        x[record.rd] = record.value
        length = 4 if record.insn & 3 == 3 else 2
        code += record.insn.to_bytes(length, "little")
        ends = re.match("j|b|ret|csr", mnemonic) or (
            record.rd == 2 and not re.match(r"sp,sp,-?\d", operands)
        )
        if ends or (base and ends_at_accesses):
            block = Block(
                ctypes.sizeof(Block), len(code), 0, has_operand, record.pc + length - len(code)
            )
            block.next_pc, block.code, block.x, block.xlen = following.pc, code, x, 32
            block.operand, code = operand, b""
            assert made_up.library.rvprof_retire_block(made_up.handle, ctypes.byref(block)) == 0
    assert made_up.library.rvprof_write(made_up.handle) == 0


def register_names():
    saved = [f"s{n}" for n in range(2, 12)]
    arguments = [f"a{n}" for n in range(8)]
    first = ["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]
    return [*first, *arguments, *saved, "t3", "t4", "t5", "t6"]


@pytest.mark.parametrize("ends_at_accesses", [True, False])
def test_blocks_place_what_they_can_tell(programs, tmp_path, ends_at_accesses):
    case = "calls-rv32-O2"
    elf, log = firmware.corpus_elf(case), firmware.corpus_log(case)
    log = log[: log.index(b"\n", len(log) * 3 // 4)]
    lines = log.splitlines()
    while not re.search(rb"\(0x8082\)", lines[-2]):  # It ends with a block: a ret.
        lines.pop()
    records, expected = replay.log_records(b"\n".join(lines)), logged(b"\n".join(lines[:-1]))
    labels = accesses.label_each_address(tmp_path / "at.elf", expected, "rv32")
    with made_up_run(
        programs, tmp_path / "out", f"elf={labels}", f"elf={elf}", "data=1"
    ) as made_up:
        retire_blocks(made_up, elf, records, ends_at_accesses)
        profile = Output(tmp_path / "out").json
    lost = sum(by_name(profile).get("[unknown address]", []))
    assert unexplained(profile, expected).total() == lost
    assert 0 < lost < expected.total() / 4 or ends_at_accesses
    assert lost == 0 or not ends_at_accesses


def test_cycles_and_what_cannot_be_placed(programs, tmp_path):
    load, store, wfi = 0x00052003, 0x00052023, 0x10500073  # By a0.
    vector_load, vector_store, custom, guest_load = 0x02056007, 0x02056027, 0x0000100B, 0x68054073
    with made_up_run(programs, tmp_path, "data=1") as made_up:
        made_up.step()
        made_up.step(load, cycles=3)
        for rd, value in (2, 0x9000), (10, 0x10000004):
            made_up.record.rd, made_up.record.rd_value = rd, value
            made_up.step(0x37 | rd << 7)
        made_up.record.rd = 0
        made_up.step(load, cycles=7)
        made_up.step(wfi)
        made_up.step(store, cycles=500)
        made_up.step(vector_load, cycles=9)
        made_up.step(vector_store, cycles=11)
        made_up.step(guest_load)
        made_up.step(custom, cycles=4)
        made_up.step(NOP, cycles=2)
    figures = "kind", "loads", "stores", "instructions", "cycles"
    assert {
        row["name"]: [row[key] for key in figures] for row in Output(tmp_path).json["data"]
    } == {
        "[page 0x10000000]": ["page", 1, 1, 2, 7 + 1],
        "[unknown address]": ["unplaced", 2, 0, 2, 3 + 1],
        "[vector]": ["unplaced", 1, 1, 2, 9 + 11],
        "[custom instructions]": ["unplaced", 0, 0, 1, 4],
    }
    printed = programs.rvprof("top", tmp_path).stdout.decode()
    assert "4 of the 6 loads and stores could not be placed" in printed
    assert re.search(r"- +- +- +4 +4.00 +- +\[custom instructions\]", printed)


@pytest.fixture(scope="module")
def tables(programs, spike, tmp_path_factory):
    """Profiles of fixtures/data, by its rounds."""
    folder, profiles = tmp_path_factory.mktemp("tables"), {}
    for rounds, sources in (1000, SOURCES), (700, SOURCES[::-1]):
        elf = firmware.build(folder / f"{rounds}.elf", *sources, flags=f"-O2 -DROUNDS={rounds}")
        log = commit_log(spike, elf, "rv32imac")
        profiles[rounds] = programs.profile(folder / str(rounds), elf, "--data", input=log)
    return profiles


def variables(profile):
    return {
        (row["name"], row["file"]): (row["loads"], row["stores"])
        for row in profile["data"]
        if row["name"] in ("table", "counter", "state")
    }


def counts_of_source(*rounds):
    runs = len(rounds)
    return {
        ("table", ""): (sum(rounds), 64 * runs),
        ("counter", ""): (10 * runs, sum(rounds)),
        ("state", "tables.c"): (0, 10 * runs),
        ("state", "tick.c"): (3 * runs, 3 * runs),
    }


def test_a_real_core_gives_the_sources_counts_and_its_instructions_cycles(cores, tmp_path):
    elf = firmware.build(tmp_path / "fw.elf", *SOURCES, isa="rv32imc")
    profile = cores.profile("ibex", elf, tmp_path / "out", "+rvprof_data").json
    assert variables(profile) == counts_of_source(1000) and profile["warnings"] == []
    charged = sum(
        int(cycles)
        for *_, samples in profile["contexts"]
        for location, _, cycles, *_ in map(str.split, filter(None, samples.split(",")))
        if profile["locations"][int(location)][3] in ("load", "store")
    )
    # On this board, Ibex waits one cycle for each access.
    accesses = sum(row["loads"] + row["stores"] for row in profile["data"])
    assert accesses == profile["totals"]["data_stalls"]
    assert sum(row["cycles"] for row in profile["data"]) == charged > 2 * 2000


def test_a_merge_matches_variables_that_have_moved(programs, tables, tmp_path):
    assert variables(tables[1000].json) == counts_of_source(1000)
    programs.rvprof("merge", tables[1000].folder, tables[700].folder, "-o", tmp_path / "sum")
    assert variables(Output(tmp_path / "sum").json) == counts_of_source(1000, 700)
    case = "calls-rv32-O2"
    plain = programs.profile(tmp_path / "plain", input=firmware.corpus_log(case))
    assert "data" not in plain.json
    programs.rvprof("merge", tables[1000].folder, plain.folder, "-o", tmp_path / "mixed")
    assert not {"data", "data_accesses"} & set(Output(tmp_path / "mixed").json)
    refusal = programs.rvprof("top", plain.folder, "--data=table", status=1).stderr
    assert b"each run needs --data" in refusal


def test_top_lists_data_with_its_functions_and_the_reverse(programs, tables):
    def top(*flags, **options):
        done = programs.rvprof("top", tables[1000].folder, *flags, **options)
        return re.sub(" +", " ", (done.stdout + done.stderr).decode())

    assert re.search(r"\n 1000 64 \S+% 256 table look_up\n", top())
    assert "\n 1000 0 94.0% look_up\n 0 64 6.0% main\n" in top("--data=table")
    assert "\n 1000 0 99.0% table\n 10 0 1.0% counter\n" in top("--data=look_up")
    assert re.findall(r"\nstate \((.*)\), 4 bytes", top("--data=st?te")) == ["tables.c", "tick.c"]
    assert "did you mean table?" in top("--data=tabel", status=1)


def test_diff_and_check_see_data(programs, tables):
    old, new = tables[1000].folder, tables[700].folder
    text = programs.rvprof("diff", old, new).stdout.decode().split("\nData:\n")[1]
    assert re.findall(r"(\d+) +(\d+) +-300 +-30.0% +(.*)", text) == [
        ("1000", "700", "[variable counter]:stores"),
        ("1000", "700", "[variable table]:loads"),
    ]
    assert "state" not in text
    markdown = programs.rvprof("diff", old, new, "--format=markdown").stdout.decode()
    assert "| `[variable table]:loads` | 1000 | 700 | -300 | -30.0% |" in markdown
    programs.rvprof("check", new, "--budget=[variable state]:stores<=13")
    programs.rvprof("check", new, "--budget=[variable st*]:stores<=12", status=3)
    programs.rvprof(
        "check", old, f"--baseline={new}", "--budget=[variable table]:loads<=+5%", status=3
    )


def test_filters_keep_just_the_accesses_of_their_stacks(programs, tmp_path):
    case = "harts-rv64"
    profile = of_corpus(programs, tmp_path / "harts", case)
    for hart in 0, 1:
        expected = logged(firmware.corpus_log(case), hart)
        assert unexplained(exported(programs, profile, f"--hart={hart}"), expected) == {}

    case = "rtos-rv32"
    profile, expected = (
        of_corpus(programs, tmp_path / "rtos", case),
        logged(firmware.corpus_log(case)),
    )
    start, size = symbols(firmware.corpus_elf(case))["spin"]
    inside = Counter({key: n for key, n in expected.items() if 0 <= key[0] - start < size})
    assert unexplained(exported(programs, profile, "--focus=spin"), inside) == {}
    assert (
        unexplained(exported(programs, profile, "--ignore=spin", "--mnemonics"), expected) == inside
    )
    assert by_name(exported(programs, profile, "--focus=pick_next")) == {"current": (48, 0)}
    # Only this task counts the rounds.
    cruncher = by_name(exported(programs, profile, "--task=stacks+0x4000"))
    assert cruncher["rounds"][1] == by_name(profile.json)["rounds"][1] >= 25


@pytest.mark.parametrize("limit", ["--max-depth=3", "--max-contexts=140", "--max-addresses=400"])
def test_full_tables_lose_no_access(programs, tmp_path, limit):
    case = "calls-rv32i-millicode"
    whole = by_name(of_corpus(programs, tmp_path / "whole", case).json)
    cut = of_corpus(programs, tmp_path / "cut", case, limit)
    assert by_name(cut.json) == whole and cut.warnings
    assert by_name(exported(programs, cut)) == whole


def test_data_beyond_its_table_is_said_to_have_no_room(programs, tmp_path):
    case = "rtos-rv32"
    profile = of_corpus(programs, tmp_path, case, "--max-addresses=32").json
    assert "data-full" in [doubt["code"] for doubt in profile["doubts"]]
    assert sum(by_name(profile)["[no room]"]) > 0
    assert sum(map(sum, by_name(profile).values())) == logged(firmware.corpus_log(case)).total()


def test_a_source_without_registers_places_nothing_and_says_so(programs, tmp_path):
    case = "calls-rv32-O2"
    log = firmware.corpus_log(case)
    flags = [firmware.corpus_elf(case), "--data", "--format=plain"]
    profile = programs.profile(tmp_path, *flags, input=only_pcs(log, words=True)).json
    assert [doubt["code"] for doubt in profile["doubts"]] == ["data-no-registers"]
    assert list(by_name(profile)) == ["[unknown address]"]
    assert sum(by_name(profile)["[unknown address]"]) == logged(log).total()


@pytest.mark.parametrize("case", ["rtos-rv32", "harts-rv64"])
def test_counting_data_changes_no_other_figure(programs, tmp_path, case):
    plain = programs.profile(
        tmp_path / "plain", firmware.corpus_elf(case), input=firmware.corpus_log(case)
    )
    with_data = of_corpus(programs, tmp_path / "data", case).json
    del with_data["data"], with_data["data_accesses"]
    assert with_data == plain.json


@pytest.mark.parametrize(
    "member, damage, complaint",
    [
        ("data", lambda row: row.update(kind="heap"), b"kind"),
        ("data", lambda row: row.update(loads=row["loads"] + 1), b"the data's accesses"),
        ("data_accesses", lambda row: row.__setitem__(2, 9999), b"datum"),
    ],
)
def test_damaged_data_is_refused(programs, tables, tmp_path, member, damage, complaint):
    profile = json.loads((tables[700].folder / "profile.json").read_text())
    damage(profile[member][0])
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    assert complaint in programs.rvprof("top", tmp_path, status=1).stderr
