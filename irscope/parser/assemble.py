"""Joins what MLIR parsed with the user's own text, so that names, comments and aliases are kept."""

from collections import defaultdict
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from irscope.ir.lexer import VALUE_NAME
from irscope.ir.ops import NONE, ROOT, Block, Op, Piece, Value
from irscope.parser import op_spans
from irscope.parser.generic_form import RawBlock, RawOp
from irscope.parser.source_map import Draft, Unparsable
from irscope.support.lazy_regex import regex

FILE_OP = "irscope.file"
_NAME = regex(VALUE_NAME)
_PLAIN_START = regex(rf'([ \t]*)(?:({VALUE_NAME}) = )?(?=[A-Za-z"_])')
_CLOSING_LINE = regex(r"[ \t]*\}")


class _Site(Struct, gc=False):
    """Where an op stands in the kept text."""

    name: int
    start: int
    result_names: list[str]
    lead: int
    """Where the comments above it start."""
    line_start: int
    end: int | None = None
    """Known when another op or a label follows; otherwise the region's closing brace ends it."""
    top_level: bool = False
    whole_file: bool = False
    place: tuple[int, int] | None = None
    """Set if the op is plain: it starts its line, and has at most one result."""


class _Frame(Struct, gc=False):
    """What an op hands down to those it holds."""

    op: int
    place: tuple[int, int]
    indent: str
    cursor: int
    """How much of the text has been given to an op."""
    pieces: list[Piece]


def assemble(top: RawOp, parsed: Draft, kept: Draft, *, wrapped: bool = False) -> list[Op]:
    """The records of a file, each after those it holds.

    MLIR read `parsed`, a draft derived from `kept`; the ops take their text from `kept`. An op that
    exists only in `parsed` must have an unknown location. If `wrapped`, a function that exists only
    there holds all the written ops, and its body becomes the file's.
    """
    module_is_implied = top.line == 0 and top.regions[0]
    blocks = top.regions[0] if module_is_implied else [RawBlock("", [], [top])]
    if wrapped:
        blocks = blocks[0].ops[0].regions[0]
    root = RawOp(FILE_OP, "", [], [], [blocks])
    assembler = _Assembler(parsed, kept)
    whole_file = _Site(0, 0, [], 0, 0, len(kept.text), whole_file=True)
    assembler.add(root, whole_file, _Frame(NONE, (1, 1), "", 0, []), NONE, 0)
    # The parser binds a use to a later definition anywhere, and the printer's name for it is out of scope.
    if unbound := set(assembler.value_ids.values()):
        user = next(op for op in assembler.ops if not unbound.isdisjoint(op.operands))
        message = f"{user.name} uses a value from inside another op: check the braces"
        raise Unparsable(kept.original, kept.original.offset_at(user.line, 1), message)
    return assembler.ops


def as_one_op(kept: Draft) -> list[Op]:
    """The records of a file that cannot be divided into ops: one opaque op holds all of its text."""
    block, line = Block(ROOT + 1, "", ()), kept.place(0)[0]
    pieces = (Piece("", line, block.id),)
    root = Op(ROOT, FILE_OP, (), (), (), "", "", ((block,),), (), NONE, NONE, (0,), pieces, "", 1, 1)
    text = (Piece(kept.text.removesuffix("\n") + "\n", line),)
    whole = replace(root, id=ROOT + 2, name="irscope.text", regions=(), parent=ROOT, block=block.id)
    return [replace(whole, text=text, line=line, opaque=True), root]


