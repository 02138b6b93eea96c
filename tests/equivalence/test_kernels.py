"""IREE's kernels, through a real compile and with faults put into them."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from irscope.equivalence.compare import compare_excerpt, compare_programs
from irscope.equivalence.entries import entry_of, push_constant_id
from irscope.equivalence.kernels import run_kernel, with_interface
from irscope.equivalence.large_programs import compare_models
from irscope.interpreter.interpreter import Interpreter, Settings
from irscope.interpreter.values import Data
from irscope.loading.load import load_text
from tests.equivalence.support import compared, cut, edited
from tests.interpreter.test_independent import inputs_of, run_on_iree

MODEL = """func.func @mm(%a: tensor<5x6xf32>, %b: tensor<6x11xf32>) -> tensor<5x11xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<5x11xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<5x11xf32>) -> tensor<5x11xf32>
  %r = linalg.matmul ins(%a, %b : tensor<5x6xf32>, tensor<6x11xf32>) outs(%f : tensor<5x11xf32>) -> tensor<5x11xf32>
  return %r : tensor<5x11xf32>
}"""
FLAGS = """--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-opt-data-tiling
--iree-llvmcpu-target-cpu=generic --iree-llvmcpu-enable-ukernels=mmt4d --mlir-disable-threading"""
PASSES = (
    "iree-codegen-create-dispatch-config",
    "iree-codegen-reconcile-translation-info",
    "iree-codegen-lower-ukernel-ops-to-calls",
)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The module that IREE runs, and for each pass the dumps of its three kernels after it."""
    module = tmp_path_factory.mktemp("kernels") / "mm.vmfb"
    command = [Path(sysconfig.get_path("scripts"), "iree-compile"), "-", "-o", module, *FLAGS.split()]
    command += [f"--mlir-print-ir-after={','.join(PASSES)}", "--mlir-print-local-scope"]
    log = subprocess.run(command, input=MODEL, text=True, capture_output=True, check=True).stderr
    dumps = [dump.split("\n", 1) for dump in log.split("// -----// IR Dump After")[1:]]
    return module, {name: [text for banner, text in dumps if name in banner] for name in PASSES}


def dispatched(text, *memory, constants=()):
    """Runs a kernel on these bindings, and gives what is then in the last."""
    program = load_text(text).program
    entry = entry_of(program, next(op for op in program.functions() if op.blocks))
    entry, _ = with_interface(entry, entry)
    interp = Interpreter(program, Settings())
    for binding, values in zip(entry.interface.bindings, memory, strict=True):
        interp.values[binding.id] = Data(values.ravel())
    interp.values |= {push_constant_id(at): Data(np.asarray(word)) for at, word in enumerate(constants)}
    run_kernel(entry, entry.interface, interp)
    return interp.bindings[len(memory) - 1, "f32"].values


def test_kernels_in_turn_give_what_iree_does(compiled, tmp_path):
    """Encodings, then workgroups and a microkernel, then its call. Mixing stages ties each to the others."""
    module, dumps = compiled
    (function,) = load_text(MODEL).program.functions()
    (expected,), (left, right) = run_on_iree(module, function, tmp_path), inputs_of(function)
    assert "ukernel.generic" in dumps[PASSES[1]][0]
    assert "workgroup.id" in dumps[PASSES[1]][0]
    for encoding, multiplying in ((0, 1), (0, 2), (1, 0), (2, 0)):
        (_, first, second), (matmul, *_) = dumps[PASSES[encoding]], dumps[PASSES[multiplying]]
        encoded = dispatched(second, right, dispatched(first, left, np.full(1024, np.nan, np.float32)))
        result = dispatched(matmul, encoded, np.zeros(55, np.float32))
        np.testing.assert_allclose(result.reshape(5, 11), expected, 1e-5)


