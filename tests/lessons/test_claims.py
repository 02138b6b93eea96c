"""Each lesson's own claims. `says` quotes the note, and the lines after it check that."""

import re
from dataclasses import replace

import numpy as np

from irscope.elements.chain import element_chain
from irscope.equivalence.compare import compare_programs
from irscope.interpreter.values import Data, MemRef
from irscope.session.origin import Options
from irscope.support.folders import bundled
from irscope.tracing.runner import Runner
from irscope.tracing.trace import Trace

SAMPLES = bundled("samples")
PAD = np.float32(-1)


def numbered(*shape, dtype=np.float32):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape)


def assert_sound(*scenes):
    for scene in scenes:
        assert (scene.faults, scene.verdict) == ([], "same"), scene.step.line


def test_the_tour(lesson):
    _, _, elements, patterns, lowered, moved, mended, _ = lesson(1)
    elements.says("one more row and column", "as 12 elements")
    assert elements.run("@tour", numbered(2, 3) + 1).tolist() == [1, 2, 3, 0, 4, 5, 6, 0, 0, 0, 0, 0]
    patterns.says("with a reason for each that refuses")
    assert patterns.offers["lower-pad"].applies and any(offer.reason for offer in patterns.offers.values())
    lowered.says("make a 3x4 tensor, fill it with zeros, and insert `%x`", "no errors, and `∀`")
    assert lowered.names_in("@tour")[1:4] == ["tensor.empty", "linalg.fill", "tensor.insert_slice"]
    assert moved.says("*dominance* error").faults == [("dominance", "error")]
    assert moved.offers["move-definition-up"].applies
    assert_sound(lowered, mended.says("the error is gone"))


def test_def_use(lesson):
    layer, pad, captured, conv, pool, walk, lowered = lesson(2)
    program = layer.program
    assert pad.says("The 4x4 image becomes 6x6").op().result.type == "tensor<1x1x6x6xf32>"
    zero = captured.says("`%zero` is not an operand of the pad").op().result.id
    assert zero not in pad.op().operands and pad.op().id in [user.parent for user in program.users(zero)]
    conv.says("adds up the 9 products")
    pool.says("the largest element of each 2x2 window", "4x4 becomes 2x2")
    image, weights = numbered(4, 4) - 12, numbered(3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1), (3, 3))
    largest = (windows * weights).sum((2, 3)).reshape(2, 2, 2, 2).max((1, 3))
    assert layer.run("@layer", image[None, None], weights[None, None]).tolist() == [[largest.tolist()]]
    assert len(set(walk.says("Three arrows lead into `%pool`").op().operands)) == 3
    lowered.says("cut out one box and put in three", "The convolution's own text did not change")
    assert len(lowered.names_in("@layer")) == len(layer.names_in("@layer")) + 2
    assert lowered.op("%conv").text == layer.op("%conv").text
    assert_sound(lowered)


def test_the_dynamic_pad(lesson):
    start, _, draft, built_in, _ = lesson(3)
    start.says("1 zero before `%x` and `%n` zeros after it")
    assert start.run("@first", numbered(2) + 1, 3).tolist() == [0, 1, 2, 0, 0, 0]
    draft.says("The IR is valid and the values are the same. Yet there is a warning")
    assert (draft.faults, draft.verdict) == ([("attribute", "warning")], "same")
    built_in.says("The draft lost `my.tile`", "makes the same ops", "attribute to the `linalg.fill`")
    assert built_in.names_in("@first") == built_in.names_in("@second")
    assert [op.id for op in built_in.program.walk() if op.attribute("my.tile")] == [built_in.op().id]
    assert built_in.op().name == "linalg.fill"
    assert_sound(built_in)


