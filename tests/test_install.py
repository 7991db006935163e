"""rvprof outside its checkout: each way to get it ends in a real profile."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import firmware
from support.programs import Output, Programs, run

pytestmark = pytest.mark.slow

CONSUMER = firmware.FIXTURES / "consumer"
CASE = "calls-rv32-O2"
ELF = firmware.corpus_elf(CASE)


@pytest.fixture(scope="module")
def log():
    return firmware.corpus_log(CASE)


@pytest.fixture(scope="module")
def addresses(log):
    return re.findall(rb"^core +0: \d 0x(\w+)", log, re.MULTILINE)


@pytest.fixture
def check(addresses, tmp_path):
    """Checks a profile of the corpus case against the log's length and the firmware's source."""

    def check_output(output):
        assert output.totals["instructions"] == len(addresses)
        assert output.functions["fib"]["calls"] == firmware.CASES[CASE]["calls"]["fib"]
        shutil.rmtree(output.folder)

    return check_output


@pytest.fixture
def check_consumer(check, addresses, tmp_path):
    def check_program(program):
        run(program, ELF, tmp_path / "out", input=b"\n".join(addresses), env={})
        check(Output(tmp_path / "out"))

    return check_program


@pytest.fixture
def check_programs(check, log, tmp_path):
    def check_folder(folder):
        programs = Programs(folder)
        output = programs.profile(tmp_path / "out", ELF, input=log)
        assert b"fib" in programs.rvprof("top", output.folder).stdout
        check(output)

    return check_folder


@pytest.fixture(scope="module")
def prefix(programs, tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", programs.build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def pkg_config_environment(prefix):
    """Only rvprof.pc can be found, as on a host without the dependencies' development files."""
    [found] = prefix.rglob("rvprof.pc")
    return os.environ | {"PKG_CONFIG_LIBDIR": str(found.parent), "PKG_CONFIG_PATH": ""}


def pkg_config(prefix, *options):
    done = run("pkg-config", *options, "rvprof", env=pkg_config_environment(prefix))
    return done.stdout.decode().strip()


def make_consumer(prefix, folder):
    run("make", "-C", shutil.copytree(CONSUMER, folder), env=pkg_config_environment(prefix))
    return folder / "replay"


def test_programs(prefix, check_programs):
    check_programs(prefix / "bin")


def test_rvprof_live_finds_the_installed_plugin(prefix, spike, check, tmp_path):
    command = ["--spike-plugin", ELF, "--", spike, "--isa=rv32imac_zicsr", ELF]
    check(Programs(prefix / "bin").profile(tmp_path / "out", *command))


def test_shared_library_has_a_soname_and_exports_only_its_own_names(prefix):
    [library] = prefix.rglob("librvprof.so")
    assert b"soname: [librvprof.so.0]" in run("readelf", "-d", library).stdout
    exported = set(run("nm", "-Dj", "--defined-only", library).stdout.decode().split())
    assert {name for name in exported if not name.startswith("rvprof_")} == set()
    declared = re.findall(r"^\w.*?(rvprof_\w+)\(", (prefix / "include/rvprof.h").read_text(), re.M)
    assert "rvprof_retire" in declared and set(declared) <= exported


def test_no_text_file_names_the_building_machine(prefix, programs):
    for path in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        for place in (firmware.ROOT, programs.build, prefix.parent, "/usr/local"):
            assert str(place) not in path.read_text(), path


def test_the_installed_manual_links_only_to_what_is_installed(prefix):
    pages = list((prefix / "share/doc/rvprof").rglob("*.md"))
    assert len(pages) > 10
    for page in pages:
        for path in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / path).exists(), f"{page.name}: {path}"


def test_pkg_config_with_a_makefile(prefix, check_consumer, tmp_path):
    check_consumer(make_consumer(prefix, tmp_path / "project"))


def test_pkg_config_lists_what_the_static_library_needs(prefix, check_consumer, tmp_path):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    flags = flags.replace("-lrvprof", "-l:librvprof.a").split()
    run("cc", CONSUMER / "replay.c", *flags, "-o", tmp_path / "replay")
    check_consumer(tmp_path / "replay")


def test_pkg_config_with_verilator(prefix, check, addresses, tmp_path):
    svdir = Path(pkg_config(prefix, "--variable=svdir"))
    sources = [CONSUMER / "player.sv", CONSUMER / "player.cpp", svdir / "rvprof_monitor.sv"]
    build = ["--cc", "--exe", "--build", "--Mdir", tmp_path, "-MAKEFLAGS", "OPT_FAST= OPT_GLOBAL="]
    run("verilator", *build, *sources, "-LDFLAGS", pkg_config(prefix, "--libs"))
    plusargs = [f"+rvprof_elf={ELF}", f"+rvprof_out={tmp_path / 'out'}"]
    run(tmp_path / "Vplayer", *plusargs, input=b"\n".join(addresses) + b"\n", env={})
    check(Output(tmp_path / "out"))


