"""Structured linalg ops. A named one is read as a generic is, by its maps and its body."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import z3

from irscope.dialects import linalg
from irscope.ir.affine import AffineMap, Dim
from irscope.ir.attributes import flags
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.ir.types import is_memref
from irscope.prover.dialects.affine import evaluated
from irscope.prover.dialects.destinations import contents, delivered, require_apart
from irscope.prover.encoder import Encoder, Fold
from irscope.prover.outcome import NotModelled
from irscope.prover.registry import encodes
from irscope.prover.scalars import sort_of
from irscope.prover.terms import TRUE, Int, all_of, is_true, known, number
from irscope.prover.values import Element, Index, MemRef, Symbolic, Tensor, chosen

_NAMES = """generic map reduce transpose broadcast fill copy contract elementwise
    add sub mul div div_unsigned max min powf select abs ceil floor negf exp log reciprocal round sqrt rsqrt
    square tanh erf dot matvec vecmat matmul mmt4d batch_matvec batch_vecmat batch_matmul batch_mmt4d
    batch_reduce_matmul quantized_matmul quantized_batch_matmul conv_1d conv_2d conv_3d conv_1d_nwc_wcf
    conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw conv_2d_nhwc_hwcf_q
    conv_2d_nhwc_fhwc_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_3d_ndhwc_dhwcf conv_3d_ncdhw_fcdhw
    depthwise_conv_1d_nwc_wc depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nchw_chw
    depthwise_conv_2d_nhwc_hwcm pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_min pooling_nchw_sum
    pooling_nchw_max pooling_nwc_sum pooling_nwc_max pooling_ncw_sum pooling_ncw_max"""
_IN_MAPS = ("indexing_maps", "iterator_types", "strides", "dilations", "dimensions", "permutation")
_IN_BODY = ("cast", "kind")
_EXACT_NAMES = "addi muli andi ori xori maxsi minsi maxui minui maximumf minimumf"
_EXACT = tuple(f"arith.{name}" for name in _EXACT_NAMES.split())
_INEXACT = ("arith.addf", "arith.mulf", "arith.maxnumf", "arith.minnumf")


@encodes("linalg.index", reads=("dim",))
def index(e: Encoder, op: Op, operands: Sequence[Any]) -> Element:
    return Element(e.loops[linalg.Index(op, operands).dim])


@encodes(*(f"linalg.{name}" for name in _NAMES.split()), reads=(*_IN_MAPS, *_IN_BODY, "doc", "library_call"))
def structured(e: Encoder, op: Op, operands: Sequence[Any]) -> list[Symbolic]:
    view = linalg.Structured(op, operands)
    maps = view.indexing_maps
    if not maps or len(maps) != len(operands) or any(each.symbols for each in maps):
        raise NotModelled("attribute", "indexing_maps")
    nest = _Nest(e, view, maps)
    return delivered(e, view.inits, [nest.result(place) for place in range(len(view.inits))])


class _Nest:
    def __init__(self, e: Encoder, view: linalg.Structured[Any], maps: Sequence[AffineMap]) -> None:
        self.e, self.op, self.maps, self.first_init = e, view.op, maps, len(view.inputs)
        self.operands = [contents(e, operand) for operand in view.operands]
        self.sizes = self._loop_sizes()
        self.kept = self._kept_loops(view.iterator_types)
        self.reduced = [loop for loop in range(len(self.sizes)) if loop not in self.kept]
        self._require_no_overlap(view)
        self.here = e.branch(TRUE)
        self.types = [value.type for value in self.op.blocks[0].arguments[-len(view.inits) :]]
        self.once = e.at_every(self.sizes, self._iteration, self._probe)
        runs_once = all(known(e.math.normal(self.sizes[loop])) == 1 for loop in self.reduced)
        e.problem.has_single_steps |= runs_once and bool(self.reduced)
        is_direct = not self.reduced or (runs_once and e.problem.inlines_single_steps)
        self.functions = None if is_direct else self._fold()

    def _loop_sizes(self) -> list[Int]:
        sizes: dict[int, Int] = {}
        for mapping, operand in zip(self.maps, self.operands):
            for result, size in zip(mapping.results, operand.sizes, strict=True):
                if isinstance(result, Dim):
                    self.e.require_equal(sizes.setdefault(result.position, size), size)
        return [sizes[loop] for loop in range(self.maps[0].dims)]

    def _kept_loops(self, iterators: Sequence[str]) -> list[int]:
        """Those that index the results. Each result must have them all."""
        found = set()
        for mapping in self.maps[self.first_init :]:
            loops = [result for result in mapping.results if not isinstance(result, int)]
            if not all(isinstance(loop, Dim) for loop in loops):
                raise NotModelled("attribute", "indexing_maps")
            found.add(frozenset(loop.position for loop in loops if isinstance(loop, Dim)))
        if len(found) != 1:
            raise NotModelled("attribute", "indexing_maps")
        kept = found.pop()
        for loop, kind in enumerate(iterators):
            if kind != "reduction" and loop not in kept and known(self.sizes[loop]) != 1:
                raise NotModelled("attribute", "iterator_types")
        return sorted(kept)

    def _require_no_overlap(self, view: linalg.Structured[Any]) -> None:
        inner = [op for top in self.e.program.children(self.op) for op in self.e.program.walk(top)]
        for place, dest in enumerate(view.inits, self.first_init):
            if isinstance(dest, MemRef) and any(is_memref(text) for op in inner for text in op.operand_types):
                raise NotModelled("op", self.op.name)
            for at, other in enumerate(view.operands[:place]):
                is_aligned = at < self.first_init and self.maps[at] == self.maps[place] and not self.reduced
                require_apart(self.e, other, dest, may_be_in_place=is_aligned)

    def _place(self, e: Encoder, place: int, loops: Index) -> Index:
        results = self.maps[place].results
        index = [evaluated(e, result, loops) for result in results]
        for result, at, size in zip(results, index, self.operands[place].sizes):
            if not isinstance(result, Dim):
                e.require(e.math.inside([at], [size]))
        return index

    def _read(self, e: Encoder, loops: Index, places: range) -> list[Element]:
        return [self.operands[place].at(self._place(e, place, loops)) for place in places]

    def _inputs(self, e: Encoder, loops: Index) -> list[Element]:
        return self._read(e, loops, range(self.first_init))

    def _inits(self, e: Encoder, loops: Index) -> list[Element]:
        return self._read(e, loops, range(self.first_init, len(self.operands)))

    def _body(self, e: Encoder, loops: Index, arguments: list[Element]) -> list[Element]:
        e.loops, block = loops, self.op.blocks[0]
        # The body of a linalg.map may have no argument for its init.
        return e.run(block, arguments[: len(block.arguments)])

    def _unknown(self, type_text: str) -> Element:
        return Element(
            self.e.math.fresh("any", sort_of(type_text)), self.e.math.fresh("defined", z3.BoolSort())
        )

    def _probe(self, e: Encoder, loops: Index) -> list[Element]:
        for place in range(len(self.operands)):
            self._place(e, place, loops)
        return self._body(e, loops, [self._unknown(value.type) for value in self.op.blocks[0].arguments])

    def _iteration(self, e: Encoder, loops: Index) -> list[Element]:
        """In a reduction that is more than one step, its results mean nothing, but its requirements do."""
        accumulators = self._inits(e, loops)
        if any(known(e.math.normal(self.sizes[loop])) != 1 for loop in self.reduced):
            accumulators = [*map(self._unknown, self.types)]
        return self._body(e, loops, self._inputs(e, loops) + accumulators)

    def _loops(self, kept: Index, reduced: Index = ()) -> list[Int]:
        values = dict(zip(self.kept, kept)) | dict(zip(self.reduced, reduced))
        return [values.get(loop, number(0)) for loop in range(len(self.sizes))]

    def _quiet(self) -> Encoder:
        inner = self.here.branch(TRUE)
        inner.role = "ignore"
        return inner

    def _fold(self) -> list[tuple[Any, Any]]:
        """For each result, the functions that stand for its term and for whether it is defined."""
        math, domain = self.e.math, [z3.IntSort()] * len(self.kept)

        def init(kept: Index) -> list[Element]:
            return self._inits(self._quiet(), self._loops(kept))

        def step(
            kept: Index, reduced: Index, accumulators: list[Element], is_plain: bool = False
        ) -> list[Element]:
            inner, loops = (
                replace(self._quiet(), takes_fastmath_freedoms=not is_plain),
                self._loops(kept, reduced),
            )
            return self._body(inner, loops, self._inputs(inner, loops) + accumulators)

        kept, reduced = ([math.fresh("i") for _ in loops] for loops in (self.kept, self.reduced))
        samples = init(kept) + step(
            kept, reduced, [Element(math.fresh("acc", sort_of(t))) for t in self.types]
        )
        is_defined = all(is_true(sample.defined) for sample in samples)
        defined = [
            None if is_defined else z3.Function(math.name("defined"), *domain, z3.BoolSort())
            for _ in self.types
        ]
        sizes = tuple(self.sizes[loop] for loop in self.reduced)
        combiners = _combiners(self.e.program, self.op, len(self.types))
        body = self.e.program.walk(self.op)
        rules_out = flags(combiners[0].attribute("fastmath")) if len(combiners) == 1 else frozenset()
        fold = Fold(
            sizes,
            init,
            step,
            partial(step, is_plain=True),
            defined,
            ("exact" if all(each.name in _EXACT for each in combiners) else "inexact") if combiners else None,
            tuple(sorted(rules_out & {"nnan", "ninf"})),
            has_nsz=any("nsz" in flags(each.attribute("fastmath")) for each in body),
        )
        names = [math.name("fold") for _ in self.types]
        self.e.problem.folds.update({name: (fold, place) for place, name in enumerate(names)})
        terms = [z3.Function(name, *domain, sort_of(text)) for name, text in zip(names, self.types)]
        return list(zip(terms, defined))

    def result(self, place: int) -> Tensor:
        init, results = self.operands[self.first_init + place], self.maps[self.first_init + place].results

        def computed(kept: Index) -> Element:
            if self.functions is None:
                return self.once(self._loops(kept))[place]
            term, defined = self.functions[place]
            return Element(term(*kept), TRUE if defined is None else defined(*kept))

        def at(index: Index) -> Element:
            values = {result.position: at for result, at in zip(results, index) if isinstance(result, Dim)}
            kept = [values[loop] for loop in self.kept]
            # A map with a constant, or with a loop twice, writes only some of the elements.
            written = (evaluated(self.e, result, self._loops(kept)) for result in results)
            is_written = all_of(map(self.e.math.equal, written, index))
            return chosen(is_written, partial(computed, kept), partial(init.at, index))

        return Tensor(init.sizes, at)


def _combiners(program: Program, op: Op, count: int) -> list[Op]:
    """If each result is `accumulator + term`, for an operator that commutes and associates, those ops."""
    block, found = op.blocks[0], []
    for accumulator, yielded in zip(block.arguments[-count:], program.ops_in(block.id)[-1].operands):
        last = program.ops[program.values[yielded].op]
        is_alone = program.use_count(accumulator.id) == program.use_count(yielded) == 1
        # With an overflow flag, the order decides whether a partial result is poison.
        is_free = last.name in (*_EXACT, *_INEXACT) and not flags(last.attribute("overflowFlags"))
        if not (is_alone and is_free and accumulator.id in last.operands):
            return []
        found.append(last)
    return found
