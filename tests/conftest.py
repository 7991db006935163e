import os
from pathlib import Path

import pytest
from support import firmware
from support.cores import Cores
from support.programs import Programs
from support.runs import Work
from support.timed import Timed

ROOT = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build", help="CMake's build folder")


@pytest.fixture(scope="session")
def programs(request):
    return Programs(request.config.getoption("--build").resolve())


@pytest.fixture(scope="session")
def cores(programs):
    return Cores(programs.build)


@pytest.fixture(scope="session")
def spike():
    """The path of a real Spike."""
    return firmware.find_spike() or pytest.skip("no Spike on this host")


@pytest.fixture(scope="session")
def work(programs, spike, tmp_path_factory):
    return Work(programs, spike, tmp_path_factory.mktemp("work"))


def pytest_collection_modifyitems(items):
    """CMake looks for the mark in each file's text, so one from elsewhere would never run."""
    for path in {item.path for item in items if item.get_closest_marker("slow")}:
        if "mark.slow" not in path.read_text():
            raise pytest.UsageError(f"{path} must spell out pytest.mark.slow")


def pytest_sessionfinish(session, exitstatus):
    """A file may have slow tests only. In CI, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    is_empty = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
    if is_empty and reporter.stats.get("deselected") and session.config.option.markexpr:
        session.exitstatus = pytest.ExitCode.OK
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(params=["log", "plugin"])
def timed(request, programs, spike, tmp_path):
    return Timed(programs, spike, tmp_path, request.param)