def test_deleting_the_line_mends_the_draft(lesson, open_session, tmp_path):
    lesson(3)[-1].says("Delete that line")
    mended = tmp_path / "drafts.py"
    mended.write_text(re.sub(r".*without_attributes.*\n", "", (SAMPLES / "drafts.py").read_text()))
    session = open_session((SAMPLES / "mistakes.mlir").read_text(), "mistakes.mlir", Options(patterns=mended))
    assert session.apply("draft-lower-pad").findings == () and "my.tile" in session.program.text()


def test_pad_and_reshape(lesson):
    _, rows, ragged, indexed, rebuilt, late, draft, mended = lesson(4)
    assert rows.says("Pad 2x3 to 3x3").op("@rows %padded").result.type == "tensor<3x3xf32>"
    ragged.says("not a whole row", "the pattern refuses")
    assert "whole rows" in ragged.offers["swap-pad-of-collapse"].reason
    for scene in (indexed.says("6, 7 and 8"), rebuilt.says("6, 7 and 8 again")):
        assert scene.run("@indexed", -numbered(2, 3, dtype=np.int64))[6:].tolist() == [6, 7, 8]
    assert late.says("the swap is legal").offers["swap-expand-of-pad"].applies
    assert draft.says("`%half` does not exist yet: a dominance error").faults == [("dominance", "error")]
    assert draft.findings[0].message.startswith("%half ")
    assert_sound(rows, rebuilt, mended.says("Moving `%half` up mends it"))


def test_pack(lesson):
    pack, follow, padded, moved, source, target, both, scalable, lowered = lesson(5)
    follow.says("Element 9 is at `[2, 1]`", "tile, `[1, 0]`", "there, `[0, 1]`", "0 1 4 5", "2 3 6 7")
    tiles = pack.run("@matrix", numbered(3, 4), PAD, numbered(2, 2, 2, 2))
    assert numbered(3, 4)[2, 1] == tiles[1, 0, 0, 1] == 9
    assert tiles.ravel()[:8].tolist() == [0, 1, 4, 5, 2, 3, 6, 7]
    padded.says("as three ops", "4 - 3 = 1 row")
    assert padded.names_in("@matrix")[:-1] == ["tensor.pad", "tensor.expand_shape", "linalg.transpose"]
    assert padded.op().integers("static_high") == (1, 0)
    assert moved.says("by `[0, 2, 1, 3]`").op().integers("permutation") == (0, 2, 1, 3)
    for scene, high in ((source, "8 - d0"), (target, "d0 - 5"), (both, "d0 * 4 - d1")):
        subtraction = scene.says(f"igh is `{high}`").op()
        assert f"-> ({high})" in scene.program.text(subtraction)
        assert [user.name for user in scene.program.users(subtraction.result.id)] == ["tensor.pad"]
    scalable.says("at 1, the 5 elements need 2 tiles of 4", "at 2 they fit in 1 tile of 8")
    for vscale, shape in ((1, (2, 4)), (2, (1, 8))):
        assert element_chain(scalable.program, scalable.op(), {"vscale": vscale}).stages[-1].shape == shape
        tiles = lowered.run("@scalable", numbered(5), PAD, numbered(*shape), vscale=vscale)
        assert tiles.shape == shape and tiles.ravel().tolist() == [0, 1, 2, 3, 4, -1, -1, -1]
    assert lowered.says("proved the same, whatever `vscale` is").step.verdict.kind == "proved"
    assert_sound(padded, source, target, both, lowered)


def test_the_order_of_patterns(lesson, open_session):
    start, folded, _, inferred, folded_late, asked = lesson(6)
    assert folded.says("just returns `%x`").names_in("@first") == ["func.return"]
    inferred.says("the pack takes `tensor<3x4xf32>`, and the unpack gives `tensor<?x4xf32>`")
    assert inferred.op().operand_types[0] == "tensor<3x4xf32>"
    assert inferred.op("@second %y").result.type == "tensor<?x4xf32>"
    folded_late.says("still cancels. Two casts remain")
    assert folded_late.names_in("@second") == ["tensor.cast", "tensor.cast", "func.return"]
    assert_sound(folded, inferred, folded_late)
    asked.says("show whether the ends differ")
    session = open_session(start.program.text(), "order.mlir")
    assert len(session.order_report(start.op().id).ends) > 1


