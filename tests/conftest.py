import os
from pathlib import Path

import pytest
from support import firmware
from support.cores import Cores
from support.programs import Programs
from support.runs import Work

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


def pytest_sessionfinish(session):
    """In CI, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
