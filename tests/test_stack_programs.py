"""Small programs on real Spike, each against the stacks that its source says it has."""

import re
from collections import Counter

import pytest
import record
from support import firmware
from support.programs import run
from support.stacks import COMMIT, commit_log, only_pcs, self_costs
from unwind import Functions

SOURCES = firmware.FIXTURES / "stacks"
NO_TAIL_CALLS = "-O2 -fno-optimize-sibling-calls"
TRAP, FIBER = firmware.BOARD / "trap.S", firmware.BOARD / "fiber.S"


def expected(name):
    return set((SOURCES / f"{name}.stacks").read_text().splitlines())


@pytest.fixture
def check(programs, spike, tmp_path):
    def check(elf, stacks, calls, *arguments, isa="rv32imac_zicsr", spike_options=()):
        log = commit_log(spike, elf, isa, *spike_options)
        output = programs.profile(tmp_path / "out", elf, "--no-inlines", *arguments, input=log)
        assert set(output.folded) == expected(stacks)
        assert output.folded.total() == len(COMMIT.findall(log))
        assert {name: output.functions[name]["calls"] for name in calls} == calls
        assert output.warnings == []
        # A trace of the calls takes every record through the rules, with no shortcuts.
        options = [elf, "--no-inlines", "--trace-calls", *arguments]
        assert programs.profile(tmp_path / "traced", *options, input=log).json == output.json
        return output, log

    return check


def build(tmp_path, source, *more, flags=NO_TAIL_CALLS, **options):
    return firmware.build(tmp_path / "fw.elf", SOURCES / source, *more, flags=flags, **options)


@pytest.mark.parametrize(
    ("name", "more", "calls"),
    [
        ("vectored", [], {"on_low": 3, "on_middle": 3, "on_high": 3, "table": 9}),
        ("own_stack", [], {"entry": 2, "serve": 2, "descend": 2}),
        ("faults", [TRAP], {"emulate": 1, "forgive": 2, "serve": 4, "trap_entry": 7}),
        ("modes", [], {"kernel": 1, "program": 1, "kernel_trap": 2, "machine_trap": 1}),
        ("reset", [], {"_start": 3, "main": 3, "watchdog": 1}),
        ("no_return", [], {"one_round": 50, "start_over": 50, "recovered": 50}),
        ("handler_switch", [TRAP, FIBER], {"preempted": 1, "cooperative": 1, "schedule": 12}),
        ("deleted_tasks", [TRAP], {"red": 5, "blue": 5, "red_work": 5, "yield": 40}),
        ("longjmp_tasks", [], {"worker": 1, "work": 6, "transfer": 7}),
        ("idle_scheduler", [SOURCES / "idle_scheduler.S"], {"sleeper": 1, "napper": 1, "tick": 21}),
        ("hand_links", [SOURCES / "hand_links.S"], {"serve": 9, "by_label": 3, "other_link": 3}),
    ],
)
def test_program(check, tmp_path, name, more, calls):
    elf = build(tmp_path, f"{name}.c", *more)
    output, log = check(elf, name, calls)
    functions = Functions(str(elf))
    by_address = Counter(
        functions.at(int(pc, 16)) or "[unknown]" for pc, _, _ in COMMIT.findall(log)
    )
    assert self_costs(output.folded) == by_address


def test_links_made_by_hand_lose_no_stack_when_tail_calls_replace(programs, spike, tmp_path):
    elf = build(tmp_path, "hand_links.c", SOURCES / "hand_links.S")
    log = commit_log(spike, elf, "rv32imac_zicsr")
    output = programs.profile(tmp_path / "out", elf, "--tail-calls=replace", input=log)
    assert output.warnings == []
    assert [task["entry"] for task in output.json["tasks"]] == ["_start"]


def test_links_made_by_hand_are_followed_without_sp(programs, spike, tmp_path):
    elf = build(tmp_path, "hand_links.c", SOURCES / "hand_links.S")
    log = commit_log(spike, elf, "rv32imac_zicsr")
    output = programs.profile(tmp_path / "out", elf, input=only_pcs(log))
    for path, length in (("main;other_link", 2), ("main;enter;[ecall];by_label", 8)):
        assert sum(n for stack, n in output.folded.items() if stack.endswith(path)) == 3 * length


