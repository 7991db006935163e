"""Makes profiles with chosen cycles, counters and labels from Spike's logs, by the C API."""

import ctypes
import json
import shutil
import struct

from support import firmware, replay
from support.programs import Output, run

RECORD = struct.Struct("4I5Q")
HAS_CYCLE = 1


def build_work(checkout, version):
    """fixtures/runs, compiled in a folder of its own."""
    shutil.copytree(firmware.FIXTURES / "runs", checkout, dirs_exist_ok=True)
    sources = [checkout / name for name in ("work.c", "uart/port.c", "spi/port.c")]
    flags = f"-O1 -DVERSION={version}"
    return firmware.build(checkout / f"work{version}.elf", *sources, flags=flags)


def packed(records, cpi=None, sp=True):
    """Each as a struct rvprof_record."""
    for index, record in enumerate(records):
        fields = [RECORD.size, record.insn, record.hart, HAS_CYCLE if cpi else 0, record.pc]
        yield RECORD.pack(*fields, index * (cpi or 0), record.value, record.rd if sp else 0, 0)


class Recording:
    def __init__(self, programs, elf, records):
        self.elf, self.records = elf, records
        self.library = ctypes.CDLL(str(programs.build / "hook/librvprof.so"))
        self.library.rvprof_new.restype = ctypes.c_void_p

    @classmethod
    def on_spike(cls, programs, spike, elf):
        log = run(spike, "--isa=rv32imac_zicsr", "--log-commits", elf).stderr
        records = replay.log_records(log)
        while records[-1] == records[-2]:  # The firmware spins until Spike notices its exit.
            records.pop()
        return cls(programs, elf, records)

    @classmethod
    def of_corpus(cls, programs, case):
        return cls(programs, firmware.corpus_elf(case), replay.corpus_records(case))

    def play(self, folder, cpi=None, counters=None, labels=None, length=None, sp=True, **options):
        """Each instruction costs `cpi` cycles (the first costs one) and each counter's value."""
        library, counters = self.library, counters or {}
        handle = ctypes.c_void_p(library.rvprof_new())
        settings = [("elf", self.elf), ("out", folder), *options.items()]
        settings += [("counters", name) for name in counters]
        settings += [("label", f"{key}={value}") for key, value in (labels or {}).items()]
        for name, value in settings:
            assert library.rvprof_set(handle, name.encode(), str(value).encode()) == 0, name
        assert library.rvprof_open(handle) == 0
        for record in packed(self.records[:length], cpi, sp):
            assert library.rvprof_retire(handle, record) == 0
            for counter, amount in enumerate(counters.values()):
                library.rvprof_count(handle, counter, ctypes.c_uint64(amount))
        assert library.rvprof_write(handle) == 0
        library.rvprof_free(handle)
        return Output(folder)


class Work:
    """Both versions of fixtures/runs, and the first again from another checkout."""

    def __init__(self, programs, spike, folder):
        self.old, self.new, self.moved = (
            Recording.on_spike(programs, spike, build_work(folder / checkout, version))
            for checkout, version in [("here", 1), ("here", 2), ("far/away", 1)]
        )


def renamed(output, file, **names):
    """Saves a copy of a profile in which some functions have other names."""
    profile = json.loads(json.dumps(output.json))
    for function in profile["functions"]:
        function["name"] = names.get(function["name"], function["name"])
    file.write_text(json.dumps(profile))
    return file


def by_place(output, field):
    """A figure for each function that ran, by its name; a port's wait() also by its folder."""
    return {
        f["file"].split("/")[-2] + " wait" if f["name"] == "wait" else f["name"]: f[field]
        for f in output.json["functions"]
        if f["total_instructions"]
    }
