"""Types into an interactive bash, and presses Tab."""

import os
import pty
import re
import subprocess

import pytest
from support.firmware import ROOT

TAB, INSERT_ALL, SHOW_LINE = "\t", "\x1b*", "\x18l"
SET_UP = r"""source {script}
bind -x '"\C-xl": printf "<%s>\n" "line:$READLINE_LINE"; READLINE_LINE='
"""


@pytest.fixture(scope="module")
def complete(programs, tmp_path_factory):
    """Returns the line that the keys leave."""
    folder = tmp_path_factory.mktemp("completion")
    (folder / "rvprof-out").mkdir()
    (folder / "fw.elf").touch()
    (folder / "fw-runs").mkdir()
    keyboard, device = pty.openpty()
    env = {"PATH": f"{programs.build}:/usr/bin:/bin", "TERM": "dumb", "INPUTRC": "/dev/null"}
    streams = {"stdin": device, "stdout": device, "stderr": device}
    command = ["bash", "--norc", "+o", "history", "-i"]
    with subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **streams) as bash:
        os.close(device)
        os.write(keyboard, SET_UP.format(script=ROOT / "host/terminal/completion.bash").encode())

        def type_keys(keys):
            os.write(keyboard, (keys + SHOW_LINE).encode())
            screen = b""
            while not (line := re.search(rb"<line:(.*)>\r\n", screen)):
                screen += os.read(keyboard, 4096)
            return line[1].decode()

        yield type_keys
        bash.kill()
    os.close(keyboard)


@pytest.mark.parametrize(
    "typed, added",
    [
        ("rvprof ann", "otate "),
        ("rvprof help cov", "erage "),
        ("rvprof --ver", "sion "),
        ("rvprof top rvp", "rof-out/"),
        ("rvprof top rvprof-out --foc", "us="),
        ("rvprof top rvprof-out --mnem", "onics "),
        ("rvprof top rvprof-out --focus=fw.", ""),
        ("rvprof export rvprof-out --format=callg", "rind "),
        ("rvprof export rvprof-out -f callg", "rind "),
        ("rvprof diff a b --format mark", "down "),
        ("rvprof diff a b -f mark", "down "),
        ("rvprof check out --baseline=rvp", "rof-out/"),
        ("rvprof top rvprof-out --mode=sup", "ervisor "),
        ("rvprof top rvprof-out --objdump=sha256s", "um "),
        ("rvprof top rvprof-out --process=sha256s", ""),
        ("rvprof place rvprof-out --by=st", "alls "),
        ("rvprof merge a b -o fw", "-runs/"),
        ("rvprof nonsense --", ""),
        ("rvprof-live fw.", "elf "),
        ("rvprof-live --elf=fw.", "elf "),
        ("rvprof-live --format=ib", "ex "),
        ("rvprof-live --history=sl", "owest:"),
        ("rvprof-live --tail-calls=r", "eplace "),
        ("rvprof-live fw.elf -- sha256s", "um "),
        ("rvprof-live fw.elf -- spike --qui", ""),
        ("rvprof-live fw.elf -- spike fw.", "elf "),
    ],
)
def test_tab(complete, typed, added):
    assert complete(typed + TAB) == typed + added


def test_every_option_of_the_table_is_offered(complete):
    table = (ROOT / "hook/options/options.c").read_text()
    rows = re.findall(r'\{\{"([a-z-]+)", ("|NULL)', table)
    options = {f"--{name}{'' if argument == 'NULL' else '='}" for name, argument in rows}
    offered = complete("rvprof-live --" + INSERT_ALL).replace("\\", "").split()
    assert len(options) > 25 and options <= set(offered)


def test_no_option_of_rvprof_live_lacks_a_group(programs):
    ungrouped = programs.live("--help").stdout.decode().split("\nOptions:\n")[1].split("\n\n")[0]
    assert re.findall(r"--[a-z-]+", ungrouped) == ["--version", "--help"]
