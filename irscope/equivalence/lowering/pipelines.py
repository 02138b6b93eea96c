"""Has the bundled iree-opt lower isolated ops. It is a process of its own, so a crash is only a reason."""

import re
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from irscope.bindings.opt_tool import bundled_opt, execute
from irscope.bindings.parse import Rejected
from irscope.dialects.frontends.common import is_frontend
from irscope.interpreter.faults import TooLarge, Unsupported
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.parser.records import parse_valid
from irscope.parser.source_map import Draft

_STABLEHLO = (
    "func.func(chlo-legalize-to-stablehlo,iree-stablehlo-legalize-control-flow,iree-stablehlo-to-linalg-ext),"
    "iree-stablehlo-to-iree-input,convert-shape-to-std,reconcile-unrealized-casts,func.func(canonicalize)",
    "iree-stablehlo-input-transformation-pipeline",
)
_PIPELINES = {
    "stablehlo": _STABLEHLO,
    "chlo": _STABLEHLO,
    "tosa": (
        "func.func(tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor,cse)",
        "iree-tosa-input-transformation-pipeline",
    ),
    "torch": (
        "torch-backend-to-linalg-on-tensors-backend-pipeline",
        "func.func(torch-decompose-complex-ops),torch-backend-to-linalg-on-tensors-backend-pipeline",
    ),
}
"""The second, which decomposes ops into others of their dialect, is for those that the first leaves."""
_FLAGS = ("--mlir-disable-threading", "--mlir-print-ir-after-all", "--mlir-print-ir-after-change")
_FUNCTION = re.compile(r"func\.func @op(\d+)\(")
_NAME = re.compile(r'= "?((?:stablehlo|chlo|tosa|torch)\.[\w.]+)')
_PLACE = re.compile(r"<stdin>:\d+:\d+: error: ")
_MOST_REMEMBERED = 4096


class Lowering(NamedTuple):
    program: Program
    function: Op
    by_way_of: frozenset[str]
    """The ops of its own dialect that it was turned into on the way."""


_remembered: dict[str, Lowering | str] = {}
"""By the isolated op's text. A string says why it has none."""


def lowerings(ops: Mapping[str, Op], deadline: float) -> dict[str, Lowering]:
    """`ops` has an op for each isolated text. Raises Stopped, with the first that cannot be lowered."""
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    wanted: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for text, op in ops.items():
        if text not in _remembered:
            wanted[_PIPELINES.get(op.name.partition(".")[0], _PIPELINES["torch"])].append(text)
    for pipelines, texts in wanted.items():
        _lower(texts, pipelines, deadline)
    found = {}
    for text, op in ops.items():
        if isinstance(lowering := _remembered[text], str):
            raise Unsupported(lowering, op)
        found[text] = lowering
    return found


def _lower(texts: list[str], pipelines: tuple[str, ...], deadline: float) -> None:
    """All in one run. One that fails is halved, since it does not say whose fault that is."""
    found = _run(texts, pipelines[0], deadline)
    if isinstance(found, str) and len(texts) > 1:
        _lower(texts[: len(texts) // 2], pipelines, deadline)
        _lower(texts[len(texts) // 2 :], pipelines, deadline)
        return
    _remembered.update(zip(texts, [found] if isinstance(found, str) else found))
    if pipelines[1:] and (left := [text for text in texts if isinstance(_remembered[text], str)]):
        for text in left:
            del _remembered[text]
        _lower(left, pipelines[1:], deadline)


def _run(texts: list[str], pipeline: str, deadline: float) -> list[Lowering | str] | str:
    source = "".join(f"func.func @op{number}{text}" for number, text in enumerate(texts))
    flags = (*_FLAGS, f"--pass-pipeline=builtin.module({pipeline})")
    run = execute([bundled_opt(), *flags], source.encode(), max(deadline - time.monotonic(), 1))
    if run.stopped or time.monotonic() > deadline:
        raise TooLarge("lowering the ops to linalg took more than the time of a check")
    if run.returncode:
        return f"its bundled lowering {_PLACE.sub('', run.ending())[:200]}"
    try:
        program = parse_valid(Draft(run.stdout.decode()), None).program
    except Rejected as rejected:
        return f"its bundled lowering gives IR that cannot be read: {rejected}"
    seen: defaultdict[int, set[str]] = defaultdict(set)
    _, *dumps = _FUNCTION.split(run.messages)
    for number, dump in zip(dumps[::2], dumps[1::2]):
        seen[int(number)].update(_NAME.findall(dump))
    return [_lowering(program, number, seen[number]) for number in range(len(texts))]


def _lowering(program: Program, number: int, seen: set[str]) -> Lowering | str:
    function = program.with_symbol(f"op{number}")[0]
    for op in program.walk(function):
        if is_frontend(op) or op.name == "builtin.unrealized_conversion_cast":
            return f"its bundled lowering leaves a {op.name}"
        if op.successors or op.name.startswith(("ml_program.", "func.call")):
            return f"its bundled lowering needs a {op.name}"
    return Lowering(program, function, frozenset(seen))
