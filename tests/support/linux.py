"""Builds a small Linux from Debian's packages, with the programs of fixtures/linux, for Spike."""

import fcntl
import hashlib
import os
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from support.firmware import FIXTURES
from support.programs import run

SOURCES = FIXTURES / "linux"
TARBALL = Path("/usr/src/linux-source-6.1.tar.xz")
OPENSBI = Path("/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf")
GLIBC = Path("/usr/riscv64-linux-gnu/lib")
TOOLCHAIN = "riscv64-linux-gnu-"
BENCHMARK_RUNS = 150

# Most of the tarball. The Kconfig files of these folders are still read.
UNUSED = ["drivers/gpu", "drivers/net", "drivers/media", "drivers/scsi", "drivers/staging", "sound"]
# With these fixed, every build of the kernel runs the same instructions.
BUILD_STAMP = {"TIMESTAMP": "2024-01-01", "USER": "rvprof", "HOST": "rvprof", "VERSION": "1"}

# Each file of the root folder that is ours: its source, and how to link it.
PROGRAMS = {
    "init": ("init.c", "-static"),
    "bin/primes": ("primes.c", "-static"),
    "bin/sorter": ("sorter.c", "-static"),
    "bin/threads": ("threads.c", "-static -pthread"),
    "lib/libdigest.so": ("digest.c", "-shared -fPIC"),
    "bin/pie": ("pie.c", "-pie -fPIE -Llib -ldigest"),
}


def cached(folder, name, inputs, build):
    """The folder that `build` has filled from these inputs. Tests may ask for it at once."""
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
    result = folder / f"{name}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (result / "complete").exists():
            for stale in folder.glob(f"{name}-*"):
                shutil.rmtree(stale)
            result.mkdir()
            build(result)
            (result / "complete").touch()
    return result


def versions(*packages):
    return run("dpkg-query", "-W", *packages).stdout


def build_kernel(folder):
    unused = [f"--exclude=*/{name}/*.[ch]" for name in UNUSED]
    run("tar", "-xf", TARBALL, "--strip-components=1", *unused, cwd=folder)
    make = ["make", "-s", f"-j{os.cpu_count()}", "ARCH=riscv", f"CROSS_COMPILE={TOOLCHAIN}"]
    make += [f"KBUILD_BUILD_{name}={value}" for name, value in BUILD_STAMP.items()]
    run(*make, "allnoconfig", f"KCONFIG_ALLCONFIG={SOURCES / 'kernel.config'}", cwd=folder)
    run(*make, "Image", cwd=folder, timeout=2400)


def build_programs(folder):
    root = folder / "root"
    for name in ("bin", "lib"):
        (root / name).mkdir(parents=True)
    for name in ("ld-linux-riscv64-lp64d.so.1", "libc.so.6"):
        shutil.copy(GLIBC / name, root / "lib")
    for path, (source, link) in PROGRAMS.items():
        flags = ["-O2", "-g", "-Wall", "-Werror", *link.split()]
        run(TOOLCHAIN + "gcc", SOURCES / source, *flags, "-o", path, cwd=root)
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    for path in root.rglob("*"):
        os.utime(path, (0, 0))
    pack = ["cpio", "--create", "--format=newc", "--reproducible", "--owner=0:0"]
    (folder / "initrd.cpio").write_bytes(run(*pack, input=names.encode(), cwd=root).stdout)
    # Spike ends a run through these two words, whose symbols Debian has stripped.
    symbols = ["--add-symbol=fromhost=.htif:0", "--add-symbol=tohost=.htif:8"]
    run(TOOLCHAIN + "objcopy", *symbols, OPENSBI, folder / "fw_jump_htif.elf")


class Linux:
    """The system, built under CMake's folder `build` unless it is there already."""

    def __init__(self, build):
        folder = Path(build) / "linux"
        options = re.findall(r"(?m)^CONFIG.*", (SOURCES / "kernel.config").read_text())
        inputs = [options, BUILD_STAMP, versions("linux-source-6.1", "gcc-12-riscv64-linux-gnu")]
        kernel = cached(folder, "kernel", inputs, build_kernel)
        inputs = [path.read_bytes() for path in (Path(__file__), *sorted(SOURCES.glob("*.[ch]")))]
        inputs += [versions("gcc-12-riscv64-linux-gnu", "libc6-dev-riscv64-cross", "opensbi")]
        programs = cached(folder, "programs", inputs, build_programs)

        self.image = kernel / "arch/riscv/boot/Image"
        self.vmlinux = kernel / "vmlinux"
        self.vdso = kernel / "arch/riscv/kernel/vdso/vdso.so.dbg"
        self.firmware = programs / "fw_jump_htif.elf"
        self.initrd = programs / "initrd.cpio"
        self.root = programs / "root"
        self.elfs = [OPENSBI, self.vmlinux, self.vdso]  # All that runs and is not under `root`.

    def command(self, spike, *options, harts=1, pie_runs=2):
        """Spike's command line. The run ends when init has run every program."""
        return [
            str(spike),
            f"-p{harts}",
            "-m64",
            f"--kernel={self.image}",
            f"--initrd={self.initrd}",
            f"--bootargs=console=hvc0 earlycon=sbi pie_runs={pie_runs}",
            *map(str, options),
            str(self.firmware),
        ]


def reported_calls(console):
    """{file name: {function: calls}} over all processes, from a boot that must have gone well."""
    assert "@done" in console, console[-2000:]
    assert set(re.findall(r"@exit \S+ (\d+)", console)) == {"0"}, console[-2000:]
    calls = defaultdict(Counter)
    for file, function, count in re.findall(r"@calls (\S+) (\S+) (\d+)", console):
        calls[file][function] += int(count)
    return dict(calls)