def test_a_helper_that_moves_sp_returns_without_symbols(programs, spike, tmp_path):
    elf = build(tmp_path, "idle_scheduler.c", SOURCES / "idle_scheduler.S")
    output = programs.profile(tmp_path / "out", input=commit_log(spike, elf, "rv32imac_zicsr"))
    address = {name: hex(start) for start, name in Functions(str(elf)).name.items()}
    ticks = {stack for stack in output.folded if stack.endswith(address["tick"])}
    assert ticks == {f"[trap];{address['trap_entry']};{address['tick']}"}


def test_an_idle_scheduler_does_not_deepen_the_stack(check, tmp_path):
    elf = build(tmp_path, "idle_scheduler.c", SOURCES / "idle_scheduler.S")
    check(elf, "idle_scheduler", {}, "--max-depth=12")


def test_interrupts_under_the_interrupted_code(check, tmp_path):
    output, _ = check(build(tmp_path, "vectored.c"), "vectored-nested", {}, "--traps=nested")
    handlers = {handler["name"]: handler["count"] for handler in output.json["handlers"]}
    assert handlers == {"on_low": 3, "on_middle": 3, "on_high": 3}


def test_faults_that_the_input_reports(check, tmp_path):
    check(
        build(tmp_path, "faults.c", TRAP), "faults-reported", {"forgive": 2}, spike_options=["-l"]
    )


def test_tasks_are_listed(check, tmp_path):
    output, _ = check(
        build(tmp_path, "deleted_tasks.c", TRAP), "deleted_tasks", {}, "--max-tasks=2"
    )
    tasks = {task["entry"]: task for task in output.json["tasks"]}
    assert {name: (task["starts"], task["resumes"]) for name, task in tasks.items()} == {
        "_start": (1, 20),
        "red": (5, 5),
        "blue": (5, 5),
    }
    for name, task in tasks.items():
        rooted = [n for stack, n in output.folded.items() if stack.split(";")[0] == name]
        assert task["cost"]["instructions"] == sum(rooted)


def test_stack_use_is_what_the_compiler_allots(check, tmp_path):
    elf = build(tmp_path, "own_stack.c", flags=NO_TAIL_CALLS + " -fstack-usage")
    usage = "".join(path.read_text() for path in tmp_path.glob("*.su"))
    frame = {name: int(size) for name, size in re.findall(r":(\w+)\t(\d+)", usage)}
    output, _ = check(elf, "own_stack", {})
    used = {name: function["max_stack"] for name, function in output.functions.items()}
    assert frame["dispatch"] > 256
    assert used["entry"] == 32 + frame["dispatch"] + frame["serve"]
    assert used["descend"] == 2 * frame["descend"]
    assert used["main"] == frame["main"] + 2 * frame["descend"]
    assert output.json["tasks"][0]["peak_stack"] == output.json["harts"][0]["peak_stack"]
    assert output.json["tasks"][0]["peak_stack"] == used["main"]


def test_ecall_numbers_on_rv32e(check, tmp_path):
    check(build(tmp_path, "embedded.c", isa="rv32emac"), "embedded", {}, isa="rv32emac_zicsr")


def test_bootloader_hands_over(check, tmp_path):
    address = 0x80800000
    boot = build(tmp_path, "bootloader.c", flags=f"{NO_TAIL_CALLS} -DAPPLICATION={address}")
    exit_address = {name: start for start, name in Functions(str(boot)).name.items()}["board_exit"]
    application = tmp_path / "application.elf"
    flags = f"-march=rv32imac -mabi=ilp32 {NO_TAIL_CALLS} -nostdlib -ffreestanding"
    script = tmp_path / "application.ld"
    sections = f". = {address}; .text : {{ *(.text.application) *(.text*) }}"
    script.write_text(f"ENTRY(application) SECTIONS {{ {sections} }}")
    run(
        record.GCC, *flags.split(), "-ffunction-sections", f"-I{firmware.BOARD}",
        f"-DEXIT={exit_address}", "-T", script, SOURCES / "application.c", "-o", application,
    )  # fmt: skip
    payload = [f"+payload={application}"]
    check(boot, "bootloader", {"application": 1}, application, spike_options=payload)


