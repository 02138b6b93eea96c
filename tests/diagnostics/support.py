from pathlib import Path

from irscope.diagnostics.findings import all_findings
from irscope.loading.load import load_text


def checked(text):
    """The program and its findings. MLIR's own acceptance is not used as a short cut."""
    program = load_text(text).program
    return program, all_findings(program, verified=False)


def faults(text):
    """Its errors and warnings."""
    return [finding for finding in checked(text)[1] if not finding.is_unchecked]


def only(text):
    [finding] = faults(text)
    return finding


def function(arguments, body):
    return f"func.func @f({arguments}) {{\n{body}\n  return\n}}\n"


def chain_of_diamonds(count):
    """Three blocks a diamond. The return uses a value that only the first diamond's left arm defines."""
    lines = ["func.func @f(%c: i1) -> i1 {", "  cf.br ^top0"]
    for n in range(count):
        lines += [f"^top{n}:", f"  cf.cond_br %c, ^left{n}, ^right{n}"]
        lines += [f"^left{n}:", f"  %v{n} = arith.andi %c, %c : i1", f"  cf.br ^top{n + 1}"]
        lines += [f"^right{n}:", f"  cf.br ^top{n + 1}"]
    return "\n".join([*lines, f"^top{count}:", "  return %v0 : i1", "}", ""])


VALID = (Path(__file__).parent / "valid.mlir").read_text()

LAYER = """\
  %dest{n} = tensor.empty() : tensor<2x2x4x4xf32>
  %pack{n} = linalg.pack %v{n} padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 4] \
into %dest{n} : tensor<6x8xf32> -> tensor<2x2x4x4xf32>
  %flat{n} = tensor.empty() : tensor<6x8xf32>
  %back{n} = linalg.unpack %pack{n} inner_dims_pos = [0, 1] inner_tiles = [4, 4] into %flat{n} \
: tensor<2x2x4x4xf32> -> tensor<6x8xf32>
  %pad{n} = tensor.pad %back{n} low[1, 0] high[1, 0] {{
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  }} : tensor<6x8xf32> to tensor<8x8xf32>
  %v{m} = tensor.extract_slice %pad{n}[0, 0] [6, 8] [1, 1] : tensor<8x8xf32> to tensor<6x8xf32>
"""


def model(layers):
    body = "".join(LAYER.format(n=n, m=n + 1) for n in range(layers))
    head = "func.func @f(%v0: tensor<6x8xf32>) -> tensor<6x8xf32> {\n  %zero = arith.constant 0.0 : f32\n"
    return f"{head}{body}  return %v{layers} : tensor<6x8xf32>\n}}\n"
