"""rvprof merge, against sums worked out here from its inputs."""

import json
import random
from collections import Counter

import pytest
from support.programs import Output, run
from support.runs import Recording, by_place

FILES = ["profile.json", "profile.pb.gz", "profile.folded", "profile.html"]
ADDITIVE = ["calls", "primitive_calls", "completed_calls", "latency_sum", "mix_load"]
ADDITIVE += [
    f"{kind}_{metric}" for kind in ("self", "total") for metric in ("instructions", "cycles")
]


def merge(programs, folder, *inputs):
    programs.rvprof("merge", *(each.folder for each in inputs), "-o", folder)
    return Output(folder)


def total(counts):
    return dict(sum(map(Counter, counts), Counter()))


def nonzero(counts):
    return total([counts])


@pytest.fixture(scope="module")
def farm(programs, work, tmp_path_factory):
    """Runs that differ in every way that the merge has a rule for."""
    folder = tmp_path_factory.mktemp("farm")
    rtos, harts = (Recording.of_corpus(programs, case) for case in ("rtos-rv32", "harts-rv64"))
    common = {"core": "ibex", "commit": "abc"}
    return [
        work.old.play(folder / "0", 1, {"miss": 1, "stall": 2}, common, clock="1MHz"),
        work.new.play(folder / "1", 2, {"stall": 3, "miss": 5}, common, clock="1MHz"),
        work.moved.play(folder / "2", 3, {"stall": 1}, {"core": "ibex", "commit": "def"}),
        work.moved.play(folder / "3", 70, {"stall": 1}, {"core": "ibex"}, max_contexts=4),
        rtos.play(folder / "4", 2, {"flush": 1, "stall": 7}, common, length=9000),
        rtos.play(folder / "5", 5, {"stall": 7}, common, length=6000, clock="2MHz"),
        harts.play(folder / "6", 1, {"stall": 1}, common, length=12000),
    ]


def test_stacks_and_figures_add_up_across_builds_and_checkouts(programs, farm, tmp_path):
    inputs = farm[:4]
    merged = merge(programs, tmp_path, *inputs)
    assert merged.json["runs"] == 4
    assert merged.folded == total(each.folded for each in inputs)
    assert any("[truncated]" in stack for stack in merged.folded)
    for field in [*ADDITIVE, "self_stall", "total_stall"]:
        assert nonzero(by_place(merged, field)) == total(by_place(each, field) for each in inputs)
    for metric in ("instructions", "cycles", "stall"):
        assert merged.totals[metric] == sum(each.totals[metric] for each in inputs)
    assert len(merged.json["functions"]) == len(by_place(merged, "calls"))
    calls = by_place(merged, "calls")
    assert (calls["uart wait"], calls["spi wait"], calls["checksum"]) == (8, 20, 4 + 8 + 4 + 4)


def test_namesakes_stay_apart_when_each_run_reaches_one(programs, work, tmp_path):
    uart = work.old.play(tmp_path / "uart", only="uart_send")
    spi = work.moved.play(tmp_path / "spi", only="spi_send")
    assert "spi wait" not in by_place(uart, "calls")
    merged = merge(programs, tmp_path / "sum", merge(programs, tmp_path / "part", uart), spi, uart)
    calls = by_place(merged, "calls")
    assert (calls["uart wait"], calls["spi wait"]) == (2 + 2, 5)


def test_latencies_combine(programs, farm, tmp_path):
    merged = merge(programs, tmp_path, *farm[:4]).functions["checksum"]
    parts = [each.functions["checksum"] for each in farm[:4]]

    def buckets(function):
        pairs = (pair.split() for pair in function["latency_buckets"].split(","))
        return {int(start): int(count) for start, count in pairs}

    assert merged["min_latency"] == min(part["min_latency"] for part in parts)
    assert merged["max_latency"] == max(part["max_latency"] for part in parts)
    assert buckets(merged) == total(map(buckets, parts))


def test_tasks_handlers_and_harts_combine(programs, farm, tmp_path):
    inputs = farm[4:]
    merged = merge(programs, tmp_path, *inputs).json
    for section, key, counts in [
        ("tasks", "entry", ["starts", "resumes"]),
        ("handlers", "name", ["count", "latency_sum"]),
        ("harts", "id", []),
    ]:
        rows = [row for each in inputs for row in each.json[section]]
        assert len(rows) > len(merged[section]) == len({row[key] for row in rows})
        for row in merged[section]:
            parts = [part for part in rows if part[key] == row[key]]
            assert all(row[count] == sum(part[count] for part in parts) for count in counts)
            if "cost" in row:
                assert row["cost"]["cycles"] == sum(part["cost"]["cycles"] for part in parts)
                assert row["peak_stack"] == max(part["peak_stack"] for part in parts)


