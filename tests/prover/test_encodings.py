"""Each op's encoding against the evaluator, on random concrete inputs. IRSCOPE_PROOF_FUZZ=20 tries more."""

import random
import re
from functools import cache

import numpy as np
import pytest

from irscope.dialects import linalg
from irscope.interpreter.affine import results_of
from irscope.interpreter.layouts import allocated
from irscope.interpreter.numbers import element_of
from irscope.interpreter.values import Data, MemRef
from irscope.ir.types import bit_width, is_float, shaped
from irscope.loading.load import load_text
from irscope.prover.registry import encodings
from tests.patterns.fuzz.chains import chain
from tests.prover import op_cases
from tests.prover.concrete import WIDTH, check

FAMILIES = list(op_cases.scalar_families())
SHAPED = [*op_cases.shaped_cases(), *op_cases.named_linalg_cases()]
EDGES = (0.0, -0.0, 1.0, 0.5, 1.5, 2.5, 127.5, 128.0, 256.0, 2.0**31, 2.0**63, 65504.0, 1e-40, np.inf, np.nan)


@cache
def loaded(text):
    program = load_text(text).program
    assert not any(op.objection or op.opaque for op in program.walk()), text
    return program, next(op for op in program.walk() if op.is_function)


def array(values, type_text):
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(element_of(type_text).dtype)


def edge_value(chance, type_text):
    if is_float(type_text):
        size = chance.choice([chance.choice(EDGES), chance.uniform(0, 4), 2 ** chance.uniform(-30, 70)])
        value = chance.choice([size, -size])
    else:
        half = 2 ** (bit_width(type_text) - 1)
        near = chance.choice([0, 0, half, bit_width(type_text), chance.randrange(half * 2)])
        value = (near + chance.choice([-2, -1, -1, 0, 0, 0, 1, 2]) + half) % (2 * half) - half
    return Data(array(value, type_text), np.ones((), bool) if chance.random() < 0.05 else None)


def small_values(chance, sizes, type_text):
    """Sums and products of these are exact in any order."""
    pool = {"index": [-1, 0, 0, 1, 1, 1, 2, 2, 3], "i1": [0, 1]}.get(type_text, range(-9, 10))
    values = np.reshape([chance.choice(pool) for _ in range(int(np.prod(sizes)))], sizes)
    return Data(array(values / 2 if is_float(type_text) else values, type_text))


def fitting_sizes(chance, program, function):
    """For the arguments of a structured op, by argument. Chance alone would seldom find them."""
    op = program.ops_in(function.blocks[0].id)[0]
    if not op.name.startswith("linalg.") or "pack" in op.name or "softmax" in op.name:
        return {}
    maps = linalg.Structured(op, op.operands).indexing_maps
    last = [0] * maps[0].dims
    for loop in chance.sample(range(len(last)), min(len(last), 3)):
        last[loop] = chance.choice([1, 1, 2])
    return {value: [at + 1 for at in results_of(each, last)] for value, each in zip(op.operands, maps)}


def small_arguments(chance, program, function, may_misfit):
    fitting, arguments = {} if may_misfit else fitting_sizes(chance, program, function), []
    for value in function.blocks[0].arguments:
        shape = shaped(value.type)
        drawn = [chance.choice([0, 1, 1, 2, 2, 2, 3, 4]) for _ in shape.shape] if shape else []
        sizes = [
            a if b is None else b for a, b in zip(fitting.get(value.id, drawn), shape.shape if shape else ())
        ]
        data = small_values(chance, sizes, shape.element if shape else value.type)
        if shape and shape.kind == "memref":
            data = allocated(data, shape, chance.choice(["dense", "gaps", "stepped", "transposed"]))
            data.buffer.undefined[...] = False
            earlier = [each for each in arguments if isinstance(each, MemRef)]
            room = earlier[0].buffer.values.size - data.buffer.values.size if earlier else -1
            if room >= 0 and chance.random() < 0.5:
                data.buffer, data.base = earlier[0].buffer, chance.randint(0, room)
        elif not shape and may_misfit and chance.random() < 0.2:
            data.undefined = np.ones((), bool)
        arguments.append(data)
    return arguments


def checked(text, arguments, vscale, is_symbolic):
    try:
        return check(*loaded(text), arguments, vscale, is_symbolic)
    except AssertionError as failure:
        failure.add_note(f"{text}on {arguments}")
        raise


def label(text):
    return re.search(r"\b[a-z]+\.[a-z_0-9]+", text.partition("\n")[2])[0]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: label(family[0]))
def test_a_scalar_op_means_what_the_evaluator_computes(family):
    chance, defined = random.Random(family[0]), 0
    for text in chance.sample(family, min(len(family), 4 * WIDTH)):
        for turn in range(8 + WIDTH):
            arguments = [edge_value(chance, value.type) for value in loaded(text)[1].blocks[0].arguments]
            defined += checked(text, arguments, 1, is_symbolic=turn % 3 != 2)
    assert defined


@pytest.mark.parametrize("text", SHAPED, ids=label)
def test_an_op_on_shaped_values_means_what_the_evaluator_computes(text):
    chance, wanted = random.Random(text), 2 * WIDTH
    for turn in range(200 * WIDTH):
        arguments = small_arguments(chance, *loaded(text), may_misfit=turn % 3 == 1)
        is_defined = checked(text, arguments, chance.choice([1, 2, 4]), is_symbolic=turn % 4 != 3)
        wanted -= is_defined and not any(0 in argument.shape for argument in arguments)
        if not wanted:
            break
    assert not wanted


@pytest.mark.parametrize("seed", range(2, 2 + 6 * WIDTH))
def test_a_chain_of_ops_means_what_the_evaluator_computes(seed):
    chance, text = random.Random(seed), chain(seed)
    assert checked(text, small_arguments(chance, *loaded(text), may_misfit=False), 2, is_symbolic=False)


def test_every_encoding_has_a_case():
    texts = [*(family[0] for family in FAMILIES), *SHAPED]
    # Some named linalg ops are read as generics.
    used = {*map(label, texts), *(op.name for text in texts for op in loaded(text)[0].walk())}
    # A global needs a module around the function: see test_nan_bits_rows_and_globals.py.
    assert encodings().keys() - used == {"memref.get_global"}
