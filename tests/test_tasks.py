"""Each task's own row and name, and the filter by task."""

import json

import pytest
from support.programs import read_folded

BOOT_ROM = 5  # Its instructions, which are no task's.


def rows(profile):
    return {row["name"]: row for row in profile["task_instances"]}


def test_tasks_of_one_entry_are_named_after_their_stacks(timed):
    profile = timed.profile("shared_entry.c", "--stop=board_exit")
    tasks = rows(profile.json)
    assert set(tasks) == {"_start#1", "net_stack", "ui_stack", "log_stack"}
    net, ui, log = (tasks[f"{name}_stack"] for name in ("net", "ui", "log"))
    more, rest = divmod(net["cost"]["instructions"] - ui["cost"]["instructions"], 10 * (800 - 100))
    assert 4 <= more <= 6 and rest == 0  # Instructions in a round of spin.
    assert log["peak_stack"] > 600 > ui["peak_stack"]
    assert [task["resumes"] for task in (net, ui, log)] == [10, 10, 10]
    assert (
        sum(task["cost"]["instructions"] for task in tasks.values())
        == profile.totals["instructions"] - BOOT_ROM
    )
    [workers] = [row for row in profile.json["tasks"] if row["entry"] == "worker"]
    assert (workers["starts"], workers["resumes"]) == (3, 30)
    assert not profile.warnings


def test_the_timeline_gives_each_task_its_cost(timed):
    profile = timed.profile("shared_entry.c").json
    shares = [0] * (len(profile["task_instances"]) + 1)
    for share in profile["timeline_shares"]:
        shares[share.get("task", -1)] += share["time"]
    assert shares == [task["cost"]["instructions"] for task in profile["task_instances"]] + [
        BOOT_ROM
    ]


def test_a_filter_keeps_the_named_tasks_alone(programs, timed, tmp_path):
    whole = timed.profile("shared_entry.c")
    programs.rvprof("export", whole.folder, "--task=ui_stack", "-o", tmp_path / "ui.folded")
    stacks = read_folded(tmp_path / "ui.folded")
    assert sum(stacks.values()) == rows(whole.json)["ui_stack"]["cost"]["instructions"]
    assert "worker;spin" in stacks and "worker;deep" not in stacks
    done = programs.rvprof("export", whole.folder, "--task=[nl]*", "--format=json")
    part = json.loads(done.stdout)
    assert rows(part).keys() == {"net_stack", "log_stack"}
    assert {event[3] for event in part["history"]} == {0, 1}
    refusal = programs.rvprof("top", whole.folder, "--task=ui_stak", status=1).stderr.decode()
    assert "did you mean ui_stack" in refusal


def test_a_merge_adds_tasks_by_name(programs, timed, tmp_path):
    one = timed.profile("shared_entry.c")
    programs.rvprof("merge", one.folder, one.folder, "-o", tmp_path / "sum")
    done = programs.rvprof("export", tmp_path / "sum", "--task=net_stack", "--format=json")
    both = json.loads(done.stdout)
    assert both["totals"]["instructions"] == 2 * rows(one.json)["net_stack"]["cost"]["instructions"]
    assert "history" not in both


def test_kernels_and_the_user_name_tasks(timed):
    profile = timed.profile("kernels.c", "--task-name=_start#1=boot", "--task-name=nobody=x")
    assert list(rows(profile.json)) == [
        *["boot", "sensor", "sensor#2"],
        "pool+0x600",  # Its name was in a buffer.
        *["shell", "thread <0>", "sysworkq", "blink", "idle"],
    ]
    assert [name for name, row in rows(profile.json).items() if row["is_idle"]] == ["idle"]
    assert [doubt["code"] for doubt in profile.json["doubts"]] == ["task-not-found"]


def test_a_thread_that_starts_in_a_handlers_exit_is_one_task(timed):
    profile = timed.profile("thread_stub.S", "--max-tasks=8", "--max-harts=1")
    tasks = rows(profile.json)
    assert list(tasks) == ["_start#1", "alpha", "beta", "brief"]
    assert [task["starts"] for task in tasks.values()] == [1, 1, 1, 40]
    assert [task["resumes"] for task in tasks.values()] == [43, 2, 2, 0]
    assert not any(task["is_idle"] for task in tasks.values())
    assert {tasks[name]["entry"] for name in ("alpha", "beta", "brief")} == {"thread_entry"}
    # The exit with its call, the entry, the thread's own, the handler, and the switch.
    assert tasks["brief"]["cost"]["instructions"] == 40 * (8 + 3 + 1 + 17 + 6)
    # The entry's frame, the trap's, and what the handler takes when back from its own stack.
    assert tasks["alpha"]["peak_stack"] == 16 + 16 + 32
    assert profile.folded["thread_entry;run_alpha;[ecall];handler;handler_exit;protect"] == 3 + 2
    assert not profile.warnings


def test_handlers_and_a_scheduler_that_share_a_stack(timed):
    profile = timed.profile("system_stack.S", "--stop=board_exit")
    tasks = rows(profile.json)
    low, high, brief = (tasks[f"{name}_stack"] for name in ("low", "high", "brief"))
    runs = [(task["starts"], task["resumes"]) for task in (low, high, brief)]
    assert runs == [(1, 1), (1, 6), (6, 0)]
    assert brief["cost"]["instructions"] == 6 * (3 + 7)  # Its entry's, and suspend's.
    assert [task["peak_stack"] for task in (high, brief)] == [16 + 32 + 64, 32]
    assert [cause["count"] for cause in profile.json["trap_causes"]] == [1 + 5 + 6]
    assert profile.functions["schedule"]["calls"] == 1 + 1 + 6 + 6 + 1
    assert not profile.warnings


