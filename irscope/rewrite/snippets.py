"""Has MLIR read a single op, apart from its file. Values from outside it are called `%$0`, `%$1`, ..."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from irscope.bindings.context import context, ir, new_context
from irscope.bindings.parse import Rejected, is_missing_from_its_dialect, parser_errors, tool_output
from irscope.ir.captures import captured_values
from irscope.ir.operation_equivalence import numbering, operation_key
from irscope.ir.ops import NONE, Op, Value
from irscope.ir.program import Program
from irscope.loading.load import load_text
from irscope.parser.distinct import number_tags, with_own_numbers
from irscope.parser.large_constants import LARGE
from irscope.parser.source_map import Draft
from irscope.rewrite.refusal import refuse
from irscope.support.errors import UserError

_KEPT = 8192
_faults: dict[Hashable, str | None] = {}


def wrapped(text: str, outside_types: Sequence[str]) -> str:
    arguments = ", ".join(f"%${index}: {spelled}" for index, spelled in enumerate(outside_types))
    return f"func.func @snippet({arguments}) {{\n{text}\nreturn\n}}\n"


@lru_cache(maxsize=2048)
def parsed(module: str, tool: str | None = None) -> Program:
    """A wrapped op as records. It need not be valid."""
    try:
        loaded = load_text(module, "snippet", opt=tool)
    except UserError as error:
        raise _unreadable(module, str(error)) from None
    if unknown := loaded.program.root.blocks[0].arguments:
        raise _unreadable(module, f"there is no value {unknown[0].name}")
    if loaded.program.opaque_count:
        require_readable((module,), tool)
        raise _unreadable(module, _fault(module))
    for op in loaded.program.walk():
        if op.objection and op.has_error:
            raise _unreadable(module, op.objection.message)
    if loaded.weights:
        raise ValueError(f"a step cannot write a literal of {LARGE} characters or more")
    return loaded.program


def _unreadable(module: str, cause: str | None) -> ValueError:
    return ValueError(f"MLIR cannot read the op that the pattern wrote: {cause}\n{module}")


@lru_cache(maxsize=2048)
def require_readable(modules: tuple[str, ...], tool: str | None) -> None:
    """Refuse unless the user's tool can parse these wrapped ops. It may be of another version."""
    if tool and modules:
        text = "".join(f"module {{\n{module}}}\n" for module in modules)
        for error in parser_errors(text, tool):
            refuse(f"{tool} cannot read an op that it writes: {error.message}")


@lru_cache(maxsize=2048)
def in_custom_syntax(module: str, tool: str | None) -> str:
    """As the user's tool or MLIR prints it. An invalid op has no custom syntax, and stays as it is."""
    draft = Draft(module)
    tagged = draft.edited(number_tags(draft)).text
    try:
        if tool:
            return with_own_numbers(tool_output(tagged.encode(), tool, ["--mlir-print-local-scope"]))
        # The ops live only as long as their module is held. A context renames a resource that it has met.
        held = ir.Module.parse(tagged, new_context() if "dense_resource<" in module else context())
    except (ir.MLIRError, Rejected):
        return module
    return with_own_numbers(f"{held.body.operations[0].operation.get_asm(use_local_scope=True)}\n")


def fault_of(program: Program, op: Op) -> str | None:
    """What MLIR's verifier says of this op, taken alone."""
    if op.regions and op.name.startswith("linalg.") and is_missing_from_its_dialect(op.name):
        # Only the user's older tool knows this op, so today's verifier has nothing to say of it.
        return None
    # A model repeats its layers, and spelling an op out costs more than the verifier's cached answer.
    key = operation_key(op, bodies=program, values=numbering(program))
    if key not in _faults:
        if len(_faults) >= _KEPT:
            _faults.clear()
        _faults[key] = _fault_alone(program, op)
    return _faults[key]


def _fault_alone(program: Program, op: Op) -> str | None:
    if op.name == "tensor.parallel_insert_slice":
        # It cannot stand alone, and obeys the rules of the op that can.
        op = replace(
            op, name="tensor.insert_slice", results=(Value(NONE, "", op.operand_types[1], op.id, 0),)
        )
    outside = captured_values(program.walk(op), op.results)
    text = generic_text(program, op, {value: f"%${index}" for index, value in enumerate(outside)})
    # Symbols and resources cannot be looked up apart from the file.
    if op.regions and ("= @" in text or "dense_resource<" in text):
        return None
    return _fault(wrapped(text, [program.values[value].type for value in outside]))


def _fault(module: str) -> str | None:
    try:
        ir.Module.parse(module, context())
    except ir.MLIRError as error:
        return str(error.error_diagnostics[0].message)
    return None


def generic_text(program: Program, op: Op, names: dict[int, str], indent: str = "") -> str:
    """An op in generic form, without result names. `names` spells the outside values and gains the rest."""

    def define(value: int) -> str:
        return names.setdefault(value, f"%$v{len(names)}")

    regions = []
    for region in op.regions:
        lines = []
        for place, block in enumerate(region):
            arguments = ", ".join(f"{define(value.id)}: {value.type}" for value in block.arguments)
            lines.append(f"{indent}^bb{place}({arguments}):\n")
            for child in program.ops_in(block.id):
                head = ", ".join(define(result.id) for result in child.results)
                body = generic_text(program, child, names, indent + "  ")
                lines.append(f"{indent}  {head}{' = ' if head else ''}{body}\n")
        regions.append(f"{{\n{''.join(lines)}{indent}}}")
    siblings = [block.id for block in program.ops[op.parent].blocks] if op.successors else []
    successors = ", ".join(f"^bb{siblings.index(block)}" for block in op.successors)
    return "".join(
        (
            f'"{op.name}"({", ".join(map(define, op.operands))})',
            f"[{successors}]" if successors else "",
            f" <{{{op.properties}}}>" if op.properties else "",
            f" ({', '.join(regions)})" if regions else "",
            f" {{{op.attributes}}}" if op.attributes else "",
            f" : ({', '.join(op.operand_types)}) -> ({', '.join(result.type for result in op.results)})",
        )
    )
