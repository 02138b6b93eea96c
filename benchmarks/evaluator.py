"""Times the evaluator beside plain NumPy, and the value check of steps on whole models.

python -m benchmarks.evaluator [MODEL.mlir ...]
"""

import statistics
import sys
import time
import timeit
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from irscope.driver.catalogue import Catalogue
from irscope.driver.search import matches
from irscope.driver.step import take_step
from irscope.equivalence.compare import compare_excerpt
from irscope.equivalence.slicing.excerpt import excerpt
from irscope.loading.load import load, load_text
from tests.interpreter.support import run_function

STEPS_A_PATTERN = 3
SOURCE = "tensor<1024x1024xf32>"
MOVES: dict[str, tuple[str, str, Callable[[np.ndarray], np.ndarray]]] = {
    "pad": (
        "tensor<1027x1031xf32>",
        "tensor.pad %x low[1, 3] high[2, 4] {{ ^bb0(%i: index, %j: index): tensor.yield %zero : f32 }}"
        " : {source} to {result}",
        lambda x: np.pad(x, ((1, 2), (3, 4))),
    ),
    "pack": (
        "tensor<32x64x32x16xf32>",
        "linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [32, 16] into %e : {source} -> {result}",
        lambda x: x.reshape(32, 32, 64, 16).transpose(0, 2, 1, 3),
    ),
    "pack with padding": (
        "tensor<35x52x30x20xf32>",
        "linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [30, 20] into %e"
        " : {source} -> {result}",
        lambda x: np.pad(x, ((0, 26), (0, 16))).reshape(35, 30, 52, 20).transpose(0, 2, 1, 3),
    ),
    "transpose": (
        SOURCE,
        "linalg.transpose ins(%x : {source}) outs(%e : {result}) permutation = [1, 0]",
        lambda x: x.T,
    ),
}


def milliseconds(work: Callable[[], np.ndarray]) -> float:
    """Both sides must lay the result out in memory, since NumPy alone would return a view."""
    runs = timeit.repeat(lambda: np.ascontiguousarray(work()), timer=time.process_time, number=5, repeat=15)
    return min(runs) / 5 * 1000


def time_move(name: str, result: str, op: str, direct: Callable[[np.ndarray], np.ndarray]) -> None:
    program = load_text(f"""func.func @f(%x: {SOURCE}) -> {result} {{
      %zero = arith.constant 0.0 : f32
      %e = tensor.empty() : {result}
      %r = {op.format(source=SOURCE, result=result)}
      return %r : {result}
    }}""").program
    (function,), source = program.functions(), np.random.default_rng(0).random((1024, 1024), np.float32)

    def evaluated() -> np.ndarray:
        return run_function(program, function, [source])[0].values

    np.testing.assert_array_equal(evaluated(), direct(source))
    ours, theirs = milliseconds(evaluated), milliseconds(lambda: direct(source))
    print(f"{name:18} evaluator {ours:.2f} ms, NumPy {theirs:.2f} ms, ratio {ours / theirs:.2f}")


def time_steps(path: Path) -> None:
    loaded, catalogue = load(path.read_bytes(), path.name), Catalogue()
    program, cutting, checking = loaded.program, [], []
    verdicts: Counter[str] = Counter()
    for info in catalogue.infos():
        offers = (
            offer for offer in matches(catalogue, program, names=[info.name]) if not offer.needs_options
        )
        for offer in list(islice(offers, STEPS_A_PATTERN)):
            change = take_step(catalogue, program, offer.step).change
            program.apply(change)
            start = time.process_time()
            part = excerpt(program, change)
            cut = time.process_time()
            verdict = compare_excerpt(part, loaded.weights)
            checking.append((time.process_time() - cut) * 1000)
            cutting.append((cut - start) * 1000)
            program.apply(change.inverse())
            verdicts[verdict.verdict] += 1
            if verdict.verdict != "same":
                print(f"  {offer.step}: {verdict.verdict}: {verdict.explanation}")
    print(f"{path.name}: {dict(verdicts)}")
    for name, times in (("excerpt", cutting), ("check", checking)) if checking else ():
        print(f"  {name:8} median {statistics.median(times):.1f} ms of CPU, most {max(times):.1f} ms")


if __name__ == "__main__":
    for move, details in MOVES.items():
        time_move(move, *details)
    for argument in sys.argv[1:]:
        time_steps(Path(argument))
