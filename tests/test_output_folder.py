"""One folder holds one run, whatever else runs and however a write ends."""

import contextlib
import ctypes
import json
import os
import re
import resource
import shutil
import signal

import pytest
from support.live import ELF, ISA, feed, log, running, wait_until
from support.programs import Output, read_folded, run

FILES = {"profile.json", "profile.pb.gz", "profile.folded", "profile.html", "profile.pftrace"}


def counted(folder):
    """The instructions in a folder, on which its JSON, folded stacks and page must agree."""
    output = Output(folder)
    page = re.search(r'"totals":(\{.*?\})', (folder / "profile.html").read_text())
    assert json.loads(page[1]) == output.totals
    assert sum(output.folded.values()) == output.totals["instructions"]
    return output.totals["instructions"]


@contextlib.contextmanager
def holding(programs, folder, lines, **options):
    """A run that has counted so many lines, and ends with the block."""
    with running(programs, ELF, "-o", folder, **options) as live:
        feed(live, log(lines))
        yield live
        live.said = live.communicate()[1].decode()


@pytest.mark.parametrize("slash", ["", "/"])
def test_runs_that_share_a_folder_each_keep_a_profile(programs, tmp_path, slash):
    out = f"{tmp_path}/out{slash}"
    with holding(programs, out, 100) as first, holding(programs, out, 200) as second:
        quiet = programs.live(ELF, "-o", out, "--quiet", input=log(300))
        programs.live(ELF, "-o", out, input=log(400))
    names = "out", "out.2", "out.3", "out.4"
    assert [counted(tmp_path / name) for name in names] == [100, 200, 300, 400]
    assert all(set(os.listdir(tmp_path / name)) == FILES for name in names)
    assert "locked" not in first.said
    assert f"wrote {tmp_path}/out.2/profile." in second.said
    assert quiet.stderr.decode().endswith(f"so this one writes to {tmp_path}/out.3\n")


def test_a_network_file_system_gets_a_lock_file(programs, tmp_path):
    """There is no server here, so statfs is made to say that the folder is on NFS."""
    source = "#include <sys/statfs.h>\nint statfs(const char *p, struct statfs *s) {"
    source += "s->f_type = 0x6969; return 0; }"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "nfs.so", input=source.encode())
    out, options = tmp_path / "out", {"env": os.environ | {"LD_PRELOAD": f"{tmp_path}/nfs.so"}}
    with running(programs, ELF, "-o", out, **options) as killed:
        feed(killed, log(50))
    assert os.listdir(out) == [".rvprof-lock"]
    with holding(programs, out, 100, **options):
        for lines in 200, 300:
            programs.live(ELF, "-o", out, input=log(lines), **options)
    assert [counted(tmp_path / name) for name in ("out", "out.2", "out.3")] == [100, 200, 300]
    assert set(os.listdir(out)) == FILES


def test_a_file_is_no_free_folder(programs, tmp_path):
    (tmp_path / "out.2").touch()
    with holding(programs, tmp_path / "out", 100):
        programs.live(ELF, "-o", tmp_path / "out", input=log(200))
    assert counted(tmp_path / "out.3") == 200


def test_a_later_set_of_runs_uses_the_same_folders(programs, tmp_path):
    for lines in 100, 300:
        with holding(programs, tmp_path / "out", lines):
            programs.live(ELF, "-o", tmp_path / "out", input=log(lines + 100))
        os.utime(tmp_path / "out.2/profile.json", (1, 1))
    assert {path.name: counted(path) for path in tmp_path.iterdir()} == {"out": 300, "out.2": 400}


def test_the_current_folder_gets_no_sibling(programs, tmp_path):
    with holding(programs, ".", 100, cwd=tmp_path):
        programs.live(ELF, "-o", ".", input=log(200), cwd=tmp_path)
    assert (counted(tmp_path), counted(tmp_path / "rvprof-out.2")) == (100, 200)


def test_a_folder_that_is_removed_and_taken_in_mid_run(programs, tmp_path):
    with holding(programs, tmp_path / "out", 100) as first:
        shutil.rmtree(tmp_path / "out")
        with holding(programs, tmp_path / "out", 200):
            first.stdin.close()
            first.wait()
        first.stdin = None
    assert (counted(tmp_path / "out"), counted(tmp_path / "out.2")) == (200, 100)
    assert f"wrote {tmp_path}/out.2/profile." in first.said
    assert f"so this one writes to {tmp_path}/out.2" in first.said


