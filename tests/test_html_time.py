"""The page's history, tasks and deadlines, against the firmware's own figures and Perfetto's."""

import shlex

import pytest
from support import perfetto
from support.pages import FLAME_ROW, HOSTILE_NAMES, hostile_profile, number
from support.reports import table
from support.timed import Timed

pytest_plugins = ["support.chromium"]

# The firmware reads its counter a few instructions from the call's edges.
SLACK = 8
BOOT_ROM = "[unknown task]"


@pytest.fixture
def logged(programs, spike, tmp_path):
    return Timed(programs, spike, tmp_path, "log")


def shown_range(page):
    first, last = page.locator("#history output").inner_text().split("–")
    return number(first), number(last)


def selected(page):
    return page.locator("#history .selection strong").inner_text(), page.facts("#history")


def click_slice(page, band, row, moment):
    first, last = shown_range(page)
    canvas = page.locator("#history canvas")
    canvas.scroll_into_view_if_needed()
    title = page.locator(".bands div", has=page.get_by_title(band, exact=True)).bounding_box()
    box = canvas.bounding_box()
    x = box["x"] + box["width"] * (moment - first) / (last - first)
    page.mouse.click(x, title["y"] + (row + 0.5) * FLAME_ROW)


def row_of(page, table, column, name):
    [row] = [row for row in page.rows(table) if row[column] == name]
    return row


def test_a_longest_call_gives_the_options_that_keep_it_and_then_links_to_it(logged, visit):
    logged.build("slow_call.c")
    profile, printed = logged.run("--max-events=100")
    began, took = map(int, printed)
    page = visit(profile.folder / "profile.html")
    row = row_of(page, "Held up", "Function", "control")
    assert abs(number(row["Longest elapsed"]) - took) <= SLACK
    assert abs(number(row["Began"]) - began) <= SLACK
    options = shlex.split(row["Began"].split("To keep it: ")[1])

    page = visit(logged.run("--max-events=100", *options)[0].folder / "profile.html")
    page.button(row["Began"].split()[0], "#held-up").click()
    name, facts = selected(page)
    assert (name, facts["Elapsed"]) == ("control", row["Longest elapsed"])
    click_slice(page, "[hart 0]", 3, began + took / 2)
    assert selected(page)[0] == "flush"


def test_a_stretch_with_interrupts_off_does_the_same(logged, visit):
    logged.build("interrupts_off.c")
    page = visit(logged.run("--max-events=2")[0].folder / "profile.html")
    row = page.rows("Interrupts off")[0]
    start, length = number(row["Began"]), number(row["Longest"])
    options = shlex.split(row["Began"].split("To keep it: ")[1])

    page = visit(logged.run(*options)[0].folder / "profile.html")
    assert page.rows("Interrupts off")[0]["Longest"] == row["Longest"]
    page.button(f"{start:,}", "#masking").click()
    first, last = shown_range(page)
    assert first <= start and start + length <= last and last - first < 2 * length
    assert page.locator("#history .cursor").is_visible()


def test_each_task_has_a_lane_with_the_slices_that_perfetto_reads(logged, visit):
    profile = logged.profile("shared_entry.c")
    page = visit(profile.folder / "profile.html")
    tasks = ["_start#1", "net_stack", "ui_stack", "log_stack"]
    assert page.locator(".bands .name").all_inner_texts() == ["[hart 0]", *tasks, BOOT_ROM]
    slices = perfetto.slices(profile.folder / "profile.pftrace")
    for task in tasks[1:]:
        for spin in [each for each in slices if (each.track, each.name) == (task, "spin")][::4]:
            page.button("Reset zoom", "#history").click()
            click_slice(page, task, 1 + spin.depth, spin.start + spin.duration / 2)
            name, facts = selected(page)
            assert (name, facts["In"]) == ("spin", task)
            assert (number(facts["Began"]), number(facts["Elapsed"])) == (spin.start, spin.duration)


