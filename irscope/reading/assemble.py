"""Joins what MLIR parsed with the user's own text, so that names, comments and aliases are kept."""

import re
from itertools import count

from msgspec import Struct

from irscope.model.ir import NONE, ROOT, Block, Op, Piece, Value
from irscope.model.syntax import VALUE_NAME
from irscope.reading import cutting
from irscope.reading.draft import Draft
from irscope.reading.generic import RawBlock, RawOp, Tail

FILE_OP = "irscope.file"
_NAME = re.compile(VALUE_NAME)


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
    root = RawOp(FILE_OP, "", [], [], [blocks], Tail("", "", (), ()), 0, 0)
    assembler = _Assembler(parsed, kept)
    assembler.add(root, assembler.whole_file(), _Frame(NONE, (1, 1), "", 0, []), NONE, 0)
    return assembler.ops


class _Assembler:
    def __init__(self, parsed: Draft, kept: Draft) -> None:
        self.parsed, self.kept, self.text = parsed, kept, kept.text
        self.ids = count(ROOT)
        self.ops: list[Op] = []
        self.value_ids: dict[str, int] = {}
        self.block_ids: dict[str, int] = {}
        self.defined: list[str] = []
        self.claimed: set[int] = set()

    def whole_file(self) -> _Site:
        return _Site(0, 0, [], 0, 0, len(self.text), whole_file=True)

    def offset(self, line: int, column: int) -> int:
        offset = self.parsed.offset_at(line, column)
        return offset if self.parsed is self.kept else self.parsed.offset_in(self.kept, offset)

    def value_id(self, printed: str) -> int:
        if (found := self.value_ids.get(printed)) is None:
            found = self.value_ids[printed] = next(self.ids)
        return found

    def define(self, printed: str) -> int:
        self.defined.append(printed)
        return self.value_id(printed)

    def add(self, raw: RawOp, site: _Site | None, outer: _Frame, block: int, order: int) -> None:
        """Record an op and all that it holds."""
        op_id = next(self.ids)
        frame = _Frame(op_id, outer.place, outer.indent + "  ", 0, [])
        lead = ""
        if site:
            lead = self.text[outer.cursor : site.line_start]
            frame.cursor = site.line_start
            if not site.whole_file:
                frame.place = self.kept.place(site.name)
            if self.starts_line(site.line_start):
                frame.indent = self.text[site.line_start : site.start]
            elif site.top_level:
                frame.indent = ""
        successors = tuple([self.block_ids[label] for label in raw.successors])
        regions = tuple([self.add_region(region, site, frame) for region in raw.regions])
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
                tuple([self.value_id(operand) for operand in raw.operands]),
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

    def add_region(self, region: list[RawBlock], site: _Site | None, frame: _Frame) -> tuple[Block, ...]:
        outer_blocks, outer_defined = self.block_ids, self.defined
        self.block_ids, self.defined = {raw.label: next(self.ids) for raw in region}, []
        sites = [self.sites(raw, site, frame) for raw in region]
        labels = self.labels(sites, frame.cursor) if len(region) > 1 else [""]
        blocks = []
        for raw, label, block_sites in zip(region, labels, sites):
            block_id = self.block_ids[raw.label]
            arguments = [
                Value(
                    self.define(argument.name),
                    self.argument_name(argument.line, argument.column) if site else "",
                    argument.type,
                    frame.op,
                    index,
                    block_id,
                    "argument",
                )
                for index, argument in enumerate(raw.arguments)
            ]
            blocks.append(Block(block_id, label or (raw.label if blocks else ""), tuple(arguments)))
            if first := next(filter(None, block_sites), None):
                self.add_piece(frame, first.lead, block_id)
            for order, (child, child_site) in enumerate(zip(raw.ops, block_sites)):
                self.add(child, child_site, frame, block_id, order)
        # Older printers use the same names again in sibling regions.
        for printed in self.defined:
            del self.value_ids[printed]
        self.block_ids, self.defined = outer_blocks, outer_defined
        return tuple(blocks)

    def sites(self, block: RawBlock, owner: _Site | None, frame: _Frame) -> list[_Site | None]:
        """None for an op that has no text: its location is unknown, or borrowed from another op."""
        sites: list[_Site | None] = []
        previous, floor = None, frame.cursor
        for raw in block.ops:
            name = self.offset(raw.line, raw.column) if owner and raw.line else NONE
            first = self.text[name : name + 1]
            if not owner or name < floor or name in self.claimed or not (first.isalpha() or first in '"_'):
                sites.append(None)
                continue
            self.claimed.add(name)
            start, names = cutting.results_before(self.text, name, len(raw.tail.result_types), floor)
            lead, line_start = cutting.cuts_before(self.text, start, floor)
            if previous:
                previous.end = lead
            previous, floor = _Site(name, start, names, lead, line_start, None, owner.whole_file), name
            sites.append(previous)
        return sites

    def labels(self, sites: list[list[_Site | None]], floor: int) -> list[str]:
        """Each block's label. A label also ends the op before it."""
        labels, previous = [], None
        for block_sites in sites:
            written = [site for site in block_sites if site]
            found = cutting.last_label(self.text, floor, written[0].start) if written else None
            labels.append(found[1] if found else "")
            if found and previous:
                previous.end = cutting.cuts_before(self.text, found[0], floor)[0]
            if written:
                previous, floor = written[-1], written[-1].name
        return labels

    def argument_name(self, line: int, column: int) -> str:
        name = _NAME.match(self.text, self.offset(line, column)) if line else None
        return name[0] if name else ""

    def end_of(self, site: _Site, frame: _Frame) -> int:
        end = site.end
        if end is None:
            close = cutting.region_close(self.text, frame.cursor, depth=1 if frame.pieces else 0)
            end = cutting.cuts_before(self.text, close, frame.cursor)[0]
        if site.top_level and (aliases := cutting.file_level_start(self.text, frame.cursor, end)) < end:
            end = cutting.cuts_before(self.text, aliases, frame.cursor)[0]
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
