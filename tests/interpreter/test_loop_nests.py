"""Running iterations at once, against running them one at a time."""

from random import Random

import numpy as np
import pytest

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.loops import nest
from irscope.interpreter.values import Data, MemRef
from irscope.loading.load import load_text
from tests.equivalence.support import compared, edited, optimised

MEMORY = "memref<24x24xi32>"


def random_nest(random):
    """Loops whose accesses may or may not depend on each other, and now and then leave the buffer."""
    names = iter(range(1000))

    def index(counters):
        one, other = random.choice(counters), random.choice(counters)
        plain = [one] * 5 + [
            f"{one} + 1",
            f"{one} + {other}",
            f"{one} * 2",
            "0",
            f"{one} mod 3",
            f"9 - {one}",
        ]
        return random.choice(plain)

    def place(counters):
        if random.random() < 0.25:
            return "%c[0, 0]"
        return f"{random.choice(['%a', '%b', '%b'])}[{index(counters)}, {index(counters)}]"

    def statement(counters):
        n = next(names)
        text = f"""%x{n} = affine.load {place(counters)} : {MEMORY}
        %y{n} = affine.load {place(counters)} : {MEMORY}
        %z{n} = arith.{random.choice(["addi", "muli", "subi"])} %x{n}, %y{n} : i32
        affine.store %z{n}, {place(counters)} : {MEMORY}"""
        if random.random() < 0.2:
            return f"affine.if affine_set<(d0) : (d0 - 3 >= 0)>({random.choice(counters)}) {{\n{text}\n}}"
        return text

    def loop(outer):
        name, around = f"%i{next(names)}", random.choice(outer) if outer else ""
        heads = [f"affine.for {name} = 0 to {random.randint(4, 9)}"] * 4 + [
            f"affine.parallel ({name}) = (0) to (5)"
        ]
        if outer:
            heads.append(f"affine.for {name} = 0 to affine_map<(d0) -> (d0)>({around})")
            end = random.choice(["affine_map<(d0) -> (d0 + 4)>", "min affine_map<(d0) -> (d0 + 4, 9)>"])
            heads.append(f"affine.for {name} = affine_map<(d0) -> (d0)>({around}) to {end}({around})")
        inner = [*outer, name]
        kinds = [statement] + [loop] * (len(inner) < 3)
        body = "\n".join(random.choice(kinds)(inner) for _ in range(random.randint(1, 2)))
        return f"{random.choice(heads)} {{\n{body}\n}}"

    return f"func.func @f(%a: {MEMORY}, %b: {MEMORY}, %c: {MEMORY}) {{\n{loop([])}\nreturn\n}}"


def outcome(program):
    random = np.random.default_rng(0)
    views = [MemRef.holding(Data(random.integers(-9, 9, (24, 24), np.int32))) for _ in range(3)]
    interp = Interpreter(program, Settings(is_reference=True))
    try:
        with np.errstate(all="ignore"):
            interp.run_region(program.functions()[0].regions[0], views)
    except UndefinedBehaviour as stopped:
        return stopped.op.id, None
    return ([view.read().values.tolist() for view in views], interp.assumed, interp.entered), interp.work


def test_a_nest_gives_what_its_iterations_give_in_order(monkeypatch, count=60):
    cheaper = 0
    for seed in range(count):
        text = random_nest(Random(seed))
        program = load_text(text).program
        with monkeypatch.context() as patch:
            patch.setattr(nest, "MOST_LANES", (1 << 18, 24, 4)[seed % 3])
            found, work = outcome(program)
            patch.setattr(nest, "_takes_lanes", lambda op: False)
            expected, long_work = outcome(program)
        assert found == expected, text
        cheaper += bool(work) and work < long_work
    assert cheaper > count // 10


MATMUL = """func.func @f(%a: memref<200x200xf32> {llvm.noalias}, %b: memref<200x200xf32> {llvm.noalias}, %c: memref<200x200xf32>) {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 200 {
      affine.for %k = 0 to 200 {
        %x = affine.load %a[%i, %k] : memref<200x200xf32>
        %y = affine.load %b[%k, %j] : memref<200x200xf32>
        %z = affine.load %c[%i, %j] : memref<200x200xf32>
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %z, %p : f32
        affine.store %s, %c[%i, %j] : memref<200x200xf32>
      }
    }
  }
  return
}"""


def test_millions_of_iterations_are_decided():
    tiled = optimised(MATMUL, "--affine-loop-tile=tile-size=32")
    assert compared(MATMUL, tiled).verdict == "same"
    verdict = compared(MATMUL, edited(MATMUL, "%k = 0 to 200", "%k = 0 to 199"))
    assert verdict.verdict == "different"


FUSED = """func.func @f(%a: memref<600x600xf32>, %b: memref<600x600xf32>) {
  %one = memref.alloc() : memref<1xf32>
  affine.for %r = 0 to 600 {
    affine.for %c = 0 to 600 {
      %v = affine.load %a[%r, %c] : memref<600x600xf32>
      affine.store %v, %one[0] : memref<1xf32>
      %w = affine.load %one[0] : memref<1xf32>
      affine.store %w, %b[%r, %c] : memref<600x600xf32>
    }
  }
  return
}"""


@pytest.mark.parametrize(
    ("stored", "expected"), [("%v, %b[%r, %c]", "same"), ("%v, %b[%c, %r]", "different")]
)
def test_an_element_that_every_iteration_reuses_does_not_force_an_order(stored, expected):
    assert compared(FUSED, edited(FUSED, "%w, %b[%r, %c]", stored)).verdict == expected


def test_a_nest_that_must_run_in_order_says_how_far_it_got():
    chain = """func.func @f(%x: f32) -> f32 {
      %r = affine.for %i = 0 to 100000000 iter_args(%s = %x) -> f32 {
        %n = math.sin %s : f32
        affine.yield %n : f32
      }
      return %r : f32
    }"""
    verdict = compared(chain, chain)
    assert verdict.reason == "too large"
    assert "100,000,000 iterations" in verdict.explanation
    assert "the earlier IR was stopped after" in verdict.explanation
