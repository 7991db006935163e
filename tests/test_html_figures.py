"""The page works figures out in JavaScript that the commands work out in C. They must agree."""

import re
from collections import Counter

import pytest
from support import firmware, replay, reports
from support.pages import number

pytest_plugins = ["support.chromium"]

TOP_COLUMNS = {
    "Self": "self cycles",
    "Self %": "self%",
    "Total": "total cycles",
    "Total %": "total%",
    "Calls": "calls",
    "IPC": "IPC",
    "Time": "self time",
}
STACKS = """async metric => {
  const profile = await Profile.read(byId("profile"));
  const columns = profile.metrics.map((name) => (name === metric ? 0 : NONE));
  const tree = new CallTree(1, [{ profile, symbols: profile.functions, columns }]);
  const nameOf = ({ name, inlined }) => (inlined ? `${name}_[i]` : name);
  const stackOf = (frame) =>
    frame ? [...stackOf(tree.parentOf[frame]), nameOf(tree.symbols[tree.symbolOf[frame]])] : [];
  return tree.self.map((cost, frame) => [stackOf(frame), cost]);
}"""


def timed(programs, case, folder, slowest=7):
    """A recorded run, on a core where an instruction's cycles depend on its address."""
    lines, cycles = [], Counter()
    for step in replay.log_records(firmware.corpus_log(case)):
        cycles[step.hart] += 1 + step.pc // 2 % slowest
        lines.append(f"{step.hart} {cycles[step.hart]} 0x{step.pc:x} 0x{step.insn:x}\n")
    options = ["--columns=hart,cycle,pc,insn", "--clock=33MHz", firmware.corpus_elf(case)]
    return programs.profile(folder, *options, input="".join(lines).encode()).folder


@pytest.fixture(scope="module", params=["calls-rv32-O2", "traps-rv32", "harts-rv64"])
def folder(request, programs, tmp_path_factory):
    return timed(programs, request.param, tmp_path_factory.mktemp("figures"))


def all_rows(page):
    rows, following = page.rows("Functions"), page.button("Next", "#functions")
    while following.is_visible() and following.is_enabled():
        following.click()
        rows += page.rows("Functions")
    return rows


def plain(cell):
    """In the terminal's spelling, which has no separators and rounds a tiny share to 0."""
    return re.sub(r"[, ]", "", cell).replace("µ", "u").replace("−", "-").replace("<0.1", "0.0")


def test_the_table_is_tops(programs, visit, folder):
    top = reports.table(programs.rvprof("top", folder, "-n0").stdout.decode(), "function")
    expected = Counter(tuple(plain(row[title]) for title in TOP_COLUMNS.values()) for row in top)
    rows = all_rows(visit(folder / "profile.html"))
    assert (
        Counter(tuple(plain(row[title]) or "-" for title in TOP_COLUMNS) for row in rows)
        == expected
    )


@pytest.mark.parametrize("metric", ["instructions", "cycles"])
def test_the_flame_graph_has_the_folded_stacks(programs, visit, folder, metric):
    drawn = Counter()
    for stack, cost in visit(folder / "profile.html").evaluate(STACKS, metric):
        drawn[tuple(stack)] += cost
    assert +drawn == reports.folded(programs, folder, f"--metric={metric}")


def test_a_search_matches_what_focus_keeps(programs, visit, folder):
    page = visit(folder / "profile.html")
    names = [row["Function"] for row in page.rows("Functions") if row["Function"].isidentifier()]
    assert len(names) >= 4
    for chosen in names[:1], names[1:4]:
        kept = reports.folded(programs, folder, *(f"--focus={name}" for name in chosen))
        assert number(page.search(f"/^({'|'.join(chosen)})$/")) == kept.total()


def test_the_diff_page_has_the_diffs_changes(programs, visit, tmp_path):
    sides = [timed(programs, "traps-rv32", tmp_path / str(slowest), slowest) for slowest in (5, 7)]
    programs.rvprof("diff", *sides, "-o", tmp_path / "diff.html")
    text = programs.rvprof("diff", *sides, "-n0").stdout.decode()
    printed = re.findall(r"(?m)^ *([-+]\d+) +(\S+%) +(\d+) +(\d+) +[-+]?\d+ +\d+ +\d+ ", text)
    titles = "Self change", "Old self", "New self"
    rows = [
        [plain(row[title]) for title in titles] for row in all_rows(visit(tmp_path / "diff.html"))
    ]
    changed = [row for row in rows if row[1] != row[2]]
    assert len(changed) > 5
    assert sorted(changed) == sorted(
        [f"{by}({share})", old, new] for by, share, old, new in printed
    )
