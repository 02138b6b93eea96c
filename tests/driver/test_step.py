"""What every step does whatever its pattern: names, comments, attributes, dead ops, and the user's file."""

import random
import re
from pathlib import Path

import pytest

from irscope.diagnostics.findings import all_findings
from irscope.driver.catalogue import Catalogue
from irscope.driver.greedy import order_matters, to_fixed_point
from irscope.driver.search import matches, offers_at
from irscope.driver.step import take_step
from irscope.ir.addressing import address, find_op
from irscope.ir.finding import Finding
from irscope.loading.load import load, load_text
from irscope.rewrite import timeout
from irscope.rewrite.values import Val
from irscope.shapes.polynomial import Size
from irscope.support.errors import StepRefused, UserError
from scripts.patterns_page import page
from tests.driver.support import after, without_ids
from tests.patterns.fuzz.chains import chain
from tests.patterns.sketch import Sketch, outline

DOCS = Path(__file__).parents[2] / "docs"
PADS = """\
func.func @f(%x: tensor<4xf32>, %v: f32) -> tensor<9xf32> {
  %unused = arith.constant 7 : index
  // Inner.
  %a = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } {inner} : tensor<4xf32> to tensor<5xf32>
  // Outer.
  %b = tensor.pad %a low[1] high[3] {
  ^bb0(%i: index):
    tensor.yield %v : f32
  } {outer = "%a"} : tensor<5xf32> to tensor<9xf32>
  return %b : tensor<9xf32>
}
"""


@pytest.fixture
def own(tmp_path):
    """A catalogue with the pattern `mine`, whose body is given."""

    def catalogue(body, parameters="pad: Pad"):
        file = tmp_path / "mine.py"
        file.write_text(
            f"from irscope.patterns.api import *\n@pattern('mine')\ndef mine({parameters}):\n    {body}\n"
        )
        return Catalogue(file)

    return catalogue


def test_a_step_keeps_the_name_comments_attributes_and_what_was_dead_before():
    assert after(PADS, "merge-pads").text() == PADS[: PADS.index("  // Inner")] + (
        "  // Inner.\n"
        "  // Outer.\n"
        "  %b = tensor.pad %x low[2] high[3] {\n"
        "  ^bb0(%i0: index):\n"
        "    tensor.yield %v : f32\n"
        '  } {inner, outer = "%a"} : tensor<4xf32> to tensor<9xf32>\n'
        "  return %b : tensor<9xf32>\n"
        "}\n"
    )


def test_a_lowered_pad_leaves_its_attributes_on_the_fill_and_its_users_untouched():
    program = load_text(PADS).program
    step = take_step(Catalogue(), program, "lower-pad")
    assert (step.line, step.change.summary(), program.text()) == ("lower-pad %a", "+3 -2", PADS)
    program.apply(step.change)
    assert [op.name for op in program.walk() if op.attributes == "inner"] == ["linalg.fill"]
    assert program.ops[step.focus].label == "%a"


@pytest.mark.parametrize("seed", range(25))
def test_the_stepped_program_is_what_its_text_reads_as(seed):
    program = load_text(chain(seed)).program
    for offer in list(matches(Catalogue(), program)):
        before = without_ids(program)
        change = take_step(Catalogue(), program, offer.step).change
        assert without_ids(program) == before
        program.apply(change)
        assert without_ids(program) == without_ids(load_text(program.text()).program), offer.step
        program.apply(change.inverse())


def test_patterns_refuse_broken_ops_and_never_raise(cases):
    reasons = []
    for file in sorted((cases / "broken").iterdir()):
        program = load(file.read_bytes()).program
        for op in list(program.walk()):
            for offer in offers_at(Catalogue(), program, op, [Finding("verifier", "error", op.id, "", "")]):
                reasons.append(offer.reason or "")
                if offer.applies:
                    take_step(Catalogue(), program, offer.step)
    assert any("is invalid: " in reason for reason in reasons)
    assert not any("Traceback" in reason for reason in reasons)


def test_a_fragment_is_not_stepped_away():
    fragment = "%a = tensor.cast %x : tensor<4xf32> to tensor<4xf32>\n"
    with pytest.raises(StepRefused, match="the rest of its function may use %a"):
        after(fragment, "remove-dead-op")
    with pytest.raises(StepRefused, match="no op at all"):
        after(fragment, "drop-identity-cast")


