"""Code that runs elsewhere than it was linked, and programs that share addresses, on real Spike
and CVA6. Every count follows from the sources in fixtures/spaces."""

import shutil

import pytest
from support import firmware
from support.programs import Output, run
from support.spaces import PROGRAMS, SOURCES, build_host, build_programs


@pytest.fixture(params=["log", "log with traps", "plugin"])
def profile(request, programs, spike, tmp_path):
    if request.param == "plugin" and not (programs.build / "librvprof_spike.so").exists():
        pytest.skip("the Spike plugin was not built")

    def profile(elf, *arguments, isa="rv64imac", out="out"):
        source = ["--spike-plugin"] if request.param == "plugin" else []
        traps = ["-l", "--log-commits"] if request.param == "log with traps" else []
        command = [spike, f"--isa={isa}_zicsr_zifencei", *traps, elf]
        return programs.profile(tmp_path / out, elf, *arguments, *source, "--", *command)

    return profile


def assert_ran(output, name, runs):
    calls, steps = PROGRAMS[name]
    work = output.functions[f"{name}_work"]
    assert (work["calls"], work["self_instructions"]) == (
        runs * calls,
        runs * calls * 2 * (steps + 1),
    )


def test_a_kernel_is_found_after_it_turns_paging_on(profile, tmp_path):
    output = profile(build_host(tmp_path, "moved_kernel.S"))
    assert output.functions["clear_pages"]["calls"] == 10
    assert output.functions["clear_pages"]["self_instructions"] == 10 * 4002
    assert output.warnings == []


@pytest.mark.parametrize("isa", ["rv32imac", "rv64imac"])
def test_functions_that_are_copied_to_ram_keep_their_names(profile, tmp_path, isa):
    elf = firmware.build(tmp_path / "fw.elf", SOURCES / "copied.c", isa=isa)
    output = profile(elf, isa=isa)
    assert (output.functions["scramble"]["calls"], output.functions["twice"]["calls"]) == (5, 35)
    assert "_start;main;scramble;twice" in output.folded
    assert output.warnings == []


def test_functions_that_share_a_buffer_are_told_apart(profile, tmp_path):
    output = profile(build_host(tmp_path, "buffer.c"))
    calls = [output.functions[name]["calls"] for name in ("flash_erase", "flash_write")]
    assert (calls, output.warnings) == ([2, 3], [])


def test_a_copy_that_fits_two_functions_draws_a_warning(profile, tmp_path):
    elf = tmp_path / "fw.elf"
    firmware.build(elf, SOURCES / "buffer.c", isa="rv64imac", flags="-O2 -DTWINS")
    assert [(d["code"], d["count"]) for d in profile(elf).json["doubts"]] == [("found-twice", 5)]


def test_programs_that_are_alike_for_long_are_told_apart(profile, tmp_path):
    programs = build_programs(tmp_path, 0x10000, "-DPROCESS", "-Wl,-e,0x10000", "-DALIKE=600")
    assert_processes_ran(profile(build_host(tmp_path, "kernel.c"), *programs))


def test_overlays_that_begin_alike_are_told_apart(profile, tmp_path):
    overlays = build_programs(tmp_path, 0x80800000, "-Wl,-e,0")
    output = profile(build_host(tmp_path, "loader.c"), *overlays)
    for name in PROGRAMS:
        assert_ran(output, name, 3)
        assert f"_start;main;{name}_start;{name}_work" in output.folded
    assert output.warnings == []


def test_an_overlay_within_one_elf_is_no_wrong_elf(programs, tmp_path):
    """The second section holds what ran, where the first has other code."""
    source = tmp_path / "overlays.S"
    source.write_text(
        "".join(
            f'.section .{name}, "ax"\n{name}:\n' + "".join(f"li a0, {n + i}\n" for i in range(20))
            for name, n in (("one", 100), ("two", 200))
        )
    )
    link = "-Wl,--no-check-sections,--section-start=.one=0x8000,--section-start=.two=0x8000,-e,one"
    elf = tmp_path / "fw.elf"
    run(
        firmware.TOOLCHAIN + "gcc",
        "-march=rv32i",
        "-mabi=ilp32",
        "-nostdlib",
        link,
        source,
        "-o",
        elf,
    )
    codes = set()
    for first in (100, 200):
        words = [(first + i) << 20 | 0x513 for i in range(20)]
        log = "".join(
            f"core   0: 3 {0x8000 + 4 * i:#010x} ({w:#010x})\n" for i, w in enumerate(words)
        )
        output = programs.profile(tmp_path / str(first), elf, input=log.encode())
        codes |= {doubt["code"] for doubt in output.json["doubts"]}
    assert codes == {"code-overlaid"}


