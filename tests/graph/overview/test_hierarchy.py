import random

import pytest

from irscope.diff.transition import transition
from irscope.graph.overview.hierarchy import hierarchy_of
from irscope.graph.overview.scenes import Overview
from irscope.graph.overview.titles import Titles
from irscope.graph.scene.overlay import Overlay
from tests.graph.overview.support import assert_sound, counts, layer, model, stack
from tests.graph.support import chain, function, op_named, program_of


def folded(text):
    hierarchy = hierarchy_of(program_of(text))
    assert_sound(hierarchy)
    return hierarchy


def test_equal_layers_are_one_repeat_that_starts_where_a_layer_does():
    hierarchy = folded(stack(12))
    assert hierarchy.repeats() == [{"count": 12, "ops": 5, "line": 4}]
    last = hierarchy.top.groups[0].groups[0].ops()[-1]
    assert hierarchy.program.ops[last].label == "%x1"


@pytest.mark.parametrize("difference", [{"activation": "math.exp"}, {"swapped": True}, {"skip": 3}])
def test_a_layer_with_other_ops_or_wiring_is_no_copy(difference):
    hierarchy = folded(stack(12, 5, **difference))
    assert counts(hierarchy) == [5, 6]
    assert "repeat" not in [group.kind for group in hierarchy.path(op_named(hierarchy.program, "%x6").id)]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("linalg.transpose ins({} : T) outs(%e : T) permutation = [1, 0, 2]", "[1, 0, 2]/[0, 2, 1]"),
        ("arith.addf {0}, {0} fastmath<nnan> : T", "nnan/ninf"),
    ],
)
def test_attributes_other_than_sizes_tell_ops_apart(usual, odd):
    lines = [f"%v{n + 1} = {usual.format(f'%v{n}')}" for n in range(20)]
    lines[8] = lines[8].replace(*odd.split("/"))
    text = function(["%v0 = tensor.splat %x : T", "%e = tensor.empty() : T", *lines])
    assert counts(folded(text.replace(" T", " tensor<2x2x2xf32>"))) == [8, 11]


def test_stages_that_differ_in_size_repeat_and_so_do_their_layers():
    layers, size = [], 8
    for stage in range(3):
        for n in range(5 * stage, 5 * stage + 4):
            layers.append(layer(n, size))
        old, new = f"tensor<4x{size}xf32>", f"tensor<4x{2 * size}xf32>"
        layers.append([f"%x{n + 2} = tensor.concat dim(1) %x{n + 1}, %x{n + 1} : ({old}, {old}) -> {new}"])
        layers[-1].append(f"%e{2 * size} = tensor.empty() : {new}")
        size *= 2
    text = (
        model(layers)
        .replace("-> (tensor<4x8", "-> (tensor<4x64")
        .replace("%x15 : tensor<4x8", "%x15 : tensor<4x64")
    )
    hierarchy = folded(text)
    assert [(each["count"], each["ops"]) for each in hierarchy.repeats()] == [(3, 21), (4, 5)]
    assert Overview(hierarchy).titles.of(hierarchy.top.groups[0]).size == "21 ops each, sizes differ"


def test_the_order_of_the_text_does_not_matter():
    layers = [layer(n) for n in range(9)]
    hoisted = [line for each in layers for line in each[:2]]
    assert counts(folded(model([hoisted + layers[0][2:], *(each[2:] for each in layers[1:])]))) == [9]


def test_layers_that_also_return_a_value_repeat():
    assert counts(folded(model([layer(n) for n in range(9)], results=[f"%a{n}" for n in range(9)]))) == [9]


def test_each_function_and_loop_has_its_own_repeats():
    body = [f"%v{n + 1} = math.{'exp' if n % 2 else 'sin'} %v{n} : f32" for n in range(10)]
    loop = ["%r = affine.for %i = 0 to 4 iter_args(%v0 = %x) -> f32 {", *body, "affine.yield %v10 : f32", "}"]
    hierarchy = folded(function(loop) + model([layer(n) for n in range(7)], "g"))
    assert [(each["count"], each["ops"]) for each in hierarchy.repeats()] == [(7, 5), (5, 2)]