def test_cxx_exceptions(programs, spike, tmp_path):
    elf = build(tmp_path, "exceptions.cpp", flags=NO_TAIL_CALLS + " -fexceptions")
    log = commit_log(spike, elf, "rv32imac_zicsr")
    output = programs.profile(tmp_path / "out", elf, "--no-inlines", input=log)
    entry_to_libgcc = r"(_Unwind_RaiseException|_Unwind_Resume|__register_frame_info);.*"
    assert {re.sub(entry_to_libgcc, r"\1", s) for s in output.folded} == expected("exceptions")
    assert output.functions["parser::release()"]["calls"] == 4
    assert output.warnings == []


def build_with_clang(tmp_path, source, flags, extensions=""):
    case = {"isa": "rv32imac", "compiler": "clang-19", "sources": [source], "flags": flags}
    record.build({**case, "extensions": extensions}, SOURCES, tmp_path / "fw.elf")
    return tmp_path / "fw.elf"


def test_zcmp_and_zcmt(check, tmp_path):
    elf = build_with_clang(tmp_path, "table_jumps.S", "-O2", "_zcmp_zcmt")
    output, _ = check(elf, "table_jumps", {"leaf": 3, "body": 1}, isa="rv32imac_zicsr_zcmp_zcmt")
    assert output.functions["main"]["max_stack"] == 16 + 32


def test_float_stores_are_not_zcmp(check, tmp_path):
    elf = build(tmp_path, "float_store.c", isa="rv32imafdc", flags=NO_TAIL_CALLS + " -mabi=ilp32d")
    check(elf, "float_store", {"store": 1}, isa="rv32imafdc_zicsr")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_stack_use_holds_a_variable_array(check, tmp_path, level):
    elf = build_with_clang(tmp_path, "variable_array.c", level)
    output, _ = check(elf, "variable_array", {})
    assert 8000 < output.functions["fill"]["max_stack"] <= 8000 + 96


def test_outliner(check, tmp_path):
    check(build_with_clang(tmp_path, "outlined.c", "-Oz"), "outlined", {"OUTLINED_FUNCTION_0": 3})


def test_interpreters(check, tmp_path):
    calls = {"op_add": 4, "op_call": 3, "op_halt": 1, "by_goto": 1, "helper": 6}
    check(build(tmp_path, "interpreters.c", flags="-O2"), "interpreters", calls)


def test_untyped_labels_and_cold_parts(check, tmp_path):
    check(build(tmp_path, "labels.S"), "labels", {"untyped": 3, "fallen_into": 3, "split": 1})


def test_code_copied_to_ram(check, tmp_path):
    elf = build(tmp_path, "copied.c", flags=NO_TAIL_CALLS + " -DOFFSET=0x900000")
    check(elf, "copied", {"movable": 2}, f"{elf}@0x900000", isa="rv32imac_zicsr_zifencei")


@pytest.mark.parametrize("isa", ["rv32imac", "rv64imac"])
@pytest.mark.parametrize("given", ["stripped", "none"])
def test_functions_are_named_by_address(programs, spike, tmp_path, given, isa):
    elf = build(tmp_path, "handler_switch.c", TRAP, FIBER, isa=isa)
    run(firmware.TOOLCHAIN + "strip", elf, "-o", tmp_path / "stripped")
    elfs = [tmp_path / "stripped"] if given == "stripped" else []
    output = programs.profile(tmp_path / "out", *elfs, input=commit_log(spike, elf, isa + "_zicsr"))
    names = Functions(str(elf)).name
    named = {re.sub(r"0x\w+", lambda m: names[int(m[0], 16)], stack) for stack in output.folded}
    wanted = expected("handler_switch")
    if given == "none":  # A commit log leaves an ecall out, so only an ELF can show it.
        wanted = {re.sub(r".*\[ecall 5\]", "[trap]", stack) for stack in wanted}
    assert named == wanted
    assert output.warnings == []
