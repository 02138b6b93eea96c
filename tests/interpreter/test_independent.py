"""The evaluator against two executors that share nothing with it."""

import ast
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from iree.compiler.tools import compile_file

from irscope.ir.types import function_signature, shaped
from irscope.loading.load import load_text
from tests.interpreter.support import run_function

HERE = Path(__file__).parent
LOWERING = """--convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries
--convert-vector-to-scf=full-unroll --convert-linalg-to-loops
--scf-forall-to-for --expand-strided-metadata --affine-expand-index-ops --lower-affine
--arith-expand --convert-scf-to-cf --convert-math-to-libm --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts"""

VECTOR_LOWERING = "--test-vector-scan-lowering --canonicalize --lower-vector-mask --lower-affine"


def inputs_of(function):
    random = np.random.default_rng(7)
    arrays = []
    for argument in function.blocks[0].arguments:
        kind = shaped(argument.type)
        numbers = random.integers(1, 40, kind.shape) * random.choice([-1, 1], kind.shape)
        arrays.append((numbers / 8).astype(np.float32) if kind.element == "f32" else numbers.astype(np.int32))
    return arrays


def assert_agrees(program, function, theirs):
    ours = run_function(program, function, inputs_of(function))
    for mine, other in zip(ours, theirs, strict=True):
        assert not mine.mask().any()
        np.testing.assert_allclose(mine.values, np.asarray(other), 1e-5, 1e-6, err_msg=function.label)
        assert mine.shape == np.asarray(other).shape


def run_on_iree(module, function, folder):
    """In a process of its own: IREE's runtime prints pages of leak warnings when Python exits."""
    command = [Path(sysconfig.get_path("scripts"), "iree-run-module"), "--device=local-sync"]
    command += [f"--module={module}", f"--function={function.symbol}"]
    for number, array in enumerate(inputs_of(function)):
        np.save(folder / f"in{number}.npy", array)
        command.append(f"--input=@{folder}/in{number}.npy")
    _, results = function_signature(function.attribute("function_type"))
    outputs = [folder / f"out{number}.npy" for number in range(len(results))]
    subprocess.run([*command, *(f"--output=@{path}" for path in outputs)], check=True, capture_output=True)
    return [np.load(path) for path in outputs]


def test_tensor_ops_agree_with_iree(tmp_path):
    path, module = HERE / "tensors.mlir", tmp_path / "tensors.vmfb"
    module.write_bytes(compile_file(str(path), target_backends=["vmvx"]))
    program = load_text(path.read_text()).program
    for function in program.functions():
        assert_agrees(program, function, run_on_iree(module, function, tmp_path))


def caller(function):
    """Calls a function on constants and prints its results."""
    signature, name = function.attribute("function_type"), function.symbol
    inputs, results = function_signature(signature)
    lines = [
        f"%{name}_{n} = arith.constant dense<{array.tolist()}> : {kind}"
        for n, (array, kind) in enumerate(zip(inputs_of(function), inputs))
    ]
    lines.append(
        f"%{name}:{len(results)} = call @{name}({', '.join(f'%{name}_{n}' for n in range(len(inputs)))}) : {signature}"
    )
    for n, kind in enumerate(results):
        element = shaped(kind).element
        lines.append(f"%{name}_out{n} = tensor.cast %{name}#{n} : {kind} to tensor<*x{element}>")
        lines.append(f"call @printMemref{element.upper()}(%{name}_out{n}) : (tensor<*x{element}>) -> ()")
    return "\n".join(lines)


@pytest.mark.skipif(not shutil.which("mlir-runner-22"), reason="mlir-runner-22 is not installed")
@pytest.mark.parametrize(
    ("name", "first"), [("lowered", ""), ("vectors", VECTOR_LOWERING)], ids=["scalars", "vectors"]
)
def test_scalars_loops_views_and_vectors_agree_with_mlir_runner(name, first):
    text = (HERE / f"{name}.mlir").read_text()
    program = load_text(text).program
    printers = (
        f'func.func private @printMemref{kind.upper()}(tensor<*x{kind}> {{bufferization.access = "read"}})'
        for kind in ("f32", "i32")
    )
    main = ["func.func @main() {", *map(caller, program.functions()), "return", "}"]

    def piped(command, source):
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    lowered = piped(["mlir-opt-22", *first.split(), *LOWERING.split()], "\n".join([text, *printers, *main]))
    folder = Path(shutil.which("mlir-runner-22")).resolve().parent.parent / "lib"
    libraries = ",".join(
        str(path) for path in folder.glob("libmlir_*runner_utils.so*") if "arm" not in path.name
    )
    output = piped(["mlir-runner-22", "--entry-point-result=void", f"--shared-libs={libraries}"], lowered)
    printed = [ast.literal_eval(data.strip()) for data in re.split(r"Unranked Memref.*data = ", output)[1:]]
    for function in program.functions():
        count = len(function_signature(function.attribute("function_type"))[1])
        assert_agrees(program, function, printed[:count])
        del printed[:count]