def test_the_chart_zooms_and_pans(logged, visit):
    page = visit(logged.profile("shared_entry.c").folder / "profile.html")
    chart, whole = page.locator(".chart"), shown_range(page)
    length = whole[1] - whole[0]

    def expect(first, last):
        wanted = [whole[0] + length * share for share in (first, last)]
        assert list(shown_range(page)) == pytest.approx(wanted, abs=length / 200)

    chart.press("+")
    expect(1 / 4, 3 / 4)
    chart.press("ArrowRight")
    expect(3 / 8, 7 / 8)
    box = page.locator("#history canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 3 / 4, box["y"] + 5)
    page.mouse.up()
    expect(1 / 8, 5 / 8)
    chart.press("Escape")
    assert shown_range(page) == whole


def test_tasks_have_shares_in_the_table_and_on_the_timeline(logged, visit):
    page = visit(logged.profile("shared_entry.c").folder / "profile.html")
    rows = {row["Task"]: row for row in page.rows("Tasks")}
    assert sum(number(row["Instructions"]) for row in rows.values()) == number(
        page.facts("#cards")["Instructions"]
    )
    assert number(rows["net_stack"]["Share"]) > 5 * number(rows["ui_stack"]["Share"])
    assert number(rows["log_stack"]["Peak stack"]) > 600 > number(rows["ui_stack"]["Peak stack"])
    assert "net_stack" in page.locator("#timeline .with-legend").inner_text()
    page.locator(".timeline").hover()
    names = rows.keys() & page.facts("#timeline .selection").keys()
    shares = [number(page.facts("#timeline .selection")[name]) for name in names]
    assert sum(shares) == pytest.approx(100, abs=0.3)


def test_traps_are_named_by_cause_and_no_table_hides_a_column(logged, visit):
    page = visit(logged.profile("trap_causes.c").folder / "profile.html", width=1400)
    causes = {row["Cause"] for row in page.rows("Traps by cause")}
    assert "interrupt 3: machine software" in causes
    hidden = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator("main .scroller").evaluate_all(hidden) == 0


def test_without_a_history_there_is_no_chart(logged, visit):
    page = visit(logged.profile("slow_call.c", "--history=off").folder / "profile.html")
    assert not page.locator("#history").is_visible()
    assert "--history=slowest:control" in row_of(page, "Held up", "Function", "control")["Began"]


def test_a_name_in_an_option_stays_one_word(programs, tmp_path, visit):
    page = visit(hostile_profile(programs, tmp_path, "--history=off").folder / "profile.html")
    for name in HOSTILE_NAMES[:4]:
        page.locator("#functions").get_by_role("searchbox").fill(name)
        page.locator("#functions button.name").first.click()
        options = page.locator("#detail .rerun code").last.text_content()
        assert shlex.split(options) == [f"--history=slowest:{name}"]


def test_the_diff_page_lists_the_deadlines_that_changed(programs, logged, tmp_path, visit):
    longest = []
    for side, flags in ("old", "-O2"), ("new", "-O0"):
        logged.build("slow_call.c", flags)
        profile, printed = logged.run()
        profile.folder.rename(tmp_path / side)
        longest.append(int(printed[1]))
    programs.rvprof("diff", tmp_path / "old", tmp_path / "new", "-o", tmp_path / "diff.html")
    row = row_of(
        visit(tmp_path / "diff.html"), "Tasks and deadlines", "Figure", "control:max_elapsed"
    )
    assert [number(row["Old"]), number(row["New"])] == pytest.approx(longest, abs=2 * SLACK)


def test_a_callers_share_is_of_the_functions_total_as_in_top(programs, logged, visit):
    folder = logged.profile("interrupts_off.c").folder
    page = visit(folder / "profile.html")
    page.button("work", "#functions").click()
    shares = {row["Function"]: row["Share"] for row in page.rows("Callers")}
    rounds = {"main": 5000 + 20 * 1500, "flash_write": 1000 + 19 * 2}
    for name, count in rounds.items():
        assert number(shares[name]) == pytest.approx(100 * count / sum(rounds.values()), abs=0.2)
    text = programs.rvprof("top", folder, "--callers=work").stdout.decode()
    assert {row["caller"]: row["share"] for row in table(text, "caller")} == shares
