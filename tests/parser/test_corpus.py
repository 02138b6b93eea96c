from irscope.loading.load import load
from tests.parser.support import outcomes


def test_the_corpus_opens_and_only_what_is_meant_to_be_invalid_is(shared):
    results = list(outcomes(shared / "corpus", every_chunk=False))
    opened = [(kind, detail) for _, kind, detail in results if kind.startswith("opens")]
    assert len(opened) == len(results) > 800
    assert "opens with a syntax error" not in dict(opened)
    assert all(detail.startswith("(expected)") for kind, detail in opened if kind == "opens, and is invalid")


def test_a_model_keeps_its_text(shared):
    data = (shared / "models/bert-packed.mlir").read_bytes()
    loaded = load(data)
    assert loaded.verified and loaded.program.text() == data.decode()
