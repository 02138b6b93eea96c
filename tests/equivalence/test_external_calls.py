"""A call of a function with no body is an event that must be kept."""

import pytest

from tests.equivalence.support import compared, edited, optimised

CALLS = """func.func private @emit(i32)
func.func private @other(i32)
func.func private @next() -> i32
func.func private @fill(memref<i32>)
func.func @f(%a: i32, %b: i32) -> (i32, i32) {
  %m = memref.alloca() : memref<i32>
  memref.store %a, %m[] : memref<i32>
  call @emit(%a) : (i32) -> ()
  call @other(%b) : (i32) -> ()
  %x = call @next() : () -> i32
  %y = call @next() : () -> i32
  call @fill(%m) : (memref<i32>) -> ()
  %kept = memref.load %m[] : memref<i32>
  %d = arith.subi %x, %y : i32
  return %d, %kept : i32, i32
}"""
FIRST, SECOND = "call @emit(%a) : (i32) -> ()", "call @other(%b) : (i32) -> ()"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("@emit(%a)", "@emit(%b)", "operand 0 of call 1 of @emit differs"),
        (f"{FIRST}\n  {SECOND}", f"{SECOND}\n{FIRST}", "expected a call of @emit, got a call of @other"),
        ("%d =", f"{FIRST}\n%d =", "expected 1 call of @emit, got 2"),
        (FIRST, "", "expected a call of @emit"),
        ("%x, %y", "%y, %x", "result 0 differs"),
        ("return %d, %kept", "return %d, %a", "result 1 differs"),
    ],
)
def test_calls_keep_their_operands_order_and_answers(old, new, words):
    verdict = compared(CALLS, edited(CALLS, old, new))
    assert verdict.verdict == "different"
    assert words in verdict.explanation


def test_bufferization_keeps_a_call():
    text = """func.func private @emit(tensor<3xi32>)
    func.func @f(%a: tensor<3xi32>) -> tensor<3xi32> {
      call @emit(%a) : (tensor<3xi32>) -> ()
      return %a : tensor<3xi32>
    }"""
    verdict = compared(text, optimised(text, "--one-shot-bufferize=bufferize-function-boundaries"))
    assert verdict.kind == "same"
    assert "The calls of @emit were compared" in verdict.explanation


@pytest.mark.parametrize("declared", ["", "func.func private @expf(f32) -> f32\n"])
def test_an_op_that_becomes_a_library_call_is_not_blamed(declared):
    text = "func.func @f(%a: f32) -> f32 {\n%r = math.exp %a : f32\nreturn %r : f32\n}"
    lowered = "func.func private @expf(f32) -> f32\n" + edited(
        text, "math.exp %a : f32", "call @expf(%a) : (f32) -> f32"
    )
    verdict = compared(declared + text, lowered)
    assert verdict.verdict == "unknown"
    assert "may stand for" in verdict.explanation


SHARED = """memref.global @state : memref<i32> = dense<0>
func.func private @tick()
func.func @f(%a: i32, %b: i32) -> i32 {
  %m = memref.get_global @state : memref<i32>
  memref.store %a, %m[] : memref<i32>
  call @tick() : () -> ()
  %seen = memref.load %m[] : memref<i32>
  memref.store %b, %m[] : memref<i32>
  return %seen : i32
}"""


@pytest.mark.parametrize(("old", "new"), [("store %a", "store %b"), ("return %seen", "return %a")])
def test_a_call_reads_and_writes_public_globals(old, new):
    assert compared(SHARED, edited(SHARED, old, new)).verdict == "different"


def test_a_call_cannot_reach_a_private_global():
    private = edited(SHARED, "global @state : memref<i32> =", 'global "private" @state : memref<i32> =')
    assert compared(private, edited(private, "return %seen", "return %a")).verdict == "same"
    assert compared(SHARED, edited(private, "return %seen", "return %a")).verdict == "unknown"
