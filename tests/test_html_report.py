"""Clicks through profile.html. Expected values are the corpus's true stacks, or arithmetic."""

import re
import shutil
from collections import Counter
from functools import cache

import check
import pytest
from support import firmware
from support.made_up import LOAD, made_up_run
from support.pages import HOSTILE_NAMES, hostile_profile, number
from support.programs import read_folded, run
from unwind import Functions

pytest_plugins = ["support.chromium"]

CALLS = "calls-rv32-O2"
STEADY, STALLS, LEAF = 0x2000, 0x3000, 0x4000


def true_stacks(case):
    return read_folded(firmware.corpus_elf(case).with_suffix(".folded"))


@pytest.fixture(scope="module")
def corpus(programs, tmp_path_factory):
    @cache
    def page_of(case, *arguments):
        folder = tmp_path_factory.mktemp(case)
        elf, log = firmware.corpus_elf(case), firmware.corpus_log(case)
        programs.live("-o", folder, elf, *arguments, input=log)
        return folder / "profile.html"

    return page_of


@pytest.fixture(scope="module")
def timed(programs, tmp_path_factory):
    """Function   self instructions   self cycles   misses
    [unknown]                 63            63
    STEADY                 1,325         1,325
    STALLS                   220         2,020      600
    LEAF                      60            60
    """
    folder = tmp_path_factory.mktemp("timed")
    options = ["clock=100MHz", "counters=misses", "label=core=toy"]
    with made_up_run(programs, folder, *options) as made:

        def leaf():
            with made.call(LEAF):
                for _ in range(4):
                    made.step()

        for length in range(1, 51):
            with made.call(STEADY):
                for _ in range(length):
                    made.step()
        for _ in range(10):
            with made.call(STALLS):
                for _ in range(20):
                    made.step(LOAD, cycles=10, events=3)
                leaf()
        leaf()
        leaf()
    return folder / "profile.html"


def column(rows, key, title):
    return {row[key]: number(row[title]) for row in rows}


def all_rows(page, label, within):
    rows = page.rows(label)
    following = page.button("Next", within)
    while following.is_visible() and following.is_enabled():
        following.click()
        rows += page.rows(label)
    return rows


def open_details(page, name):
    page.get_by_role("searchbox", name="Filter").fill(name)
    page.button(name, "#functions").click()


def test_cards_and_table_show_the_true_costs(visit, corpus):
    page = visit(corpus(CALLS))
    truth = true_stacks(CALLS)
    own, _ = check.costs(truth)
    cards = page.facts("#cards")
    assert number(cards["Instructions"]) == truth.total()
    assert cards["Hottest"] == own.most_common(1)[0][0]
    assert page.title() == f"{CALLS}.elf · rvprof"
    assert not page.locator("#warnings").is_visible()

    rows = all_rows(page, "Functions", "#functions")
    shown = column(rows, "Function", "Self")
    assert len(rows) > 25, "more than one page"
    assert list(shown.values()) == sorted(shown.values(), reverse=True)
    assert sum(shown.values()) == truth.total()
    del own["?"]
    canonical = Functions(firmware.corpus_elf(CALLS)).canonical
    shown = {canonical.get(name, name): cost for name, cost in shown.items()}
    assert {name: shown[name] for name in own} == own
    assert firmware.CASES[CALLS]["calls"].items() <= column(rows, "Function", "Calls").items()


def test_table_sorts_and_filters(visit, corpus):
    page = visit(corpus(CALLS))

    def names():
        return [row["Function"] for row in page.rows("Functions")]

    page.button("Calls", "#functions").click()
    assert names()[:3] == ["is_even", "is_odd", "fib"]
    page.get_by_role("searchbox", name="Filter").fill("/^IS_|^fib$/")
    page.button("Calls", "#functions").click()
    assert names() == ["fib", "is_odd", "is_even"]
    page.button("Function", "#functions").click()
    assert names() == ["fib", "is_even", "is_odd"]
    page.get_by_role("searchbox", name="Filter").fill("calls.c")
    assert "main" in names() and "qsort" not in names()
    page.choose("Category", "library")
    assert names() == []
    page.get_by_role("searchbox", name="Filter").fill("/^qsort$/")
    assert names() == ["qsort"]


def test_searches_take_an_alias(visit, corpus):
    page = visit(corpus(CALLS))
    assert number(page.search("__d_vfprintf")) == number(page.search("/^vfprintf$/")) > 0
    page.get_by_role("searchbox", name="Filter").fill("__d_vfprintf")
    assert [row["Function"] for row in page.rows("Functions")] == ["vfprintf"]


