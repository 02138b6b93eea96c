"""Each scalar op at the edges of each type, against MLIR's constant folder and against exact integers."""

import operator
import re
from itertools import product

import numpy as np
import pytest

from irscope.interpreter.faults import UndefinedBehaviour
from irscope.interpreter.numbers import element_of, tolerance
from irscope.interpreter.values import ANY_NAN, ANY_ZERO
from irscope.loading.load import load_text
from tests.equivalence.support import compared, optimised
from tests.interpreter.support import run_function

INTEGERS = ["i1", "i4", "i8", "i32", "i64", "index"]
FLOATS = ["f16", "bf16", "f32", "f64"]
NARROW = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E3M4", "f6E3M2FN", "f4E2M1FN"]
MODES = ["", "downward", "upward", "toward_zero", "to_nearest_away"]


def edges(kind, extra=2):
    element, random = element_of(kind), np.random.default_rng(5)
    arbitrary = element.from_bits(random.integers(0, 2**64, extra, np.uint64))
    if element.is_float:
        limits = element.limits
        numbers = [0, -0.0, 1, -1, 0.5, -2.5, 3, 0.1, limits.max, -limits.max, limits.smallest_subnormal]
        numbers += [np.inf, -np.inf] * element.has_infinity + [np.nan] * element.has_nan
        chosen = element.cast(np.array(numbers, np.float64))
    else:
        half = 1 << (element.bits - 1)
        # The last lies just past a tie of bf16, which a detour through f32 or f64 would lose.
        numbers = [0, 1, -1, 2, -7, element.bits - 1, element.bits, half - 1, -half]
        chosen = element.cast(np.array([*numbers, half // 2 + half // 512 + 1], np.int64))
    return element.from_bits(np.unique(bits_of(np.concatenate([chosen, arbitrary]), element)))


def bits_of(values, element):
    return values.view(f"u{values.itemsize}").astype(np.uint64) & np.uint64(2**element.bits - 1)


def constant(value, kind):
    element = element_of(kind)
    return (
        f"arith.constant {hex(bits_of(np.asarray(value), element)) if element.is_float else value} : {kind}"
    )


def folded(forms, inputs, points):
    """For each form and point, the bits of the result, or None if MLIR leaves the op as it is."""
    lines = [
        f"%{name}{row} = {constant(value, kind)}"
        for row, point in enumerate(points)
        for name, value, kind in zip("abc", point, inputs)
    ]
    for place, (form, kind) in enumerate(forms):
        element = element_of(kind)
        for row in range(len(points)):
            name, shown = f"%r{place}_{row}", kind
            lines.append(f"{name} = " + re.sub(r"%[abc]\b", rf"\g<0>{row}", form))
            if element.is_float:
                lines.append(f"{name}_bits = arith.bitcast {name} : {kind} to i{element.bits}")
                name, shown = f"{name}_bits", f"i{element.bits}"
            lines.append(f'"test.use"({name}) : ({shown}) -> ()')
    text = optimised("\n".join(lines), "--allow-unregistered-dialect", "--canonicalize")
    known = dict(re.findall(r"(%\S+) = arith.constant (-?\d+|true|false)\b(?![.x])", text))
    results = [known.get(name) for name in re.findall(r'"test.use"\((%\S+)\)', text)]
    numbers = [text and int({"true": "1", "false": "0"}.get(text, text)) for text in results]
    return [numbers[start : start + len(points)] for start in range(0, len(numbers), len(points))]


def evaluator(forms, inputs):
    """For each form, a function from a point to its result, or to None for undefined behaviour."""
    arguments = ", ".join(f"%{name}: {kind}" for name, kind in zip("abc", inputs))
    functions = (
        f"func.func @f{place}({arguments}) -> {kind} {{\n%r = {form}\nreturn %r : {kind}\n}}"
        for place, (form, kind) in enumerate(forms)
    )
    program = load_text("\n".join(functions)).program

    def runner(function):
        def run(point):
            try:
                return run_function(program, function, point, is_reference=True)[0]
            except UndefinedBehaviour:
                return None

        return run

    return [runner(function) for function in program.functions()]


def agrees(ours, bits, element, roughly):
    theirs = element.from_bits(np.uint64(bits % 2**64))
    if bits_of(ours.values, element) == bits_of(theirs, element):
        return True
    if not element.is_float:
        return False
    mine, theirs = float(ours.values), float(theirs)
    if np.isnan(mine) and np.isnan(theirs):
        return bool(ours.marks & ANY_NAN)
    if mine == theirs:
        return bool(ours.marks & ANY_ZERO)
    return roughly and np.isclose(
        mine, theirs, tolerance(element.epsilon), float(element.limits.smallest_subnormal)
    )


def assert_agrees_with_folder(forms, inputs, extra=2):
    points = list(product(*(edges(kind, extra) for kind in inputs)))
    wrong, checked = [], 0
    for (form, kind), run, row in zip(
        forms, evaluator(forms, inputs), folded(forms, inputs, points), strict=True
    ):
        for point, bits in zip(points, row, strict=True):
            ours = run(point)
            if bits is not None and ours is not None and not ours.mask().any():
                checked += 1
                if not agrees(ours, bits, element_of(kind), form.startswith("math.")):
                    wrong.append(f"{form} of {point}: {ours.values}, not the bits {bits:#x}")
    assert not wrong
    assert checked > len(points) * len(forms) / 4


@pytest.mark.parametrize("kind", INTEGERS)
def test_integer_arithmetic(kind):
    names = """addi subi muli andi ori xori maxsi minsi maxui minui divsi divui remsi remui floordivsi
    ceildivsi ceildivui shli shrsi shrui"""
    forms = [(f"arith.{name} %a, %b : {kind}", kind) for name in names.split()]
    predicates = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
    forms += [(f"arith.cmpi {name}, %a, %b : {kind}", "i1") for name in predicates]
    assert_agrees_with_folder(forms, [kind, kind], extra=1)


@pytest.mark.parametrize("kind", FLOATS + NARROW)
def test_float_arithmetic(kind):
    names = ["remf", "maximumf", "minimumf", "maxnumf", "minnumf", "maximumnumf", "minimumnumf"]
    forms = [(f"arith.{name} %a, %b : {kind}", kind) for name in names]
    # MLIR's folder crashes on a NaN in a type that has none.
    stems = ["add", "sub", "mul", "div"] if element_of(kind).has_nan else ["add", "sub", "mul"]
    forms = forms[not element_of(kind).has_nan :]
    modes = MODES if kind in ("bf16", "f64", "f8E4M3FN") else [""]
    forms += [(f"arith.{stem}f %a, %b {mode} : {kind}", kind) for stem in stems for mode in modes]
    predicates = ["oeq", "ogt", "ole", "one", "ord", "ueq", "uge", "ult", "une", "uno"]
    forms += [
        (f"arith.cmpf {name}, %a, %b : {kind}", "i1") for name in predicates * (kind in ("f32", "bf16"))
    ]
    forms += [(f"math.copysign %a, %b : {kind}", kind)]
    forms += [(f"math.{name} %a, %b : {kind}", kind) for name in ("powf", "atan2") if kind in ("f32", "f64")]
    assert_agrees_with_folder(forms, [kind, kind], extra=1)


@pytest.mark.parametrize("kind", FLOATS + NARROW)
def test_float_functions_and_casts(kind):
    names = """absf ceil floor trunc round roundeven exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt sin
    cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf""".split()  # noqa: SIM905
    forms = [(f"math.{name} %a : {kind}", kind) for name in names[: None if kind in ("f32", "f64") else 6]]
    # APFloat cannot round an f8E3M4 to an integer: it folds ceil(0.5) to an infinity.
    forms = forms[: 1 if kind == "f8E3M4" else None]
    forms += [(f"arith.negf %a : {kind}", kind)]
    forms += [(f"math.{name} %a : {kind}", "i1") for name in ("isnan", "isinf", "isfinite")]
    forms += [(f"arith.fpto{sign}i %a : {kind} to {to}", to) for sign in "su" for to in ("i8", "i64")]
    for to in FLOATS + NARROW[:4]:
        if element_of(to).bits > element_of(kind).bits:
            forms.append((f"arith.extf %a : {kind} to {to}", to))
        elif element_of(to).bits < element_of(kind).bits:
            forms += [(f"arith.truncf %a {mode} : {kind} to {to}", to) for mode in MODES]
    assert_agrees_with_folder(forms, [kind], extra=12)


@pytest.mark.parametrize("kind", INTEGERS[:-1])
def test_integer_casts(kind):
    forms = [(f"arith.{sign}itofp %a : {kind} to {to}", to) for sign in "su" for to in FLOATS + NARROW]
    forms += [(f"arith.index_cast{sign} %a : {kind} to index", "index") for sign in ("", "ui")]
    forms += [(f"math.{name} %a : {kind}", kind) for name in ("absi", "ctlz", "cttz", "ctpop")]
    for to in INTEGERS[:-1]:
        growth = element_of(to).bits - element_of(kind).bits
        names = ["extsi", "extui"] if growth > 0 else ["trunci"] * (growth < 0)
        forms += [(f"arith.{name} %a : {kind} to {to}", to) for name in names]
    assert_agrees_with_folder(forms, [kind], extra=12)


@pytest.mark.parametrize("kind", ["i8", "i64"])
@pytest.mark.parametrize("name", ["addui", "subui", "mulsi", "mului"])
def test_extended_arithmetic(name, kind):
    high = kind if name.startswith("mul") else "i1"
    types = kind if name.startswith("mul") else f"{kind}, i1"
    for point in [(-1, -1), (-128, 127), (5, -3), (0, 0)]:
        text = f"""func.func @f() -> ({kind}, {high}) {{
          %a = arith.constant {point[0]} : {kind}
          %b = arith.constant {point[1]} : {kind}
          %low, %high = arith.{name}_extended %a, %b : {types}
          return %low, %high : {kind}, {high}
        }}"""
        constants = optimised(text, "--canonicalize")
        assert "extended" not in constants
        assert compared(text, constants).verdict == "same"


@pytest.mark.parametrize("kind", ["i1", "i8", "i32", "i64"])
def test_a_flag_gives_poison_exactly_where_it_is_broken(kind):
    bits = element_of(kind).bits
    size, half = 1 << bits, 1 << (bits - 1)
    rules = {}
    for name, exact in {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}.items():
        rules[f"{name} %a, %b overflow<nsw>"] = lambda a, b, exact=exact: not -half <= exact(a, b) < half
        rules[f"{name} %a, %b overflow<nuw>"] = lambda a, b, exact=exact: (
            not 0 <= exact(a % size, b % size) < size
        )
    rules |= {
        "shli %a, %b overflow<nsw>": lambda a, b: b % size >= bits or not -half <= a << b < half,
        "shli %a, %b overflow<nuw>": lambda a, b: b % size >= bits or a % size << b >= size,
        "shrsi %a, %b exact": lambda a, b: b % size >= bits or a % (1 << b) != 0,
        "shrui %a, %b exact": lambda a, b: b % size >= bits or a % (1 << b) != 0,
        "divsi %a, %b exact": lambda a, b: None if b == 0 or (a, b) == (-half, -1) else a % b != 0,
        "divui %a, %b exact": lambda a, b: None if b == 0 else a % size % (b % size) != 0,
    }
    runs = evaluator([(f"arith.{form} : {kind}", kind) for form in rules], [kind, kind])
    for (form, rule), run in zip(rules.items(), runs, strict=True):
        for point in product(edges(kind), repeat=2):
            result = run(point)
            assert (result and bool(result.mask())) == rule(*map(int, point)), (form, point)


@pytest.mark.parametrize("kind", ["f16", "bf16", "f8E4M3FN", "f8E5M2", "f8E3M4", "f6E2M3FN", "f4E2M1FN"])
def test_ops_on_the_sign_bit_keep_every_other_bit(kind):
    element, tensor = element_of(kind), f"tensor<?x{kind}>"
    bits, sign = np.arange(1 << element.bits, dtype=np.uint64), np.uint64(1 << (element.bits - 1))
    wanted = {
        "arith.negf %a": bits ^ sign,
        "math.absf %a": bits & ~sign,
        "math.copysign %a, %b": (bits & ~sign) | (bits[::-1] & sign),
    }
    runs = evaluator([(f"{form} : {tensor}", tensor) for form in wanted], [tensor, tensor])
    for run, expected in zip(runs, wanted.values(), strict=True):
        result = run([element.from_bits(bits), element.from_bits(bits[::-1])])
        np.testing.assert_array_equal(bits_of(result.values, element), expected)
