"""The cost by privilege mode, by process and by ELF, on real Spike. Expected values come from the
sources in fixtures/spaces and from Spike's own log."""

import csv
import json
import re
import shutil
from collections import Counter

import pytest
from support.programs import Output, read_folded, run
from support.spaces import PROGRAMS, build_host, build_programs
from support.system import ISA, System, cost_of, with_threads, work_of


@pytest.fixture(scope="module")
def system(programs, spike, tmp_path_factory):
    return System(programs, spike, tmp_path_factory.mktemp("system"))


def shares(profile, key):
    return {row["name"]: row["cost"]["instructions"] for row in profile[key]}


def table(text, title):
    """The names in one of top's tables, as indented, with their first figure."""
    heading, *rows = next(
        t for t in text.split("\n\n") if t.split("\n")[0].endswith("  " + title)
    ).split("\n")
    start = len(heading) - len(title)
    return [(row[start:], int(row.split()[0])) for row in rows if row and not row.startswith("and")]


def work_by_elf(profile):
    names = [elf["path"].split("/")[-1] for elf in profile["elfs"]]
    works = [row for row in profile["functions"] if row["name"] == "work"]
    return sorted((names[row["elf"]], row["self_instructions"]) for row in works)


@pytest.mark.parametrize("source", [[], ["--spike-plugin"]])
def test_modes_and_elfs_divide_the_run_as_the_log_does(system, source):
    profile = system.profile("source", system.alpha, system.beta, *source).json
    modes = Counter(mode for mode, _ in system.retired)
    assert modes["0"] == 2 * (cost_of("alpha") + cost_of("beta"))
    assert shares(profile, "mode_shares") == {"user": modes["0"], "machine": modes["3"]}
    boot_rom = sum(int(pc, 16) < 0x10000 for _, pc in system.retired)
    assert shares(profile, "elf_shares") == {
        "alpha.elf": 2 * cost_of("alpha"),
        "beta.elf": 2 * cost_of("beta"),
        "fw.elf": modes["3"] - boot_rom,
        "[no ELF]": boot_rom,
    }
    assert sum(shares(profile, "process_shares").values()) == len(system.retired)


def test_top_lists_each_process_under_its_program(system):
    text = system.text("top", system.out)
    rows = dict(table(text, "process"))
    for name in PROGRAMS:
        first, second = rows[f"  {name}.elf"], rows[f"  {name}.elf#2"]
        assert rows[f"{name}.elf, 2 processes"] == first + second
        # The rest is what the kernel did for it.
        assert cost_of(name) < first < cost_of(name) + 1000
    assert [name for name, _ in table(text, "mode")] == ["user", "machine"]
    assert table(text, "ELF")[0] == ("beta.elf", 2 * cost_of("beta"))
    assert [row for row in table(text, "function") if "work" in row[0]] == [
        ("work (beta.elf)", 2 * work_of("beta")),
        ("work (alpha.elf)", 2 * work_of("alpha")),
    ]
    assert "held up" not in text


def test_many_processes_and_threads_are_cut(system, tmp_path):
    path = with_threads(system, tmp_path / "many.json", 150, 6)
    rows = table(system.text("top", path), "process")
    threads = ["    thread 1", "    thread 2", "    thread 3", "    3 more threads"]
    assert [name for name, _ in rows[:17]] == [
        "beta.elf, 150 processes",
        *("  beta.elf", *threads, "  beta.elf#2", *threads, "  beta.elf#3", *threads),
        "  147 more processes",
    ]
    assert (rows[5][1], rows[16][1]) == (3, 147 * 6)
    assert ("  beta.elf#150", 6) in table(system.text("top", path, "--rows=0"), "process")


