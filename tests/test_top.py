"""rvprof top, the filters that it shares with export, and rvprof's command line."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from collections import Counter

import pytest
from support import firmware, reports
from support.reports import DIVIDE_CYCLES, VERSION_1, folded, table


@pytest.fixture(scope="module")
def timed(programs, spike, tmp_path_factory):
    folder = tmp_path_factory.mktemp("timed")
    return reports.Timed(programs, reports.record(programs, spike, folder / "fw.elf"), folder)


@pytest.fixture(scope="module")
def corpus(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for case in ("harts-rv64", "rtos-rv32", "traps-rv32"):
        programs.profile(folder / case, firmware.corpus_elf(case), input=firmware.corpus_log(case))
    return folder


@pytest.fixture
def top(programs):
    return lambda *arguments: programs.rvprof("top", *arguments).stdout.decode()


def test_functions(top, timed):
    text = top(timed.folder)
    assert text.startswith(f"{timed.instructions} instructions, {timed.cycles} cycles, IPC 0.00\n")
    rows = {row["function"]: row for row in table(text, "function")}
    expected = timed.self_cycles()
    helpers = [int(rows.pop(f"helper ({file})")["self cycles"]) for file in ("main.c", "other.c")]
    assert sum(helpers) == expected.pop("helper")
    assert {name: int(row["self cycles"]) for name, row in rows.items()} == expected
    assert [int(row["self cycles"]) for row in rows.values()] == sorted(expected.values())[::-1]
    assert [rows["divide"][key] for key in ("calls", "self%", "total%")] == [
        "3",
        "100.0%",
        "100.0%",
    ]
    assert (rows["descend"]["calls"], rows["descend"]["total%"]) == ("5", f"{4 / 14:.1%}")
    retired = sum(count for pc, count in timed.counts.items() if timed.code[pc].function == "mixer")
    assert rows["mixer"]["IPC"] == f"{retired / expected['mixer']:.2f}"
    assert {row["inlined function"] for row in table(text, "inlined function")} == {
        "stir",
        "blend",
        "system_call",
    }


def test_rows(top, timed):
    text = top(timed.folder, "-n", "2")
    assert len(table(text, "function")) == 2
    assert f"\nand {len(table(top(timed.folder, '--rows=0'), 'function')) - 2} more\n" in text


@pytest.mark.parametrize(
    "clock, time",
    [("100MHz", "15.6 us"), ("2GHz", "778 ns"), ("1e6", "1.56 ms"), ("100Hz", "15.6 s")],
)
def test_clock(top, clock, time):
    text = top(VERSION_1, f"--clock={clock}")
    assert text.startswith(f"520 instructions, 1556 cycles, IPC 0.33, {time}\n")
    assert {"self time", "total time"} < table(text, "function")[0].keys()


def test_callers_and_callees(top, timed):
    text = top(timed.folder, "--callers", "divide", "--callees=descend")
    callers = [
        (row["caller"], row["calls"], int(row["cycles"]) // DIVIDE_CYCLES)
        for row in table(text, "caller")
    ]
    assert callers == [("main", "1", 10), ("descend", "2", 4)]
    callees = [(row["callee"], row["calls"], row["share"]) for row in table(text, "callee")]
    assert callees == [("divide", "2", "100.0%"), ("descend", "3", "50.0%")]
    latency = table(text, "max latency")[0]
    assert [int(latency[f"{end} latency"]) // DIVIDE_CYCLES for end in ("min", "max")] == [2, 10]
    assert "no callers" in top(timed.folder, "--callers=_start")


def test_namesakes_are_shown_apart_or_picked_by_file(top, timed):
    assert top(timed.folder, "--callers=helper").count("caller\n") == 2
    assert [
        row["caller"] for row in table(top(timed.folder, "--callers=other.c:helper"), "caller")
    ] == ["other"]


@pytest.mark.parametrize(
    "name, typed",
    [
        ("geo::area(int) const", "geo::area"),
        ("int sum<int>(int)", "sum<int>"),
        ("int dsp::sum<pair<int, int> >(int) [clone .isra.0]", "dsp::sum"),
        ("int (anonymous namespace)::sum<int>(int)", "(anonymous namespace)::sum"),
        ("f.part.0", "f"),
        ("f(int)", "divide"),
    ],
)
def test_ways_to_name_a_function(top, tmp_path, name, typed):
    (tmp_path / "profile.json").write_text(
        VERSION_1.read_text().replace('"name":"divide"', f'"name":"{name}"')
    )
    assert f"\n{name} (" in top(tmp_path, f"--callers={typed}")


@pytest.mark.parametrize(
    "name", ["f(int)::{lambda()#1}::operator()() const", "f<int>::g()", "g(int, f (*)())"]
)
def test_a_name_within_another_does_not_pick_it(programs, tmp_path, name):
    (tmp_path / "profile.json").write_text(
        VERSION_1.read_text().replace('"name":"divide"', f'"name":"{name}"')
    )
    assert b"no function 'f'" in programs.rvprof("top", tmp_path, "--focus=f", status=1).stderr


def test_namesakes_in_files_of_one_name_show_their_folders(top, work, tmp_path):
    rows = table(top(work.old.play(tmp_path).folder), "function")
    calls = {row["function"]: row["calls"] for row in rows}
    assert (calls["wait (uart/port.c)"], calls["wait (spi/port.c)"]) == ("2", "5")


def test_tasks_handlers_and_ecalls(top, corpus):
    tasks = table(top(corpus / "rtos-rv32").split("CPU load")[0], "task")
    assert [row["starts"] for row in tasks if row["task"][0] != "["] == ["1"] * 4
    text = top(corpus / "traps-rv32")
    ecalls = [(row["ecall"], row["made by"], row["calls"]) for row in table(text, "made by")]
    assert ecalls == [("[ecall 63]", "receive", "4"), ("[ecall 64]", "send", "12")]
    entries = firmware.corpus_log("traps-rv32").count(b"(0x30200073)")  # mret
    assert [(row["handler"], int(row["traps"])) for row in table(text, "handler")] == [
        ("trap_entry", entries)
    ]


def test_each_hart_s_stack_at_the_end(programs, top, corpus, tmp_path):
    stacks = re.findall(
        r"hart (\d): stack at the end, pc 0x\w+\n((?:  .*\n)+)", top(corpus / "harts-rv64")
    )
    assert stacks == [("0", "  _start\n  board_exit\n"), ("1", "  _start\n  main\n")]
    calls = b"".join(b"%d 0x%x 0x000780e7\n" % (n + 1, 0x2000 if n else 0x1000) for n in range(50))
    programs.profile(tmp_path, input=calls)
    assert "  0x2000 (49 deep)\n" in top(tmp_path)
    calls = b"".join(b"%d 0x%x000 0x000780e7\n" % (n, n) for n in range(1, 10))
    programs.profile(tmp_path, input=calls)
    ends = "  [unknown]\n  0x2000\n  ... (--rows=0 shows all)\n  0x8000\n  0x9000\n"
    assert (
        ends in top(tmp_path, "--rows=2")
        and "  0x5000\n  0x6000\n  0x7000" in top(tmp_path, "--rows=0").split("at the end")[1]
    )


def test_warnings_and_labels(programs, top):
    text, (warning,) = top(VERSION_1), json.loads(VERSION_1.read_text())["warnings"]
    assert "test=smoke\nseed=7\n1 warning below\n" in text and text.endswith(
        f"warning: {warning}\n"
    )
    assert warning.encode() in programs.rvprof("export", VERSION_1, "--format=csv").stderr


def test_metric(programs, top):
    rows = table(top(VERSION_1, "--metric=cache_misses"), "function")
    assert sum(int(row["self cache_misses"]) for row in rows) == 2 * 520
    assert folded(programs, VERSION_1, "--metric=instructions").total() == 520


FILTERS = [
    ("traps-rv32", "--focus=churn", lambda s: "churn" in s),
    ("traps-rv32", "--ignore=churn", lambda s: "churn" not in s),
    ("traps-rv32", "--focus=send --ignore=leaf", lambda s: "send" in s and "leaf" not in s),
    ("traps-rv32", "--focus=idle --focus=[trap]", lambda s: "idle" in s or "[trap]" in s),
    ("traps-rv32", "--focus=system_call", lambda s: "system_call_[i]" in s),
    ("traps-rv32", "--ignore=system_call", lambda s: "system_call_[i]" not in s),
    ("traps-rv32", "--focus=idle --ignore=main", lambda s: False),
    (
        "rtos-rv32",
        "--ignore=walker --ignore=cruncher",
        lambda s: not {"walker", "cruncher"} & set(s),
    ),
    ("harts-rv64", "--hart=1", lambda s: s[0] == "[hart 1]"),
    ("harts-rv64", "--hart=0 --focus=spin", lambda s: s[0] == "[hart 0]" and "spin" in s),
]


@pytest.mark.parametrize("case, flags, keeps", FILTERS, ids=[row[1] for row in FILTERS])
def test_filters_work_alike_in_top_and_export(programs, top, corpus, tmp_path, case, flags, keeps):
    profile, flags = corpus / case, flags.split()
    expected = Counter(
        {stack: cost for stack, cost in folded(programs, profile).items() if keeps(stack)}
    )
    assert folded(programs, profile, *flags) == expected

    own, holding, roots = Counter(), Counter(), Counter()
    for stack, cost in expected.items():
        functions = [
            frame for frame in stack if not re.search(r"_\[i\]$|^\[(hart|trap|ecall)", frame)
        ]
        own[functions[-1]] += cost
        holding.update(dict.fromkeys(functions, cost))
        roots[stack[stack[0].startswith("[hart")]] += cost
    rows = table(top(profile, "--rows=0", *flags), "function")
    shown = {row["function"]: (int(row["self instr"]), int(row["total instr"])) for row in rows}
    assert shown == {name: (own[name], cost) for name, cost in holding.items()}

    programs.rvprof("export", profile, "-o", tmp_path / "profile.json", *flags)
    assert folded(programs, tmp_path) == expected
    tasks = json.loads((tmp_path / "profile.json").read_text())["tasks"]
    assert {task["entry"]: task["cost"]["instructions"] for task in tasks} == {
        root: cost for root, cost in roots.items() if root[0] != "["
    }


def test_no_inlines(programs, top, timed):
    expected = Counter()
    for stack, cost in folded(programs, timed.folder, "--focus=blend").items():
        assert "blend_[i]" in stack
        expected[tuple(frame for frame in stack if not frame.endswith("_[i]"))] += cost
    assert folded(programs, timed.folder, "--focus=blend", "--no-inlines") == expected
    assert "inlined" not in top(timed.folder, "--no-inlines")


def test_a_filter_keeps_latency_only_with_all_of_the_calls(programs, timed):
    def completed(flag):
        profile = json.loads(programs.rvprof("export", timed.folder, "-fjson", flag).stdout)
        return [f["completed_calls"] for f in profile["functions"] if f["name"] == "divide"]

    assert (completed("--focus=main"), completed("--focus=descend")) == ([3], [0])


@pytest.mark.parametrize(
    "command, status, message",
    [
        ("", 2, "rvprof --help"),
        ("tpo", 2, "unknown command 'tpo'; did you mean top?"),
        ("--verison", 2, "did you mean --version?"),
        ("top", 2, "usage: rvprof top PROFILE"),
        ("top P P", 2, "too many arguments"),
        ("top P --focuss=main", 2, "unknown option --focuss; did you mean --focus?"),
        ("top P --callers", 2, "--callers needs a value"),
        ("top P --rows=-1", 2, "--rows takes a whole number"),
        ("top P --hart=one", 2, "--hart takes a whole number"),
        ("top P --clock=fast", 2, "--clock takes a rate"),
        ("top P --clock=0", 2, "--clock takes a rate"),
        ("export P", 2, "give --format"),
        ("export P --format=pporf", 2, "did you mean pprof?"),
        ("export P --format=svg --threshold=101", 2, "--threshold takes a percentage"),
        ("export P --format=svg --threshold=nan", 2, "--threshold takes a percentage"),
        ("annotate P", 2, "usage: rvprof annotate PROFILE FUNCTION"),
        ("top P --focus=divid", 1, "no function 'divid' in this profile; did you mean divide?"),
        ("export P -fcsv --ignore=mixr", 1, "did you mean mixer"),
        ("top P --callees=mian", 1, "did you mean main"),
        ("annotate P decend", 1, "did you mean descend?"),
        ("top P --callers=stir", 1, "always inlined"),
        ("top P --hart=2", 1, "no hart 2 in this profile; it has 0, 1"),
        ("top P --metric=misses", 1, "it has instructions, cycles, cache_misses, stalls"),
        ("top -- --help", 1, "--help: cannot read"),
    ],
)
def test_mistakes(programs, command, status, message):
    done = programs.rvprof(
        *(VERSION_1 if word == "P" else word for word in command.split()), status=status
    )
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1
    assert message in done.stderr.decode()


def test_help_and_version(programs):
    version = re.search(r"rvprof VERSION (\S+)", (firmware.ROOT / "CMakeLists.txt").read_text())[1]
    assert programs.rvprof("--version").stdout.decode() == f"rvprof {version}\n"
    listed = programs.rvprof("--help").stdout.decode().split("Commands:\n")[1].split("\n\n")[0]
    commands = re.findall(r"(?m)^  (\w+)", listed)
    assert {"top", "export", "annotate"} <= set(commands)
    for command in commands:
        text = programs.rvprof(command, "--help").stdout.decode()
        assert text.startswith(f"usage: rvprof {command} ")
        assert f"  rvprof {command} " in text.split("\nExamples:\n")[1]
        assert programs.rvprof("help", command).stdout.decode() == text


def test_the_manual_names_every_option(programs):
    manual = (firmware.ROOT / "docs/reports.md").read_text()
    for command in ("top", "export", "annotate"):
        text = programs.rvprof(command, "--help").stdout.decode()
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


def test_a_full_standard_output_fails(programs):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [programs.build / "rvprof", "top", VERSION_1], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and b"standard output: cannot write" in done.stderr


def on_terminal(programs, columns, *arguments, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command, output = [programs.build / "rvprof", *arguments], b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env={"TERM": "xterm", **variables}
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("columns", [40, 60, 80, 132])
def test_tables_fit_the_terminal(programs, tmp_path, columns):
    name = "é" * 200
    (tmp_path / "profile.json").write_text(
        VERSION_1.read_text().replace('"name":"divide"', f'"name":"{name}"'), encoding="utf-8"
    )
    text = on_terminal(programs, columns, "top", tmp_path, NO_COLOR="1")
    tables = "\n".join(text.split("\n\n")[1:-1])  # Without the heading and the warning.
    assert max(map(len, tables.splitlines())) == columns
    (row,) = (row for row in table(text, "function") if row["function"].startswith("é"))
    assert row["function"].endswith("é...") and row["self cycles"] == "324"
    assert name in programs.rvprof("top", tmp_path, env={"COLUMNS": "80"}).stdout.decode()


def test_colour_only_on_a_terminal_that_allows_it(programs, top):
    assert "\033[1;31mwarning:" in on_terminal(programs, 80, "top", VERSION_1)
    assert "\033" not in on_terminal(programs, 80, "top", VERSION_1, NO_COLOR="1") + top(VERSION_1)


def test_binary_formats_stay_off_the_terminal(programs):
    assert "name a file with -o" in on_terminal(programs, 80, "export", VERSION_1, "--format=pprof")
