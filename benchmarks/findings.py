"""Times the checks on a model, sound and broken, and on a long control-flow graph.

Usage: python -m benchmarks.findings MODEL.mlir
"""

import sys
from collections.abc import Callable, Sized
from pathlib import Path
from timeit import repeat

from msgspec.structs import replace

from irscope.diagnostics.findings import all_findings, updated_findings
from irscope.ir.change import Change
from irscope.ir.ops import Op
from irscope.loading.load import load, load_text


def timed(title: str, check: Callable[[], Sized]) -> None:
    count = len(check())
    print(f"{title:<44}{min(repeat(check, number=1, repeat=3)) * 1000:9.1f} ms{count:7} findings")


def with_bad_groups(op: Op) -> Op:
    return replace(op, properties=op.properties.replace("[[0", "[[9"))


def branching(diamonds: int) -> str:
    blocks = "".join(
        f"^t{n}: cf.cond_br %c, ^l{n}, ^r{n}\n^l{n}:\n%v{n} = arith.ori %c, %c : i1\ncf.br ^t{n + 1}\n"
        f"^r{n}: cf.br ^t{n + 1}\n"
        for n in range(diamonds)
    )
    return f"func.func @f(%c: i1) -> i1 {{\ncf.br ^t0\n{blocks}^t{diamonds}: return %v0 : i1\n}}"


def main(path: Path) -> None:
    program = load(path.read_bytes(), path.name).program
    reshapes = tuple(op for op in program.walk() if op.name.endswith("_shape"))
    timed(f"{len(program.ops)} ops, accepted by MLIR", lambda: all_findings(program, True))
    middle = reshapes[len(reshapes) // 2]
    timed("a step that leaves it sound", lambda: updated_findings(program, Change((middle,), (middle,)), ()))
    one = Change((middle,), (with_bad_groups(middle),))
    program.apply(one)
    timed("a step that breaks one op", lambda: updated_findings(program, one, ()))
    timed("from scratch, one op broken", lambda: all_findings(program, False))
    program.apply(one.inverse())
    program.apply(Change(reshapes, tuple(map(with_bad_groups, reshapes))))
    timed("from scratch, every reshape broken", lambda: all_findings(program, False))
    graph = load_text(branching(667)).program
    timed(f"{len(graph.blocks)} blocks, one bad path", lambda: all_findings(graph, False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
