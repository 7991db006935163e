"""fixtures/cores/tour.c on any core that a pinned package holds.

    tour = Tour("cva6_2022", tmp_path).run(cores)

`run(cores, monitor=PATH)` attaches another bind file, such as one with counters, and
`run_on(model, elf)` runs other firmware. A model is built once in each build folder.
"""

from dataclasses import dataclass

from support.cores import SOURCES, build_firmware, reported
from support.programs import Output, run

ROUNDS, SLEEP_CYCLES, CYCLES_PER_TICK = 40, 3000, 100


@dataclass
class Core:
    traits: str  # The HAS_ macros of tour.c.
    isa: str = "rv32imc"
    period: int = 2  # In ticks, and longer than the timer's handler takes.
    optimise: str = "-O0"


CORES = {
    "ibex": Core("COUNTERS SLEEP VECTORS ILLEGAL_FAULT", optimise="-O1"),
    "picorv32": Core("COUNTERS SLEEP ILLEGAL_FAULT MISALIGNED_FAULT", period=7, optimise="-O1"),
    "cv32e40p": Core("COUNTERS COUNT_INHIBIT SLEEP VECTORS ILLEGAL_FAULT", period=3),
    "cv32e40x": Core("COUNTERS COUNT_INHIBIT SLEEP VECTORS ILLEGAL_FAULT", period=3),
    "cva6_2022": Core("COUNTERS SLEEP VECTORS ILLEGAL_FAULT MISALIGNED_FAULT", period=4),
    "serv": Core("MISALIGNED_FAULT TRAP_RACE", isa="rv32ic", period=70),
    "vexriscv": Core("COUNTERS SLEEP ILLEGAL_FAULT MISALIGNED_FAULT", period=4),
}


class Tour:
    def __init__(self, name, folder):
        self.name, self.core, self.folder = name, CORES[name], folder

    def has(self, trait):
        return trait in self.core.traits.split()

    def build(self, target):
        """The target decides only how the timer is reached, and how text is printed."""
        traits = " ".join(f"-DHAS_{trait}" for trait in self.core.traits.split())
        flags = f"-O2 -DPERIOD={self.core.period} {traits}"
        sources = [SOURCES / "tour.c"] + [SOURCES / "tour_vectors.S"] * (target != "picorv32")
        elf = self.folder / f"{target}.elf"
        return build_firmware(elf, target, *sources, isa=self.core.isa, flags=flags)

    def run(self, cores, monitor="rvprof"):
        model = cores.model(self.name, monitor, optimise=self.core.optimise)
        return self.run_on(model, self.build(self.name))

    def run_on(self, model, elf):
        """Leaves the profile in `output`, and what the firmware printed in `counts`."""
        out = self.folder / "out"
        plusargs = [f"+rvprof_elf={elf}", f"+rvprof_out={out}", "+rvprof_traps=nested"]
        limit = "+rvprof_max_instructions=300000"
        done = run(model, elf, *plusargs, limit, cwd=self.folder, timeout=600)
        self.elf, self.output = elf, Output(out)
        self.output.printed = done.stdout.decode()
        assert self.output.json["ending"] == "finished"
        self.counts = reported(self.output)
        return self
