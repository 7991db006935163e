"""Small programs on real Spike, each against the stacks that its source says it has."""

import re
from collections import Counter

import pytest
import record
from support import firmware
from support.programs import run
from support.stack_programs import (
    FIBER,
    NO_TAIL_CALLS,
    PROGRAMS,
    SOURCES,
    TRAP,
    build,
    build_with_clang,
    build_without_entry,
    build_zcmp_without_attributes,
)
from support.stacks import COMMIT, commit_log, logged_modes, modes_of, only_pcs, self_costs
from unwind import Functions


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
        # The plugin sees faults, as a log does with -l.
        with_faults = commit_log(spike, elf, isa, "-l", *spike_options)
        options = [elf, "--no-inlines", *arguments]
        logged = programs.profile(tmp_path / "faults", *options, input=with_faults)
        command = ["--spike-plugin", "--", spike, f"--isa={isa}", *spike_options, elf]
        counted = programs.profile(tmp_path / "plugin", *options, *command)
        assert (counted.folded, counted.warnings) == (logged.folded, [])
        assert counted.json["functions"] == logged.json["functions"]
        modes = logged_modes(log)
        assert modes_of(output) == modes_of(counted) == (modes if len(modes) > 1 else {})
        return output, log

    return check


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(check, tmp_path, name):
    program = PROGRAMS[name]
    elf = program.build(tmp_path)
    output, log = check(elf, name, program.calls, isa=program.isa)
    functions = Functions(str(elf))
    by_address = Counter(
        functions.at(int(pc, 16)) or "[unknown]" for pc, _, _ in COMMIT.findall(log)
    )
    if name not in (
        "local_labels",
        "linking_jumps",
        "label_table",
    ):  # Their labels become functions.
        assert self_costs(output.folded) == by_address


@pytest.mark.parametrize("interrupts", [1, 2])
@pytest.mark.parametrize("saves", [0, 1])
@pytest.mark.parametrize("paging", [0, 1])
def test_interrupts_before_a_kernels_handler(programs, spike, tmp_path, paging, saves, interrupts):
    flags = f"-O2 -DPAGING={paging} -DSAVES={saves} -DINTERRUPTS={interrupts}"
    elf, isa = build(tmp_path, "late_handler.S", flags=flags), "rv32imac_zicsr"
    log, with_faults = commit_log(spike, elf, isa), commit_log(spike, elf, isa, "-l")
    # Each of the six traps was interrupted at its vector.
    assert len(re.findall(rb"epc \w+\n(?:.* tval .*\n)?.*interrupt #7", with_faults)) == 6
    plugin = ["--spike-plugin", "--", spike, f"--isa={isa}", elf]
    fault = "program;stumble;[exception];kernel_trap"
    for output, fault_stack in (
        (programs.profile(tmp_path / "log", elf, input=log), "[trap];kernel_trap"),
        (programs.profile(tmp_path / "faults", elf, input=with_faults), fault),
        (programs.profile(tmp_path / "plugin", elf, *plugin), fault),
    ):
        assert set(output.folded) == expected("late_handler") - {fault} | {fault_stack}
        assert (
            output.folded[fault_stack] == output.folded["program;ask;[ecall 8];kernel_trap"] == 15
        )
        calls = [output.functions[name]["calls"] for name in ("program", "kernel_trap", "on_timer")]
        assert (calls, output.warnings) == ([1, 7, 6 * interrupts], [])
        assert modes_of(output) == logged_modes(log)


def test_a_second_interrupt_before_a_kernels_handler_replaces_the_first(programs, spike, tmp_path):
    """A commit log has not shown the kernel's trap yet, so both stand under the process's code."""
    elf = build(tmp_path, "late_handler.S", flags="-O2 -DPAGING -DSAVES -DINTERRUPTS=2")
    log = commit_log(spike, elf, "rv32imac_zicsr")
    output = programs.profile(tmp_path / "out", elf, "--traps=nested", input=log)
    # In each of three rounds, on_timer runs 7 instructions and then 11.
    assert {stack: n for stack, n in output.folded.items() if stack.endswith("on_timer")} == {
        f"program;{caller};[trap];vectors;on_timer": 3 * (7 + 11) for caller in ("ask", "stumble")
    }
    assert output.warnings == []


