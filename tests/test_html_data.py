"""The Data parts of the HTML report and of the HTML diff, in Chromium."""

import pytest
from support import firmware
from support.pages import HOSTILE_NAMES, number
from support.programs import run
from support.stacks import commit_log

pytest_plugins = ["support.chromium"]
SOURCES = [firmware.FIXTURES / "data" / name for name in ("tables.c", "tick.c")]
HOSTILE = HOSTILE_NAMES[0]


@pytest.fixture(scope="module")
def profiles(programs, spike, tmp_path_factory):
    """By rounds. `counter` has a hostile name."""
    folder, made = tmp_path_factory.mktemp("pages"), {}
    for rounds in 1000, 700:
        elf = firmware.build(folder / f"{rounds}.elf", *SOURCES, flags=f"-O2 -DROUNDS={rounds}")
        log = commit_log(spike, elf, "rv32imac")
        run(firmware.TOOLCHAIN + "objcopy", f"--redefine-sym=counter={HOSTILE}", elf)
        made[rounds] = programs.profile(folder / str(rounds), elf, "--data", input=log).folder
    made["plain"] = programs.profile(folder / "plain", elf, input=log).folder
    return made


def traffic(page, table, name):
    return {row[name]: (number(row["Loads"]), number(row["Stores"])) for row in page.rows(table)}


def test_data_leads_to_its_functions_and_back(visit, profiles):
    page = visit(profiles[1000] / "profile.html")
    data = traffic(page, "Data", "Data")
    assert data["table"] == (1000, 64) and data[HOSTILE] == (10, 1000)
    assert data["state tables.c"] == (0, 10) and data["state tick.c"] == (3, 3)
    assert "Cycles" not in page.rows("Data")[0]
    page.button("table", within="#data").click()
    assert traffic(page, "Used by", "Function") == {"look_up": (1000, 0), "main": (0, 64)}
    page.button("look_up", within="#data").click()
    assert traffic(page, "Data touched", "Data") == {"table": (1000, 0), HOSTILE: (10, 0)}
    page.button(HOSTILE, within="#detail").click()
    assert traffic(page, "Used by", "Function") == {"main": (0, 1000), "look_up": (10, 0)}
    assert page.evaluate("window.attacked") is None


def test_a_run_without_data_shows_none(visit, profiles):
    page = visit(profiles["plain"] / "profile.html")
    assert page.locator("#data").is_hidden() and "Data" not in page.locator("nav").inner_text()


def test_the_diff_lists_the_data_that_changed(programs, visit, profiles, tmp_path):
    programs.rvprof("diff", profiles[1000], profiles[700], "-o", tmp_path / "diff.html")
    rows = visit(tmp_path / "diff.html").rows("Data")
    changes = {row["Figure"]: (number(row["Old"]), number(row["New"])) for row in rows}
    assert (
        changes["[variable table]:loads"] == changes[f"[variable {HOSTILE}]:stores"] == (1000, 700)
    )
