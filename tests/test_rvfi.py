"""What RVFI's signals mean while rvfi_valid is low, on records replayed into the monitor."""

import random
from dataclasses import replace

import pytest
from support import replay
from support.firmware import corpus_elf
from support.programs import Output
from support.replay import COUNTING, CVA6, WIDE, WIDE_SECOND, Record, one_a_cycle, play

NOP, ECALL, MRET, ILLEGAL = 0x13, 0x73, 0x30200073, 0xFFFFFFFF
CALL_0X100_AHEAD, CALL_A5, BRANCH_0X40_AHEAD = 0x100000EF, 0x780E7, 0x04000063
BEFORE = [Record(0x1000, NOP), Record(0x1004, NOP)]
HANDLER = [Record(0x2000, NOP), Record(0x2004, MRET)]
AFTER = [Record(0x100C, NOP)]
IDLE = Record(0, valid=False)


def alone(pc, insn=ILLEGAL):
    """rvfi_trap without rvfi_valid."""
    return Record(pc, insn, valid=False, trap=True)


@pytest.fixture
def profile(cores, tmp_path):
    model = replay.build(cores)

    def play_into_folder(script, *plusargs):
        play(model, script + "final", f"+rvprof_out={tmp_path}", *plusargs)
        return Output(tmp_path)

    return play_into_folder


def traps(output):
    return {f["name"]: f["calls"] for f in output.json["pseudo_functions"]}


SERV = [alone(0x1004, ECALL)] * 2 + [Record(0x1008, ECALL, trap=True), IDLE, alone(0x1008, NOP)]
ONE_ECALL = {
    "cva6": [IDLE, alone(0x1008, ECALL), IDLE],
    "held": [alone(0x1008, ECALL)] * 40,
    "serv": SERV,
    "early": [alone(0x1008, ECALL), IDLE, Record(0x1008, ECALL, trap=True)],
    "late": [Record(0x1008, ECALL, trap=True), alone(0x100C), alone(0x2000)],
}


@pytest.mark.parametrize("core", ONE_ECALL)
def test_one_trap_however_it_is_shown(profile, core):
    records = BEFORE + ONE_ECALL[core] + HANDLER + AFTER
    output = profile(one_a_cycle(records))
    assert traps(output) == {"[ecall]": 1}
    assert set(output.folded) == {"[unknown]", "[unknown];[ecall];0x2000"}
    assert output.totals["cycles"] == len(records)


@pytest.mark.parametrize(
    ("leader", "pc"),
    [(BRANCH_0X40_AHEAD, 0x1044), (BRANCH_0X40_AHEAD, 0x1008), (CALL_0X100_AHEAD, 0x1104)]
    + [(CALL_A5, 0), (0x0001, 0x1006), (0, 0x1008)],
    ids=["taken", "not-taken", "call", "null-pointer", "compressed", "no-word"],
)
def test_a_fault_after_each_kind_of_instruction(profile, leader, pc):
    records = [BEFORE[0], Record(0x1004, leader), alone(pc), *HANDLER]
    assert traps(profile(one_a_cycle(records, CVA6))) == {"[exception]": 1}


@pytest.mark.parametrize("pause", [0, 3])
def test_faults_back_to_back(profile, pause):
    """The first handler's first instruction faults, and so does the one that it returns to."""
    nested = [alone(0x1008), *[IDLE] * pause, alone(0x3000), *HANDLER, Record(0x3004, MRET)]
    records = BEFORE + nested + [alone(0x100C), *HANDLER, Record(0x1010, NOP)]
    assert traps(profile(one_a_cycle(records, CVA6))) == {"[exception]": 3}