def test_firmware_with_one_mode_and_one_elf_shows_none_of_it(programs, spike, tmp_path):
    elf = build_host(tmp_path, "copied.c")
    output = programs.profile(tmp_path / "out", elf, "--", spike, ISA, elf)
    members = {"mode_shares", "process_shares", "elf_shares", "context_modes", "threads"}
    assert not members & set(output.json)
    text = programs.rvprof("top", output.folder).stdout.decode()
    assert not re.search(r"  (mode|process|ELF)$", text, re.MULTILINE)
    for flag, cause in (("--mode=machine", "has no modes"), ("--process=fw.elf", "no process ran")):
        assert cause in programs.rvprof("top", output.folder, flag, status=1).stderr.decode()


def test_a_mode_or_an_elf_keeps_its_own_instructions_under_their_callers(system):
    modes = Counter(mode for mode, _ in system.retired)
    assert system.filtered("--mode=user")["totals"]["instructions"] == modes["0"]
    assert system.filtered("--mode=machine")["totals"]["instructions"] == modes["3"]
    both = system.filtered("--mode=machine", "--mode=USER")
    assert both["totals"]["instructions"] == len(system.retired)
    for name in ("alpha.elf", "al*", system.alpha, "../elsewhere/alpha.elf"):
        assert system.filtered(f"--in-elf={name}")["totals"]["instructions"] == 2 * cost_of("alpha")
    path = system.folder / "kernel.folded"
    system.text("export", system.out, "--in-elf=fw.elf", "--process=alpha.elf", "-o", path)
    stacks = read_folded(path)
    assert stacks and all(re.match(r"alpha_start;\[ecall \d\];handler", stack) for stack in stacks)


def test_a_path_picks_one_of_two_elfs_of_a_name(system, tmp_path):
    paths = [tmp_path / name / "app" for name in PROGRAMS]
    for elf, path in zip((system.alpha, system.beta), paths, strict=True):
        path.parent.mkdir()
        shutil.copy(elf, path)
    out = system.profile("namesakes", *paths).folder
    costs = [
        system.filtered(f"--in-elf={name}", source=out)["totals"]["instructions"]
        for name in (*paths, "app")
    ]
    alpha, beta = (2 * cost_of(name) for name in PROGRAMS)
    assert costs == [alpha, beta, alpha + beta]


def test_a_process_filter_takes_all_runs_of_a_program(system):
    kept = system.filtered("--process=beta.elf")
    assert work_by_elf(kept) == [("beta.elf", 2 * work_of("beta"))]
    assert [(row["program"], row["process"]) for row in kept["threads"]] == [
        ("beta.elf", 1),
        ("beta.elf", 2),
    ]
    assert sum(row["instructions"] for row in kept["threads"]) == kept["totals"]["instructions"]
    assert system.filtered("--process=/bin/beta.elf") == kept
    # No process has stacks of its own, so nothing says how a part of them divides.
    user = system.filtered("--mode=user")
    assert "threads" not in user
    assert shares(user, "process_shares") == {f"{n}.elf": 2 * cost_of(n) for n in PROGRAMS}


def test_a_loader_of_several_programs_is_theirs_until_a_filter(system, tmp_path):
    """Alpha's task becomes a loader, which has started beta's processes and two of its own."""
    profile = json.loads(json.dumps(system.output.json))
    before = shares(profile, "process_shares")
    for thread in profile["threads"]:
        thread["instructions"] += 100 if thread["program"] == "beta.elf" else -100
    path = tmp_path / "loader.json"
    path.write_text(json.dumps(profile))
    whole = shares(system.filtered(source=path), "process_shares")
    assert (whole["alpha.elf"], whole["beta.elf"]) == (
        before["alpha.elf"] - 200,
        before["beta.elf"] + 200,
    )
    kept = system.filtered("--process=beta.elf", source=path)
    assert shares(kept, "process_shares") == {"beta.elf": before["beta.elf"]}
    assert "threads" not in kept and [row["code"] for row in kept["doubts"]] == ["filter-loader"]
    assert system.filtered("--process=*", source=path)["doubts"] == []


