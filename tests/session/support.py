"""Inputs and helpers that several test modules share."""


def described(program, findings):
    order = {op.id: index for index, op in enumerate(program.walk())}
    return [(f.kind, f.severity, f.message, order[f.op], f.operand) for f in findings]