class _Assembler:
    def __init__(self, parsed: Draft, kept: Draft) -> None:
        self.parsed, self.kept, self.text = parsed, kept, kept.text
        self.ids = count(ROOT)
        self.ops: list[Op] = []
        self.value_ids: defaultdict[str, int] = defaultdict(self.ids.__next__)
        """By the printer's names. A value gets its id where it is first named, which may be at a use."""
        self.block_ids: dict[str, int] = {}
        self.defined: list[str] = []
        self.claimed: set[int] = set()
        self.after_comment = op_spans.starts_after_comments(self.text)
        self.places_agree = parsed is kept.original and self.text.isascii()

    def offset(self, line: int, column: int) -> int:
        if self.places_agree:
            return self.parsed.line_starts[line - 1] + column - 1
        return self.parsed.offset_in(self.kept, self.parsed.offset_at(line, column))

    def define(self, printed: str) -> int:
        self.defined.append(printed)
        return self.value_ids[printed]

    def add(self, raw: RawOp, site: _Site | None, outer: _Frame, block: int, order: int) -> None:
        """Record an op and all that it holds."""
        op_id = next(self.ids)
        frame = _Frame(op_id, outer.place, outer.indent + "  ", 0, [])
        lead = ""
        if site:
            lead = self.text[outer.cursor : site.line_start]
            frame.cursor = site.line_start
            if not site.whole_file:
                frame.place = site.place or self.kept.place(site.name)
            if self.starts_line(site.line_start):
                frame.indent = self.text[site.line_start : site.start]
            elif site.top_level:
                frame.indent = ""
        operands = tuple(map(self.value_ids.__getitem__, raw.operands))
        successors = tuple(map(self.block_ids.__getitem__, raw.successors))
        regions = tuple([self.add_region(raw.name, region, site, frame) for region in raw.regions])
        if site:
            self.add_piece(frame, self.end_of(site, frame), NONE)
            outer.cursor = frame.cursor
        tail = raw.tail
        names = site.result_names if site else [""] * len(tail.result_types)
        single = len(names) == 1
        results = [
            Value(self.define(raw.result if single else f"{raw.result}#{index}"), name, kind, op_id, index)
            for index, (name, kind) in enumerate(zip(names, tail.result_types))
        ]
        self.ops.append(
            Op(
                op_id,
                raw.name,
                operands,
                tail.operand_types,
                tuple(results),
                tail.properties,
                tail.attributes,
                regions,
                successors,
                outer.op,
                block,
                (order,),
                tuple(frame.pieces),
                lead,
                *frame.place,
            )
        )

    def add_plain(self, raw: RawOp, site: _Site, outer: _Frame, block: int, order: int) -> bool:
        """A short cut for `add`, for an op with no regions that has its lines to itself. Most are such."""
        text, place = self.text, site.place
        if not place or raw.regions or raw.successors or site.top_level:
            return False
        end = site.end or text.find("\n", site.name) + 1
        own = text[site.line_start : end]
        if own[-1:] != "\n" or not (
            site.end or (_CLOSING_LINE.match(text, end) and "{" not in own and "}" not in own)
        ):
            return False
        op_id, tail = next(self.ids), raw.tail
        results: tuple[Value, ...] = ()
        if site.result_names:
            results = (Value(self.define(raw.result), site.result_names[0], tail.result_types[0], op_id, 0),)
        operands = tuple(map(self.value_ids.__getitem__, raw.operands))
        lead, outer.cursor = text[outer.cursor : site.line_start], end
        signature = (operands, tail.operand_types, results, tail.properties, tail.attributes)
        pieces = (Piece(own, place[0]),)
        self.ops.append(
            Op(op_id, raw.name, *signature, (), (), outer.op, block, (order,), pieces, lead, *place)
        )
        return True

    def add_region(
        self, owner: str, region: list[RawBlock], site: _Site | None, frame: _Frame
    ) -> tuple[Block, ...]:
        outer_blocks, outer_defined = self.block_ids, self.defined
        self.block_ids, self.defined = {raw.label: next(self.ids) for raw in region}, []
        sites = [self.sites(raw, site, frame) for raw in region]
        labels = self.labels(sites, frame.cursor) if len(region) > 1 else [""]
        blocks: list[Block] = []
        for raw, label, block_sites in zip(region, labels, sites):
            block_id = self.block_ids[raw.label]
            # A named op's unwritten body takes its arguments' locations from the operands.
            is_implied = not site or (owner.startswith("linalg.") and raw.ops and not any(block_sites))
            arguments = []
            for index, (printed, kind, line, column) in enumerate(raw.arguments):
                value_id, name = self.define(printed), "" if is_implied else self.argument_name(line, column)
                arguments.append(Value(value_id, name, kind, frame.op, index, block_id, "argument"))
            blocks.append(Block(block_id, label or (raw.label if blocks else ""), tuple(arguments)))
            if first := next(filter(None, block_sites), None):
                self.add_piece(frame, first.lead, block_id)
            for order, (child, child_site) in enumerate(zip(raw.ops, block_sites)):
                if not (child_site and self.add_plain(child, child_site, frame, block_id, order)):
                    self.add(child, child_site, frame, block_id, order)
        # Older printers use the same names again in sibling regions.
        for printed in self.defined:
            del self.value_ids[printed]
        self.block_ids, self.defined = outer_blocks, outer_defined
        return tuple(blocks)

    def sites(self, block: RawBlock, owner: _Site | None, frame: _Frame) -> list[_Site | None]:
        """None for an op that has no text: its location is unknown, or borrowed from another op."""
        if not owner:
            return [None] * len(block.ops)
        sites: list[_Site | None] = []
        previous, floor = None, frame.cursor
        for raw in block.ops:
            name = self.offset(raw.line, raw.column) if raw.line else NONE
            site = self.site(raw, name, floor) if name >= floor and name not in self.claimed else None
            sites.append(site)
            if site:
                self.claimed.add(name)
                site.top_level = owner.whole_file
                if previous:
                    previous.end = site.lead
                previous, floor = site, name
        return sites

    def site(self, raw: RawOp, name: int, floor: int) -> _Site | None:
        text, count = self.text, len(raw.tail.result_types)
        line_start = text.rfind("\n", 0, name) + 1
        plain = _PLAIN_START.match(text, line_start)
        if plain and plain.end() == name and line_start >= floor and count == bool(plain[2]):
            lead = line_start
            if line_start in self.after_comment:
                lead = op_spans.cuts_before(text, line_start, floor)[0]
            place = (raw.line, raw.column) if self.places_agree else self.kept.place(name)
            return _Site(name, plain.end(1), [plain[2]] * count, lead, line_start, None, False, False, place)
        first = text[name : name + 1]
        if not (first.isalpha() or first in '"_'):
            return None
        start, names = op_spans.results_before(text, name, count, floor)
        return _Site(name, start, names, *op_spans.cuts_before(text, start, floor))

    def labels(self, sites: list[list[_Site | None]], floor: int) -> list[str]:
        """Each block's label. A label also ends the op before it."""
        labels, previous = [], None
        for block_sites in sites:
            written = [site for site in block_sites if site]
            found = op_spans.last_label(self.text, floor, written[0].start) if written else None
            labels.append(found[1] if found else "")
            if found and previous:
                previous.end = op_spans.cuts_before(self.text, found[0], floor)[0]
            if written:
                previous, floor = written[-1], written[-1].name
        return labels

    def argument_name(self, line: int, column: int) -> str:
        name = _NAME.match(self.text, self.offset(line, column)) if line else None
        return name[0] if name else ""

    def end_of(self, site: _Site, frame: _Frame) -> int:
        end = site.end
        if end is None:
            close = op_spans.region_close(self.text, frame.cursor, depth=1 if frame.pieces else 0)
            end = op_spans.cuts_before(self.text, close, frame.cursor)[0]
        if site.top_level and (aliases := op_spans.file_level_start(self.text, frame.cursor, end)) < end:
            end = op_spans.cuts_before(self.text, aliases, frame.cursor)[0]
        return end

    def starts_line(self, offset: int) -> bool:
        return offset == 0 or self.text[offset - 1] == "\n"

    def add_piece(self, frame: _Frame, end: int, block: int) -> None:
        """Give an op the text up to `end`, as whole lines: ops that share a line get one each."""
        start, frame.cursor = frame.cursor, end
        text = self.text[start:end]
        if text and not self.starts_line(start):
            text = frame.indent + text
        if text and text[-1] != "\n":
            text = text.rstrip() + "\n" if text.strip() else ""
        frame.pieces.append(Piece(text, self.kept.place(start)[0], block))
