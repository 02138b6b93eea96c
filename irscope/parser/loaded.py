"""What reading a file gives. Plain data, so that the interface can hold it without MLIR."""

from msgspec import Struct

from irscope.ir.finding import Finding
from irscope.ir.program import Program


class Chunk(Struct, frozen=True):
    """One of the cases that `// -----` lines or Markdown fences set apart."""

    number: int
    """Counts from 1."""
    line: int
    title: str


class Loaded(Struct):
    program: Program
    verified: bool
    """MLIR's verifier accepted the text, with no fault patched over."""
    findings: tuple[Finding, ...] = ()
    notices: tuple[str, ...] = ()
    """What was upgraded, left out or not checked, one sentence each."""
    weights: dict[str, str] = {}
    """Large literals, by the placeholder that stands for each in the program's text."""
    chunks: tuple[Chunk, ...] = ()
    chunk: int = 1