def test_search_counts_each_stack_once(visit, corpus):
    page = visit(corpus(CALLS))
    truth = true_stacks(CALLS)
    _, total = check.costs(truth)
    plain = page.pixel(0.01, 3)
    share = f"Matched {total['fib']:,} ({total['fib'] / truth.total():.1%})"
    assert page.search("FIB") == share
    assert page.pixel(0.01, 3) != plain
    assert number(page.search("/^(compare|fib)$/")) == total["compare"] + total["fib"]
    assert page.search("/^(main|fib)$/") == page.search("/^main$/")
    assert page.search("no such name") == "Matched 0 (0.0%)"
    assert page.search("/(/") == "Not a valid expression"
    assert page.search("") == ""
    assert page.pixel(0.01, 3) == plain
    page.get_by_label("Inverted").check()
    assert page.search("fib") == share


def test_zoom_by_pointer_and_keyboard(visit, timed):
    page = visit(timed)
    page.flame.locator("canvas").hover(position=page.place(0.7, 2))
    assert page.facts("#tooltip")["Cycles"] == "1,325 (38.2%)"
    name, facts = page.click_frame(0.3, 2)
    assert name == "0x3000"
    assert facts == {
        "Cycles": "2,070 (59.7%)",
        "Self": "2,020 (58.2%)",
        "Calls": "10",
        "IPC": "0.13",
        "Time": "20.7 µs",
    }
    assert page.click_frame(0.7, 2)[0] == "0x3000", "it now fills the width"
    page.button("Reset zoom").click()
    assert page.click_frame(0.7, 2)[0] == "0x2000"

    assert page.press("Escape")[0] == "all"
    assert page.press("ArrowDown", "ArrowDown", "ArrowRight")[0] == "0x2000"
    assert page.button("Reset zoom").is_disabled()
    assert page.press("ArrowLeft", "ArrowDown", "Enter")[1]["Calls"] == "10"
    assert page.button("Reset zoom").is_enabled()
    page.press("d")
    assert page.locator("#detail h2").inner_text() == "0x4000"
    page.keyboard.press("Escape")
    assert not page.locator("#detail").is_visible()
    page.keyboard.press("ArrowUp")
    assert page.selected()[0] == "0x3000", "the graph has the focus again"
    page.click_frame(0.5, 0)
    page.flame.locator("canvas").dblclick(position=page.place(0.7, 2))
    assert page.locator("#detail h2").inner_text() == "0x2000"
    page.get_by_label("Inverted").check()
    page.keyboard.type("/0x4")
    assert page.flame.locator(".matched").inner_text() == "Matched 60 (1.7%)"


def test_inverted_view_goes_from_self_cost_to_callers(visit, corpus):
    case = "traps-rv32"
    page = visit(corpus(case, "--no-inlines", "--tail-calls=replace"))
    page.get_by_label("Inverted").check()
    truth = {tuple(reversed(stack.split(";"))): n for stack, n in true_stacks(case).items()}
    path = ()
    for _ in range(3):
        callers = Counter()
        for stack, cost in truth.items():
            if stack[: len(path)] == path:
                callers[stack[len(path)]] += cost
        name, facts = page.press("ArrowDown")
        assert (name, number(facts["Instructions"])) == callers.most_common(1)[0]
        path += (name,)


def test_metric_applies_everywhere(visit, timed):
    page = visit(timed)
    cards = page.facts("#cards")
    assert [cards[title] for title in ("Instructions", "Cycles", "IPC", "Time", "Misses")] == [
        "1,668",
        "3,468",
        "0.48",
        "34.7 µs",
        "600",
    ]
    assert page.locator("#labels").inner_text() == "coretoy"
    for metric, hottest, cost, whole in [
        ("cycles", "0x3000", 2020, 3468),
        ("instructions", "0x2000", 1325, 1668),
        ("misses", "0x3000", 600, 600),
    ]:
        page.choose("Metric", metric)
        assert page.facts("#cards")["Hottest"] == hottest
        assert number(page.rows("Functions")[0]["Self"]) == cost
        assert number(page.rows("Harts")[0][metric.capitalize()]) == whole
        name, facts = page.press("Escape", "ArrowDown", "ArrowDown")
        assert (name, number(facts["Self"])) == (hottest, cost)