def test_an_operand_of_a_transpose_keeps_its_plain_address():
    program = Sketch("2x3").cast("?x3").transpose("3x?", [1, 0]).program()
    assert find_op(program, "%t1").name == "tensor.cast"


def test_every_op_has_an_address_that_finds_it():
    twice = PADS + PADS.replace("@f", '@"g h"').replace(
        "tensor.yield %v", "%k = arith.negf %v : f32 tensor.yield %k"
    )
    program = after(twice, "lower-pad @f %b")
    ops = [op for op in program.walk() if op.text and op is not program.root]
    addresses = [address(program, op) for op in ops]
    assert [find_op(program, text) for text in addresses] == ops
    assert {"@f", "@f %a", "%filled", '@"g h" %k~2', "13"} <= set(addresses)
    assert find_op(program, "5").label == "%a"


@pytest.mark.parametrize(
    ("step", "kind", "message"),
    [
        ("", UserError, "starts with the name of a pattern"),
        ("lower-pads", UserError, "did you mean lower-pad?"),
        ("lower-pad %nope", UserError, "there is no value %nope"),
        ("lower-pad @nope %a", UserError, "there is no function @nope"),
        ("lower-pad @f 99", UserError, "no op on line 99 in @f"),
        ("lower-pad %i", UserError, "%i names 2 values"),
        ("lower-pad %a~2", UserError, "only 1 fit %a"),
        ("lower-pad a", UserError, "does not name an op"),
        ("lower-pad size=1", UserError, "no option 'size'"),
        ("pack-operands", UserError, "needs tiles=..."),
        ("lower-pad %unused", StepRefused, "applies at tensor.pad, and %unused is arith.constant"),
        ("lower-pack", StepRefused, "there is no linalg.pack"),
        ("drop-zero-pad @f", StepRefused, "matches none of 2 ops. At %a: %a pads by low[1] high[0]"),
    ],
)
def test_a_bad_step_gets_one_message(step, kind, message):
    with pytest.raises(UserError, match=re.escape(message)) as raised:
        after(PADS, step)
    assert type(raised.value) is kind


def test_the_documented_pattern_works(tmp_path):
    file = tmp_path / "example.py"
    file.write_text((DOCS / "writing-patterns.md").read_text().split("```")[1].removeprefix("python"))
    text = Sketch("2x3").pad("3x5", [1, 0], [0, 2]).transpose("5x3", [1, 0]).text()
    assert (
        outline(after(text, "swap-transpose-of-pad", catalogue=Catalogue(file))) == "transpose 3x2, pad 5x3"
    )


def test_options_are_typed(own):
    catalogue = own(
        "return lambda b: b.pad(pad.source, low, pad.high, pad.value)", "pad: Pad, *, low: tuple[int, ...]"
    )
    assert "low[1] high[3]" in after(PADS, "mine %b low=1", catalogue=catalogue).text()
    program = load_text(PADS).program
    assert [
        offer.pattern
        for offer in offers_at(catalogue, program, find_op(program, "%b"))
        if offer.needs_options
    ] == ["mine"]
    with pytest.raises(UserError, match="cannot use low=one: expected int"):
        after(PADS, "mine low=one", catalogue=catalogue)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 // 0", "ZeroDivisionError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("return lambda b: [b.empty([4], 'f32'), pad.nope]", "AttributeError"),
        ("return lambda b: b.text(f'tensor.cast {pad.source} oops')", "MLIR cannot read"),
        ("return lambda b: b.text('arith.negf %nope : f32')", "there is no value %nope"),
        (
            "return lambda b: b.constant(f'dense<{[0.5] * 2000}>', 'tensor<2000xf32>')",
            "cannot write a literal",
        ),
    ],
)
def test_a_pattern_that_raises_costs_only_its_step(own, body, message):
    program = load_text(PADS).program
    with pytest.raises(StepRefused, match=f'(?s){message}.*mine.py", line 4'):
        take_step(own(body), program, "mine")
    assert without_ids(program) == without_ids(load_text(PADS).program)