def build_with_cmake(source, folder, **variables):
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *definitions)
    return run("cmake", "--build", folder, timeout=800)


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package(prefix, check_consumer, tmp_path, language):
    build_with_cmake(CONSUMER, tmp_path, LANGUAGE=language, CMAKE_PREFIX_PATH=prefix)
    check_consumer(tmp_path / "replay")
    check_consumer(tmp_path / "replay_static")
    assert b"librvprof" not in run("readelf", "-d", tmp_path / "replay_static").stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they are now, committed or not, in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", "init", "--bare", "--initial-branch=main", folder)
    run(*git, "--work-tree=.", "add", ".", cwd=firmware.ROOT)
    run(*git, "--work-tree=.", "commit", "--no-gpg-sign", "-m", "Sources", cwd=firmware.ROOT)
    return folder.as_uri()


def test_fetch_content_with_clang(repository, check_consumer, check_programs, tmp_path):
    """One build serves two ends: it is also the proof that clang finds nothing to warn of."""
    build = tmp_path / "build"
    compilers = {"CMAKE_C_COMPILER": "clang-19", "CMAKE_CXX_COMPILER": "clang++-19"}
    options = {"LANGUAGE": "CXX", "REPOSITORY": repository, "RVPROF_WERROR": "ON"}
    build_with_cmake(CONSUMER, build, **options, **compilers, CMAKE_EXPORT_COMPILE_COMMANDS="ON")
    check_consumer(build / "replay")
    check_programs(build / "_deps/rvprof-build")

    assert b"Total Tests: 0" in run("ctest", "-N", "--test-dir", build).stdout
    cache = (build / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert not re.search("\nCPACK_|CMOCKA|SPIKE|PYTHON|CMAKE_INSTALL_LIBDIR", cache)
    commands = (build / "compile_commands.json").read_text().splitlines()
    own = [line for line in commands if '"command"' in line and "replay.dir" in line]
    assert own and not re.search(r" -(W|D|O|std|fPI)", own[0])
    run("cmake", "--install", build, "--prefix", tmp_path / "parent")
    assert [path.name for path in (tmp_path / "parent").rglob("*") if path.is_file()] == ["replay"]


@pytest.fixture(scope="module")
def packages(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", programs.build / "CPackConfig.cmake", "-B", folder)
    return folder


def test_tarball(packages, check_programs, check_consumer, tmp_path):
    [tarball] = packages.glob("*.tar.gz")
    (prefix := tmp_path / "anywhere").mkdir()
    run("tar", "-xf", tarball, "-C", prefix, "--strip-components=1")
    check_programs(prefix / "bin")
    check_consumer(make_consumer(prefix, tmp_path / "project"))


def test_deb(packages, check_programs, check_consumer, tmp_path):
    [deb] = packages.glob("rvprof_*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout.decode()
    libraries = "libdw1", "libelf1", "libcjson1", "zlib1g", "libzstd1", "liblzma5"
    assert all(name in depends for name in libraries)
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    check_programs(tmp_path / "root/usr/bin")
    for program in "rvprof", "rvprof-live":
        script = tmp_path / "root/usr/share/bash-completion/completions" / program
        run("bash", "-ec", f"source {script}; complete -p {program}")
    check_consumer(make_consumer(tmp_path / "root/usr", tmp_path / "project"))


COMMANDS = ["top", "export", "annotate", "merge", "diff", "check", "summary", "coverage", "place"]


@pytest.mark.parametrize("command", ["rvprof", "rvprof-live", *(f"rvprof {c}" for c in COMMANDS)])
def test_man_page_holds_all_of_the_help(prefix, command):
    program, *arguments = command.split()
    help_text = run(prefix / "bin" / program, *arguments, "--help").stdout.decode()
    page = prefix / "share/man/man1" / (command.replace(" ", "-") + ".1")
    shown = run("man", "--warnings", "-l", page, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert shown.stderr == b""
    remaining = iter(shown.stdout.decode().lower().replace(":", "").split())
    for word in help_text.lower().replace(":", "").split()[1:]:
        assert word in remaining, word
    assert b"parse failed" not in run("lexgrog", page).stdout