@pytest.mark.parametrize(
    ("flag", "status", "message"),
    [
        ("--process=beta.elf#2", 1, "all runs of a program, since they share their stacks"),
        ("--process=beta.el", 1, "beta.elf"),
        ("--process=[no process]", 1, "give --task"),
        ("--process=[interrupts]", 1, "--focus='[trap]'"),
        ("--in-elf=gamma", 1, "no ELF is named gamma"),
        ("--mode=kernel", 2, "user, supervisor or machine"),
    ],
)
def test_a_wrong_filter_says_why(system, flag, status, message):
    assert message in system.text("top", system.out, flag, status=status)


def test_the_history_keeps_only_the_chosen_frames(system):
    user = system.text("history", system.out, "--mode=user", "--process=beta.elf")
    assert user.count("call work (beta.elf)") == 2 * PROGRAMS["beta"][0]
    assert "alpha" not in user and "serve" not in user
    kernel = system.text("history", system.out, "--in-elf=fw.elf")
    assert "serve" in kernel and "work" not in kernel


def test_a_cut_tree_has_no_mode_but_exact_elfs(system):
    cut = system.profile("cut", system.alpha, system.beta, "--max-depth=1")
    assert shares(cut.json, "elf_shares")["beta.elf"] == 2 * cost_of("beta")
    assert shares(cut.json, "mode_shares")["[unknown]"] >= 2 * work_of("beta")
    for flag, code in (("--mode=user", "filter-mode"), ("--in-elf=beta.elf", "filter-truncated")):
        assert code in [row["code"] for row in system.filtered(flag, source=cut.folder)["doubts"]]


def test_a_merge_adds_programs_by_name_and_keeps_their_functions_apart(system, tmp_path):
    runs = [system.out, system.profile("swapped", system.beta, system.alpha).folder]
    runs += [system.profile(elf.stem, elf).folder for elf in (system.alpha, system.beta)]
    sums = []
    for order in (runs, runs[::-1]):
        system.text("merge", *order, "-o", tmp_path / str(len(sums)))
        sums.append(Output(tmp_path / str(len(sums))).json)
    assert sums[0] == sums[1]
    assert work_by_elf(sums[0]) == [(f"{name}.elf", 6 * work_of(name)) for name in PROGRAMS]
    assert shares(sums[0], "elf_shares")["alpha.elf"] == 6 * cost_of("alpha")
    assert shares(sums[0], "mode_shares")["user"] == 8 * (cost_of("alpha") + cost_of("beta"))
    once = dict(table(system.text("top", system.out), "process"))
    assert (
        dict(table(system.text("top", tmp_path / "0"), "process"))["  beta.elf#2"]
        == 3 * once["  beta.elf#2"]
    )


def test_a_sum_of_renamed_firmware_claims_no_cost_by_elf(system, programs, tmp_path):
    renamed = shutil.copy(system.kernel, tmp_path / "other.elf")
    arguments = [renamed, system.alpha, system.beta, "--", system.spike, ISA, renamed]
    other = programs.profile(tmp_path / "other", *arguments)
    system.text("merge", system.out, other.folder, "-o", tmp_path / "sum")
    merged = Output(tmp_path / "sum")
    assert merged.functions["serve"]["calls"] == 2 * system.output.functions["serve"]["calls"]
    assert "elf_shares" not in merged.json
    assert "before the merge" in system.text("top", merged.folder, "--in-elf=fw.elf", status=1)
    kept = system.filtered("--in-elf=beta.elf", source=merged.folder)
    assert kept["totals"]["instructions"] == 4 * cost_of("beta")


def test_csv_names_each_functions_elf(system):
    rows = csv.DictReader(system.text("export", system.out, "--format=csv").splitlines())
    works = [(r["elf_name"], int(r["self_instructions"])) for r in rows if r["name"] == "work"]
    assert sorted(works) == [(f"{name}.elf", 2 * work_of(name)) for name in sorted(PROGRAMS)]


