"""Profiles of made-up runs, counted through the C API, so that every figure is known."""

import ctypes
from contextlib import contextmanager

CALL, RETURN, NOP, LOAD = 0x000780E7, 0x00008067, 0x00000013, 0x00052003
HAS_CYCLE = 1


class Record(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_uint32) for name in ("size", "insn", "hart", "flags")),
        *((name, ctypes.c_uint64) for name in ("pc", "cycle", "rd_value", "rd")),
    ]


class Run:
    """Without an ELF, a function is named after its address. The run starts in [unknown]."""

    def __init__(self, library, handle):
        self.library, self.handle = library, handle
        self.record = Record(size=ctypes.sizeof(Record), flags=HAS_CYCLE, pc=0x1000)

    def step(self, insn=NOP, cycles=1, events=0):
        """Retires one instruction, and charges `events` to the first counter."""
        self.record.insn = insn
        self.record.cycle += cycles
        assert self.library.rvprof_retire(self.handle, ctypes.byref(self.record)) == 0
        if events:
            self.library.rvprof_count(self.handle, 0, ctypes.c_uint64(events))
        self.record.pc += 4

    def enter(self, address):
        """The call takes a cycle. Returns where to resume."""
        self.step(CALL)
        resume, self.record.pc = self.record.pc, address
        return resume

    def leave(self, resume):
        """The return takes a cycle."""
        self.step(RETURN)
        self.record.pc = resume

    @contextmanager
    def call(self, address):
        resume = self.enter(address)
        yield
        self.leave(resume)


@contextmanager
def made_up_run(programs, folder, *options):
    """`options` are "name=value" texts. The profile is written when the block ends."""
    library = ctypes.CDLL(str(programs.build / "hook" / "librvprof.so"))
    library.rvprof_new.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.rvprof_new())
    for option in (f"out={folder}", *options):
        assert library.rvprof_set(handle, *option.encode().split(b"=", 1)) == 0, option
    assert library.rvprof_open(handle) == 0
    run = Run(library, handle)
    yield run
    run.step()
    assert library.rvprof_write(handle) == 0
    library.rvprof_free(handle)
