"""Steps at the edges: sizes of 0, flags that make poison, and ops that write only part of their output."""

import pytest

from irscope.loading.load import load_text
from tests.patterns.sketch import Sketch as S
from tests.patterns.sketch import refusal, stepped

PADDING_STEPS = ["pad-operands %r multiples=0,4", "pack-operands %r tiles=0,4"]


def hidden(name, number):
    """An index that patterns cannot see through, and that every run has."""
    return f"{name}_c = arith.constant {number} : index\n{name} = arith.ori {name}_c, {name}_c : index"


def at_sizes(*sizes):
    """A tensor whose type hides these sizes."""
    blunt = "x".join("?" * len(sizes))
    sketch = S("x".join(map(str, sizes))).cast(blunt)
    return sketch.then(f"arith.negf {sketch.value} : IN", blunt)


def with_rows(sketch, count):
    """Adds `%row`, the last size, and `%rows`, which is `count` times that."""
    last = f"%last = arith.constant {sketch.shape.count('x')} : index"
    row = f"%row = tensor.dim {sketch.value}, %last : {sketch.tensor(sketch.shape)}"
    return sketch.line(f"{last}\n{row}\n{hidden('%count', count)}\n%rows = arith.muli %count, %row : index")


@pytest.mark.parametrize(
    ("sizes", "row"), [((2, 0, 0), 0), ((0, 0, 0), 7), ((2, 3, 0), -1), ((2, 3, 2), 4), ((1, 1, 1), 0)]
)
def test_a_row_of_a_collapse_is_sliced_at_any_size(sizes, row):
    flat = with_rows(at_sizes(*sizes), row).collapse("?", [[0, 1, 2]])
    flat.slice("?", "[%rows]", "[%row]", [1]).after("swap-slice-of-collapse")


@pytest.mark.parametrize(("sizes", "count"), [((2, 0), -1), ((0, 0), 3), ((2, 3), 2)])
def test_a_collapse_is_padded_by_rows_at_any_size(sizes, count):
    flat = with_rows(at_sizes(*sizes), count).collapse("?", [[0, 1]])
    flat.pad("?", [0], "[%rows]").after("swap-pad-of-collapse")


@pytest.mark.parametrize(("length", "rows", "row"), [(0, 1, 0), (0, 0, 0), (0, 2, 3), (6, 4, 3)])
def test_a_pad_is_expanded_into_rows_at_any_size(length, rows, row):
    sketch = at_sizes(length).line(hidden("%rows", rows)).line(hidden("%row", row))
    sketch.line("%two = arith.constant 2 : index\n%high = arith.muli %row, %two : index")
    sketch.pad("?", [0], "[%high]")
    sketch.then(
        f"tensor.expand_shape {sketch.value} [[0, 1]] output_shape [%rows, %row] : IN into OUT", "?x?"
    )
    sketch.after("swap-expand-of-pad")


def test_nothing_is_inserted_past_the_end_of_a_strided_dest():
    sketch = at_sizes(0)
    sketch.line(
        f"%d = linalg.fill ins(%v : f32) outs({sketch.argument('4')} : tensor<4xf32>) -> tensor<4xf32>"
    )
    sketch.pad("2", [2], [0])
    sketch.then(f"tensor.insert_slice {sketch.value} into %d[0] [2] [3] : IN into OUT", "4")
    assert "%d[6]" not in sketch.after("fold-pad-into-insert").text()


def test_an_empty_slice_at_the_end_of_a_dim_verifies():
    S("0x3").pad("0x5", [0, 1], [0, 1]).after("lower-pad")


def test_no_tiles_of_a_dynamic_size_do_not_crash_the_verifier():
    unpacked = at_sizes(0, 4).line(hidden("%tile", 4)).unpack("0", [0], "[%tile]")
    assert "linalg.pack" in unpacked.generic("0", "i -> i").after("swap-generic-of-unpack").text()


