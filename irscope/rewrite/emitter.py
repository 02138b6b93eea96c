"""The part of the builder that knows no dialect's types: it places ops, copies them and computes sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from irscope.bindings.traits import traits_by_name
from irscope.dialects import linalg
from irscope.dialects.effects import has_no_effect
from irscope.ir.captures import captured_values
from irscope.ir.lexer import map_values
from irscope.ir.operation_equivalence import operation_key
from irscope.ir.ops import NONE, Op, Piece, Value
from irscope.ir.program import Program, defined_by
from irscope.ir.traits import Trait
from irscope.ir.types import shaped
from irscope.rewrite import snippets
from irscope.rewrite.insertion_point import InsertionPoint
from irscope.rewrite.matched_ops import AnyOp
from irscope.rewrite.reassociation import as_linear
from irscope.rewrite.rewriter import Rewriter
from irscope.rewrite.values import Val
from irscope.shapes.polynomial import Atom, Monomial, Size, Sizes
from irscope.support.messages import spelled_sum

if TYPE_CHECKING:
    from irscope.shapes.polynomial import SizeLike

SLOT = "irscope.slot"
ATTRIBUTES = f"{{{SLOT}}}"
"""Marks where an op's syntax takes its attribute dictionary, so that it can inherit the root's."""

_NEARBY = 24
_ARITH_OPS = {"floordiv": "floordivsi", "ceildiv": "ceildivsi", "min": "minsi", "max": "maxsi"}


class Emitter:
    def __init__(self, rewriter: Rewriter, point: InsertionPoint) -> None:
        self.rewriter, self.point, self.program = rewriter, point, rewriter.program

    def before(self, op: AnyOp | Val) -> Self:
        """A builder that inserts before an op, or before a value's producer."""
        return type(self)(self.rewriter, InsertionPoint.before(self.program, self._record(op)))

    def after(self, op: AnyOp | Val) -> Self:
        """A builder that inserts after an op, or where a value starts to exist."""
        if isinstance(op, Val) and op.op is None:
            first = self.program.ops_in(op.record.block)[0]
            return type(self)(self.rewriter, InsertionPoint.before(self.program, first))
        return type(self)(self.rewriter, InsertionPoint.after(self.program, self._record(op)))

    def without_cast_back(self) -> Self:
        """Let a replacement of another type stand, though the users go on spelling the old one."""
        self.rewriter.casts_back = False
        return self

    def without_attributes(self) -> Self:
        """Drop the discardable attributes of the ops that the step removes."""
        self.rewriter.keeps_attributes = False
        return self

    def heir(self, value: Val) -> Val:
        """Choose the new op that gets the root's discardable attributes."""
        self.rewriter.heir = value.record.op
        return value

    def set_operand(self, op: AnyOp, index: int, value: Val) -> None:
        self.rewriter.set_operand(self._record(op), index, value.record)

    def replace_uses(self, old: Val, new: Val) -> None:
        self.rewriter.replace_uses(old.record, new.record)

    def move(self, op: AnyOp | Val) -> None:
        """Move an op, or a value's producer, to where this builder inserts."""
        self.rewriter.move(self._record(op), self.point)

    def erase(self, op: AnyOp) -> None:
        self.rewriter.erase(self._record(op))

    def text(self, text: str, name: str = "v") -> Val:
        """Any op with one result, in MLIR's syntax and without `%result =`."""
        return self.emit(text, [name]).result

    def emit(self, text: str, names: Sequence[str] = (), *, reprint: bool = False) -> AnyOp:
        """Any op. Inside it, `%$name` defines a value whose name is made fresh."""
        outside: dict[Value, str] = {}

        def canonical(name: str) -> str:
            value = self.point.lookup(name) or self.point.lookup(name.removesuffix("#0"))
            return outside.setdefault(value, f"%${len(outside)}") if value else name

        module = snippets.wrapped(map_values(text, canonical), [value.type for value in outside])
        if reprint:
            snippet = snippets.parsed(
                snippets.in_custom_syntax(module, self.rewriter.tool), self.rewriter.tool
            )
        else:
            snippet = snippets.parsed(module)
            self.rewriter.snippets.append(module)
        return self._graft(snippet, list(outside), names)

    def op(
        self,
        name: str,
        operands: Sequence[Val],
        types: Sequence[object],
        attributes: Mapping[str, str] | None = None,
        names: Sequence[str] = (),
    ) -> AnyOp:
        """An op without regions, from its parts. Attributes are MLIR's text for them."""
        listed = ", ".join([*(f"{key} = {value}" for key, value in (attributes or {}).items()), SLOT])
        signature = f"({commas(value.type for value in operands)}) -> ({commas(types)})"
        return self.emit(f'"{name}"({commas(operands)}) {{{listed}}} : {signature}', names, reprint=True)

    def rebuild(self, op: AnyOp, operands: Sequence[Val], types: Sequence[object], name: str = "") -> AnyOp:
        """A copy of an op, with its attributes and regions, on other operands and with other result types."""
        record = replace(
            op.op,
            operands=tuple(value.id for value in operands),
            operand_types=tuple(value.type for value in operands),
            results=tuple(replace(old, type=str(new)) for old, new in zip(op.op.results, types, strict=True)),
        )
        used = [*record.operands, *captured_values(self.program.walk(op.op), op.op.results)]
        names = {value: self.program.values[value].name for value in used}
        inner = (value for holder in self.program.walk(op.op) for value in defined_by(holder))
        for value in (value for value in inner if value not in op.op.results):
            names.setdefault(value.id, self._spare(f"v{len(names)}"))
        text = snippets.generic_text(self.program, record, names)
        return self.emit(text, [name or op.name.rpartition(".")[2]] * len(types), reprint=True)

    def inline(
        self, op: AnyOp, arguments: Sequence[SizeLike], loop_index: Callable[[int], SizeLike] | None = None
    ) -> list[Val]:
        """Copy an op's body here, and give what it yields. `loop_index` stands in for linalg.index."""
        values = {
            old.id: (new if isinstance(new, Val) else self.index(new)).record
            for old, new in zip(op.arguments, arguments, strict=True)
            if old.use_count
        }

        def mapped_operands(inner: AnyOp) -> list[Val]:
            return [Val(self.program, values.get(value.id, value.record).id) for value in inner.operands]

        *body, terminator = op.body
        for inner in body:
            if inner.name == "linalg.index":
                dim = linalg.Index(inner.op, ()).dim
                values[inner.result.id] = self.index((loop_index or self.loop_index)(dim)).record
            elif not inner.op.text:
                copy = self.rebuild(inner, mapped_operands(inner), [result.type for result in inner.results])
                values.update((old.id, new.record) for old, new in zip(inner.results, copy.results))
            else:
                self.rewriter.copy(self.program, inner.op, self.point, values)
            if loop_index and inner.name == "affine.apply":
                values[inner.result.id] = self._composed(Val(self.program, values[inner.result.id].id)).record
        return mapped_operands(terminator)

    def _composed(self, applied: Val) -> Val:
        """Folds an affine.apply of others, which would pile up as loops are split and merged again."""
        sources = map(self.program.producer, self._record(applied).operands)
        is_chain = any(op and op.name in ("affine.apply", "arith.constant") for op in sources)
        linear = as_linear(applied.as_size()) if is_chain else None
        return applied if linear is None else self.index(linear)

    def loop_index(self, dim: int) -> Size:
        """linalg.index, inside the body of a generic."""
        # MLIR rejects this op outside a linalg op, so no snippet can supply its record.
        value = Value(1, f"%i{dim}", "index", 0, 0)
        text = (Piece(f"{value.name} = linalg.index {dim} : index\n"),)
        signature = (), (), (value,), f"dim = {dim} : i64", ""
        traits = traits_by_name("linalg.index", 0) | Trait.KNOWN_EFFECTS | Trait.SPECULATABLE
        op = Op(0, "linalg.index", *signature, (), (), NONE, NONE, (0,), text, "", 0, 0, traits=traits)
        return Size.of(self._place(Program([op]), op, {}).result)

    def constant(self, literal: object, type: object = "index") -> Val:
        """An arith.constant; one that is already in reach is used again."""
        name = f"c{literal}" if type == "index" else "cst"
        return self.text(f"arith.constant {ATTRIBUTES} {literal} : {type}", name)

    def reachable(self, value: Val) -> Val:
        """The value, or a copy here of a constant that lives in another op's region."""
        if value.constant and not self.point.in_scope(value.record):
            return self.text(f"arith.constant {ATTRIBUTES} {value.constant}", "cst")
        return value

    def dim(self, source: Val, dim: int) -> Val:
        """The dim op itself. `source.sizes[dim]` looks through producers instead."""
        return self.text(
            f"{source.shaped.kind}.dim {source}, {self.constant(dim)} : {source.type}", f"dim{dim}"
        )

    def index(self, size: SizeLike) -> Val:
        """An SSA value that holds a size."""
        size = Size.of(size)
        if size.number is not None:
            return self.constant(size.number)
        if size.value is not None:
            return Val(self.program, size.value.id)
        inputs: dict[Val, str] = {}
        expr = self._affine(size, inputs)
        if expr == "d0":
            return next(iter(inputs))
        applied = f"affine_map<({commas(inputs.values())}) -> ({expr})>({commas(inputs)})"
        return self.text(f"affine.apply {applied} {ATTRIBUTES}", "n")

    def listed(self, sizes: Iterable[SizeLike]) -> str:
        """`[1, %n]`: numbers as literals, and the rest as values."""
        return f"[{commas(size.number if size.is_static else self.index(size) for size in Sizes(sizes))}]"

    def _affine(self, size: Size, inputs: dict[Val, str]) -> str:
        def term(atoms: Monomial) -> str:
            if not atoms:
                return ""
            if len(atoms) == 1 and atoms[0].is_affine:
                top, bottom = atoms[0].operands
                return f"(({self._affine(top, inputs)}) {atoms[0].kind} {bottom})"
            value = reduce(
                lambda a, b: self.text(f"arith.muli {a}, {b} : index", "n"), map(self._atom, atoms)
            )
            return inputs.setdefault(value, f"d{len(inputs)}")

        return spelled_sum([(term(atoms), factor) for atoms, factor in size.terms])

    def _atom(self, atom: Atom) -> Val:
        if atom.leaf:
            value = Val(self.program, atom.leaf.value.id)
            return value if atom.leaf.dim is None else self.dim(value, atom.leaf.dim)
        if atom.is_affine:
            return self.index(Size([((atom,), 1)]))
        left, right = map(self.index, atom.operands)
        return self.text(f"arith.{_ARITH_OPS.get(atom.kind, 'remsi')} {left}, {right} : index", "n")

    def _spare(self, stem: str) -> str:
        """A name to define in a snippet. The user's names may begin with `$` too."""
        return self._spare(f"{stem}_") if self.point.lookup(f"%${stem}") else f"%${stem}"

    def _record(self, op: AnyOp | Val) -> Op:
        return self.program.ops[op.record.op if isinstance(op, Val) else op.op.id]

    def _graft(self, snippet: Program, outside: list[Value], names: Sequence[str]) -> AnyOp:
        [function] = snippet.functions()
        *written, _ = snippet.children(function)
        if len(written) != 1:
            raise ValueError(f"the builder takes one op at a time, not {len(written)}")
        [op] = written
        stems = [*names, *[names[-1] if names else op.name.rpartition(".")[2]] * len(op.results)]
        stems = [stem if stem not in stems[:at] else f"{stem}_{at}" for at, stem in enumerate(stems)]
        results = tuple(replace(result, name=f"%${stem}") for result, stem in zip(op.results, stems))
        if results:
            first = op.text[0].text.lstrip()
            first = first.partition(" = ")[2] if first.startswith("%") else first
            head = f"{op.indent}{commas(result.name for result in results)} = {first}"
            op = replace(op, results=results, text=(replace(op.text[0], text=head), *op.text[1:]))
        values = {argument.id: value for argument, value in zip(function.blocks[0].arguments, outside)}
        return self._place(snippet, op, values)

    def _place(self, source: Program, op: Op, values: dict[int, Value]) -> AnyOp:
        """Copy an op here, unless a scalar that it would compute is already in reach."""
        if len(op.results) == 1 and not op.regions and not shaped(op.result.type) and has_no_effect(op):
            operands = tuple(values[operand].id for operand in op.operands)
            for other in self._candidates(op, operands):
                is_same = other.name == op.name and other.operands == operands and _key(other) == _key(op)
                if is_same and other.result.name and self.point.follows(other):
                    return AnyOp(self.program, other)
        return AnyOp(self.program, self.rewriter.copy(source, op, self.point, values))

    def _candidates(self, op: Op, operands: tuple[int, ...]) -> Iterator[Op]:
        if operands:
            yield from self.program.users(min(operands, key=self.program.use_count))
            return
        # A loop index belongs to the innermost linalg op only.
        for point in [self.point] if op.name == "linalg.index" else self.point.outward():
            ops, index = self.program.ops_in(point.block), point.index
            yield from (*ops[:_NEARBY], *ops[max(index - _NEARBY, 0) : index])
        if op.name == "arith.constant" and (named := self.point.lookup(op.result.name.replace("$", ""))):
            yield self.program.ops[named.op]


def _key(op: Op) -> object:
    return operation_key(replace(op, attributes=op.attributes.replace(SLOT, "")))


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