def build_processes(folder, isa="rv64imac"):
    return build_programs(folder, 0x10000, "-DPROCESS", "-Wl,-e,0x10000", isa=isa)


def assert_processes_ran(output):
    for name in PROGRAMS:
        assert_ran(output, name, 2)
        assert output.functions[f"{name}_start"]["calls"] == 2
        assert f"{name}_start;[ecall 1];handler;serve;resume" in output.folded
    files = [elf["path"].split("/")[-1] for elf in output.json["elfs"]]
    assert (files, output.warnings) == (["fw.elf", "alpha.elf", "beta.elf"], [])


@pytest.mark.parametrize("isa", ["rv32imac", "rv64imac"])
def test_processes_at_one_address_keep_their_own_names_and_stacks(profile, tmp_path, isa):
    programs = build_processes(tmp_path, isa)
    assert_processes_ran(profile(build_host(tmp_path, "kernel.c", isa), *programs, isa=isa))


def test_a_sysroot_offers_its_programs(profile, tmp_path):
    root = tmp_path / "root"
    (root / "bin").mkdir(parents=True)
    (root / "loop").symlink_to(root)
    for file in [*build_processes(tmp_path), firmware.corpus_elf("traps-rv32"), __file__]:
        shutil.copy(file, root / "bin")
    (root / "damaged").write_bytes((tmp_path / "beta.elf").read_bytes()[:200])
    run(firmware.TOOLCHAIN + "strip", tmp_path / "alpha.elf", "-o", root / "a_stripped_twin")
    assert_processes_ran(profile(build_host(tmp_path, "kernel.c"), f"--sysroot={root}"))


@pytest.mark.slow
def test_processes_are_followed_on_cva6s_rvfi_port(cores, tmp_path):
    programs = build_processes(tmp_path, "rv32imac")
    elf = build_host(tmp_path, "kernel.c", "rv32imac")
    files = ",".join(map(str, [elf, *programs]))
    plusargs = [f"+rvprof_elf={files}", "+rvprof_out=out", "+rvprof_max_instructions=100000"]
    run(cores.model("cva6_2022", optimise="-O0"), elf, *plusargs, cwd=tmp_path, timeout=600)
    assert_processes_ran(Output(tmp_path / "out"))


def test_a_program_that_was_not_given_stays_unnamed(profile, tmp_path):
    alpha, _ = build_processes(tmp_path)
    output = profile(build_host(tmp_path, "kernel.c"), alpha)
    assert_ran(output, "alpha", 2)
    assert output.functions["alpha_start"]["calls"] == output.functions["0x10000"]["calls"] == 2
    [doubt] = output.json["doubts"]
    assert (doubt["code"], doubt["first_pc"]) == ("outside-elfs", "0x10000")
    assert doubt["count"] >= 2 * 3 * 1802


def test_firmware_that_was_not_given_does_not_get_its_loaders_names(programs, tmp_path):
    """A boot loader jumps to an application that is its own code, but linked elsewhere."""
    elf = firmware.corpus_elf("calls-rv32-O2")
    lines = firmware.corpus_log("calls-rv32-O2").decode().splitlines(keepends=True)
    stub = "core   0: 3 0x90000ffe (0x8302)\n"  # c.jr t1, in code that no ELF has.
    application = [line.replace(": 3 0x8", ": 3 0x9") for line in lines[5:]]
    log = "".join([*lines, stub, *application]).encode()
    alone = programs.profile(tmp_path / "alone", elf, input="".join(lines).encode())
    both = programs.profile(tmp_path / "both", elf, input=log)
    assert (
        both.functions["main"]["self_instructions"] == alone.functions["main"]["self_instructions"]
    )
    assert "outside-elfs" in [doubt["code"] for doubt in both.json["doubts"]]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing", "No such file"), ("file", "Not a directory"), ("empty", "no RISC-V program")],
)
def test_a_sysroot_that_is_none_is_refused(programs, tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    done = programs.live(
        "-o", tmp_path / "out", f"--sysroot={tmp_path / name}", input=b"", status=1
    )
    assert cause in done.stderr.decode()
