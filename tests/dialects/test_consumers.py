"""Which declared ops each consumer lacks. A new op fails here until it is supported, or is listed."""

import pytest

from irscope.captions.registry import captioner_of
from irscope.dialects.frontends.common import FRONTENDS
from irscope.dialects.registry import DECLARED
from irscope.elements.move import moves_elements
from irscope.interpreter.registry import attributes_read_by
from irscope.ir.ops import NONE, Op, Value
from irscope.prover.registry import encodings
from irscope.shapes.transfer import transfer_of

EXAMPLES = {
    "*.call": "func.call",
    "*.return": "func.return",
    "*.yield": "scf.yield",
    "linalg.*": "linalg.generic",
}

CONSUMERS = {
    "roles": lambda view, op: all(group.noun != "operand" for group in view.groups),
    "interpreter": lambda view, op: attributes_read_by(op.name) is not None,
    "prover": lambda view, op: op.name in encodings() or op.name.endswith((".yield", ".return")),
    "sizes": lambda view, op: transfer_of(op) is not None,
    "element map": lambda view, op: moves_elements(op),
    "caption": lambda view, op: captioner_of(view) is not None,
}

BY_LOWERING = ("interpreter", "prover", "sizes")

LACKING = {
    "roles": "affine.Apply scf.IndexSwitch tensor.Concat stablehlo.Concatenate tosa.Concat",
    "interpreter": "llvm.br llvm.cond_br llvm.switch",
    "prover": """
        affine.For bufferization.AllocTensor bufferization.Dealloc cf.Branch cf.CondBranch cf.Switch
        flow.Dispatch flow.TensorLoad flow.TensorSlice flow.TensorUpdate func.Call memref.reshape
        scf.Condition scf.For scf.Forall scf.IndexSwitch scf.Parallel scf.While tensor.Gather
        tensor.parallel_insert_slice vector.Extract vector.Insert vector.TransferRead vector.TransferWrite
        vector.Load vector.Store vector.MaskedLoad vector.MaskedStore vector.Gather vector.Scatter
        affine.Parallel hal.Subspan hal.StreamSubspan
    """,
    "sizes": """
        affine.DelinearizeIndex affine.For affine.LinearizeIndex arith.Compare arith.Select arith.addf
        arith.addui_extended arith.andi arith.divf arith.maximumf arith.maxnumf arith.minimumf arith.minnumf
        arith.mulf arith.mulsi_extended arith.mului_extended arith.ori arith.remf arith.shli arith.shrsi
        arith.shrui arith.subf arith.xori bufferization.Dealloc cf.Branch cf.CondBranch cf.Switch
        flow.Dispatch flow.TensorLoad flow.TensorSlice flow.TensorUpdate func.Call func.Return func.Yield
        linalg.Index memref.Transpose memref.reinterpret_cast scf.Condition scf.For scf.Forall scf.If
        scf.IndexSwitch scf.Parallel scf.While vector.Extract vector.Insert vector.TransferRead
        vector.TransferWrite vector.Load vector.Store vector.MaskedLoad vector.MaskedStore vector.Gather
        vector.Scatter affine.Parallel hal.Subspan hal.StreamSubspan
    """,
    "element map": """
        stablehlo.Concatenate tosa.Concat
        affine.Apply affine.DelinearizeIndex affine.For affine.LinearizeIndex affine.Load affine.Store
        arith.Binary arith.Compare arith.Constant arith.Select bufferization.AllocTensor
        bufferization.Dealloc cf.Branch cf.CondBranch cf.Switch flow.Dispatch flow.TensorLoad
        flow.TensorSlice flow.TensorUpdate func.Call func.Return func.Yield linalg.Fill linalg.Index
        linalg.Structured memref.Alloc memref.Copy memref.Load memref.Store memref.reinterpret_cast
        scf.Condition scf.For scf.Forall scf.If scf.IndexSwitch scf.Parallel scf.While tensor.Concat
        tensor.Dim tensor.Empty tensor.Extract tensor.Insert tensor.Splat vector.Extract vector.Insert
        vector.TransferRead vector.TransferWrite vector.Load vector.Store vector.MaskedLoad
        vector.MaskedStore vector.Gather vector.Scatter affine.Parallel hal.Subspan hal.StreamSubspan
    """,
    "caption": """
        affine.DelinearizeIndex affine.LinearizeIndex affine.Parallel arith.Binary arith.Constant
        arith.Select bufferization.AllocTensor bufferization.Dealloc cf.Branch cf.CondBranch cf.Switch
        flow.Dispatch flow.TensorLoad flow.TensorSlice flow.TensorUpdate func.Call func.Return func.Yield
        hal.StreamSubspan memref.Alloc memref.Copy scf.Condition scf.If scf.IndexSwitch scf.While
        vector.Gather vector.MaskedLoad vector.MaskedStore vector.Scatter
    """,
}
"""A view's name stands for all of its ops."""


def scalar_op(name):
    """Enough of a record to look its consumers up."""
    regions = ((),) if name == "linalg.generic" or name == "linalg.fill" else ()
    result = Value(4, "%r", "index", 1, 0)
    return Op(1, name, (2, 3), ("index",) * 2, (result,), "", "", regions, (), NONE, NONE, (0,), (), "", 0, 0)


def lacking(consumer):
    found = set()
    for view in set(DECLARED.values()):
        if consumer in BY_LOWERING and view.names[0].startswith(FRONTENDS):
            continue
        names = [EXAMPLES.get(name, name) for name in view.names]
        missing = [name for name in names if not CONSUMERS[consumer](view, scalar_op(name))]
        whole = f"{view.__module__.rpartition('.')[2]}.{view.__name__}"
        found.update([whole] if missing == names else missing)
    return found


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_the_declared_ops_that_lack_a_consumer_are_the_expected_ones(consumer):
    assert lacking(consumer) == set(LACKING[consumer].split())
