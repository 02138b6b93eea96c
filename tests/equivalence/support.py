import pickle
from unittest.mock import patch

from irscope.bindings.opt_tool import run_opt
from irscope.diff.transition import transition
from irscope.equivalence import decide, proof_text
from irscope.equivalence.check import check
from irscope.equivalence.compare import compare_programs
from irscope.equivalence.entries import entry_of
from irscope.equivalence.inputs.trials import Space
from irscope.equivalence.slicing.excerpt import excerpt
from irscope.loading.load import load_text
from irscope.prover.outcome import Proved


def optimised(text, *flags):
    run = run_opt(None, flags, text.encode())
    assert run.returncode == 0, run.stderr.decode()
    return run.stdout.decode()


def compared(before, after, **options):
    """The verdict of the runs alone. The prover, asked beside them, must not prove what they fault."""

    def runs_alone(before, after, weights, deadline, context):
        ran = check(before, after, weights, deadline)
        if ran.verdict == "different" or ran.reason == "assumption":
            assert decide.attempt_proof(before, after, deadline) != Proved(), ran.explanation
        return proof_text.unproved(ran, "op", "") if ran.verdict == "same" else ran

    with patch("irscope.equivalence.compare.decide", runs_alone):
        return decided(before, after, **options)


def decided(before, after, **options):
    """The verdict that a user gets."""
    first, second = load_text(before), load_text(after)
    return compare_programs(first.program, second.program, first.weights | second.weights, **options)


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def max_of_padded(padding, size="5"):
    """The maximum of each row of a matrix, after padding the rows if `padding` is given."""
    source = f"tensor<2x{size}xf32>"
    padded = f"tensor<2x{size if size == '?' else int(size) + 3}xf32>"
    return f"""func.func @f(%x: {source}) -> tensor<2xf32> {{
      %low = arith.constant 0xFF800000 : f32
      %padding = arith.constant {padding or "0.0"} : f32
      %p = tensor.pad %x low[0, 0] high[0, 3] {{
      ^bb0(%i: index, %j: index):
        tensor.yield %padding : f32
      }} : {source} to {padded}
      %e = tensor.empty() : tensor<2xf32>
      %init = linalg.fill ins(%low : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>
      %r = linalg.reduce {{ arith.maximumf }} ins({f"%p : {padded}" if padding else f"%x : {source}"}) outs(%init : tensor<2xf32>) dimensions = [1]
      return %r : tensor<2xf32>
    }}"""


def matmul(m, k, n, element="f32"):
    a, b, c = (f"tensor<{rows}x{columns}x{element}>" for rows, columns in ((m, k), (k, n), (m, n)))
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}"""


def guarded(arguments, condition):
    return f"""func.func @f({arguments}, %a: f32) -> f32 {{
      %c0 = arith.constant 0 : index
      %c64 = arith.constant 64 : index
      {condition}
      %r = scf.if %go -> f32 {{
        %x = math.exp %a : f32
        scf.yield %x : f32
      }} else {{
        scf.yield %a : f32
      }}
      return %r : f32
    }}"""


UNREACHED = guarded(
    "%v: f32", "%e = math.exp %v : f32\n%k = arith.constant 77.0 : f32\n%go = arith.cmpf oeq, %e, %k : f32"
)


def cut(before, after):
    program = load_text(before).program
    change = transition(program, load_text(after).program)
    program.apply(change)
    return pickle.loads(pickle.dumps(excerpt(program, change)))


def space_of(text):
    program = load_text(text).program
    entry = entry_of(program, program.functions()[0])
    return Space(entry, entry)