def test_push_constants_give_what_iree_does(tmp_path):
    """IREE passes the wider scalar first, as two words."""
    model = """func.func @f(%x: tensor<4xf32>, %scale: f32, %shift: i64) -> tensor<4xf32> {
      %r = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %o: f32) {
        %s = arith.sitofp %shift : i64 to f32
        %m = arith.mulf %a, %scale : f32
        %t = arith.addf %m, %s : f32
        linalg.yield %t : f32
      }
      return %r : tensor<4xf32>
    }"""
    tools, module, out = Path(sysconfig.get_path("scripts")), tmp_path / "f.vmfb", tmp_path / "out.npy"
    command = [
        tools / "iree-compile",
        "-",
        "-o",
        module,
        *FLAGS.split(),
        f"--mlir-print-ir-after={PASSES[1]}",
    ]
    log = subprocess.run(command, input=model, text=True, capture_output=True, check=True).stderr
    command = [tools / "iree-run-module", "--device=local-sync", f"--module={module}", f"--output=@{out}"]
    subprocess.run([*command, "--input=4xf32=1,2,3,4", "--input=1.5", "--input=-7"], check=True)
    words = np.frombuffer(np.int64(-7).tobytes() + np.float32(1.5).tobytes(), np.int32)
    ours = dispatched(log, np.float32([1, 2, 3, 4]), np.zeros(4, np.float32), constants=words)
    np.testing.assert_array_equal(ours, np.load(out))


def test_a_kernel_is_the_same_before_and_after_its_lowering(compiled):
    for encoded, lowered in zip(compiled[1][PASSES[0]], compiled[1][PASSES[2]], strict=True):
        inner = encoded[encoded.index("builtin.module {") : encoded.rindex("}")]
        assert compared(inner, lowered).verdict == "same"
        swapped = inner.replace("outerDimsPerm = [1, 0]", "outerDimsPerm = [0, 1]")
        assert swapped == inner or compared(swapped, lowered).verdict == "different"


LAYOUT = "layout(<constants = 2, bindings = [#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>)"
KERNEL = f"""module {{
  func.func @k() {{
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %in = hal.interface.binding.subspan {LAYOUT} binding(0) alignment(64) offset(%c64) : memref<3x4xf32, strided<[4, 1], offset: ?>>
    %out = hal.interface.binding.subspan {LAYOUT} binding(1) alignment(64) offset(%c0) : memref<3x4xf32>
    %id = hal.interface.workgroup.id[0] : index
    %v = vector.load %in[%id, %c0] : memref<3x4xf32, strided<[4, 1], offset: ?>>, vector<4xf32>
    vector.store %v, %out[%id, %c0] : memref<3x4xf32>, vector<4xf32>
    return
  }}
  iree_codegen.dispatch_config @k {{
    %c1 = arith.constant 1 : index
    %n = arith.constant 3 : index
    iree_codegen.yield %n, %c1, %c1 : index, index, index
  }}
}}"""
COUNTED = "%n = arith.constant 3 : index"


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("%c64 = arith.constant 64", "%c64 = arith.constant 128", "different", "binding 1 differs at [0]"),
        ("%n = arith.constant 3", "%n = arith.constant 2", "different", "binding 1 differs at [8]"),
        ("workgroup.id[0]", "workgroup.id[1]", "different", "binding 1 differs at [4]"),
        ("workgroup.id[0]", "workgroup.id[0] upper_bound 2", "different", "upper bound"),
        ("workgroup.id[0]", "workgroup.id[0] upper_bound 3", "same", "3 runs"),
        ("constants = 2", "constants = 1", "unknown", "host code"),
        (
            COUNTED,
            "%n, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()",
            "unknown",
            "how many",
        ),
    ],
)
def test_a_change_to_a_kernel_or_to_its_workgroups(old, new, kind, words):
    after = edited(KERNEL, old, new)
    for verdict in (compared(KERNEL, after), compare_excerpt(cut(KERNEL, after))):
        assert verdict.kind == kind
        assert words in verdict.explanation