def test_layers_on_buffers_repeat_and_globals_do_not():
    kind = "memref<4x4xf32>"
    weights = "".join(f"memref.global @w{n} : {kind}\n" for n in range(9))
    lines = [f"%w{n} = memref.get_global @w0 : {kind}" for n in range(9)]
    lines += [f"%{name} = memref.alloc() : {kind}" for name in ("b0", "scratch")]
    for n in range(9):
        lines += [
            f"linalg.fill ins(%x : f32) outs(%scratch : {kind})",
            f"linalg.matmul ins(%b{n}, %w{n} : {kind}, {kind}) outs(%scratch : {kind})",
            f"%b{n + 1} = memref.alloc() : {kind}",
            f"memref.copy %scratch, %b{n + 1} : {kind} to {kind}",
        ]
    text = weights + function(line.replace("@w0", "@" + line[1:3]) for line in lines)
    (repeat,) = folded(text).repeats()
    assert repeat["count"] >= 8 and repeat["ops"] == 5


def test_calls_repeat_if_their_functions_are_alike():
    kind = "tensor<4x8xf32>"
    functions = [model([layer(0, swapped=n == 4)], f"layer{n}") for n in range(12)]
    calls = [[f"%x{n + 1} = func.call @layer{n}(%x{n}) : ({kind}) -> {kind}"] for n in range(12)]
    hierarchy = folded("".join(functions) + model(calls, "main"))
    main = next(
        group
        for group in hierarchy.path(op_named(hierarchy.program, "%x12").id)[1:]
        if group.kind == "region"
    )
    assert [group.count for group in main.groups if group.kind == "repeat"][-1] == 7


def test_a_long_repeat_has_few_members_at_each_level():
    hierarchy = folded(chain(1234))
    assert max(len(group.members) for group in hierarchy.root.walk()) <= 100
    assert sum(counts(hierarchy)) >= 1233


@pytest.mark.parametrize("aliased", [False, True])
def test_locations_name_and_bound_the_groups(aliased):
    text = model([layer(n, scope=f"encoder.layer.{n}") for n in range(6)])
    if aliased:
        text = text.replace('loc("encoder.layer.2/mlp/mm")', "loc(#named)")
        text += '#file = loc("m.py":3:1)\n#named = loc(fused[#file, "encoder.layer.2/mlp/mm"(#file)])\n'
    hierarchy = folded(text)
    names = [group.name for group in hierarchy.path(op_named(hierarchy.program, "%a2").id)]
    assert names[-3:] == ["encoder", "encoder/layer.2", "encoder/layer.2/mlp"]
    assert Overview(hierarchy).heading(hierarchy.top.groups[0]) == "layer × 6"


@pytest.mark.parametrize("edit", [("math.tanh %a5", "math.exp %a5"), ("dense<5.0>", "dense<5.5>")])
def test_a_changed_layer_stands_apart(edit):
    program = program_of(stack(12))
    change = transition(program, program_of(stack(12).replace(*edit)))
    program.apply(change)
    overlay = Overlay(program, change)
    hierarchy = hierarchy_of(program, overlay)
    assert_sound(hierarchy, overlay)
    assert counts(hierarchy) == [5, 6]
    states = [node.state for node in Overview(hierarchy, overlay).scene().nodes if node.kind == "group"]
    assert states == ["", "changed", ""]


@pytest.mark.parametrize("users", [(5,), (4, 9)])
@pytest.mark.parametrize("is_added", [False, True])
def test_an_empty_tensor_at_the_top_marks_only_the_layer_that_changed(is_added, users):
    def text(users):
        layers = [
            [line.replace("%e8", "%own") if n in users else line for line in layer(n)] for n in range(12)
        ]
        return model([["%own = tensor.empty() : tensor<4x8xf32>", *layers[0]], *layers[1:]])

    plain, apart = stack(12), text(users)
    before, after = (plain, apart) if is_added else (apart, plain)
    program = program_of(before)
    change = transition(program, program_of(after))
    program.apply(change)
    overlay = Overlay(program, change)
    hierarchy = hierarchy_of(program, overlay)
    assert_sound(hierarchy, overlay)
    marked = {node.key for node in Overview(hierarchy, overlay).scene().nodes if node.state}
    around = {group.key for n in users for group in hierarchy.path(op_named(program, f"%a{n}").id)}
    assert marked and marked <= around and counts(hierarchy)[0] == users[0]


