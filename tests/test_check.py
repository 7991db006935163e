"""rvprof check: each limit holds at the figure itself, and fails one below it."""

import pytest
from support.runs import Recording, renamed


@pytest.fixture(scope="module")
def old(work, tmp_path_factory):
    return work.moved.play(tmp_path_factory.mktemp("old"), 2, {"miss": 1})


@pytest.fixture(scope="module")
def new(work, tmp_path_factory):
    return work.new.play(tmp_path_factory.mktemp("new"), 2, {"miss": 1})


def check(programs, profile, *options, status):
    done = programs.rvprof("check", getattr(profile, "folder", profile), *options, status=status)
    return (done.stdout + done.stderr).decode()


def assert_tight(programs, profile, subject, figure):
    check(
        programs,
        profile,
        f"--budget={subject}<={figure}",
        f"--budget={subject}>={figure}",
        status=0,
    )
    over = check(programs, profile, f"--budget={subject}<={figure - 1}", status=3)
    assert over.startswith("OVER") and f"{subject.split(':')[-1]} is {figure}," in over
    assert check(programs, profile, f"--budget={subject}>={figure + 1}", status=3).startswith(
        "UNDER"
    )


@pytest.mark.parametrize(
    "field", ["calls", "self_cycles", "total_miss", "max_latency", "p50_latency", "mix_load"]
)
def test_a_function_s_figures(programs, new, field):
    assert_tight(programs, new, f"checksum:{field}", new.functions["checksum"][field])


def test_totals(programs, new):
    for metric, figure in new.totals.items():
        assert_tight(programs, new, metric, figure)
    check(programs, new, "--budget", " ipc >= 0.5 ", status=0)
    check(programs, new, "--budget=ipc>=0.51", status=3)


def test_peak_stack_of_tasks_harts_and_the_run(programs, tmp_path):
    rtos = Recording.of_corpus(programs, "rtos-rv32").play(tmp_path, length=9000)
    peaks = {task["entry"]: task["peak_stack"] for task in rtos.json["tasks"] if task["peak_stack"]}
    peaks["[hart 0]"] = rtos.json["harts"][0]["peak_stack"]
    assert len(set(peaks.values())) > 1
    for subject, peak in peaks.items():
        assert_tight(programs, rtos, f"{subject}:peak_stack", peak)
    assert_tight(programs, rtos, "peak_stack", max(peaks.values()))
    handler = rtos.json["handlers"][0]
    assert_tight(programs, rtos, f"{handler['name']}:max_latency", handler["max_latency"])


def test_each_namesake_is_judged_unless_a_file_picks_one(programs, new):
    lines = sorted(check(programs, new, "--budget=wait:calls<=3", status=3).splitlines())
    assert [line.split()[0] for line in lines] == ["OVER", "ok"]
    assert "wait (spi/port.c)" in lines[0] and "wait (uart/port.c)" in lines[1]
    assert_tight(programs, new, "uart/port.c:wait:calls", 2)


@pytest.mark.parametrize("typed", ["ns::Box<int>::operator<=", "ns::Box<int>::operator<=(int)"])
def test_cpp_names(programs, new, tmp_path, typed):
    profile = renamed(new, tmp_path / "p.json", checksum="ns::Box<int>::operator<=(int)")
    assert_tight(programs, profile, f"{typed}:calls", 8)


def test_an_inlined_function_has_costs_but_no_calls(programs, new):
    (stir,) = [f for f in new.json["inlined_functions"] if f["name"] == "stir"]
    assert_tight(programs, new, "stir:total_cycles", stir["total_cycles"])
    assert "inlined" in check(programs, new, "--budget=stir:calls<=9", status=1)


