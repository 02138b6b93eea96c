import random

import numpy as np
import pytest

from irscope.elements.chain import element_chain
from irscope.elements.sizes import NoElements
from irscope.elements.svg import elements_svg
from irscope.loading.load import load_text


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def gather(source, indices, dims, result, literal=None, after=""):
    """The program and its last op. Without a literal the indices are an argument."""
    kind = tensor(indices, "index")
    program = load_text(f"""func.func @f(%x: {tensor(source)}{"" if literal else f", %i: {kind}"}) {{
      {f"%i = arith.constant {literal} : {kind}" if literal else ""}
      %r = tensor.gather %x[%i] gather_dims({dims}) : ({tensor(source)}, {kind}) -> {tensor(result)}
      {after}
      return
    }}""").program
    return program, program.children(program.functions()[0])[-2]


def test_elements_land_where_numpy_puts_them():
    draw = random.Random(0)
    for _ in range(40):
        shape, batch = ([draw.randint(1, 4) for _ in range(draw.randint(n, n + 2))] for n in (1, 0))
        dims = sorted(draw.sample(range(len(shape)), draw.randint(1, len(shape))))
        points = np.array([[draw.randrange(shape[dim]) for dim in dims] for _ in np.ndindex(*batch)])
        source = np.arange(np.prod(shape)).reshape(shape)
        rows = np.moveaxis(source, dims, range(len(dims)))[tuple(points.T)]
        units = [1 if dim in dims else size for dim, size in enumerate(shape)]
        expected = rows.reshape([*batch, *draw.choice([units, rows.shape[1:]])])
        indices = points.reshape(*batch, len(dims))
        chain = element_chain(
            *gather(shape, indices.shape, dims, expected.shape, f"dense<{indices.tolist()}>")
        )
        assert all(source[chain.trail(1, at)[0]] == expected[at] for at in np.ndindex(expected.shape))
        for at in np.ndindex(*shape):
            copies = [tuple(copy) for copy in np.argwhere(expected == source[at])]
            assert chain.trail(0, at)[1] == next(iter(copies), None)


def test_a_row_taken_twice_and_a_row_left_behind_are_explained(theme):
    found = gather(["?", 2], [3, 1], [0], [3, 2], "dense<[[6], [0], [6]]>")
    chain = element_chain(*found)
    assert chain.free_sizes == {"%x dim 0": 7}
    assert chain.explain(chain.trail(1, (2, 1)), 0) == [
        "%x[6, 1] → %r[2, 1]",
        "dim 0: [6] is at indices[0], and 1 more",
    ]
    assert chain.explain(chain.trail(0, (1, 0)), 0)[1] == "dim 0: [1] is not among the indices"
    assert "%x[6, 1] → %r[2, 1]" in elements_svg(*found, theme)


@pytest.mark.parametrize(
    ("literal", "dims", "reason"),
    [
        (None, [0], "its indices are not a constant"),
        ("dense_resource<rows_1>", [0], "its indices are not a constant that is written out"),
        ("dense<4>", [0], "index 4 is outside dim 0 of 4x2"),
        ("dense<[[0], [-1], [2]]>", [0], "index -1 is outside dim 0"),
        ("dense<0>", [0, 1], "do not fit indices of 3x1"),
    ],
)
def test_what_cannot_be_drawn_says_why(literal, dims, reason):
    with pytest.raises(NoElements, match=reason):
        element_chain(*gather([4, 2], [3, 1], dims, [3, 2], literal))


def test_a_gather_by_data_does_not_hide_the_ops_after_it():
    after = """%c = tensor.collapse_shape %r [[0, 1]] : tensor<?x2xf32> into tensor<?xf32>
      %s = tensor.extract_slice %c[0] [2] [1] : tensor<?xf32> to tensor<2xf32>"""
    chain = element_chain(*gather([4, 2], ["?", 1], [0], ["?", 2], after=after))
    assert ([stage.name for stage in chain.stages], chain.free_sizes) == (["%r", "%c", "%s"], {"%i dim 0": 5})
