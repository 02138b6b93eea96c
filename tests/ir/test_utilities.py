"""The small readers in ir/ that every layer shares."""

from irscope.ir import types
from irscope.ir.aliases import aliases_above, aliases_used, expand_aliases, parse_aliases
from irscope.ir.attributes import FAST, flags
from irscope.ir.captures import captured_values
from irscope.ir.operation_equivalence import numbering, operation_key
from irscope.ir.symbol_table import lookup, symbols_in
from irscope.loading.load import load_text

NESTED = """\
!t = tensor<4xf32> // four
func.func private @g()
module @inner {
  func.func private @g()
  func.func @f(%a: f32, %b: f32, %c: i1) {
    %0 = arith.subf %a, %b : f32
    %1 = arith.subf %b, %a : f32
    %2 = arith.subf %a, %a : f32
    scf.if %c {
      %3 = arith.addf %0, %0 : f32
      %4 = arith.addf %3, %b : f32
    }
    call @g() : () -> ()
    return
  }
}
"""


def test_aliases_expand_through_each_other_but_not_in_strings_or_for_ever() -> None:
    aliases = parse_aliases('!e = f32 // !x = i1\n!t = tensor<4x\n!e> #s = "!e"\n#me = [#me]\n{-# a #-}')
    assert expand_aliases("!t #s #me !e.x !e<1>", aliases) == 'tensor<4x\nf32> "!e" [#me] !e.x !e<1>'
    assert aliases_used("!t #s", aliases) == {"!t", "!e", "#s"}
    assert aliases_above(load_text(NESTED, "x").program.walk()) == {"!t": "tensor<4xf32>"}


def test_keys_symbols_and_captures() -> None:
    program = load_text(NESTED, "x").program
    subs, (branch,), (call,) = (
        [op for op in program.walk() if op.name == name] for name in ("arith.subf", "scf.if", "func.call")
    )
    assert len({operation_key(op) for op in subs}) == 1
    assert len({operation_key(op, values=numbering(program)) for op in subs}) == 2
    assert len({operation_key(op, values=int) for op in subs}) == 3
    assert [program.values[each].name for each in captured_values(program.walk(branch))] == ["%c", "%0", "%b"]
    callee = lookup(program, call, "@g")
    assert callee
    assert program.ops[callee.parent].symbol == "inner"
    assert lookup(program, call, "@h") is None
    assert symbols_in('[@a::@"b c"]') == ["a", "b c"]


def test_flags_and_scalar_types() -> None:
    assert flags("#arith.fastmath<fast>") == FAST
    assert flags("#arith.overflow<nsw, nuw>") == {"nsw", "nuw"}
    assert flags("#arith.overflow<none>") == flags(None) == set()
    names = ["f8E4M3FN", "bf16", "index", "ui8", "complex<f32>"]
    assert list(filter(types.is_float, names)) == names[:2]
    assert list(filter(types.is_integer, names)) == names[2:4]
    assert list(map(types.bit_width, names)) == [8, 16, 64, 8, None]
    assert set(map(types.element_type, ["memref<*xf32, 1>", "vector<[4]xf32>", "f32"])) == {"f32"}
