"""One rvprof profile for each cocotb test. Copy this file beside your tests."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

# The simulator has loaded it already, so this is the copy that the monitor calls.
library = ctypes.CDLL("librvprof.so.0")


@contextmanager
def profile(name: str, elf: str = "") -> Iterator[None]:
    """Counts what retires inside the block, into the folder `name` under +rvprof_out."""
    library.rvprof_dpi_begin_profile(name.encode(), elf.encode())
    failed = True
    try:
        yield
        failed = False
    finally:
        library.rvprof_dpi_end_profile(failed)