def test_an_interrupt_in_a_switch_uses_the_next_tasks_stack(timed):
    profile = timed.profile("interrupted_switch.S")
    tasks = rows(profile.json)
    assert [task["resumes"] for task in tasks.values()] == [4, 3]
    assert tasks["fiber_stack"]["peak_stack"] == 48 + 32 + 64
    assert tasks["_start#1"]["peak_stack"] < 32 + 64
    assert profile.functions["switch_over"]["calls"] == 8 and not profile.warnings


def test_a_switch_that_ends_in_a_tail_call_starts_threads_too(timed):
    profile = timed.profile("thread_stub.S", flags="-DTAIL_CALL")
    assert profile.folded["handler_exit"] == 7 * (1 + 1 + 40) and not profile.warnings


@pytest.mark.parametrize("flags", ["-O2", "-DCONSTANT_STATUS"])
def test_start_up_code_is_no_idle_scheduler(timed, flags):
    profile = timed.profile("warm_start.S", flags=flags)
    tasks = rows(profile.json)
    assert "start_up#1" in tasks and not any(task["is_idle"] for task in tasks.values())


@pytest.mark.parametrize("flags", ["-O2", "-DLEAF"])
def test_a_helper_that_moves_a_handlers_stack_starts_no_task(timed, flags):
    profile = timed.profile("stack_helper.S", flags=flags)
    assert list(rows(profile.json)) == ["_start#1"] and not profile.warnings
    assert profile.folded["_start;main;[ecall];handler;handler_body"] == 20 * 5


def test_thousands_of_tasks_stay_within_the_tables(timed):
    timed.build("kernels.c", flags="-O2 -DROUNDS=3000")
    profile, _ = timed.run("--max-tasks=20", "--max-harts=1")
    tasks = rows(profile.json)
    assert len(tasks) == 23
    assert sum(task["starts"] for task in tasks.values()) == 1 + 8 + 3000
    assert tasks["entry#others"]["starts"] == 3009 - 22
    assert profile.functions["work"]["calls"] == 3008
    assert not profile.warnings


def task_table(programs, folder, *options):
    """The cost and the share of each row of rvprof top's tasks, and the line below them."""
    text = programs.rvprof("top", folder, *options).stdout.decode()
    [table] = [part.splitlines() for part in text.split("\n\n") if "resumes" in part]
    cells = [line.split(None, 5) for line in table[1:-1]]
    return {row[5]: (int(row[0]), float(row[1][:-1])) for row in cells}, table[-1]


def test_shares_sum_to_the_whole_and_idle_is_no_load(programs, timed):
    profile = timed.profile("shared_entry.c", "--task-name=net_stack=idle")
    table, load = task_table(programs, profile.folder)
    total, idle = profile.totals["instructions"], rows(profile.json)["idle"]["cost"]["instructions"]
    assert set(table) == {"_start#1", "idle [idle]", "ui_stack", "log_stack", "[unknown task]"}
    assert sum(cost for cost, _ in table.values()) == total
    assert load == f"CPU load: {100 * (total - idle) / total:.1f}% of the instructions"

    profile = timed.profile("slow_call.c")
    table, _ = task_table(programs, profile.folder)
    assert table["[interrupts]"][0] == profile.functions["handler"]["total_instructions"]
    assert abs(sum(share for _, share in table.values()) - 100) < 0.11


def test_budgets_hold_tasks_and_take_filters(programs, timed):
    profile = timed.profile("shared_entry.c", "--task-name=net_stack=idle")
    tasks, total = rows(profile.json), profile.totals["instructions"]
    busy = total - tasks["idle"]["cost"]["instructions"]
    for options, figure, limit in (
        ([], "[task ui_stack]:resumes", 10),
        ([], "[task log_stack]:peak_stack", tasks["log_stack"]["peak_stack"]),
        ([], "[task *_stack]:peak_stack", tasks["log_stack"]["peak_stack"]),
        (["--task=ui_stack"], "peak_stack", tasks["ui_stack"]["peak_stack"]),
        ([], "load", 100 * busy // total + 1),
        (["--task=[!i]*"], "instructions", busy - BOOT_ROM),
        (["--ignore=wor?er"], "instructions", tasks["_start#1"]["cost"]["instructions"] + BOOT_ROM),
    ):
        for status, most in ((0, limit), (3, limit - 1)):
            budget = f"--budget={figure}<={most}"
            programs.rvprof("check", profile.folder, *options, budget, status=status)
    done = programs.rvprof("check", profile.folder, "--budget=[task ui_stak]:share<=9%", status=1)
    assert b"did you mean [task ui_stack]" in done.stderr


def test_without_cycles_a_sleep_leaves_the_load_unknown(programs, timed):
    profile = timed.profile("calls.c", flags="-O2 -DCALLS=5 -DSLEEP")
    assert profile.json["load"] is None
    done = programs.rvprof("check", profile.folder, "--budget=load<=100%", status=1)
    assert b"the load is unknown" in done.stderr


def test_summary_and_diff_take_the_filter(programs, timed, tmp_path):
    profile = timed.profile("shared_entry.c")
    cost = rows(profile.json)["ui_stack"]["cost"]["instructions"]
    programs.rvprof("summary", profile.folder, "--task=ui_stack", "-o", tmp_path / "summary")
    [run] = json.loads((tmp_path / "summary" / "report.json").read_text())["runs"]
    assert run["totals"]["instructions"] == cost
    text = programs.rvprof("diff", profile.folder, profile.folder, "--task=ui_stack").stdout
    assert text.decode().split().count(str(cost)) == 2
