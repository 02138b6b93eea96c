"""Inputs and helpers that several test modules share."""

from irscope.session.origin import Options, Origin
from irscope.session.session import Session


def open_text(text, options=None):
    return Session(Origin("<input>", data=text.encode()), options or Options())


def open_history(history, name):
    return Session(Origin(name), Options(), history)


def described(program, findings):
    order = {op.id: index for index, op in enumerate(program.walk())}
    return [(f.kind, f.severity, f.message, order[f.op], f.operand) for f in findings]
