"""Commands at one size of input and at ten times that. The growth of a linear one is 10 or less."""

import random
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks import shapes
from benchmarks.targets import SEPARATOR, shared, valid_chunks
from benchmarks.timing import IRSCOPE, Task, command
from irscope.session.opening import open_document
from irscope.session.origin import Options


def _file(size: int, text: str) -> Path:
    (path := Path(f"{size}.mlir")).write_text(text)
    return path


def _chain(ops: int) -> Path:
    return _file(ops, shapes.with_aliases(shapes.chain(ops)))


def _errors(path: Path) -> Task:
    return command(*IRSCOPE, "check", path, statuses=(1,))


def _folder(files: int) -> Path:
    (folder := Path(str(files))).mkdir()
    for number, case in enumerate(valid_chunks(files).split(SEPARATOR)):
        (folder / f"{number}.mlir").write_text(case)
    return folder


def step_flags(path: Path, count: int) -> Iterator[str]:
    """Steps at pads, packs and reshapes all over the file, picked at random from those on offer."""
    rng = random.Random(0)
    with open_document(str(path), Options()) as session:
        roots = [op.id for op in session.program.walk() if op.name.endswith((".pad", "pack", "_shape"))]
        rng.shuffle(roots)
        offered = (session.offers_at(op) for op in roots if op in session.program.ops)
        applying = ([offer.step for offer in offers if offer.applies] for offers in offered)
        for line in islice((rng.choice(steps) for steps in applying if steps), count):
            yield from ("-s", session.apply(line).line)


def _steps(count: int) -> Task:
    path = shared("models/llama-packed.mlir")
    return command(*IRSCOPE, "apply", path, *step_flags(path, count), statuses=(0, 1))


def _errors_in(body: str) -> Callable[[int], Task]:
    return lambda count: _errors(_file(count, shapes.errors_in(body, count)))


SCALING: dict[str, tuple[int, Callable[[int], Task]]] = {
    "check, chunks": (2000, lambda n: command(*IRSCOPE, "check", _file(n, valid_chunks(n)))),
    "check, files": (200, lambda n: command(*IRSCOPE, "check", _folder(n))),
    "check, broken chunks": (
        200,
        lambda n: _errors(_file(n, SEPARATOR.join([shapes.errors_in("func", 1)] * n))),
    ),
    **{f"check, errors in one {body}": (500, _errors_in(body)) for body in shapes.BODIES_WITH_ERRORS},
    "apply, steps": (100, _steps),
    "patterns, ops": (6000, lambda n: command(*IRSCOPE, "patterns", _chain(n))),
    "stats, ops": (6000, lambda n: command(*IRSCOPE, "stats", _chain(n))),
    "graph, ops": (6000, lambda n: command(*IRSCOPE, "graph", _chain(n), "-o", "g.svg")),
    "graph --flat, ops": (6000, lambda n: command(*IRSCOPE, "graph", _chain(n), "--flat", "-o", "g.svg")),
}
"""The usual size, and what makes the command for a size."""