@pytest.mark.parametrize("seed", range(4))
def test_any_order_and_grouping_gives_the_same_bytes(programs, farm, tmp_path, seed):
    flat = merge(programs, tmp_path / "flat", *farm)
    chance, pool = random.Random(seed), list(farm)
    for step in range(100):
        chance.shuffle(pool)
        size = chance.randint(1, 3)
        pool = [merge(programs, tmp_path / str(step), *pool[:size]), *pool[size:]]
        if len(pool) == 1:
            break
    for name in FILES:
        assert (pool[0].folder / name).read_bytes() == (flat.folder / name).read_bytes(), name


def test_only_what_all_runs_share_describes_the_sum(programs, farm, tmp_path):
    alike = merge(programs, tmp_path / "alike", *farm[:2])
    assert alike.json["labels"] == {"core": "ibex", "commit": "abc"}
    assert (alike.json["clock_hz"], alike.json["counters"]) == (10**6, ["miss", "stall"])
    assert (
        alike.totals["miss"] == farm[0].totals["instructions"] + 5 * farm[1].totals["instructions"]
    )
    assert alike.warnings == []

    mixed = merge(programs, tmp_path / "mixed", *farm[:4])
    assert mixed.json["labels"] == {"core": "ibex"}
    assert (mixed.json["clock_hz"], mixed.json["counters"]) == (None, ["stall"])
    (added,) = set(mixed.warnings) - set(farm[3].warnings)
    assert "miss" in added and set(farm[3].warnings) < set(mixed.warnings)


def test_stack_use_is_unknown_unless_every_run_knows_it(programs, work, farm, tmp_path):
    blind = work.old.play(tmp_path / "blind", 1, sp=False)
    assert farm[0].functions["main"]["max_stack"] > 0
    assert merge(programs, tmp_path / "sum", farm[0], blind).functions["main"]["max_stack"] is None


def test_counts_stay_exact_beyond_a_double(programs, work, tmp_path):
    one = work.old.play(tmp_path / "one", counters={"big": 2**51 + 1}, length=499)
    assert merge(programs, tmp_path / "sum", one, one, one).totals["big"] == 1497 * (2**51 + 1)
    refused = programs.rvprof("merge", *[one.folder] * 17, "-o", tmp_path / "no", status=1)
    assert b"2^64" in refused.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_runs_with_and_without_cycles_are_refused(programs, work, farm, tmp_path, order):
    inputs = [farm[0].folder, work.old.play(tmp_path / "spike").folder][::order]
    refused = programs.rvprof("merge", *inputs, "-o", tmp_path / "sum", status=1)
    assert b"cycles" in refused.stderr and bytes(inputs[1]) in refused.stderr
    assert not (tmp_path / "sum").exists()


def test_unreadable_inputs_are_named_and_the_rest_merged(programs, farm, tmp_path):
    cut = tmp_path / "cut.json"
    cut.write_text(json.dumps(farm[0].json)[:3000])
    inputs = [tmp_path / "missing", farm[0].folder, cut, farm[1].folder / "profile.json"]
    done = programs.rvprof("merge", *inputs, "-o", tmp_path / "sum", status=1)
    assert b"missing" in done.stderr and b"cut.json" in done.stderr
    assert Output(tmp_path / "sum").folded == farm[0].folded + farm[1].folded
    programs.rvprof("merge", cut, "-o", tmp_path / "none", status=1)
    assert not (tmp_path / "none").exists()


def test_a_sum_can_grow_in_place(programs, farm, tmp_path):
    grown = merge(programs, tmp_path, merge(programs, tmp_path, farm[0]), farm[1])
    assert grown.folded == farm[0].folded + farm[1].folded


def test_a_thousand_profiles_need_the_memory_of_two(programs, farm, tmp_path):
    def merges_within(kibibytes, count):
        command = [programs.build / "rvprof", "merge", *["."] * count, "-o", tmp_path / "sum"]
        limited = ["sh", "-c", f'ulimit -d {kibibytes} && exec "$@"', "sh", *command]
        return run(*limited, cwd=farm[0].folder, status=None).returncode == 0

    enough = next(limit for limit in range(256, 65536, 256) if merges_within(limit, 2))
    assert enough > 256 and merges_within(enough + 256, 1000)
    assert Output(tmp_path / "sum").totals["cycles"] == 1000 * farm[0].totals["cycles"]