def test_a_pad_that_mirrors_its_source_reads_it_only_for_the_padding():
    sketch = S("4").then(
        "tensor.pad %a0 low[2] high[0] {\n^bb0(%i: index):\n"
        "%j = affine.apply affine_map<(d0) -> (2 - d0)>(%i)\n"
        "%mirrored = tensor.extract %a0[%j] : IN\ntensor.yield %mirrored : f32\n} : IN to OUT",
        "6",
    )
    assert "scf.if" in sketch.after("lower-pad").text()


@pytest.mark.parametrize("written", ["i, i", "i, 0"])
def test_a_pad_is_not_fused_into_a_generic_that_writes_part_of_its_output(written):
    sketch = S("3").generic("3x3", f"i -> {written}").pad("5x3", [1, 0], [1, 0])
    assert "and the others come from its init %a1" in sketch.refusal("fuse-pad-into-generic")


def reduction(source, total, body):
    return load_text(f"""\
func.func @f(%x: tensor<8x3x{source}>, %o: tensor<8x{total}>) -> tensor<8x{total}> {{
  %r = linalg.generic {{
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}}
      ins(%x : tensor<8x3x{source}>) outs(%o : tensor<8x{total}>) {{
  ^bb0(%e: {source}, %acc: {total}):
    {body} : {total}
    linalg.yield %y : {total}
  }} -> tensor<8x{total}>
  return %r : tensor<8x{total}>
}}""").program


@pytest.mark.parametrize("step", PADDING_STEPS)
@pytest.mark.parametrize(
    ("source", "total", "body"),
    [
        ("i1", "i32", "%w = arith.extsi %e : i1 to i32\n%y = arith.muli %w, %acc"),
        ("i1", "f32", "%w = arith.sitofp %e : i1 to f32\n%y = arith.mulf %w, %acc"),
        (
            "i8",
            "i8",
            "%b = arith.trunci %e : i8 to i1\n%w = arith.extsi %b : i1 to i8\n%y = arith.muli %w, %acc",
        ),
        (
            "i32",
            "i32",
            "%one = arith.constant 1 : i32\n%less = arith.subi %e, %one overflow<nuw> : i32\n"
            "%w = arith.muli %e, %less : i32\n%y = arith.addi %w, %acc",
        ),
    ],
)
def test_added_iterations_are_skipped_where_no_padding_stays_neutral(step, source, total, body):
    assert "arith.select" in stepped(reduction(source, total, body), step).text()


@pytest.mark.parametrize("step", PADDING_STEPS)
@pytest.mark.parametrize(
    ("combiner", "flags", "neutral"),
    [
        ("maxnumf", "fast", "-3.40282347E+38"),
        ("minnumf", "nnan", "0x7F800000"),
        ("maxnumf", "ninf", "0x7FC00000"),
        ("minimumf", "ninf", "3.40282347E+38"),
        ("maximumf", "nnan", "0xFF800000"),
    ],
)
def test_padding_is_not_poison_under_fast_math(step, combiner, flags, neutral):
    program = stepped(reduction("f32", "f32", f"%y = arith.{combiner} %acc, %e fastmath<{flags}>"), step)
    constants = [op.attribute("value") for op in program.walk() if op.name == "arith.constant"]
    assert constants == [f"{neutral} : f32"]


@pytest.mark.parametrize(("tiles", "is_kept"), [("2,0", False), ("0,2", True)])
def test_a_reordered_sum_promises_nothing_of_its_partial_sums(tiles, is_kept):
    sketch = S("2x2", "i32").generic("", "i, j -> ", "%y = arith.addi %out, %x0 overflow<nsw> : i32")
    assert ("nsw" in sketch.after(f"pack-operands tiles={tiles}").text()) == is_kept


