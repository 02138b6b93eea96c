"""What only the later IR takes for granted is never "same"."""

import pytest

from tests.equivalence.support import compared, edited

TEXT = """func.func @f(%a: memref<4xf32>, %b: memref<4xf32, strided<[?]>>, %n: i32, %x: f32)
    -> (memref<4xf32>, tensor<4xf32>, f32, i32) {
  %t = bufferization.to_tensor %a : memref<4xf32> to tensor<4xf32>
  %heap = memref.alloc() : memref<4xf32>
  %stack = memref.alloca() : memref<4xf32>
  %r = math.round %x : f32
  return %heap, %t, %r, %n : memref<4xf32>, tensor<4xf32>, f32, i32
}"""


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("%a: memref<4xf32>", "%a: memref<4xf32> {llvm.readonly}", "llvm.readonly of argument 0"),
        ("i32) {", "i32 {llvm.range = #llvm.constant_range<i32, 0, 4>}) {", "of result 3"),
        ("to_tensor %a", "to_tensor %a restrict", "%a has no alias"),
        ("strided<[?]>", "strided<[1]>", "%b is laid out as"),
        (", strided<[?]>", "", "%b is laid out as"),
        ("return %heap", "return %stack", "outlives"),
        ("return", "memref.dealloc %a : memref<4xf32>\nreturn", "deallocate argument 0"),
    ],
)
def test_a_promise_may_be_dropped_but_not_added(old, new, named):
    promising = edited(TEXT, old, new)
    verdict = compared(TEXT, promising)
    assert verdict.verdict == "unknown" and named in verdict.explanation
    assert compared(promising, TEXT).verdict == "same"


@pytest.mark.parametrize(
    ("old", "new"),
    [("return", "memref.dealloc %stack : memref<4xf32>\nreturn"), ("math.round", "math.roundeven")],
)
def test_a_freed_stack_and_another_rounding_of_halves_differ(old, new):
    assert compared(TEXT, edited(TEXT, old, new)).verdict == "different"