def test_a_match_that_hangs_is_tried_once_and_the_other_offers_stay(own, monkeypatch):
    monkeypatch.setattr(timeout, "SECONDS", 0.05)
    catalogue, program = own("while True: pad.source.shape"), load_text(PADS).program
    for name in ("%a", "%b"):
        offers = {offer.pattern: offer for offer in offers_at(catalogue, program, find_op(program, name))}
        assert offers["lower-pad"].applies
        assert re.search('(?s)hung at %a.*mine.py", line 4', offers["mine"].reason)
    assert "mine %a" in [offer.step for offer in matches(own("return lambda b: None"), program)]


@pytest.mark.parametrize(
    "turn", ["n", "b.empty([n], 'f32')", "b.empty([1], 'f32')", "__import__('time').sleep(9)"]
)
def test_a_rewrite_that_hangs_leaves_the_program_as_it_was(own, monkeypatch, turn):
    monkeypatch.setattr(timeout, "SECONDS", 0.1)
    program = load_text(PADS).program
    with pytest.raises(StepRefused, match=r'(?s)stopped after 0.1 s.*mine.py", line 4'):
        take_step(own(f"return lambda b: all({turn} is not b for n in range(10**12))"), program, "mine")
    assert without_ids(program) == without_ids(load_text(PADS).program)
    assert program.ops.keys() == load_text(PADS).program.ops.keys()


def test_the_last_line_of_standard_error_names_a_running_pattern(own, capfd):
    catalogue = own("__import__('os').write(2, b'<crash>'); refuse('no')")
    list(matches(catalogue, load_text(PADS).program))
    log = capfd.readouterr().err
    assert log.partition("<crash>")[0].endswith("running the pattern mine\n")
    assert log.endswith("not running a pattern of yours\n")


def test_near_misses_come_before_unrelated_patterns():
    program = load_text(PADS.replace("low[1] high[3]", "nofold low[1] high[3]")).program
    names = [offer.pattern for offer in offers_at(Catalogue(), program, find_op(program, "%b"))]
    far = ("swap-pad-of-collapse", "swap-pad-of-expand", "remove-dead-op")
    assert names.index("merge-pads") < min(map(names.index, far))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def (:", "bad.py:1: SyntaxError"),
        ("\nimport no_such_module", "bad.py:2: ModuleNotFoundError"),
        ("x = 1", "defines no pattern"),
        (
            "from irscope.patterns.api import *\n@pattern('a')\ndef a(op): pass",
            "must be annotated with a view",
        ),
    ],
)
def test_a_file_that_does_not_load(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(UserError, match=message):
        Catalogue(tmp_path / "bad.py")


@pytest.mark.parametrize(
    ("rewrite", "kind"),
    [
        ("b.before(pad.source).pad(pad.source, pad.low, pad.high, pad.value)", "dominance"),
        ("b.without_cast_back().pad(pad.source, pad.low, pad.low, pad.value)", "type"),
        ("b.pad(pad.source, pad.low, pad.low, pad.value, type=pad.result.type)", "type"),
        ("b.after(pad).move(pad.source)", "dominance"),
    ],
)
def test_a_faulty_rewrite_is_applied_as_written(own, rewrite, kind):
    program = after(PADS, "mine %b", catalogue=own(f"return lambda b: {rewrite}"))
    assert {finding.kind for finding in all_findings(program, False)} == {kind}
    assert without_ids(program) == without_ids(load_text(program.text()).program)


def test_any_op_can_be_built_from_its_parts(own):
    catalogue = own("return lambda b: b.op('tensor.empty', [], [pad.result.type]).result")
    assert (
        '%b = tensor.empty() {inner, outer = "%a"} : tensor<9xf32>'
        in after(PADS, "mine %b", catalogue=catalogue).text()
    )


def test_sizes_agree_with_integers():
    program = load_text("func.func @f(%p: index, %q: index) { return }").program
    p, q = (Size.of(Val(program, program.values_named(name)[0].id)) for name in ("%p", "%q"))
    operations = [
        *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b),
        *(
            lambda a, _: a // 4,
            lambda a, _: a % 3,
            lambda a, b: a // (b * b + 1),
            lambda a, b: a % (b * b + 2),
        ),
    ]

    def value(size, numbers):
        total = 0
        for atoms, term in size.terms:
            for atom in atoms:
                sides = [value(side, numbers) for side in atom.operands]
                term *= divmod(*sides)[atom.kind == "mod"] if sides else numbers[str(atom)]
            total += term
        return total

    chance = random.Random(0)
    for _ in range(200):
        numbers = {"%p": chance.randint(-9, 9), "%q": chance.randint(-9, 9)}
        pool = [(p, numbers["%p"]), (q, numbers["%q"]), (Size.of(4), 4), (Size.of(-6), -6)]
        for operation in chance.choices(operations, k=5):
            (left, a), (right, b) = chance.choices(pool, k=2)
            pool.append((operation(left, right), operation(a, b)))
        assert [value(size, numbers) for size, _ in pool] == [number for _, number in pool]
    assert (p * 8 + q * 4).exact_quotient(4) == p * 2 + q


