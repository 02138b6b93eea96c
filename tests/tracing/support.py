"""Inputs and helpers that several test modules share."""

import re
from pathlib import Path

FAULT = Path(__file__).parents[1] / "cases/upstream-faults/expand_pad_dominance.mlir"


def with_fault_in_the_middle(model: str) -> str:
    """The fault's ops go halfway down the model's function, which gains their inputs and their result."""
    head, *body, _, _ = re.sub(r"%(?=\w)", "%bug_", FAULT.read_text()).splitlines()
    signature = re.fullmatch(r"func.func @f\((.*)\) -> \((.*)\) \{", head)
    assert signature
    lines = model.splitlines()
    start = next(index for index, line in enumerate(lines) if "func.func" in line)
    indent = " " * (lines[start].index("func.func") + 2)
    end = next(index for index in range(start, len(lines)) if lines[index].startswith(f"{indent}return"))
    middle = next(index for index in range((start + end) // 2, end) if lines[index].startswith(f"{indent}%"))
    lines[start] = re.sub(
        r"\) -> \(?(.*?)\)? \{$",
        lambda old: f", {signature[1]}) -> ({old[1]}, {signature[2]}) {{",
        lines[start],
    )
    lines[end] = lines[end].replace(" : ", ", %bug_t2 : ") + f", {signature[2]}"
    lines[middle:middle] = [indent + line.strip() for line in body]
    return "\n".join(lines) + "\n"


def case(name):
    return (Path(__file__).parent / f"{name}.mlir").read_text()


FUSE = ["--linalg-fuse-elementwise-ops"]


SWAP = "FoldReshapeWithProducerPadOpByExpansion"


SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %func { transform.apply_patterns.PATTERNS } : !transform.any_op
    transform.yield
  }
}
"""


def log_of(*bodies):
    """A dump of one function after each of the passes A, B, ..."""
    return "".join(
        f"// -----// IR Dump After {name} (flag) //----- //\n"
        f"func.func @f(%a: f32) -> f32 {{\n  %0 = {body} : f32\n  return %0 : f32\n}}\n\n"
        for name, body in zip("ABCDEFG", bodies)
    )


SUM, BROKEN = "arith.addf %a, %a", "arith.addf %a, %0"

CLEAN = """\
// Two pads, and an op that nothing uses.
func.func @f(%x: tensor<5xf32>, %fill: f32) -> (tensor<9xf32>, f32) {
  %unused = arith.mulf %fill, %fill : f32
  %a = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<5xf32> to tensor<6xf32>
  %b = tensor.pad %a low[0] high[3] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<6xf32> to tensor<9xf32>
  // Mine.
  %twice   = arith.addf %fill, %fill : f32
  return %b, %twice : tensor<9xf32>, f32
}
"""