def test_a_vector_that_faults_for_ever(profile):
    output = profile(one_a_cycle(BEFORE + [alone(0x1008)] + [IDLE, alone(0)] * 100, CVA6))
    assert (traps(output), output.totals["cycles"]) == ({"[exception]": 100}, 203)


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (Record(0x1008, NOP), alone(0x100C), "[exception]"),
        (alone(0x1008), alone(0x100C), "[exception]"),
        (Record(0x1008, ECALL), alone(0x1800), "[ecall]"),
        (alone(0x1008), Record(0x1008, ILLEGAL, trap=True), "[exception]"),
    ],
)
def test_two_channels_show_one_trap(profile, first, second, name):
    both = first.on(WIDE) + second.on(WIDE_SECOND) + "tick 1\n"
    assert traps(profile(one_a_cycle(BEFORE, WIDE) + both + one_a_cycle(HANDLER, WIDE))) == {
        name: 1
    }


def test_noise_does_not_hide_a_later_fault(profile):
    records = [BEFORE[0], alone(0x1004), BEFORE[1], alone(0x1008), *HANDLER]
    assert traps(profile(one_a_cycle(records))) == {"[exception]": 1}


def test_noise_does_not_turn_an_interrupt_into_a_fault(profile):
    records = [BEFORE[0], alone(0x1004), BEFORE[1], alone(0x1008), Record(0x2000, NOP, intr=True)]
    assert traps(profile(one_a_cycle(records))) == {"[trap]": 1}


def test_time_in_reset_is_nobodys(profile):
    script = one_a_cycle([alone(0x1000), alone(0xFFC), IDLE] * 9) + "tick 1000\n"
    output = profile(script + one_a_cycle(BEFORE))
    assert output.folded == {"[unknown]": 2}


def test_noise_takes_no_events(profile):
    script = one_a_cycle([Record(0x1000, CALL_0X100_AHEAD, 1, 0x1004)], COUNTING) + "events 1\n"
    output = profile(script + one_a_cycle([alone(0x1000), Record(0x1100, NOP)], COUNTING))

    assert output.functions["0x1100"]["self_a"] == 1


@pytest.mark.parametrize("case", ["fibers-rv64", "traps-rv32"])
@pytest.mark.parametrize("kind", ["random", "stale", "early", "visited"])
def test_noise_on_every_signal_changes_nothing(profile, case, kind):
    chance = random.Random(1)
    records = replay.corpus_records(case)[:6000]
    clean, noisy = [], []
    for before, record in zip(records, records[1:], strict=False):
        for _ in range(chance.choice([0, 0, 1, 1, 2, 3]) if chance.random() < 0.99 else 40):
            pcs = {"stale": before.pc, "early": record.pc, "visited": chance.choice(records).pc}
            words = [chance.getrandbits(bits) for bits in (32, 5, 64, 3)]
            flags = {"trap": chance.random() < 0.5, "intr": chance.random() < 0.5}
            noise = Record(pcs.get(kind, chance.getrandbits(64)), *words, valid=False, **flags)
            clean.append("tick 1\n")
            noisy.append(noise.on(chance.choice([WIDE, WIDE_SECOND])) + "tick 1\n")
        clean.append(one_a_cycle([record], WIDE))
        noisy.append(replace(before, valid=False, trap=True).on(WIDE_SECOND) * (kind == "stale"))
        noisy.append(clean[-1])
    expected = profile("".join(clean), f"+rvprof_elf={corpus_elf(case)}").json
    assert profile("".join(noisy), f"+rvprof_elf={corpus_elf(case)}").json == expected


def held_in_stalls(records):
    return [copy for r in records for copy in [r] * (3 if r.insn & 0x7F == 0x03 else 1)]


def stores_late(records, by):
    """Each 32-bit store comes `by` records late."""
    places = [i + (by + 0.5) * (r.insn & 0x7F == 0x23) for i, r in enumerate(records)]
    return [record for _, record in sorted(zip(places, records, strict=True), key=lambda p: p[0])]


def each(**fields):
    return lambda records: [replace(record, **fields) for record in records]


