"""Csmith's programs, CoreMark, picolibc and libgcc, built in many ways, against DWARF's stacks."""

import check
import pytest
import seeds
from follow import UNPLACED, Follower
from recipes import AXES, recipe_of
from support import firmware

RECIPES = [recipe_of(seed) for seed in range(48)]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"seed{recipe.seed}")
def test_seed(programs, spike, tmp_path, cache, recipe):
    if "plugin" in recipe.source and not (programs.build / "librvprof_spike.so").exists():
        pytest.skip("the Spike plugin was not built")
    verdict = seeds.judge(recipe, programs, spike, tmp_path, cache)
    assert verdict.faults == [], str(recipe)
    assert verdict.truth.traps > 0 and verdict.truth.calls["program_main"] == 1
    (tmp_path / "commits.log").unlink()


def test_the_seeds_make_every_choice():
    for axis, values in AXES.items():
        assert {recipe.choices()[axis] for recipe in RECIPES} == set(values)
    assert {recipe.isa[:4] for recipe in RECIPES if recipe.prologues == "zcmp"} == {"rv32", "rv64"}


def follow(case):
    follower = Follower(str(firmware.corpus_elf(case)), "_start", "trap_entry")
    return follower.functions, follower.follow(firmware.corpus_log(case).decode().splitlines())


@pytest.mark.parametrize("case", ["calls-rv32-O2", "calls-rv64-O2"])
def test_the_oracle_agrees_with_unwinding_at_every_instruction(case):
    _, truth = follow(case)
    recorded = check.true_stacks(firmware.corpus_elf(case).with_suffix(".folded"), {})
    assert not recorded - truth.stacks and truth.stacks[UNPLACED] == seeds.BOOT_ROM_INSTRUCTIONS
    calls = firmware.CASES[case]["calls"]
    assert {name: truth.calls[name] for name in calls} == calls


@pytest.mark.parametrize("tail_calls", ["replace", "nest"])
@pytest.mark.parametrize("damage", ["stack", "self_instructions", "calls", "warning"])
def test_the_least_error_is_a_fault(programs, tmp_path, tail_calls, damage):
    case = "calls-rv32-O2"
    functions, truth = follow(case)
    arguments = [firmware.corpus_elf(case), f"--tail-calls={tail_calls}"]
    output = programs.profile(tmp_path, *arguments, input=firmware.corpus_log(case))
    assert seeds.compare(output, tail_calls, truth, functions) == []
    if damage == "stack":
        output.folded.update({"_start;main": -1, "main": 1})
    elif damage == "warning":
        output.warnings.append("a guess")
    else:
        output.functions["main"][damage] += 1
    assert seeds.compare(output, tail_calls, truth, functions) != []