def test_sizes_come_from_push_constants():
    dynamic = f"""func.func @k() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %low = hal.interface.constant.load {LAYOUT} ordinal(0) : i32
      %n = arith.index_castui %low : i32 to index
      %in = hal.interface.binding.subspan {LAYOUT} binding(0) : memref<?xi32>{{%n}}
      %out = hal.interface.binding.subspan {LAYOUT} binding(1) : memref<?xi32>{{%n}}
      scf.for %i = %c0 to %n step %c1 {{
        %x = memref.load %in[%i] : memref<?xi32>
        memref.store %x, %out[%i] : memref<?xi32>
      }}
      return
    }}"""
    copy = "memref.copy %in, %out : memref<?xi32> to memref<?xi32>\nreturn }"
    assert compared(dynamic, dynamic[: dynamic.index("scf.for")] + copy).verdict == "same"
    assert "push constant 0 = 1" in compared(dynamic, edited(dynamic, "%i = %c0", "%i = %c1")).explanation


def test_the_workgroups_of_a_flow_dispatch_all_run():
    text = """func.func @f(%x: tensor<3xi32>) -> tensor<3xi32> {
      %c3 = arith.constant 3 : index
      %r = flow.dispatch.workgroups[%c3](%x) : (tensor<3xi32>) -> tensor<3xi32> =
          (%in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3xi32>>, %out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3xi32>>) {
        %id = flow.dispatch.workgroup.id[0] : index
        %t = iree_tensor_ext.dispatch.tensor.load %in, offsets = [%id], sizes = [1], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3xi32>> -> tensor<1xi32>
        iree_tensor_ext.dispatch.tensor.store %t, %out, offsets = [%id], sizes = [1], strides = [1] : tensor<1xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3xi32>>
        flow.return
      } count(%n: index) -> (index, index, index) {
        %c1 = arith.constant 1 : index
        flow.return %n, %c1, %c1 : index, index, index
      }
      return %r : tensor<3xi32>
    }"""
    plain = "func.func @f(%x: tensor<3xi32>) -> tensor<3xi32> { return %x : tensor<3xi32> }"
    assert compared(plain, text).verdict == "same"
    assert compared(plain, edited(text, "constant 3", "constant 2")).verdict == "different"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "llvm.func @f(%p: !llvm.ptr) -> f32 { %r = llvm.load %p : !llvm.ptr -> f32\nllvm.return %r : f32 }",
            "LLVM dialect",
        ),
        (
            "func.func @f(%b: !hal.buffer_view) -> index { %r = hal.buffer_view.rank<%b : !hal.buffer_view> : index\nreturn %r : index }",
            "host side",
        ),
    ],
)
def test_what_is_left_out_is_named(text, words):
    verdict = compared(text, text)
    assert verdict.verdict == "unknown"
    assert words in verdict.explanation


def test_a_large_kernel_is_not_proved_if_its_export_launches_fewer_workgroups():
    negations = "\n".join(f"%v{n + 1} = arith.negf %v{n} : vector<4xf32>" for n in range(120))
    kernel = KERNEL[KERNEL.index("func.func") : KERNEL.index("iree_codegen.dispatch_config")]
    kernel = kernel.replace("%v = ", "%v0 = ").replace(
        "vector.store %v,", f"{negations}\nvector.store %v120,"
    )
    text = f"""hal.executable private @e {{
      hal.executable.variant public @v target(<"llvm-cpu", "embedded-elf-x86_64">) {{
        hal.executable.export public @k ordinal(0) {LAYOUT.replace("(<", "(#hal.pipeline.layout<")} count(%d: !hal.device) -> (index, index, index) {{
          %c1 = arith.constant 1 : index
          {COUNTED}
          hal.return %n, %c1, %c1 : index, index, index
        }}
        builtin.module {{
          {kernel}
        }}
      }}
    }}"""
    sides = [load_text(each).program for each in (text, edited(text, "constant 3", "constant 2"))]
    assert compare_models(*sides, lambda: compare_programs(*sides)).verdict == "different"