def test_a_fixed_point_is_a_list_of_steps_that_replay():
    program = load_text(PADS).program
    [run] = to_fixed_point(Catalogue(), program, ["lower-pad", "remove-dead-op"])
    lines = [step.line for step in run.steps]
    assert (lines, run.stopped, program.text()) == (
        ["remove-dead-op %unused", "lower-pad %a", "lower-pad %b"],
        None,
        PADS,
    )
    for step in run.steps:
        program.apply(step.change)
    assert program.text() == after(PADS, *lines).text()


def test_a_fixed_point_stays_within_its_function():
    program = load_text(PADS + PADS.replace("@f", "@g")).program
    [run] = to_fixed_point(Catalogue(), program, ["merge-pads"], find_op(program, "@g"))
    assert [step.line for step in run.steps] == ["merge-pads @g %b"]


def test_a_cycle_is_stopped_and_named():
    program = Sketch("2x3").collapse("6", [[0, 1]]).pad("9", [3], [0]).program()
    [run] = to_fixed_point(
        Catalogue(), program, ["swap-pad-of-collapse", "swap-collapse-of-pad", "merge-pads"]
    )
    assert run.stopped.startswith("a cycle: swap-collapse-of-pad and swap-pad-of-collapse brought")
    assert len(run.steps) < 6


def batches(catalogue, program, names):
    for batch in to_fixed_point(catalogue, program, names):
        for step in batch.steps:
            program.apply(step.change)
        yield batch


def test_endless_growth_is_stopped_and_named(own):
    catalogue = own("return lambda b: b.pad(b.copy(pad.source, pad.source), pad.low, pad.high, pad.value)")
    *_, run = batches(catalogue, load_text(PADS).program, ["mine"])
    assert run.stopped.startswith("endless growth: mine still matched")


def test_a_long_chain_that_ends_is_not_taken_for_growth():
    sketch = Sketch("2x3").collapse("6", [[0, 1]])
    for _ in range(120):
        sketch.pad("6", [0], [0])
    runs = batches(Catalogue(), sketch.program(), ["swap-pad-of-collapse"])
    assert [(len(run.steps), run.stopped) for run in runs] == [(100, None), (20, None)]


def test_order_matters_when_one_step_hides_another_match():
    program = load_text(PADS).program
    report = order_matters(Catalogue(), program, find_op(program, "%b"))
    assert report.ends == [["lower-pad %a", "lower-pad %b"], ["merge-pads %b", "lower-pad %b"]]
    assert report.explanation.startswith("Order matters")
    assert program.text() == PADS


def test_order_does_not_matter_when_all_orders_meet():
    program = Sketch("4x4").cast("?x4").cast("?x?").cast("4x?").program()
    report = order_matters(Catalogue(), program, find_op(program, "%t2"))
    assert len(report.ends) == 1
    assert report.explanation.startswith("Order does not matter")


def test_the_catalogue_page_is_current():
    infos = Catalogue().infos()
    assert all(info.rule for info in infos)
    assert (DOCS / "patterns.md").read_text() == page(infos), "run: python scripts/patterns_page.py"


@pytest.mark.parametrize("siblings", [0, 40])
def test_new_names_avoid_outer_values_but_not_those_of_other_functions(siblings):
    lowered = after(PADS, "lower-pad %a").text()
    others = "".join(lowered.replace("@f", f"@g{number}") for number in range(siblings))
    program = after(f"{PADS}{others}%filled = arith.constant 0 : index\n", "lower-pad @f %a")
    assert program.text(find_op(program, "@f")) == lowered.replace("%filled", "%filled_1")