@pytest.mark.parametrize(
    "line",
    [
        "%y = math.ipowi %x0, %v : index",
        "%y = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%x0)[%n]",
    ],
)
def test_a_hidden_division_is_not_run_on_padding(line):
    element = "i32" if "ipowi" in line else "index"
    sketch = S("7", element).generic("7", "i -> i", line.replace("index", element))
    assert "is not safe to run on padding" in sketch.refusal("pad-operands multiples=4")


def test_a_unit_dim_is_not_cast_to_a_stride_that_it_may_not_have():
    wide, flat = "memref<1x4xf32, strided<[?, 1]>>", "memref<4xf32, strided<[1]>>"
    again = "memref<1x4xf32>"
    program = load_text(
        f"func.func @f(%m: {wide}) -> {again} {{\n"
        f"%c = memref.collapse_shape %m [[0, 1]] : {wide} into {flat}\n"
        f"%r = memref.expand_shape %c [[0, 1]] output_shape [1, 4] : {flat} into {again}\n"
        f"return %r : {again}\n}}"
    ).program
    assert "need not have the stride 4" in refusal(program, "fold-expand-of-collapse %r")


def float_constants(program):
    constants = (op.attribute("value") for op in program.walk() if op.name == "arith.constant")
    return sorted(text.removesuffix("e+00 : f32") for text in constants if text.endswith("f32"))


@pytest.mark.parametrize("step", ["pad-operands %r multiples=0,0,4", "pack-operands %r tiles=0,0,4"])
@pytest.mark.parametrize(
    ("init", "zeros"), [("%c", ["-0.000000", "0.000000"]), ("%zeroed", ["0.000000"])], ids=["any", "zero"]
)
def test_a_sum_that_may_be_negative_zero_is_padded_with_it(step, init, zeros):
    square = "tensor<3x3xf32>"
    program = load_text(f"""\
func.func @f(%a: {square}, %b: {square}, %c: {square}) -> {square} {{
  %zero = arith.constant 0.0 : f32
  %zeroed = linalg.fill ins(%zero : f32) outs(%c : {square}) -> {square}
  %r = linalg.matmul ins(%a, %b : {square}, {square}) outs({init} : {square}) -> {square}
  return %r : {square}
}}""").program
    assert float_constants(stepped(program, step)) == zeros


@pytest.mark.parametrize("step", PADDING_STEPS)
def test_a_square_is_padded_with_positive_zero(step):
    body = "%w = arith.mulf %e, %e : f32\n%y = arith.addf %w, %acc"
    assert float_constants(stepped(reduction("f32", "f32", body), step)) == ["0.000000"]


@pytest.mark.parametrize("step", PADDING_STEPS)
def test_a_sum_of_exponentials_skips_the_added_iterations(step):
    body = "%w = math.exp %e : f32\n%y = arith.addf %w, %acc"
    assert "arith.select" in stepped(reduction("f32", "f32", body), step).text()


def pad_on_memory(region, user):
    return load_text(f"""\
func.func @f(%a: tensor<?xf32>, %m: memref<4xf32>, %v: f32) -> {user.rpartition(" ")[2]} {{
  %p = tensor.pad %a low[1] high[1] {{
  ^bb0(%i: index):
    {region} : f32
  }} : tensor<?xf32> to tensor<?xf32>
  %c0 = arith.constant 0 : index
  memref.store %v, %m[%c0] : memref<4xf32>
  %r = {user}
  return %r : {user.rpartition(" ")[2]}
}}""").program


TO_FOUR = "tensor.cast %p : tensor<?xf32> to tensor<4xf32>"


@pytest.mark.parametrize(
    ("pattern", "user"),
    [
        ("fold-cast-of-pad", TO_FOUR),
        ("swap-slice-of-pad", "tensor.extract_slice %p[0] [2] [1] : tensor<?xf32> to tensor<2xf32>"),
        (
            "swap-expand-of-pad",
            "tensor.expand_shape %p [[0, 1]] output_shape [%c0, 1] : tensor<?xf32> into tensor<?x1xf32>",
        ),
    ],
)
def test_a_pad_that_loads_is_not_moved_past_a_store(pattern, user):
    program = pad_on_memory("%l = memref.load %m[%i] : memref<4xf32>\ntensor.yield %l", user)
    assert "may read or write memory" in refusal(program, f"{pattern} %r")


