"""The scan that torch-mlir leaves in language models, where it numbers the tokens."""

from functools import partial

import numpy as np

from irscope.evaluation.data import Data, merged
from irscope.evaluation.faults import Unsupported
from irscope.evaluation.lanes import is_lanewise
from irscope.evaluation.machine import Machine
from irscope.evaluation.registry import Operands, runs
from irscope.model.ir import Op


@runs("tm_tensor.scan", reads="dimension inclusive")
def scan(machine: Machine, op: Op, operands: Operands) -> list[Data]:
    source, (axis,) = operands[0], op.integers("dimension")
    if op.attribute("inclusive") != "true" or not is_lanewise(machine.program.children(op)[:-1]):
        raise Unsupported("only an inclusive scan with a plain body is supported")
    running: list[Data] = []
    for place in range(source.shape[axis]):
        item = source.moved(partial(np.take, indices=place, axis=axis))
        running += machine.run_region(op.regions[0], [running[-1], item]) if running else [item]
    return [merged(lambda *arrays: np.stack(arrays, axis), *running), running[-1]]
