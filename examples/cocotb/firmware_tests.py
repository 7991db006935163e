"""Two cocotb tests that run in one simulation, each with its own firmware and its own profile."""

from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from rvprof_cocotb import profile


async def load(dut: Any, firmware: str) -> None:
    """Leaves the core in reset."""
    dut.resetn.value = 0
    Clock(dut.clk, 10, "ns").start()
    await ClockCycles(dut.clk, 10)
    image = Path(f"{firmware}.bin").read_bytes()
    for index in range(len(dut.ram)):
        dut.ram[index].value = int.from_bytes(image[4 * index : 4 * index + 4], "little")


async def run(dut: Any) -> int:
    """Returns what main does."""
    dut.resetn.value = 1
    await RisingEdge(dut.halted)
    await ClockCycles(dut.clk, 4)  # The last instruction reaches the RVFI port.
    return int(dut.ram[len(dut.ram) - 1].value)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def fibonacci(dut: Any) -> None:
    await load(dut, "fibonacci")
    with profile("fibonacci", elf="fibonacci.elf"):
        assert await run(dut) == 21


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def sieve(dut: Any) -> None:
    await load(dut, "sieve")
    with profile("sieve", elf="sieve.elf"):
        assert await run(dut) == 15