@pytest.mark.parametrize("seed", range(8))
def test_one_rewired_operand_never_hides_in_a_repeat(seed):
    rng = random.Random(seed)
    plan = [(rng.choice(["subf", "divf"]), rng.randint(1, n + 1), rng.randint(1, n + 1)) for n in range(7)]
    ops = [
        [name, 7 * copy + n + 1 - a, 7 * copy + n + 1 - b]
        for copy in range(8)
        for n, (name, a, b) in enumerate(plan)
    ]
    odd = rng.randrange(14, 42)
    ops[odd][1] -= 1
    lines = [f"%v{n + 1} = arith.{name} %v{a}, %v{b} : f32" for n, (name, a, b) in enumerate(ops)]
    hierarchy = folded(function(["%v0 = math.exp %x : f32", *lines]))
    assert all(each["count"] < 8 for each in hierarchy.repeats())


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("models/bert-packed", [12]),
        ("models/llama-packed", [80]),
        ("models/resnet50", [2, 3, 5, 2]),
        ("corpus/nelli/resnet50", [2, 3, 5, 2]),
        ("corpus/nelli/densenet201", [6, 12, 48, 32]),
        ("corpus/nelli/convnext_base", [3, 3, 27, 3]),
    ],
)
def test_models_have_the_layers_of_their_papers(shared, path, expected):
    hierarchy = folded((shared / f"{path}.mlir").read_text())
    assert counts(hierarchy) == expected
    assert len(hierarchy.top.members) <= 12


def titles_with(old, new):
    """Of the repeats in eight layers, of which the fourth has `new` for `old`."""
    kind = "tensor<4x4xf32>"
    usual = f"""%f# = linalg.fill ins(%zero : f32) outs(%e : {kind}) -> {kind}
      %m# = linalg.matmul ins(%x#, %x# : {kind}, {kind}) outs(%f# : {kind}) -> {kind}
      %s# = tensor.extract_slice %m#[0, 0] [2, 4] [1, 1] : {kind} to tensor<2x4xf32>
      %x@ = tensor.pad %s# low[0, 0] high[2, 0] {{ ^bb0(%i: index, %j: index): tensor.yield %zero : f32 }}
        : tensor<2x4xf32> to {kind}"""
    layers = [usual.replace(old, new) if n == 3 else usual for n in range(8)]
    lines = [f"%{name} = arith.constant {n}.0 : f32" for n, name in enumerate(("zero", "one"))]
    lines += [f"%e = tensor.empty() : {kind}", f"%x0 = tensor.splat %one : {kind}"]
    lines += [text.replace("#", str(n)).replace("@", str(n + 1)) for n, text in enumerate(layers)]
    hierarchy = folded(function(lines))
    repeats = [group for group in hierarchy.root.walk() if group.kind == "repeat"]
    return [(group.count, Titles(hierarchy).of(group).size) for group in repeats]


@pytest.mark.parametrize(
    ("old", "new", "remark"),
    [
        ("", "", ""),
        ("ins(%zero", "ins(%one", ", constants differ"),
        ("yield %zero", "yield %one", ", constants differ"),
        ("low[0, 0] high[2, 0]", "low[2, 0] high[0, 0]", ", sizes differ"),
    ],
)
def test_a_repeat_says_how_its_copies_differ(old, new, remark):
    assert titles_with(old, new) == [(8, f"3 ops each{remark}")]


def test_a_layer_that_adds_to_an_empty_tensor_is_no_copy_of_one_that_adds_to_zeros():
    assert [count for count, _ in titles_with("outs(%f#", "outs(%e")] == [3, 4]


def test_a_layer_starts_at_its_first_op_and_not_at_the_load_of_its_weight():
    loads = [f'%w{n} = "toy.weight"() : () -> f32' for n in range(8)]
    layers = [f"%m{n} = arith.mulf %x{n}, %w{n} : f32\n%x{n + 1} = math.exp %m{n} : f32" for n in range(8)]
    hierarchy = folded(function([*loads, "%x0 = math.absf %x : f32", *layers]))
    assert hierarchy.repeats() == [{"count": 8, "ops": 3, "line": op_named(hierarchy.program, "%m0").line}]


def test_calls_that_share_a_weight_are_no_residual_block():
    calls = [f"%v{n + 1} = func.call @g{n}(%v{n}, %x) : (f32, f32) -> f32" for n in range(2)]
    layers = [
        call.replace(f"%v{n + 1}", f"%y{at + n + 1}").replace(f"%v{n}", f"%y{at + n}")
        for at in range(0, 12, 2)
        for n, call in enumerate(calls)
    ]
    hierarchy = folded(function(["%y0 = math.exp %x : f32", *layers]))
    kinds = {group.kind for group in hierarchy.root.walk()}
    assert "repeat" in kinds and "residual" not in kinds