def test_export_opens_on_the_chosen_metric(visit, programs, timed, tmp_path):
    path = tmp_path / "report.html"
    programs.rvprof("export", timed.parent, "--format=html", "--metric=misses", "-o", path)
    assert visit(path).selected()[1]["Misses"] == "600 (100.0%)"
    programs.rvprof("export", timed.parent, "--format=html", "-o", path)
    assert path.read_bytes() == timed.read_bytes()


def test_merged_and_filtered_profiles(visit, programs, timed, tmp_path):
    programs.rvprof(
        "merge", timed.parent, shutil.copytree(timed.parent, tmp_path / "again"), "-o", tmp_path
    )
    page = visit(tmp_path / "profile.html")
    assert page.selected()[1]["Cycles"] == "6,936 (100.0%)"
    assert "2 runs" in page.locator("#cards").inner_text()
    assert not page.locator("#timeline").is_visible()

    programs.rvprof("export", timed.parent, "--focus=0x3000", "-o", tmp_path / "part.html")
    page = visit(tmp_path / "part.html")
    costs = {"0x3000": 2020, "0x4000": 50, "[unknown]": 0}
    assert column(page.rows("Functions"), "Function", "Self") == costs


def test_colour_by_ipc(visit, timed):
    page = visit(timed)
    page.choose("Colour", "IPC")
    stalling, steady = page.pixel(0.3, 2), page.pixel(0.7, 2)
    assert stalling[0] > stalling[2], "red"
    assert steady[2] > steady[0], "blue"
    assert "0.48, as in the whole run" in page.flame.locator(".legend").inner_text()


def test_details_of_a_timed_function(visit, timed):
    page = visit(timed)
    page.locator("#functions tr", has_text="0x2000").locator("td").nth(1).click()
    assert page.facts("#detail [aria-label=Figures]")["Containment"] == "only called by [unknown]"
    # One call of each length from 2 to 51 cycles.
    latency = page.facts("#detail .latency")
    figures = {"Min": 2, "p50": 26, "Mean": 26.5, "p95": 49, "p99": 51, "Max": 51}
    assert {term: number(value) for term, value in latency.items()} == figures
    assert latency["Max"].endswith("510 ns")
    bars = page.locator(".histogram div").evaluate_all("bars => bars.map(bar => bar.ariaLabel)")
    assert bars == [f"{n}–{n + 1} cycles: 2 (4.0%)" for n in range(2, 52, 2)]

    open_details(page, "0x3000")
    assert page.facts("#detail [aria-label=Figures]")["IPC, self"] == "0.11"
    assert column(page.rows("Instruction mix"), "Class", "Instructions") == {
        "load": 200,
        "jump": 20,
    }
    assert column(page.rows("Callees"), "Function", "Cycles") == {"0x4000": 50}
    hottest = page.rows("Hottest addresses")[0]
    assert [hottest[title] for title in ("Address", "Instruction", "Count", "Cycles")] == [
        "0x3000",
        "00052003 load",
        "10",
        "100",
    ]

    page.button("0x4000", "#detail").click()
    assert column(page.rows("Callers"), "Function", "Calls") == {"0x3000": 10, "[unknown]": 2}
    assert page.facts("#detail [aria-label=Figures]")["Containment"] == "shared by 2"
    page.button("Back").click()
    page.button("Show in flame graph").click()
    assert number(page.flame.locator(".matched").inner_text()) == 2070


def test_hottest_lines_and_addresses_agree_with_the_log(visit, corpus):
    elf = firmware.corpus_elf(CALLS)
    symbols = run(firmware.TOOLCHAIN + "nm", "-S", elf).stdout.decode()
    start, size = (int(n, 16) for n in re.search(r"(\w+) (\w+) T fib\n", symbols).groups())
    pcs = (int(pc, 16) for pc in re.findall(rb"core +0: \d 0x(\w+)", firmware.corpus_log(CALLS)))
    addresses = Counter(hex(pc) for pc in pcs if start <= pc < start + size)
    places = run(firmware.TOOLCHAIN + "addr2line", "-se", elf, *addresses).stdout.decode()
    lines = Counter()
    for place, count in zip(places.splitlines(), addresses.values(), strict=True):
        lines[place.split()[0]] += count

    page = visit(corpus(CALLS))
    open_details(page, "fib")
    assert column(page.rows("Hottest lines"), "Line", "Instructions") == lines
    rows = all_rows(page, "Hottest addresses", "section[aria-label='Hottest addresses']")
    assert column(rows, "Address", "Instructions") == addresses
    facts = page.facts("#detail [aria-label=Figures]")
    assert facts["Recursive calls"] == "1,972"
    code = run(firmware.TOOLCHAIN + "objdump", "--disassemble=fib", elf).stdout.decode()
    frame = int(re.search(r"sp,sp,-(\d+)", code)[1])
    assert number(facts["Deepest stack"]) in (14 * frame, 15 * frame), "the last may need no frame"