def test_local_labels_take_the_code_that_they_run(check, tmp_path):
    output, _ = check(build(tmp_path, "local_labels.S"), "local_labels", {})
    own = {"multiply": 6 * 82, "checksum": 3 * 2, "on_trap": 3 * 4}
    assert {name: output.functions[name]["self_instructions"] for name in own} == own


@pytest.mark.parametrize(
    "change",
    [
        ("  j schedule", "  call schedule"),
        ("  csrsi mstatus, 8", "  LOAD sp, system_sp\n  csrsi mstatus, 8"),
        (
            "1:beqz s2, 1b",
            "  call idle\n  .pushsection .text.idle\n"
            "BEGIN(idle)\n1:beqz s2, 1b\n  ret\nEND(idle)\n.popsection",
        ),
    ],
    ids=["called", "reloads sp", "idles in a call"],
)
def test_other_shapes_of_an_idle_scheduler(programs, spike, tmp_path, change):
    source = (SOURCES / "idle_under_trap.S").read_text()
    assert change[0] in source
    (tmp_path / "changed.S").write_text(
        source.replace(*change)
        .replace("BEGIN(idle)", ".type idle, @function; idle:")
        .replace("END(idle)", ".size idle, . - idle")
    )
    elf = build(tmp_path, tmp_path / "changed.S")
    output = programs.profile(tmp_path / "out", elf, input=commit_log(spike, elf, "rv32imac_zicsr"))
    in_traps = sum(cost for stack, cost in output.folded.items() if "[trap]" in stack)
    assert in_traps < output.folded.total() / 100
    assert (output.functions["thread"]["calls"], output.warnings) == (1, [])


def test_a_build_with_other_options_is_a_wrong_elf(programs, spike, tmp_path):
    ran = build(tmp_path, "half_instruction.c", flags="-O0")
    log = commit_log(spike, ran, "rv32imac_zicsr")
    output = programs.profile(tmp_path / "out", build(tmp_path, "half_instruction.c"), input=log)
    assert output.json["doubts"][0]["code"] == "wrong-elf"


def test_an_idle_scheduler_ends_the_trap(check, tmp_path):
    output, _ = check(build(tmp_path, "idle_under_trap.S"), "idle_under_trap", {})
    [handler] = output.json["handlers"]
    assert handler["completed_calls"] == 21
    assert handler["latency_sum"] == output.functions["handler"]["total_instructions"]


def test_a_trampoline_is_no_task(check, tmp_path):
    output, _ = check(build(tmp_path, "trampoline.S"), "trampoline", {})
    assert [task["entry"] for task in output.json["tasks"]] == ["_start"]
    assert output.functions["app"]["completed_calls"] == 5


def test_a_handlers_own_stack_is_not_its_callers(check, tmp_path):
    output, _ = check(build(tmp_path, "own_stack_ecall.c"), "own_stack_ecall", {})
    used = {name: output.functions[name]["max_stack"] for name in ("main", "yield", "handler")}
    assert used == {"main": 16 + 32, "yield": 32, "handler": 32 + 1024}


@pytest.mark.parametrize("attributes", [True, False])
def test_a_popret_that_returns_to_itself(check, programs, tmp_path, attributes):
    if attributes:
        elf = build_with_clang(tmp_path, "popret.c", "-Os", "_zcmp")
    else:
        elf = build_zcmp_without_attributes(tmp_path)
    output, log = check(elf, "popret", {"down": 300}, isa="rv32imac_zicsr_zcmp")
    assert output.functions["down"]["completed_calls"] == 300
    from_pcs = programs.profile(tmp_path / "pcs", elf, "--no-inlines", input=only_pcs(log))
    assert (from_pcs.folded, from_pcs.warnings) == (output.folded, [])


