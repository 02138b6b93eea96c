"""Correct rewrites, and copies of them with one random change."""

import random
import re
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from irscope.bindings.parse import Rejected, verified_generic_form
from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.equivalence.check import check
from irscope.equivalence.entries import paired
from irscope.ir.verdict import Verdict
from irscope.loading.load import load_text
from irscope.prover.outcome import Candidate, Outcome
from tests.patterns.fuzz.chains import chain
from tests.patterns.fuzz.checking import steps_on_offer
from tests.prover import op_cases
from tests.prover.support import outcome

SECONDS = 2
_ALIKE = [
    group.split()
    for group in (
        "addf subf mulf divf maximumf minimumf maxnumf minnumf",
        "addi subi muli andi ori xori minsi maxsi minui maxui shli shrsi shrui",
        "divsi divui floordivsi ceildivsi ceildivui remsi remui",
        "floordiv ceildiv mod",
        "eq ne slt sle sgt sge ult ule ugt uge",
        "oeq one ogt oge olt ole ord ueq une uno",
        "extsi extui",
        "index_cast index_castui",
        "sitofp uitofp",
        "fptosi fptoui",
        "min max",
        "exp log tanh absf floor ceil round roundeven trunc",
        "downward upward toward_zero to_nearest_away",
        "nsw nuw",
        "nnan ninf nsz",
    )
]
_FLAGS = {
    "(?:add|sub|mul|shl|trunc)i": ("overflow<nsw>", "overflow<nuw>"),
    "(?:div|shr)[su]i": ("exact",),
    "extui|uitofp|index_castui": ("nneg",),
    "(?:add|sub|mul|div|neg|m..imum|m..num)f": (
        "fastmath<nnan>",
        "fastmath<ninf>",
        "fastmath<nsz>",
        "upward",
    ),
}


def _edits(chance, text):
    """For each kind of change, the spans where it can be made and what goes there."""

    def each(pattern, new):
        return [(match.span(), new(match)) for match in re.finditer(pattern, text)]

    def shuffled(match):
        items = match[0].split(", ")
        return ", ".join(chance.sample(items, len(items)))

    def alike(match):
        return chance.choice(next(group for group in _ALIKE if match[0] in group))

    def earlier_value(match):
        return chance.choice(re.findall(r"%\w+", text[: match.start()]) or [match[0]])

    flags = [
        edit
        for ops, choices in _FLAGS.items()
        for edit in each(rf"arith\.(?:{ops}) [^:]*", lambda match: f"{match[0]}{chance.choice(choices)} ")  # noqa: B023
    ]
    return {
        "number": each(
            r"(?<=[\[ (])-?\d+(?=[\], )])", lambda m: str(int(m[0]) + chance.choice([-1, 1, 1, 2]))
        ),
        "order": each(r"(?<=[\[( ])[%\w]+(?:, [%\w]+)+(?=[\]) ])", shuffled),
        "low and high": each(r"low(\[.*?\]) high(\[.*?\])", lambda match: f"low{match[2]} high{match[1]}"),
        "operand": each(r"%\w+\b(?!:| =)", earlier_value),
        "float": each(r"(?<=constant )\S+(?= : b?f)", lambda _: chance.choice(["0.0", "-0.0", "1.0", "2.0"])),
        "operator": each(rf"\b(?:{'|'.join(word for group in _ALIKE for word in group)})\b", alike),
        "sign": each(r" [+-] ", lambda match: " - " if "+" in match[0] else " + "),
        "flag": flags + each(r"overflow<.*?>|fastmath<.*?>|\b(?:exact|nneg|disjoint)\b", lambda _: ""),
        "padding": each(r"padding_value\(.*?\)", lambda _: ""),
        "statement": each(r"(?m)^ *(?:memref|linalg)\.(?!yield).*\n", lambda _: ""),
    }


def mutated(chance, text):
    """The kind of change and a text that verifies, or None."""
    edits = {kind: found for kind, found in _edits(chance, text).items() if found}
    for _ in range(30):
        kind = chance.choice(list(edits))
        (start, end), new = chance.choice(edits[kind])
        if new != text[start:end]:
            try:
                verified_generic_form(changed := text[:start] + new + text[end:])
            except Rejected:
                continue
            return kind, changed
    return None


def _pattern_step(chance, seed):
    before, catalogue = chain(seed, is_open=chance.random() < 0.5), Catalogue()
    program = load_text(before).program
    for _ in range(chance.choice([1, 1, 2])):
        if steps := steps_on_offer(catalogue, program, chance):
            program.apply(take_step(catalogue, program, chance.choice(steps)[1]).change)
    return before, program.text()


def _memory_program(chance):
    """Reads and writes views of two arguments and of a local buffer."""
    free = "memref<?xi32, strided<[?], offset: ?>>"
    whole = chance.choice(["memref<4xi32>", "memref<?xi32>", "memref<4xi32, strided<[?], offset: ?>>"])
    lines = [f"%k{n} = arith.constant {n} : index" for n in range(2)] + [
        "%m = memref.alloc() : memref<4xi32>"
    ]
    for view, (source, text) in enumerate([("%a", whole), ("%b", whole), ("%m", "memref<4xi32>")] * 2):
        box = f"[%k{chance.randrange(2)}] [%two] [%k{1}]" if chance.random() < 0.7 else "[%k0] [%two] [%two]"
        lines.append(f"%v{view} = memref.subview {source}{box} : {text} to {free}")
    values = ["%c", "%d"]
    for count in range(chance.randint(2, 4)):
        (one, other), at, value = chance.sample(range(6), 2), chance.randrange(2), chance.choice(values)
        store = f"memref.store {value}, %v{one}[%k{at}] : {free}"
        load = f"%x{count} = memref.load %v{one}[%k{at}] : {free}"
        copy = f"memref.copy %v{one}, %v{other} : {free} to {free}"
        fill = f"linalg.fill ins({value} : i32) outs(%v{one} : {free})"
        lines.append(chance.choice([store, load, load, copy, fill, f"scf.if %e {{ {store} }}"]))
        values += [f"%x{count}"] * (lines[-1] == load)
    body = "\n".join(["%two = arith.constant 2 : index", *lines, f"%r = arith.addi {values[-1]}, %c : i32"])
    return op_cases.function([whole, whole, "i32", "i32", "i1"], body, "i32")


def rewrite(chance, seed):
    """Mostly a pattern's step. The patterns leave scalars and memory alone, so there nothing changes."""
    if seed % 5 < 3:
        return _pattern_step(chance, seed)
    if seed % 10 == 3:
        text = chance.choice(chance.choice(list(op_cases.scalar_families())))
    else:
        text = chance.choice(list(op_cases.shaped_cases())) if seed % 10 == 8 else _memory_program(chance)
    return text, text


class Trial(NamedTuple):
    kind: str
    before: str
    after: str
    outcome: Outcome
    verdict: Verdict


def trials(seed, count=3) -> Iterator[Trial]:
    chance = random.Random(seed)
    original, rewritten = rewrite(chance, seed)
    for _ in range(count):
        if mutant := mutated(chance, rewritten):
            # As the earlier side, a mutant tests what the prover assumes.
            before, after = (original, mutant[1]) if chance.random() < 0.7 else (mutant[1], original)
            programs = load_text(before).program, load_text(after).program
            found, (pair,) = outcome(*programs, SECONDS), paired(*programs).pairs
            # The runs are made whatever the prover says. It may only add an input to them.
            verdict = check(*pair, {}, monotonic() + SECONDS, found if isinstance(found, Candidate) else None)
            yield Trial(mutant[0], before, after, found, verdict)
