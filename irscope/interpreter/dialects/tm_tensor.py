"""The scan that torch-mlir leaves in language models, where it numbers the tokens."""

from functools import partial

import numpy as np

from irscope.interpreter.faults import Unsupported
from irscope.interpreter.interpreter import Interpreter
from irscope.interpreter.registry import Operands, impl
from irscope.interpreter.values import Data, merged
from irscope.interpreter.vectorize import is_lanewise
from irscope.ir.ops import Op


@impl("tm_tensor.scan", reads="dimension inclusive")
def scan(interp: Interpreter, op: Op, operands: Operands) -> list[Data]:
    source, (axis,) = operands[0], op.integers("dimension")
    if op.attribute("inclusive") != "true" or not is_lanewise(interp.program.children(op)[:-1]):
        raise Unsupported("only an inclusive scan with a plain body is supported")
    running: list[Data] = []
    for place in range(source.shape[axis]):
        item = source.moved(partial(np.take, indices=place, axis=axis))
        running += interp.run_region(op.regions[0], [running[-1], item]) if running else [item]
    return [merged(lambda *arrays: np.stack(arrays, axis), *running), running[-1]]
