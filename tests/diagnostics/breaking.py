"""Breaks valid IR at random, as text, so that MLIR can judge it with no help from irscope."""

import re

from irscope.bindings.context import context, ir

_USE = re.compile(r"%[\w#]+")
_DIM = re.compile(r"(?<=[<x\[ ])\d+(?=[x,\]>])")


def _is_op(line):
    return line.startswith("  ") and not line.lstrip().startswith(("^", "}"))


def _is_one_line_op(line):
    return _is_op(line) and not line.endswith("{")


def _substitute(rng, lines, tokens, choices):
    spots = [(row, match) for row, line in enumerate(lines) for match in tokens(line)]
    if spots:
        row, match = rng.choice(spots)
        lines[row] = lines[row][: match.start()] + rng.choice(choices(row)) + lines[row][match.end() :]


def _function_text(lines, row):
    starts = [at for at, line in enumerate(lines) if line.startswith("func.func")]
    first = max((at for at in starts if at <= row), default=0)
    return "\n".join(lines[first : min((at for at in starts if at > row), default=len(lines))])


def move_definition(rng, lines):
    source = rng.choice([row for row, line in enumerate(lines) if _is_one_line_op(line) and " = " in line])
    line = lines.pop(source)
    lines.insert(
        rng.choice([row for row, other in enumerate(lines) if _is_op(other) and abs(row - source) < 9]), line
    )


def rewire_operand(rng, lines):
    def uses(line):
        # MLIR's verifier overflows the stack on an affine.apply that depends on itself.
        if "affine.apply" in line:
            return []
        return [
            use
            for use in _USE.finditer(line)
            if _is_op(line) and not re.match(r"(:\d)? = ", line[use.end() :])
        ]

    _substitute(rng, lines, uses, lambda row: _USE.findall(_function_text(lines, row)))


def rewire_branch(rng, lines):
    def targets(line):
        return re.finditer(r"\^\w+", line) if " cf." in line else ()

    _substitute(rng, lines, targets, lambda row: re.findall(r"(?m)^\^\w+", _function_text(lines, row)))


def change_dim(rng, lines):
    _substitute(rng, lines, _DIM.finditer, lambda row: "123468")


def delete_op(rng, lines):
    del lines[rng.choice([row for row, line in enumerate(lines) if _is_one_line_op(line)])]


def broken(rng, text, faults):
    lines = text.splitlines()
    for _ in range(faults):
        rng.choice((move_definition, rewire_operand, rewire_branch, change_dim, change_dim, delete_op))(
            rng, lines
        )
    return "\n".join(lines) + "\n"


def mlir_errors(text):
    """MLIR's own errors, as (line, message)."""
    try:
        ir.Module.parse(text, context())
    except ir.MLIRError as error:
        return [
            (int(re.search(r":(\d+):", str(item.location))[1]), item.message)
            for item in error.error_diagnostics
        ]
    return []
