"""profile.json: what it holds, that it loads again, and what happens when it is damaged."""

import json
import re
import resource
from collections import Counter

import pytest
from support import firmware, reports, runs
from support.reports import VERSION_1


def saved_again(programs, profile):
    return programs.rvprof("export", profile, "--format=json").stdout


def contains(new, old):
    """Fields may be added within a version, but nothing else may change."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return type(new) is type(old) and new == old


def test_version_1_still_loads_with_every_field(programs):
    """Never regenerate the fixture: it stands for the files that users have kept."""
    stored = json.loads(VERSION_1.read_text())
    assert all(stored.values()), "each member is exercised"
    assert contains(json.loads(saved_again(programs, VERSION_1)), stored)
    # Two harts ran 520 instructions at 3 cycles, but for the first of each.
    costs = {"instructions": 520, "cycles": 3 * 520 - 4, "cache_misses": 2 * 520}
    assert stored["totals"] == {**costs, "stalls": (2**45 + 1) * 520}
    assert reports.folded(programs, VERSION_1, "--metric=stalls").total() == (2**45 + 1) * 520


def test_the_manual_names_every_field():
    def keys(value):
        children = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        )
        return set(value if isinstance(value, dict) else []).union(*map(keys, children))

    stored = json.loads(VERSION_1.read_text())
    own = {prefix + name for name in stored["counters"] for prefix in ("", "self_", "total_")}
    manual = (firmware.ROOT / "docs/profile-json.md").read_text()
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert keys(stored) - own - set(stored["labels"]) <= documented


@pytest.mark.parametrize(
    "case, flags",
    [
        ("calls-rv32i-millicode", ["--tail-calls=replace"]),
        ("calls-rv64-O2", ["--max-contexts=40", "--max-addresses=100", "--max-depth=6"]),
        ("rtos-rv32", ["--label=a=b", "--no-inlines"]),
        ("rtos-rv32", ["--only=walk", "--max-contexts=8"]),
        ("traps-rv32", ["--traps=nested"]),
        ("harts-rv64", ["--from=20000"]),
    ],
)
def test_what_a_run_writes_loads_and_gives_the_same_files(programs, tmp_path, case, flags):
    programs.profile(tmp_path, firmware.corpus_elf(case), *flags, input=firmware.corpus_log(case))
    assert saved_again(programs, tmp_path) == (tmp_path / "profile.json").read_bytes()
    folded = programs.rvprof("export", tmp_path / "profile.json", "--format=folded").stdout
    assert folded == (tmp_path / "profile.folded").read_bytes()


@pytest.mark.parametrize("cycles", [10**15, 2**53 + 1, 2**62 + 1])
def test_integers_are_exact(programs, tmp_path, cycles):
    output = programs.profile(tmp_path, input=b"1 0x1000 0x13\n%d 0x1004 0x13\n" % cycles)
    assert type(output.totals["cycles"]) is int and output.totals["cycles"] == cycles
    assert saved_again(programs, tmp_path) == (tmp_path / "profile.json").read_bytes()


@pytest.fixture(scope="module")
def calls(programs, tmp_path_factory):
    recording = runs.Recording.of_corpus(programs, "calls-rv32-O2")
    return recording.play(tmp_path_factory.mktemp("calls"), **{"no-inlines": 1})


def test_cycle_fields_are_null_without_cycles(calls):
    nulls = re.findall(
        r'"(?:\w*cycles|ipc|time_\w+)":(\w+)', (calls.folder / "profile.json").read_text()
    )
    assert len(nulls) > 100 and set(nulls) == {"null"}


def test_callers_and_callees(calls):
    def edges(name, side):
        return {edge["name"]: edge["calls"] for edge in calls.functions[name][side]}

    assert edges("fib", "callers") == {"main": 1, "fib": 1972}
    assert edges("scale", "callers") == {"dispatch": 8, "scale_twice": 16}
    assert edges("apply", "callees") == {"scale_twice": 8, "negate": 8}
    holding = Counter()
    for stack, cost in calls.folded.items():
        frames = stack.split(";")
        holding.update(dict.fromkeys(zip(frames, frames[1:], strict=False), cost))
    for side, order in [("callees", 1), ("callers", -1)]:
        costs = Counter()
        for function in calls.json["functions"]:
            for edge in function[side]:
                costs[(function["name"], edge["name"])[::order]] += edge["cost"]["instructions"]
        assert costs == holding


def test_containment(calls):
    def containment(name):
        return [
            calls.functions[name][key] for key in ("containment", "caller_count", "contained_in")
        ]

    assert containment("_start") == ["root", 0, None]
    assert containment("fib") == ["contained", 1, "main"]
    assert containment("scale") == ["shared", 2, None]


def test_containment_is_unknown_where_calls_were_cut():
    functions = json.loads(VERSION_1.read_text())["functions"]
    assert [f["containment"] for f in functions if f["name"] == "say"] == [None]


def test_a_handler_is_a_root_and_ecalls_stand_under_their_function(programs, tmp_path):
    elf, log = firmware.corpus_elf("traps-rv32"), firmware.corpus_log("traps-rv32")
    output = programs.profile(tmp_path, elf, input=log)
    handler = output.functions["trap_entry"]
    assert (handler["containment"], handler["category"]) == ("root", "trap_handler")
    ecalls = [(ecall["number"], ecall["name"], ecall["calls"]) for ecall in output.json["ecalls"]]
    assert ecalls == [(63, "receive", 4), (64, "send", 12)]


def test_a_file_that_other_tools_rewrote_still_loads(programs, tmp_path):
    profile = {**json.loads(VERSION_1.read_text()), "added": [{"later": '"}]', "n": -1.5e300}]}
    text = json.dumps(profile, indent="\t", sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "profile.json").write_text("\ufeff" + text + "\r\n\r\n", encoding="utf-8")
    assert json.loads(saved_again(programs, tmp_path)) == json.loads(
        saved_again(programs, VERSION_1)
    )


def refusal(programs, file):
    done = programs.rvprof("top", file, status=1)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1 and bytes(file) in done.stderr
    return done.stderr.decode()


DAMAGE = [
    ("format_version", 2, "format_version is 2, and this rvprof reads only up to version 1"),
    ("format_version", 0, "format_version is not at least 1"),
    ("format_version", "1", "format_version is not a count"),
    ("totals.instructions", 521, "self costs do not sum to the totals"),
    ("totals.cycles", None, "should be null"),
    ("totals.cycles", -1, "cycles is not a count"),
    ("totals.cycles", 1.5, "cycles is not a count"),
    ("totals.cycles", 2**64, "cycles is not a count"),
    ("counters", ["a", "a"], "a is named twice"),
    ("counters", list("abcdefghi"), "i is one too many"),
    ("runs", 0, "runs is not at least 1"),
    ("has_stack_use", 1, "has_stack_use is not true or false"),
    ("labels.seed", 7, "a label is not text"),
    ("warnings", {}, "warnings is malformed"),
    ("elfs.0.xlen", 16, "elfs[0]: xlen is neither"),
    ("functions.1", None, "functions[1]: id is missing"),
    ("functions.1.id", 0, "functions[1]: id is out of sequence"),
    ("functions.1.name", 5, "functions[1]: name is not text"),
    ("functions.1.elf", 1, "elf is out of range"),
    ("functions.1.address", "0x", "address is not hexadecimal"),
    ("functions.1.category", "mine", "category is not a known one"),
    ("functions.1.line", 2**32, "line is too large"),
    ("functions.1.primitive_calls", 999, "primitive_calls exceeds calls"),
    ("functions.1.self_cycles", 9999, "self_cycles exceeds its total"),
    ("functions.1.total_cycles", 9999, "total_cycles exceeds the totals"),
    ("functions.1.mix_vector", 1, "the mix does not sum"),
    ("handlers.0.min_latency", 10**6, "min_latency exceeds max_latency"),
    ("handlers.0.latency_buckets", "", "do not sum to completed_calls"),
    ("handlers.0.latency_buckets", "5 99", "exceed completed_calls"),
    ("handlers.0.latency_buckets", "65 1", "are not rising starts"),
    ("handlers.0.function", 999, "handlers[0]: function is out of range"),
    ("harts.1.id", 0, "harts[1]: id is out of sequence"),
    ("harts.1.cost.cycles", 0, "the harts' costs do not sum"),
    ("harts.0.last_stack.0.function", 999, "harts[0]: function is out of range"),
    ("tasks.0.function", None, "tasks[0]: function is not a count"),
    ("tasks.0.cost.cycles", 9999, "tasks[0]: cost exceeds the totals"),
    ("timeline.0.function", 999, "timeline[0]: function is out of range"),
    ("lines.0.0", 999, "lines[0]: file is out of range"),
    ("lines.1.3", 1, "lines[1]: outer is out of range"),
    ("lines.1.3", 0, "lines[1]: function is of the wrong kind"),
    ("locations.0.1", "0x100000000", "word is too large"),
    ("locations.0.2", 9999, "locations[0]: line is out of range"),
    ("contexts.2.0", 2, "contexts[2]: parent is out of range"),
    ("contexts.2.1", 999, "contexts[2]: function is out of range"),
    ("contexts.2.2", 0, "call_site lies outside its parent's function"),
    ("contexts.2.3", 0, "hart is not its parent's"),
    ("contexts.2.5", "0 1 1 1 1", "a sample lies outside its function"),
    ("contexts.2.5", "4294967295 1 1 1 1", "a sample lies outside its function"),
    ("contexts.2.5", "- 1 1 1", "samples is malformed"),
    ("contexts.2.5", "- 1 1 1 1,", "samples is malformed"),
    ("contexts.2.5", f"- 1 1 1 {2**64}", "samples is malformed"),
    ("contexts.2.5", "", "the contexts' samples do not sum"),
]


@pytest.mark.parametrize("path, value, message", DAMAGE)
def test_damage_is_named(programs, tmp_path, path, value, message):
    profile = part = json.loads(VERSION_1.read_text())
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        part = part[key]
    part[last] = value
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    assert message in refusal(programs, tmp_path)


def test_each_stored_member_is_required(programs, tmp_path):
    profile = json.loads(VERSION_1.read_text())
    for key in profile.keys() - {"ecalls"}:
        rest = {other: value for other, value in profile.items() if other != key}
        (tmp_path / "profile.json").write_text(json.dumps(rest))
        assert key in refusal(programs, tmp_path)


def test_a_file_cut_short(programs, tmp_path):
    whole = VERSION_1.read_bytes().rstrip()
    for length in [1, 2, 18, *range(19, len(whole), 1499), len(whole) - 1]:
        (tmp_path / "profile.json").write_bytes(whole[:length])
        assert "cut short" in refusal(programs, tmp_path)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "empty"),
        (b"core   0: 3 0x00001000 (0x00000297)\n", "not a profile"),
        (b"{}", "no format_version"),
        (b'{"format_version": 7, "all": "new"}', "use a newer rvprof"),
        (b'{"format_version": 1}\n{}', "invalid JSON near line 2"),
        (b'{"format_version": 1,\0\0\0', "invalid JSON"),
        (b'{"format_version": 1, "counters":' + b"[" * 10**5 + b"]" * 10**5 + b"}", "malformed"),
    ],
    ids=range(7),
)
def test_what_is_not_a_profile(programs, tmp_path, content, message):
    (tmp_path / "profile.json").write_bytes(content)
    assert message in refusal(programs, tmp_path)


def test_a_missing_profile(programs, tmp_path):
    assert "profile.json: cannot read: No such file" in refusal(programs, tmp_path)


def large_profile(functions, contexts, samples):
    """Each function has `samples` instructions, which run once in each of its contexts."""
    profile = json.loads(VERSION_1.read_text())
    each, total = contexts // functions * samples, contexts * samples
    cost = {"instructions": total, "cycles": 2 * total}
    row = {key: 0 if key[:4] == "mix_" else value for key, value in profile["functions"][1].items()}
    row.update(
        self_instructions=each, self_cycles=2 * each, mix_integer=each, callers=[], callees=[]
    )
    row.update(total_instructions=total, total_cycles=2 * total)
    packed = [",".join(f"{f * samples + i} 1 2" for i in range(samples)) for f in range(functions)]
    return {
        **profile,
        **dict.fromkeys(
            ["counters", "inlined_functions", "pseudo_functions", "tasks", "handlers", "timeline"],
            [],
        ),
        "totals": cost,
        "harts": [{**profile["harts"][0], "cost": cost, "last_stack": []}],
        "functions": [{**row, "id": f, "name": f"f{f}"} for f in range(functions)],
        "lines": [[0, f, f, None] for f in range(functions)],
        "locations": [
            [hex(4 * i), "0x13", i // samples, "integer"] for i in range(functions * samples)
        ],
        "contexts": [
            [c // 3 - 1 if c > 2 else None, c % functions, None, 0, 1, packed[c % functions]]
            for c in range(contexts)
        ],
    }


def test_four_million_samples_fit_in_512_mib(programs, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))

    (tmp_path / "profile.json").write_text(json.dumps(large_profile(20_000, 200_000, 20)))
    programs.rvprof("export", tmp_path, "-o", tmp_path / "profile.json", preexec_fn=limit)
    top = programs.rvprof("top", tmp_path, "--ignore=f2", preexec_fn=limit).stdout.decode()
    assert "of the run's 8000000 cycles" in top
    (tmp_path / "profile.json").unlink()