def test_a_lowered_pad_keeps_the_store_in_its_region():
    program = pad_on_memory("memref.store %v, %m[%i] : memref<4xf32>\ntensor.yield %v", TO_FOUR)
    assert stepped(program, "lower-pad %p").text().count("memref.store") == 2


def test_the_effects_of_a_reduction_are_not_reordered():
    body = "vector.print %x0 : i32\n%y = arith.addi %out, %x0 : i32"
    sketch = S("4x4", "i32").generic("", "i, j -> ", body)
    assert "tiles would reorder them" in sketch.refusal("pack-operands tiles=2,2")


def test_a_generic_inside_a_generic_keeps_its_own_loop_index():
    body = """\
%t = tensor.empty() : tensor<3xindex>
%inner = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    outs(%t : tensor<3xindex>) {
^bb0(%z: index):
  %k = linalg.index 0 : index
  linalg.yield %k : index
} -> tensor<3xindex>
%one = arith.constant 1 : index
%y = tensor.extract %inner[%one] : tensor<3xindex>"""
    S("4", "index").generic("4", "i -> i", body).after("pack-operands tiles=2")


def test_an_unsigned_division_of_a_negative_number_is_not_read_as_signed():
    program = load_text("""\
func.func @f() -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant -4 : index
  %huge = arith.divui %n, %c2 : index
  %size = arith.minsi %huge, %c2 : index
  %e = tensor.empty(%size) : tensor<?xf32>
  %r = tensor.dim %e, %c0 : tensor<?xf32>
  return %r : index
}""").program
    assert "return %size" in stepped(program, "fold-dim %r").text()


def test_an_attribute_with_a_quoted_name_is_passed_on():
    pad = 'tensor.pad %a0 low[1] high[1] {\n^bb0(%i: index):\ntensor.yield %v : f32\n} {"my-tag" = 1}'
    assert '{"my-tag" = 1 : i64}' in S("2").then(f"{pad} : IN to OUT", "4").after("lower-pad").text()


@pytest.mark.parametrize("step", ["lower-pad %p", "pad-operands %r multiples=3", "pack-operands %r tiles=3"])
def test_names_that_begin_with_a_dollar_are_the_users_own(step):
    taken = ", ".join(f"%${stem}: f32" for stem in ("0", "in", "out", "i0", "hole", "v2", "v3", "v4", "v5"))
    program = load_text(f"""\
func.func @f(%a: tensor<2xf32>, {taken}) -> tensor<4xf32> {{
  %p = tensor.pad %a low[1] high[1] {{
  ^bb0(%i: index):
    %w = arith.subf %$out, %$0 : f32
    tensor.yield %w : f32
  }} : tensor<2xf32> to tensor<4xf32>
  %r = linalg.map {{arith.negf}} ins(%p : tensor<4xf32>) outs(%p : tensor<4xf32>)
  return %r : tensor<4xf32>
}}""").program
    assert stepped(program.copy(), step).text() != program.text()


SMALL_FLOATS = "f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ"


@pytest.mark.parametrize("combiner", ["addf", "mulf"])
@pytest.mark.parametrize("source", [*SMALL_FLOATS.split(), "f8E8M0FNU"])
def test_each_small_float_is_padded_neutrally(source, combiner):
    body = f"%w = arith.extf %e : {source} to f32\n%y = arith.{combiner} %w, %acc"
    text = stepped(reduction(source, "f32", body), PADDING_STEPS[0]).text()
    assert ("arith.select" in text) == ((source, combiner) == ("f8E8M0FNU", "addf"))
