"""Packed traces read as plain ones do, and any other binary file is named and never printed."""

import bz2
import fcntl
import io
import random
import re
import struct
import tarfile
import termios
import zipfile

import pytest
from support.live import ELF, log, running, wait_until
from support.programs import Output, run

LINES = 20_000
NOISE = random.Random(1).randbytes(5 << 20)
packers = pytest.mark.parametrize("packer", ["gzip", "zstd", "xz"])


def pack(packer, data, *flags):
    return run(packer, "-1", "-c", *flags, input=data).stdout


@pytest.fixture(scope="module")
def clean(programs, tmp_path_factory):
    profile = programs.profile(tmp_path_factory.mktemp("clean"), ELF, input=log(LINES))
    assert profile.totals["instructions"] == LINES
    return profile.folded


def assert_clean(folder, clean):
    assert (Output(folder).folded, Output(folder).warnings) == (clean, [])


@packers
@pytest.mark.parametrize("padding", [0, 1, 512, 300_000])
def test_frames_with_zeros_after_each(programs, tmp_path, clean, packer, padding):
    parts = log(LINES)[:999], b"", log(LINES)[999:]
    (tmp_path / "log").write_bytes(b"".join(pack(packer, part) + bytes(padding) for part in parts))
    assert programs.live(ELF, "--input", tmp_path / "log", "-o", tmp_path).stdout == b""
    assert_clean(tmp_path, clean)


@packers
def test_a_signature_that_arrives_byte_by_byte(programs, tmp_path, clean, packer):
    data = pack(packer, log(LINES))
    with running(programs, ELF, "-o", tmp_path) as live:
        for i in range(8):
            live.stdin.write(data[i : i + 1])
            live.stdin.flush()
            wait_until(
                lambda: fcntl.ioctl(live.stdin, termios.FIONREAD, bytes(4)) == bytes(4),
                "it is read",
            )
        live.communicate(data[8:])
    assert_clean(tmp_path, clean)


def test_zstd_with_a_long_window_or_a_skippable_frame(programs, tmp_path, clean):
    skippable = struct.pack("<3I", 0x184D2A50, 4, 0)
    programs.live(ELF, "-o", tmp_path, input=skippable + pack("zstd", log(LINES), "--long=28"))
    assert_clean(tmp_path, clean)


@packers
def test_a_truncated_file_gives_the_profile_so_far(programs, tmp_path, packer):
    profile = programs.profile(tmp_path, ELF, input=pack(packer, log(LINES))[:-999])
    assert 0 < profile.totals["instructions"] < LINES
    assert f"standard input: the {packer} file is truncated" in profile.warnings


@packers
def test_a_file_truncated_at_its_start(programs, tmp_path, packer):
    done = programs.live(ELF, "-o", tmp_path, input=pack(packer, log(LINES))[:12], status=1)
    assert f"the {packer} file is truncated before" in done.stderr.decode()


@packers
def test_a_corrupt_file_fails_but_keeps_the_profile(programs, tmp_path, packer):
    data = pack(packer, log(LINES))[:-4] + b"junk"
    done = programs.live(ELF, "-o", tmp_path, input=data, status=1)
    assert f"standard input: cannot unpack {packer}: " in done.stderr.decode()
    assert LINES * 0.8 < Output(tmp_path).totals["instructions"] <= LINES


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("log", log(500))
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("log")
        member.size = len(log(500))
        archive.addfile(member, io.BytesIO(log(500)))
    return file.getvalue()


OTHER_FILES = [
    ("an ELF", ELF.read_bytes),
    ("an ELF", lambda: pack("xz", ELF.read_bytes())),
    ("a bzip2", lambda: bz2.compress(log(500))),
    ("a zip", zipped),
    ("a tar", lambda: pack("gzip", tarred())),
    ("an FST", lambda: pack("xz", struct.pack(">BQ", 0, 329) + bytes(321))),
    ("a gzip file inside", lambda: pack("zstd", pack("gzip", log(500)))),
    ("UTF-16", lambda: log(500).decode().encode("utf-16")),
    ("UTF-16.*UTF-16LE", lambda: log(500).decode().encode("utf-16-le")),
    ("UTF-16.*UTF-16BE", lambda: log(500).decode().encode("utf-16-be")),
    ("binary data", lambda: NOISE),
    ("binary data", lambda: b"a\n" + NOISE[:100]),
    ("binary data", lambda: bytes(1000)),
]


@pytest.mark.parametrize("flags", [[], ["--format=plain", "--echo"]])
@pytest.mark.parametrize(("name", "content"), OTHER_FILES)
def test_another_binary_file_is_named_and_not_printed(programs, tmp_path, name, content, flags):
    (tmp_path / "file").write_bytes(content())
    done = programs.live(ELF, "--input", tmp_path / "file", "-o", tmp_path, *flags, status=1)
    assert re.fullmatch(f"rvprof: .*/file: no trace: .*it is {name}.*\n", done.stderr.decode())
    assert done.stdout == b"" and not (tmp_path / "profile.json").exists()


@pytest.mark.parametrize(
    "output",
    [b"\x1f\n", b"\xff\xfe\x00\n", b"(\n", b"BZh\0\n", bytes(600) + b"\n", NOISE[:300_000] + b"\n"],
    ids=range(6),
)
def test_a_programs_binary_output_passes_through(programs, tmp_path, clean, output):
    done = programs.live(ELF, "-o", tmp_path, input=output + log(LINES) + output)
    assert done.stdout == 2 * output
    assert_clean(tmp_path, clean)