def test_an_entry_point_may_be_an_ordinary_function(programs, spike, tmp_path):
    elf = build_without_entry(tmp_path)
    entry = re.search(rb"Entry.*(0x\w+)", run(firmware.TOOLCHAIN + "readelf", "-h", elf).stdout)[1]
    assert Functions(str(elf)).at(int(entry, 16)) == "tick"
    log = commit_log(spike, elf, "rv32imac", "--pc=0x80000000")
    output = programs.profile(tmp_path / "out", elf, input=log)
    stacks = {stack.removeprefix("reset;run") for stack in output.folded if "run" in stack}
    assert stacks == {"", ";tick", ";forward", ";forward;tick"}
    assert output.warnings == []


def test_generated_code_keeps_its_stacks_when_a_table_is_full(programs, spike, tmp_path):
    elf = build(tmp_path, "generated.c", flags="-O2")
    log = commit_log(spike, elf, "rv32imac_zicsr_zifencei")
    whole = programs.profile(tmp_path / "whole", elf, "--no-inlines", input=log)
    full = programs.profile(
        tmp_path / "full", elf, "--no-inlines", "--max-addresses=4000", input=log
    )
    assert sum(n for stack, n in whole.folded.items() if stack.startswith("_start;main;")) >= 8000
    assert full.folded == whole.folded
    assert [doubt["code"] for doubt in whole.json["doubts"]] == ["outside-elfs"]
    assert [doubt["code"] for doubt in full.json["doubts"]] == ["outside-elfs", "addresses-full"]


@pytest.mark.parametrize(
    ("words", "word", "runs_first", "codes"),
    [
        (1, "NOP", 1, []),
        (1, "ADDI_A1", 0, ["code-patched"]),
        (7, "ADDI_A1", 1, ["code-overwritten"]),
        (7, "ADDI_A1", 0, ["code-overwritten"]),
    ],
)
def test_code_that_the_firmware_changes(programs, spike, tmp_path, words, word, runs_first, codes):
    flags = f"{NO_TAIL_CALLS} -DPATCH={words} -DWORD={word} -DRUNS_FIRST={runs_first}"
    elf = build(tmp_path, "generated.c", flags=flags)
    log = commit_log(spike, elf, "rv32imac_zicsr_zifencei")
    output = programs.profile(tmp_path / "out", elf, input=log)
    victim = output.functions["victim"]["address"]
    assert output.json["doubts"] == [{"code": c, "count": words, "first_pc": victim} for c in codes]
    assert not any("WRONG" in warning for warning in output.warnings)


def test_of_two_elfs_at_one_address_the_one_that_ran_gives_the_names(programs, tmp_path):
    """The second ELF holds what ran, where the first has other code."""
    elf, other = firmware.corpus_elf("traps-rv32"), firmware.corpus_elf("jumps-rv32")
    log = firmware.corpus_log("traps-rv32")
    both = programs.profile(tmp_path / "both", other, elf, input=log)
    alone = programs.profile(tmp_path / "alone", elf, input=log)
    assert (both.folded, both.warnings) == (alone.folded, [])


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


@pytest.mark.parametrize("attributes", [True, False])
def test_zcmp_and_zcmt(check, tmp_path, attributes):
    elf = build_with_clang(tmp_path, "table_jumps.S", "-O2", "_zcmp_zcmt")
    if not attributes:
        run("llvm-objcopy-19", "--remove-section=.riscv.attributes", elf)
    output, _ = check(elf, "table_jumps", {"leaf": 3, "body": 1}, isa="rv32imac_zicsr_zcmp_zcmt")
    assert output.functions["main"]["max_stack"] == 16 + 32


@pytest.mark.parametrize("attributes", [True, False])
def test_float_stores_are_not_zcmp(check, tmp_path, attributes):
    elf = build(tmp_path, "float_store.c", isa="rv32imafdc", flags=NO_TAIL_CALLS + " -mabi=ilp32d")
    if not attributes:
        run("llvm-objcopy-19", "--remove-section=.riscv.attributes", elf)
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
