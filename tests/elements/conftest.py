from pathlib import Path

import pytest

from irscope.loading.load import load_text
from irscope.support.theme import load_theme


@pytest.fixture(scope="session")
def moves():
    """Gives the program and the op `%r` of one function of moves.mlir."""
    program = load_text((Path(__file__).parent / "moves.mlir").read_text()).program
    ops = [program.ops[value.op] for value in program.values_named("%r")]
    return lambda name: (program, next(op for op in ops if program.function_of(op).symbol == name))


@pytest.fixture
def theme():
    return load_theme("dark")
