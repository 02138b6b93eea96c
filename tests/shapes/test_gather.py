import pytest

from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.equivalence.entries import entry_of
from irscope.equivalence.inputs.trials import Space
from irscope.loading.load import load_text
from irscope.patterns.api import Val


def gather(indices, result, prelude=""):
    return load_text(f"""func.func @f(%x: tensor<?x?xf32>{"" if prelude else f", %i: {indices}"}) -> index {{
      {prelude}
      %r = tensor.gather %x[%i] gather_dims([0]) : (tensor<?x?xf32>, {indices}) -> {result}
      %c0 = arith.constant 0 : index
      %n = tensor.dim %r, %c0 : {result}
      return %n : index
    }}""").program


@pytest.mark.parametrize(
    ("result", "sizes"),
    [("tensor<?x1x?xf32>", "[dim(%i, 0), 1, dim(%x, 1)]"), ("tensor<?x?xf32>", "[dim(%i, 0), dim(%x, 1)]")],
)
def test_the_result_has_the_batch_dims_and_then_those_of_a_slice(result, sizes):
    program = gather("tensor<?x1xindex>", result)
    assert str(Val(program, program.values_named("%r")[0].id).sizes) == sizes
    program.apply(take_step(Catalogue(), program, "fold-dim %n").change)
    assert "tensor.dim %i, %c0" in program.text()


def test_the_chosen_source_holds_every_constant_coordinate():
    indices = "tensor<2x1xi32>"
    program = gather(indices, "tensor<2x?xf32>", f"%i = arith.constant dense<[[3], [17]]> : {indices}")
    entry = entry_of(program, program.functions()[0])
    assert min(trial.numbers[0] for trial in Space(entry, entry).planned()) == 18
