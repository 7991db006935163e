"""Made-up cores that replay a run of the corpus, and keep account of why they waited."""

import re
from collections import Counter

from support import firmware, replay, reports

OWN_CAUSES = {
    "l[bhwd]u?": "load",
    "s[bhwd]": "store",
    "mul.*": "multiply",
    "(div|rem).*": "divide",
}
JUMPS = ("j", "jr", "jal", "jalr", "ret")


def causes(owner):
    """Those of a profile or a function that are not 0."""
    return +Counter(owner["cycles_by_cause"])


def own_cause(mnemonic):
    return next((cause for form, cause in OWN_CAUSES.items() if re.fullmatch(form, mnemonic)), None)


def sources(instruction):
    """The registers that objdump's text shows it to read."""
    _, mnemonic, operands = instruction
    names = re.findall(r"\b(?:[ast]\d+|ra|sp|gp|tp)\b", operands.split(" ")[0]) + ["ra"] * (
        mnemonic == "ret"
    )
    writes_none = own_cause(mnemonic) == "store" or mnemonic[0] == "b" or mnemonic in JUMPS
    return names if writes_none else names[1:]


class MadeUpCore:
    """An instruction takes `pace` cycles, and its own wait. One that follows a taken branch, a jump
    or a load that it needs pays for that too. `waits` are in cycles, by cause."""

    def __init__(self, programs, folder, case, waits, *flags, pace=1):
        elf = firmware.corpus_elf(case)
        self.code = reports.disassemble(elf)
        self.spent = Counter()  # By address and cause.
        self.lost = Counter()  # By the address of a branch.
        lines, now, before = [], 0, None
        for step in replay.corpus_records(case):
            if step.pc not in self.code:
                continue
            spent = Counter(retiring=pace if before else 1)
            for cause in (
                own_cause(self.code[step.pc].mnemonic),
                before and self.after(before, step),
            ):
                spent[cause] += waits.get(cause, 0)
            if spent["branch"]:
                self.lost[before.pc] += spent["branch"]
            self.spent.update({(step.pc, cause): n for cause, n in spent.items() if n})
            now, before = now + spent.total(), step
            lines.append(f"{now} {step.pc:#x} {step.insn:#x}\n")
        self.output = programs.profile(folder, elf, *flags, input="".join(lines).encode())

    def after(self, before, step):
        _, mnemonic, operands = self.code[before.pc]
        if mnemonic in JUMPS:
            return "jump"
        if step.pc != before.pc + (4 if before.insn & 3 == 3 else 2):
            return "branch"
        is_used = own_cause(mnemonic) == "load" and operands.split(",")[0] in sources(
            self.code[step.pc]
        )
        return "load_use" if is_used else None

    def causes(self, function=None):
        found = Counter()
        for (pc, cause), cycles in self.spent.items():
            if function in (None, self.code[pc].function):
                found[cause] += cycles
        return found
