"""The bufferization dialect."""

from irscope.dialects.view import OptionalOperand, OpView, T, Variadic


class AllocTensor(OpView[T]):
    names = ("bufferization.alloc_tensor",)
    dynamic_sizes = Variadic("dynamic size", "size")
    copy = OptionalOperand("copied tensor", "copy")
    size_hint = OptionalOperand("size hint", "hint")


class Dealloc(OpView[T]):
    names = ("bufferization.dealloc",)
    memrefs = Variadic("memref")
    conditions = Variadic("condition", "if")
    retained = Variadic("retained memref", "retain")