def test_the_memref_collapse(lesson):
    start, warned, draft, column, branch, meaning, joined, built_in = lesson(7)
    assert warned.says("irscope warns", "three times").faults == [("type", "warning")] * 3
    draft.says("The IR is valid, but the values differ")
    assert (draft.errors, draft.verdict) == (["value"], "different")
    column.says("That input has one column", "a row apart, 2 floats", "the draft steps by 1")
    assert re.search(r"%m is \d+x1\b", draft.step.findings[0].explanation)
    matrix = MemRef.holding(Data(numbered(3, 2)))
    first_column = replace(matrix, shape=(3, 1))
    assert start.run("@first", first_column).tolist() == [0, 2, 4]
    assert draft.run("@first", first_column).tolist() == [0, 1, 2]
    assert branch.says("`%flat` does not dominate its use").errors == ["dominance"]
    meaning.says("The path through `^column` reaches `^join` and never passes `^wide`")
    labels = {block.id: block.label for block in meaning.op("@second").blocks}
    [error] = [found for found in meaning.findings if found.is_error]
    assert [labels[block] for block in error.path][1:] == ["^column", "^join"]
    assert meaning.program.ops[error.op].name == "func.return"
    assert joined.errors == []
    assert compare_programs(column.program, joined.program).verdict == "same"
    built_in.says("needs no blocks. `arith.select`", "for a single column too")
    assert "arith.select" in built_in.names_in("@third") and len(built_in.op("@third").blocks) == 1
    assert built_in.run("@third", first_column).tolist() == [0, 2, 4]
    assert_sound(built_in)


def test_llvm_has_the_drafts_stride_bug(lesson, open_session):
    lesson(7)[-1].says("LLVM 24's `--expand-strided-metadata` has it")
    session = open_session(lesson(7)[0].program.text(), "collapse.mlir")
    step = Trace.run(session, Runner(None), ["--expand-strided-metadata"]).whole()
    session.add_text_step(step)
    assert session.value_check(step).verdict == "different"
    assert "%m is 3x1" in step.verdict.explanation


def test_the_stale_type(lesson):
    _, draft, corrected, cast, built_in = lesson(8)
    assert draft.says("the IR breaks", "2 × 3 is 6").faults == [("type", "error")]
    assert draft.findings[0].op == draft.op().id and "static value of 6" in draft.findings[0].message
    corrected.says("the error has moved on to its user: the `return`")
    assert corrected.op("@first %flat").result.type == "tensor<6xf32>"
    assert [corrected.program.ops[found.op] for found in corrected.findings] == [corrected.op()]
    assert corrected.op().name == "func.return"
    assert cast.says("the IR is valid again", "moved down past the collapse").faults == []
    built_in.says("does it all in one step")
    for function in ("@first", "@second"):
        assert built_in.names_in(function) == ["tensor.collapse_shape", "tensor.cast", "func.return"]
    assert_sound(built_in)


def test_the_traced_bug(lesson):
    start, strided, command, fault, _ = lesson(9)
    x = np.float32([1, 2])
    strided.says("the elements of `%x` end up at 2 and 4")
    assert start.run("@spread", x, PAD).tolist() == [-1, -1, 1, -1, 2, -1, -1, -1]
    command.says("irscope trace samples/llvm-bug.mlir -- --canonicalize")
    assert (SAMPLES / "llvm-bug.mlir").read_text() == start.program.text()
    fault.says("`FoldInsertPadIntoFill`", "the IR is valid", "now lands at 1 and 3", "added 1 to the offset")
    assert (fault.step.line, fault.faults) == ("FoldInsertPadIntoFill %r", [("value", "error")])
    assert fault.run("@spread", x, PAD).tolist() == [-1, 1, -1, 2, -1, -1, -1, -1]
    assert fault.op().integers("static_offsets") == (1,)
