"""Inputs and helpers that several test modules share."""

from msgspec.structs import replace

from irscope.driver.catalogue import Catalogue
from irscope.driver.step import take_step
from irscope.ir.program import Program, defined_by
from irscope.loading.load import load_text


def after(text, *steps, catalogue=None):
    program = load_text(text).program
    for step in steps:
        program.apply(take_step(catalogue or Catalogue(), program, step).change)
    return program


def without_ids(program: Program):
    ops = list(program.walk())
    places = {value.id: at for at, value in enumerate(value for op in ops for value in defined_by(op))}
    return [
        (
            replace(
                op,
                id=0,
                parent=0,
                block=0,
                order=(),
                line=0,
                column=0,
                operands=(),
                results=(),
                regions=(),
                text=(),
            ),
            [places[value] for value in op.operands],
            [(value.name, value.type) for value in defined_by(op)],
            [piece.text for piece in op.text],
        )
        for op in ops
    ]