def test_inlined_frames_are_marked(visit, corpus):
    page = visit(corpus("traps-rv32"))
    page.get_by_label("Inverted").check()
    page.get_by_label("List inlined").check()
    open_details(page, "system_call")
    assert page.locator("#detail h2").inner_text() == "system_callinlined"
    assert page.rows("Hottest lines")[0]["Line"].startswith("trap.h:")
    page.button("Close").click()

    name, _ = page.press("ArrowDown")
    while not name.startswith("system_call"):
        previous, (name, _) = name, page.press("ArrowRight")
        assert name != previous
    assert page.press("Enter")[0] == "system_callinlined"
    assert page.pixel(0.9, 1)[3] < page.pixel(0.9, 2)[3] / 2, "paler than its caller"


def test_mnemonics_become_leaves_and_name_the_addresses(visit, programs, corpus, tmp_path):
    programs.rvprof("export", corpus(CALLS).parent, "--mnemonics", "-o", tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    words = re.findall(rb"core +0: \d 0x\w+ \(0x(\w+)\)", firmware.corpus_log(CALLS))
    multiplies = sum(int(word, 16) & 0xFE00707F == 0x02000033 for word in words)
    assert number(page.search("/^mul$/")) == multiplies > 0
    open_details(page, "count_down")
    assert any(row["Instruction"].endswith(" sw") for row in page.rows("Hottest addresses"))
    assert page.rows("Hottest lines")[0]["Line"] == "calls.c:23"


def test_tasks_traps_and_ecalls(visit, corpus):
    page = visit(corpus("rtos-rv32"))
    starts = [(row["Entry"], row["Starts"]) for row in page.rows("Tasks") if row["Task"][0] != "["]
    assert sorted(starts) == [(entry, "1") for entry in ("_start", "cruncher", "walker", "walker")]
    mrets = firmware.corpus_log("rtos-rv32").count(b"(0x30200073)")
    assert column(page.rows("Traps"), "Handler", "Count") == {"trap_entry": mrets}

    page = visit(corpus("traps-rv32"))
    ecalls = [(row["Number"], row["Made by"], row["Count"]) for row in page.rows("Ecalls")]
    assert ecalls == [("63", "receive", "4"), ("64", "send", "12")]
    page.button("trap_entry", "#traps").click()
    assert page.get_by_role("region", name="Trap duration").is_visible()


def test_harts_and_their_last_stacks(visit, corpus):
    page = visit(corpus("harts-rv64"))
    log = firmware.corpus_log("harts-rv64")
    for hart, row in enumerate(page.rows("Harts")):
        pcs = re.findall(rb"core +%d: \d 0x(\w+)" % hart, log)
        assert number(row["Instructions"]) == len(pcs)
        assert int(row["Last pc"], 16) == int(pcs[-1], 16)
        assert row["Last stack"].split()[0] == "_start"
    assert hart == 1
    assert {page.press("ArrowDown")[0], page.press("ArrowRight")[0]} == {"[hart 0]", "[hart 1]"}
    assert not page.locator("#traps").is_visible()


def test_timeline_follows_the_run(visit, programs, tmp_path):
    with made_up_run(programs, tmp_path) as made:
        for function, cycles in [(STEADY, 1), (STALLS, 4)]:
            for _ in range(500):
                with made.call(function):
                    for _ in range(18):
                        made.step(cycles=cycles)
    page = visit(tmp_path / "profile.html")
    timeline = page.locator(".timeline")
    timeline.press("Home")
    first = page.facts("#timeline .selection")
    assert (first["Hottest"], first["IPC"]) == ("0x2000", "1.00")
    timeline.press("End")
    assert page.facts("#timeline .selection")["Cycles"].endswith(f"–{500 * (20 + 74) + 1:,}")
    timeline.click()
    middle = page.facts("#timeline .selection")
    assert float(middle["IPC"]) == pytest.approx(20 / 74, abs=0.01)
    assert page.locator("#detail h2").inner_text() == "0x3000"


def test_without_cycles_the_page_never_mentions_them(corpus):
    text = corpus("rtos-rv32").read_text().replace('"auipc"', "")  # The disassembler's mnemonic.
    assert not re.findall("cycle|ipc", re.sub(r'"\w+":null', "", text), re.IGNORECASE)


def test_warnings_come_first(visit, corpus):
    page = visit(corpus(CALLS, "--max-depth=8"))
    assert "max-depth" in page.get_by_role("alert").inner_text()
    assert (
        page.get_by_role("alert").bounding_box()["y"] < page.locator("#cards").bounding_box()["y"]
    )
    page.locator("#harts").scroll_into_view_if_needed()
    assert 0 <= page.locator("#warning-badge").bounding_box()["y"] < 50


def test_hostile_names_stay_text_and_the_json_saves_unchanged(visit, programs, tmp_path):
    output = hostile_profile(programs, tmp_path, f"--label=__proto__={HOSTILE_NAMES[0]}")
    page = visit(output.folder / "profile.html")
    assert page.locator("#subject").inner_text() == "<b>&'.elf"
    assert page.locator("#labels").inner_text() == "__proto__" + HOSTILE_NAMES[0]
    for name in HOSTILE_NAMES:
        open_details(page, name)
        assert page.locator("#detail h2").inner_text() == name
        assert number(page.search(name)) > 0
    assert page.click_frame(0.01, 3)[0] == HOSTILE_NAMES[0]
    assert page.evaluate("window.attacked") is None
    with page.expect_download() as download:
        page.button("Save JSON").click()
    assert download.value.suggested_filename == "profile.json"
    assert download.value.path().read_bytes() == (output.folder / "profile.json").read_bytes()


def test_theme_follows_the_system_until_switched(visit, timed):
    page = visit(timed, color_scheme="dark")
    assert max(page.pixel(0.5, 0)[:3]) < 128
    page.button("Light").click()
    assert min(page.pixel(0.5, 0)[:3]) > 128


def test_narrow_window_needs_no_sideways_scrolling(visit, corpus):
    page = visit(corpus("rtos-rv32"), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    open_details(page, "walk")
    assert page.locator("#detail").evaluate("panel => panel.scrollWidth") <= 360
    page.button("Show in flame graph").click()
    assert not page.locator("#detail").is_visible()


def test_a_profile_that_counted_nothing(visit, programs, tmp_path):
    with made_up_run(programs, tmp_path, "paused=1") as made:
        made.step()
    page = visit(tmp_path / "profile.html")
    assert page.facts("#cards")["Instructions"] == "0"
    page.get_by_label("Inverted").check()
    assert page.press("ArrowDown")[0] == "all"
    assert not re.search("NaN|undefined|null", page.locator("body").inner_text())


def test_200_000_paths_20_000_functions_and_a_stack_4_000_deep(visit, programs, tmp_path):
    wide, fan, depth, recursive = 20_000, 57, 4_000, 0x2000  # 57 ** 3 + 20,000 is over 200,000.
    with made_up_run(programs, tmp_path, "max-unnamed=30000") as made:

        def call_tree(*levels):
            base, count = levels[0]
            for function in range(base, base + 0x100 * count, 0x100):
                resume = made.enter(function)
                if levels[1:]:
                    call_tree(*levels[1:])
                made.leave(resume)

        call_tree((0x3000, 1), (0x100_0000, wide))
        call_tree((0x1_0000, fan), (0x2_0000, fan), (0x3_0000, fan))
        for _ in range(depth):
            made.enter(recursive)
            made.step()
        made.step(cycles=1_000_000)
    page = visit(tmp_path / "profile.html")
    assert number(page.facts("#cards")["Functions"]) == wide + 3 * fan + 3
    assert page.locator("*").count() < 2_000
    assert number(page.search("/^0x30100$/")) == fan * fan

    for inverted, last in [(False, "0x2000"), (True, "[unknown]")]:
        page.get_by_label("Inverted").set_checked(inverted)
        graph = page.flame.locator(".flame")
        graph.evaluate("graph => graph.scrollTo(0, graph.scrollHeight)")
        graph.click(position={"x": 100, "y": graph.bounding_box()["height"] - 10})
        name, facts = page.selected()
        assert (name, number(facts["Cycles"])) == (last, 1_000_002)

    open_details(page, "0x3000")
    assert page.locator("section[aria-label=Callees]").get_by_text("1–8 of 20,000").is_visible()
    assert page.button(f"{depth + 1 - 10:,} more", "#harts").is_visible()