def test_an_earlier_profile_does_not_pass_for_that_of_a_run_which_left_none(programs, tmp_path):
    check = ["check", tmp_path, "--budget=instructions<=1000"]
    programs.live(ELF, "-o", tmp_path, input=log(100))
    programs.rvprof(*check)
    programs.live(ELF, "-o", tmp_path, "--", "false", status=1)
    assert b"left no profile" in programs.rvprof(*check, status=1).stderr
    assert b"an earlier run's" in programs.rvprof("top", tmp_path / "profile.json").stdout
    assert counted(tmp_path) == 100

    programs.live(ELF, "-o", tmp_path, input=log(200))
    programs.rvprof(*check)
    with running(programs, ELF, "-o", tmp_path) as killed:
        feed(killed, log(50))
    programs.rvprof(*check, status=1)


def test_handles_in_one_process_and_so_with_one_process_id(programs, tmp_path):
    library = ctypes.CDLL(str(programs.build / "hook/librvprof.so"))
    library.rvprof_new.restype = ctypes.c_void_p
    library.rvprof_folder.restype = ctypes.c_char_p

    def opened():
        handle = ctypes.c_void_p(library.rvprof_new())
        assert library.rvprof_set(handle, b"out", bytes(tmp_path / "out")) == 0
        assert library.rvprof_folder(handle) == library.rvprof_folder(None) == b""
        assert library.rvprof_open(handle) == 0
        return handle

    first, second = opened(), opened()
    library.rvprof_free(first)
    third = opened()
    for handle, name in (second, "out.2"), (third, "out"):
        assert library.rvprof_folder(handle) == bytes(tmp_path / name)
        assert library.rvprof_write(handle) == 0
        library.rvprof_free(handle)
        assert set(os.listdir(tmp_path / name)) == FILES - {"profile.pftrace"}  # Nothing ran.


def test_the_plugin_takes_the_next_folder(programs, spike, tmp_path):
    with holding(programs, tmp_path / "out", 100):
        done = programs.live(ELF, "-o", tmp_path / "out", "--spike-plugin", "--", spike, ISA, ELF)
    assert counted(tmp_path / "out") == 100 < counted(tmp_path / "out.2")
    assert f"wrote {tmp_path}/out.2/profile." in done.stderr.decode()
    assert sorted(os.listdir(tmp_path)) == ["out", "out.2"]


def test_merge_refuses_the_folder_of_a_run(programs, tmp_path):
    programs.live(ELF, "-o", tmp_path / "done", input=log(200))
    with holding(programs, tmp_path / "out", 100):
        done = programs.rvprof("merge", tmp_path / "done", "-o", tmp_path / "out", status=1)
    assert b"another run is writing" in done.stderr and counted(tmp_path / "out") == 100


def test_a_file_that_finds_no_room_takes_the_old_one_with_it(programs, tmp_path):
    programs.live(ELF, "-o", tmp_path, input=log(100))
    room = (tmp_path / "profile.html").stat().st_size // 2

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = programs.live(ELF, "-o", tmp_path, input=log(200), preexec_fn=limit, status=1)
    assert re.search(b"profile.html: cannot write.*profile.json is whole", done.stderr)
    assert set(os.listdir(tmp_path)) == FILES - {"profile.html"}
    assert Output(tmp_path).totals["instructions"] == 200
    assert sum(read_folded(tmp_path / "profile.folded").values()) == 200


def test_a_run_that_is_killed_while_it_writes(programs, tmp_path):
    programs.live(ELF, "-o", tmp_path, input=log(100))
    (tmp_path / "profile.pb.gz").unlink()
    os.mkfifo(tmp_path / "profile.pb.gz")  # With no reader, the write stops here.
    with running(programs, ELF, "-o", tmp_path) as live:
        live.stdin.write(log(200))
        live.stdin.close()
        wait_until(lambda: '"instructions":200' in (tmp_path / "profile.json").read_text(), "JSON")
        live.send_signal(signal.SIGKILL)
    assert not {"profile.folded", "profile.html"} & set(os.listdir(tmp_path))

    (tmp_path / "profile.pb.gz").unlink()
    stale, others = {"profile.html.77.tmp", ".rvprof-a1B2c3"}, {"profile.notes.1.tmp", "a.1.tmp"}
    for name in stale | others:
        (tmp_path / name).touch()
    programs.live(ELF, "-o", tmp_path, input=log(300))
    assert set(os.listdir(tmp_path)) == FILES | others and counted(tmp_path) == 300
