from tests.costs.support import between_unpack_and_pack


def test_stats(irscope, conv):
    found = irscope("stats", conv, "--json").json
    assert (found["ops"]["tensor.pad"], found["kinds"]["pad"]["padding_bytes"]) == (1, 192)
    assert (found["repeats"], found["not_counted"]) == ([], [])
    assert "%padded" in irscope("stats", conv).out


def test_offers_steps_and_graphs_show_the_bytes(irscope, conv):
    assert (
        "lower-pad %padded  (padding -192 B, filled +392 B"
        in irscope("patterns", conv, "--at", "%padded").out
    )
    assert "; moved +336 B, pack -1" in irscope("apply", conv, "-s", "lower-pack").err
    assert "192 B padding" in irscope("graph", conv, "--shade", "padding").out


def test_hints(irscope, tmp_path):
    (tmp_path / "a.mlir").write_text(between_unpack_and_pack())
    (tmp_path / "b.mlir").write_text(between_unpack_and_pack(rows=7))
    assert irscope("hint", "a.mlir", "--at", "%p", "--json").json["cost"]["moved_bytes"] == -512
    refused = irscope("hint", "b.mlir", "--at", "%p")
    assert (refused.status, refused.out) == (1, "")
    assert "%n (linalg.map, line 4) is in the way. swap-pack-of-generic:" in refused.err
    assert "linalg.pack" not in irscope("apply", "a.mlir", "--hints").out


def test_a_users_pattern_has_a_cost_when_that_is_asked_for(irscope, conv):
    listed = irscope("patterns", conv, "--patterns", conv.with_name("drafts.py"), "--costs").out
    assert "draft-lower-pad %padded  (padding -192 B" in listed