def test_increase_over_a_baseline(programs, old, new):
    rise = 100 * (new.totals["cycles"] / old.totals["cycles"] - 1)
    baseline = f"--baseline={old.folder}"
    check(programs, new, baseline, f"--max-increase={rise + 0.01:.2f}%", status=0)
    over = check(
        programs, new, baseline, f"--max-increase={rise - 0.01:.2f}%", status=3
    ).splitlines()
    assert over[0].startswith("OVER") and "cycles" in over[0] and "checksum" in over[1]
    check(programs, old, f"--baseline={new.folder}", "--max-increase=0%", status=0)
    check(programs, old, baseline, "--max-increase=0%", status=0)


def test_an_increase_of_exactly_the_limit_passes(programs, work, tmp_path):
    old, same, more = (work.old.play(tmp_path / str(n), length=n) for n in (500, 501, 502))
    check(programs, same, f"--baseline={old.folder}", "--max-increase=0.2%", status=0)
    check(programs, more, f"--baseline={old.folder}", "--max-increase=0.2%", status=3)


def test_a_function_against_the_baseline_of_another_checkout(programs, old, new):
    baseline = f"--baseline={old.folder}"
    same = ["--budget=wait:total_cycles<=+0%", "--budget=wait:total_cycles>=-0%"]
    check(programs, new, baseline, *same, "--budget=checksum:calls<=+100%", status=0)
    check(programs, new, baseline, "--budget=checksum:calls<=+99.9%", status=3)
    assert "baseline" in check(programs, new, baseline, "--budget=notify:calls<=+5%", status=1)


def test_cycles_on_one_side_are_not_quietly_replaced(programs, work, old, tmp_path):
    spike, limit = work.old.play(tmp_path), [f"--baseline={old.folder}", "--max-increase=0%"]
    assert "--metric=instructions" in check(programs, spike, *limit, status=1)
    check(programs, spike, *limit, "--metric=instructions", status=0)


@pytest.mark.parametrize(
    ("budget", "cause"),
    [
        ("checksun:calls<=9", "did you mean checksum"),
        ("checksum:max_latenzy<=9", "did you mean max_latency"),
        ("instuctions<=9", "did you mean instructions"),
        ("[hart 1]:instructions<=9", "[hart 1]:instructions: the profile has no such hart"),
        ("[unknown address]:loads<=9", "needs --data"),
        ("[unretired]:miss<=9", "no events that never retired"),
        ("checksum:file<=9", "no number"),
        ("checksum:self_cycles<=9", "only instructions"),
        ("checksum:time_self_ns<=9", "only instructions"),
        ("cycles<=9", "only instructions"),
        ("ipc<=9", "only instructions"),
        ("peak_stack<=9", "did not report sp"),
        ("main:max_stack<=9", "did not report sp"),
        ("_start:max_latency<=9", "no call of it completed"),
    ],
)
def test_what_cannot_be_checked_is_an_error(programs, work, tmp_path, budget, cause):
    bare = work.old.play(tmp_path, sp=False)
    output = check(programs, bare, f"--budget={budget}", "--budget=instructions<=1", status=1)
    assert cause in output and "OVER" in output


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--baseline=x"],
        ["--max-increase=5%"],
        ["--budget=cycles<=+5%"],
        ["--baseline=x", "--max-increase=0.05"],
        ["--baseline=x", "--max-increase=nan%"],
        *(
            [f"--budget={budget}"]
            for budget in [
                "cycles",
                "cycles<9",
                "cycles<=",
                "cycles<=1,000",
                "cycles<=nan",
                "f:<=1",
            ]
        ),
    ],
)
def test_wrong_usage(programs, new, options):
    assert len(check(programs, new, *options, status=2).splitlines()) == 1


def test_the_rest_are_checked_after_an_unreadable_profile(programs, old, new, tmp_path):
    budget = "--budget=checksum:calls<=4"
    output = check(programs, tmp_path / "missing", old.folder, new.folder, budget, status=1)
    assert (
        "missing" in output and f"ok    {old.folder}" in output and f"OVER  {new.folder}" in output
    )
    limit = [f"--baseline={tmp_path / 'missing'}", "--max-increase=5%"]
    assert "OVER" in check(programs, new, *limit, budget, status=1)