def test_diff_matches_functions_within_their_elf(system):
    swapped = system.profile("swapped", system.beta, system.alpha).folder
    assert "No function changed" in system.text("diff", system.out, swapped)
    old, new = (system.profile(elf.stem, elf).folder for elf in (system.alpha, system.beta))
    text = system.text("diff", old, new)
    _, tables = text.split("\n", 1)  # The first line has paths, in which any word may be.
    assert "work" not in tables.split("New functions")[0]
    assert re.search(rf"^ *{2 * cost_of('alpha')} +0 .*\[elf alpha.elf\]:instructions$", text, re.M)


def test_diff_compares_two_lone_programs_whatever_their_names(system, tmp_path):
    paths = [tmp_path / f"{name}.json" for name in PROGRAMS]
    for path in paths:
        system.text("export", system.out, f"--process={path.stem}.elf", "-o", path)
    changed = system.text("diff", *paths).split("New functions")[0]
    assert re.search(rf"^ *\+{2 * (work_of('beta') - work_of('alpha'))} .* work", changed, re.M)


def test_check_limits_a_mode_a_process_and_an_elf(system):
    user = 2 * (cost_of("alpha") + cost_of("beta"))
    figures = {
        "[mode user]:instructions": user,
        "[elf alpha.elf]:instructions": 2 * cost_of("alpha"),
        "beta.elf:work:self_instructions": 2 * work_of("beta"),
    }
    for name, figure in figures.items():
        system.text("check", system.out, f"--budget={name}<={figure}", f"--budget={name}>={figure}")
        system.text("check", system.out, f"--budget={name}<={figure - 1}", status=3)
    text = system.text("check", system.out, "--budget=[process *]:share<=50%", status=3)
    assert re.search(r"OVER .*\[process beta.elf\]", text)
    assert re.search(r"ok .*\[process alpha.elf\]", text)
    absent = system.text("check", system.out, "--budget=[mode supervisor]:share<=1", status=1)
    assert "nothing is known to have run there" in absent


def test_annotate_names_the_callee_in_its_own_elf(system):
    text = system.text("annotate", system.out, "alpha.elf:work")
    assert f"work (alpha.elf): 14 calls, {2 * work_of('alpha')} self" in text
    assert "beta" not in text
    folder = system.folder / "named"
    folder.mkdir()
    elfs = build_programs(folder, 0x10000, "-DPROCESS", "-Wl,-e,0x10000")
    out = system.profile("named/out", *elfs).folder
    for name in PROGRAMS:
        assert f"<{name}_work>" in system.text("annotate", out, f"{name}_start")


def test_system_calls_are_in_the_table_of_ecalls(system, tmp_path):
    text = (system.out / "profile.json").read_text()
    path = tmp_path / "linux.json"
    path.write_text(
        text.replace("[ecall 1]", "[syscall sched_yield]").replace("[ecall 2]", "[syscall 999]")
    )
    rows = [(r["number"], r["frame"], r["calls"]) for r in system.filtered(source=path)["ecalls"]]
    assert rows == [
        (124, "[syscall sched_yield]", 14),
        (124, "[syscall sched_yield]", 6),
        *[(999, "[syscall 999]", 2)] * 2,
    ]


@pytest.mark.parametrize("modes", ["U", 7, "X" * 40])
def test_damaged_modes_are_refused(system, tmp_path, modes):
    path = tmp_path / "damaged.json"
    path.write_text(json.dumps(system.output.json | {"context_modes": modes}))
    assert "context_modes is not a letter for each context" in system.text("top", path, status=1)


def test_pprof_has_a_mapping_for_each_elf(system):
    if not shutil.which("go"):
        pytest.skip("no Go on this host")
    for name in PROGRAMS:
        flags = ["-top", "-nodefraction=0", f"-show={name}.elf"]
        text = run("go", "tool", "pprof", *flags, system.out / "profile.pb.gz").stdout.decode()
        assert re.findall(r"(?m)^ *(\d+) .* work$", text) == [str(2 * work_of(name))]
