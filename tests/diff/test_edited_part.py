"""Reading only the part that an edit touches gives what reading the whole text gives."""

import random
from pathlib import Path

import pytest

from irscope.diff.lines import Relation, line_edit
from irscope.diff.preserve_source import meaning
from irscope.diff.text_change import read_change
from irscope.ir.listing import Listing
from irscope.ir.program import defined_by
from irscope.loading.load import load_text
from irscope.support.errors import UserError
from tests.diagnostics.breaking import broken
from tests.diff.support import random_text, shuffled

VALID = (Path(__file__).parents[1] / "diagnostics/valid.mlir").read_text()


def edited(listing, text):
    """Applies the edit, and gives the lengths of the texts that were read for it."""
    lengths = []
    change, _ = read_change(
        listing.program,
        text,
        Relation(line_edit(listing, text)),
        lambda part: lengths.append(part.count("\n")) or load_text(part),
        in_part=True,
    )
    listing.apply(change)
    return lengths


def spelled(program):
    names = [[value.name for value in defined_by(op)] for op in program.walk()]
    return program.text(), meaning(program), names


def check_edit(seed):
    """Whether the part was enough."""
    rng = random.Random(seed)
    before = VALID if seed % 2 else random_text(rng)
    after = broken(rng, before, 1) if seed % 4 == 1 else shuffled(rng, before)
    listing = Listing(load_text(before).program)
    try:
        expected = load_text(after).program
    except UserError as error:
        with pytest.raises(UserError) as refusal:
            edited(listing, after)
        assert str(refusal.value) == str(error), seed
        return False
    lengths = edited(listing, after)
    assert spelled(listing.program) == spelled(expected), seed
    assert listing.rows == Listing(listing.program).rows, seed
    return max(lengths) < after.count("\n")


def test_any_edit_gives_the_program_that_its_text_gives(monkeypatch):
    assert sum(map(check_edit, (*range(120), 909, 1891))) > 30


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("addi %v500, %v500", "muli %v500, %v7"),
        ("addi %v500, %v500", "addi %v500, %v900"),
        ("  %v501 =", "  // halfway\n  %twice = arith.addi %v3, %v3 : i32\n  %v501 ="),
        ("  return", "  %last = arith.addi %v3, %v3 : i32\n  return"),
        ("%v501", "%renamed"),
        ("  %v501 =", "  %twin = arith.addi %v500, %v500 : i32\n  %v501 ="),
        ("  %v502 =", "  %twin = arith.addi %v500, %v500 : i32\n  %v502 ="),
    ],
)
def test_a_small_edit_of_a_long_function_reads_a_few_lines(old, new):
    chain = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v{n} : i32\n" for n in range(1000))
    text = f"func.func @f(%v0: i32) {{\n{chain}  return\n}}\n"
    listing = Listing(load_text(text).program)
    [length] = edited(listing, text.replace(old, new))
    assert length < 20
    assert listing.program.text() == text.replace(old, new)
