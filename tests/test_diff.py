"""rvprof diff. Markdown is read by GitHub's own parser."""

import html
import re

import cmarkgfm
import pytest
from support.runs import by_place, renamed


@pytest.fixture(scope="module")
def pair(work, tmp_path_factory):
    """Two versions, built in different checkouts."""
    folder = tmp_path_factory.mktemp("pair")
    return work.moved.play(folder / "old", 2, {"miss": 1}), work.new.play(
        folder / "new", 2, {"miss": 3}
    )


def diff(programs, old, new, *options):
    paths = [getattr(side, "folder", side) for side in (old, new)]
    return programs.rvprof("diff", *paths, *options).stdout.decode()


def sections(text):
    """The rows of each table of the terminal's output, by the first word of its title."""
    blocks = [block.splitlines() for block in text.split("\n\n")]
    return {lines[0].split()[0]: [line.split() for line in lines[2:]] for lines in blocks}


def markdown_tables(text):
    page = cmarkgfm.github_flavored_markdown_to_html(text)
    assert set(re.findall(r"<(\w+)", page)) <= set(
        ["h3", "h4", "p", "code", "table", "thead", "tbody", "tr", "th", "td"]
    )
    return [
        [
            [
                html.unescape(re.sub("</?code>", "", cell))
                for cell in re.findall("<td.*?>(.*)</td>", row)
            ]
            for row in table.split("<tr>")[2:]
        ]
        for table in page.split("<table>")[1:]
    ]


def test_changed_new_and_vanished_functions(programs, pair):
    shown = sections(diff(programs, *pair))
    old, new = (by_place(side, "self_cycles") for side in pair)
    rise = new["checksum"] - old["checksum"]
    figures = [f"{rise:+}", f"{rise / old['checksum']:+.1%}", old["checksum"], new["checksum"]]
    assert shown["Changed"][0][:8] == [*map(str, figures), f"{rise:+}", "4", "8", "checksum"]
    changes = [abs(int(row[0])) for row in shown["Changed"]]
    assert changes == sorted(changes, reverse=True)
    assert [(row[7], int(row[0])) for row in shown["New"]] == [("notify", new["notify"])]
    assert [(row[7], int(row[0])) for row in shown["Vanished"]] == [("poll", -old["poll"])]
    assert "wait" not in [row[7] for row in shown["Changed"]]
    totals = {row[-1]: row[:2] for row in shown["From"]}
    for metric in ("instructions", "cycles", "miss"):
        assert totals[metric] == [str(side.totals[metric]) for side in pair]


def test_another_checkout_changes_nothing(programs, work, pair, tmp_path):
    here = work.old.play(tmp_path, 2)
    assert here.functions["main"]["file"] != pair[0].functions["main"]["file"]
    assert "No function changed." in diff(programs, pair[0], here)


def test_a_namesake_is_matched_by_its_folder(programs, work, pair, tmp_path):
    shown = sections(diff(programs, pair[0], work.new.play(tmp_path, 2, only="uart_send")))
    waits = [(title, row[8]) for title, rows in shown.items() for row in rows if "wait" in row]
    assert waits == [("Vanished", "spi/port.c")]


def test_metric_and_row_limit(programs, pair):
    shown = sections(diff(programs, *pair, "--metric=miss", "--rows=1"))
    old, new = (side.functions["checksum"]["self_instructions"] for side in pair)
    assert int(shown["Changed"][0][0]) == 3 * new - old
    assert shown["Changed"][1][::2] == ["and", "more"]


def test_without_cycles_on_one_side_instructions_are_compared(programs, work, pair, tmp_path):
    spike = work.new.play(tmp_path / "spike")
    for sides in [(pair[0], spike), (spike, pair[0])]:
        text = diff(programs, *sides)
        assert (
            "in instructions" in text
            and "cycles" not in text.split("\n", 1)[1]
            and "IPC" not in text
        )
    refused = programs.rvprof("diff", pair[0].folder, spike.folder, "--metric=cycles", status=1)
    assert bytes(spike.folder) in refused.stderr


def test_markdown_has_the_same_figures(programs, pair, tmp_path):
    diff(programs, *pair, "-o", tmp_path / "comment.md")
    text = (tmp_path / "comment.md").read_text()
    assert text == diff(programs, *pair, "--format=markdown")
    _, causes, *functions = markdown_tables(text)
    tables = [[row[1:] + row[:1] for row in causes]]
    tables += [[row[2:-1] + row[:2] + row[-1].split() for row in table] for table in functions]
    assert tables == list(sections(diff(programs, *pair)).values())[1:]


@pytest.mark.parametrize(
    "name",
    ["operator|", "a\\|b||", "`x``", "<img src=x>", "[a](http://b) @c #1 **d** _e_", "&amp; \\"],
)
def test_a_name_stays_text_in_markdown(programs, pair, tmp_path, name):
    new = renamed(pair[1], tmp_path / "`<b>.json", notify=name)
    *_, appeared, _ = markdown_tables(diff(programs, pair[0], new, "--format=markdown"))
    assert [(row[0], row[-2]) for row in appeared] == [(name, "1")]


def test_errors(programs, pair, tmp_path):
    missing = programs.rvprof("diff", tmp_path / "first", tmp_path / "second", status=1)
    assert b"first" in missing.stderr and b"second" in missing.stderr
    folders = [side.folder for side in pair]
    assert b"markdown" in programs.rvprof("diff", *folders, "--format=pdf", status=2).stderr
    programs.rvprof("diff", folders[0], status=2)
