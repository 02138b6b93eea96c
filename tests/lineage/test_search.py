import random

import pytest

import irscope
from irscope.lineage.edits import edits
from tests.lineage.support import ABS, EXP, NEG, TWO_FUNCTIONS, function, history_of, log, module


def counts(*arguments, **options):
    return [(hit.step.number, hit.count) for hit in irscope.find(*arguments, **options)]


def test_a_dump_of_one_function_is_counted_with_the_rest_of_the_module():
    assert counts(TWO_FUNCTIONS, "math.exp") == [(1, 1), (3, 2), (5, 1)]
    assert counts(TWO_FUNCTIONS, "arith.negf") == [(0, 2), (1, 1), (3, 0)]
    assert counts(TWO_FUNCTIONS, "math.exp", step=3) == [(1, 1), (3, 2)]
    assert irscope.find(TWO_FUNCTIONS, "math.exp")[-1].ops == {"math.absf": 1, "math.exp": -1}


def test_a_search_keeps_to_one_function():
    assert counts(TWO_FUNCTIONS, "math.exp", function="g") == [(3, 1)]
    assert [hit.step.number for hit in irscope.find(TWO_FUNCTIONS, function="@f")] == [0, 1, 5]
    with pytest.raises(irscope.UserError, match="no step has a function or a dispatch @ff: did you mean @f"):
        irscope.find(TWO_FUNCTIONS, function="ff")


def test_a_dispatch_keeps_its_function_when_that_is_linked_into_another():
    def executable(name, *functions):
        return module(module(*functions, head="builtin.module"), head=f"hal.executable private @{name}")

    text = log(
        ("Start", module(executable("one", function("k1", NEG)), executable("two", function("k2", NEG)))),
        ("Lower", function("k2", EXP)),
        ("Lower", function("k1", EXP)),
        ("Link", module(executable("linked", function("k1", EXP), function("k2", EXP)))),
        ("Late", function("k1", ABS)),
    )
    assert counts(text, "math.exp", function="one") == [(2, 1), (4, 0)]


def test_an_alias_counts_where_it_is_used():
    use = "%0 = math.exp %a {{tag = {}}} : f32".format
    whole = "#tag = #my.tiled<8>\n" + module(function("f", use("#tag")), function("g", use("#tag")))
    text = log(("Start", whole), ("Other", function("f", use("#my.tiled<8>"), ABS)), ("Again", whole))
    assert counts(text, "my.tiled") == [(0, 2)]


@pytest.mark.parametrize("seed", range(40))
def test_edits_add_up_to_the_text_of_each_step(seed):
    draw = random.Random(seed)

    def some(name):
        return function(name, *draw.choices([EXP, NEG, ABS], k=draw.randint(1, 2)))

    kinds = [
        lambda: some(draw.choice("fgh")),
        lambda: some("f"),
        lambda: module(*map(some, draw.sample("fgh", 2))),
        lambda: module(EXP, head="util.initializer"),
        lambda: "func.func @cut_short() {\n",
    ]
    dumps = [("First", some("f"))] * (seed % 2) + [("P", draw.choice(kinds)()) for _ in range(12)]
    text = "".join(log(each) + log(each).replace("After", "Before") * draw.randint(0, 1) for each in dumps)
    history = history_of(text)
    lines, found = [], {edit.step: edit for edit in edits(history, history.steps, with_rows=True)}
    for step in history.steps:
        if edit := found.get(step):
            replaced = slice(edit.row, edit.row + len(edit.before.text.splitlines()))
            assert lines[replaced] == edit.before.text.splitlines()
            lines[replaced] = edit.after.text.splitlines()
        assert lines == history.text_of(step).splitlines()


def test_a_nested_module_finds_its_place_among_many():
    def executables(*ops):
        inner = (module(function(f"k{index}", op), head="builtin.module") for index, op in enumerate(ops))
        return module(*(module(each, head=f"hal.executable @e{index}") for index, each in enumerate(inner)))

    text = log(
        ("Start", executables(*[NEG] * 12)),
        ("Nested", module(function("k7", EXP))),
        ("Whole", executables(*[EXP] * 12)),
    )
    assert counts(text, "math.exp", function="e7") == [(1, 1)]
    assert counts(text, "math.exp") == [(1, 1), (2, 12)]


def test_an_op_that_launches_a_dispatch_is_not_part_of_it():
    launch = function("main", "stream.cmd.dispatch @one::@k {", "}", NEG)
    kernel = module(function("k", NEG), head="stream.executable @one")
    assert counts(log(("A", module(kernel)), ("B", module(kernel, launch))), function="one") == [(0, 0)]