MISWIRINGS = {
    "pc-tied-low": ("pc-stuck", each(pc=0)),
    "pc-at-reset": ("pc-stuck", each(pc=0x80000000)),
    "pc-alone-tied-low": ("pc-stuck", each(pc=0, insn=0)),
    "pc-alone-at-reset": ("pc-stuck", each(pc=0x80000000, insn=0)),
    "pc-freezes": ("pc-stuck", lambda rs: rs[:500] + each(pc=rs[500].pc)(rs[500:])),
    "valid-in-stalls": ("valid-held", held_in_stalls),
    "clock-too-fast": ("valid-held", lambda rs: [copy for r in rs for copy in (r, r)]),
    "trap-tied-high": ("trap-stuck", each(trap=True)),
    "trap-sticks": ("trap-stuck", lambda rs: rs[:500] + each(trap=True)(rs[500:])),
    "intr-tied-high": ("intr-stuck", each(intr=True)),
    "channels-swapped": ("out-of-order", lambda rs: [rs[i ^ 1] for i in range(len(rs))]),
    "stores-late": ("out-of-order", lambda rs: stores_late(rs, 1)),
    "stores-very-late": ("out-of-order", lambda rs: stores_late(rs, 20)),
}
PORTS = {
    "pc-stuck": "rvfi_pc_rdata",
    "valid-held": "rvfi_valid",
    "trap-stuck": "rvfi_trap",
    "intr-stuck": "rvfi_intr",
    "out-of-order": "rvfi_order",
}


def blamed(output):
    """The codes of the warnings about a port, each of which must name it."""
    codes = [doubt["code"] for doubt in output.json.get("doubts", []) if doubt["code"] in PORTS]
    for code in codes:
        assert any(PORTS[code] in warning for warning in output.warnings)
    return codes


@pytest.mark.parametrize("mistake", MISWIRINGS)
def test_a_miswired_port_is_named(profile, mistake):
    code, distort = MISWIRINGS[mistake]
    records = distort(replay.corpus_records("calls-rv32-O2")[:4000])
    output = profile(one_a_cycle(records), f"+rvprof_elf={corpus_elf('calls-rv32-O2')}")
    assert blamed(output) == [code]


RET, SW = 0x8067, 0x00112023


@pytest.mark.parametrize(
    "steps",
    [
        [(0x1000, NOP), (0x1008, NOP), (0x1004, SW), (0x100C, NOP)],
        [(0x1000, NOP), (0x1008, RET), (0x1004, SW), (0x3000, NOP)],
        [(0x1000, CALL_0X100_AHEAD), (0x1104, NOP), (0x1100, SW), (0x1108, NOP)],
        [(0x1000, BRANCH_0X40_AHEAD), (0x1044, NOP), (0x1040, SW), (0x1048, NOP)],
        [(0x1000, BRANCH_0X40_AHEAD), (0x1008, NOP), (0x1004, SW), (0x100C, NOP)],
    ],
    ids=["straight", "before-a-return", "after-a-call", "taken", "not-taken"],
)
def test_one_late_store_is_enough(profile, steps):
    assert blamed(profile(one_a_cycle(Record(*step) for step in steps))) == ["out-of-order"]


JUMP_TO_ITSELF, LOOP_SETUP = 0x6F, 0x0020C07B
SOUND_PORTS = {
    "parked": [Record(0x1000, JUMP_TO_ITSELF)] * 3000,
    "parked-without-words": [Record(0xFFC)] + [Record(0x1000)] * 3000,
    "hardware-loop": [Record(0x1000, LOOP_SETUP)] + [Record(0x1004, NOP)] * 100,
    "vector-faults": BEFORE + [Record(0x2000, ILLEGAL, trap=True, intr=True)] * 100,
    "bare-mret": BEFORE + [Record(0x2000, MRET, intr=True)] * 100,
    "single-steps": [r for i in range(100) for r in (Record(0x1000 + 4 * i, NOP), *HANDLER)],
    "ecall-after-ecall": [
        r for i in range(100) for r in (Record(0x1000 + 4 * i, ECALL, trap=True), *HANDLER)
    ],
}


@pytest.mark.parametrize("program", SOUND_PORTS)
def test_an_odd_program_is_no_miswiring(profile, program):
    assert blamed(profile(one_a_cycle(SOUND_PORTS[program]))) == []
