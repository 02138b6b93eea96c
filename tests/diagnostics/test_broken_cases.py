import pytest

from irscope.diagnostics.findings import all_findings
from irscope.diagnostics.formatting import formatted, place
from irscope.loading.load import load

# Each finding: kind, line, column, words that it must say, and its mends.
EXPECTED = {
    "collapse_across_row_gap.mlir": [("type", 4, 33, "Dim 0 needs stride 5, since dim 1 spans 5 x 1 = 5, but has stride 8", ())],
    "dom_descriptor_built_on_one_branch.mlir": [("dominance", 18, 26, "The path entry -> ^outer -> ^join reaches this use and never passes ^inner", ())],
    "dom_fused_op_reads_own_result.mlir": [("dominance", 12, 29, "a cycle, which no reordering mends", ())],
    "dom_pad_amount_defined_later.mlir": [("dominance", 6, 44, "the high pad of dim 0", ("move-definition-up",))],
    "expand_output_shape_out_of_step.mlir": [("type", 9, 66, "gives 3 run-time sizes, but the result type has 2 '?'", ())],
    "four_faults.mlir": [
        ("type", 5, 12, "Dim 1: low 0 + size 5 + high 1 = 6, but the result has 9", ("correct-result-type",)),
        ("dominance", 9, 23, "defined later in the same block, at line 10", ("move-definition-up",)),
        ("type", 11, 20, "Rank: 2 against 1", ("correct-use-type",)),
        ("dominance", 16, 25, "defined at line 13, inside the scf.if at line 12", ()),
    ],
    "pack_partial_tile_no_padding.mlir": [("type", 4, 12, "Dim 0: 10 = 2 x 4 + 2", ())],
    "pack_whole_tiles_of_padding.mlir": [("type", 4, 97, "ceil(11 / 4) = 3 tiles, but the result has 5", ())],
    "pasted_from_a_terminal.txt": [("dominance", 6, 29, "dangling operand (the destination of linalg.pack)", ())],
    "type_stale_use_after_reshape.mlir": [("type", 4, 20, "tensor.collapse_shape defines it as tensor<3x20xf16>", ("correct-use-type",))],
}  # fmt: skip


def test_every_case_is_listed(cases):
    assert {path.name for path in (cases / "broken").iterdir()} == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_findings(cases, name):
    data = (cases / "broken" / name).read_bytes()
    loaded = load(data, name)
    findings = [found for found in all_findings(loaded.program, loaded.verified) if not found.is_unchecked]
    assert len(findings) == len(EXPECTED[name])
    for finding, (kind, line, column, words, mends) in zip(findings, EXPECTED[name]):
        assert (finding.kind, finding.mends) == (kind, mends)
        assert place(loaded.program, finding, data.decode()) == (line, column)
        printed = formatted(loaded.program, finding, name, data.decode())
        assert printed.startswith(f"{name}:{line}:{column}: error: ")
        assert words in printed
