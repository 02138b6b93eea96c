"""The sizes that are operands in form but constants in fact."""

from irscope.ir.program import Program


def constant(program: Program, value: int) -> int | None:
    producer = program.producer(value)
    if producer and producer.name in ("arith.constant", "index.constant") and producer.result.type == "index":
        return next(iter(producer.integers("value")), None)
    return None
