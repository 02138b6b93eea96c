"""A step as a lit test: the IR before it, a RUN line that takes it, and CHECK lines of what it makes."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from irscope.bindings.opt_tool import find_opt, run_opt
from irscope.history.tree import Step
from irscope.ir.addressing import find_op
from irscope.ir.listing import Listing
from irscope.lit.run_lines import from_a_file, without_input_and_output
from irscope.lit.writer import command_line, line_in_test, lit_test
from irscope.parser.large_constants import with_weights
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.support.files import write_atomically

_NUMBER = re.compile(r"(?<= )\d+(?:~\d+)?(?= |$)")


def needs_flags(step: Step) -> bool:
    """Nothing in the history says how the step can be taken again."""
    return not (step.parent and (step.kind == "pattern" or _own_flags(step)))


def save_test(session: Session, out: Path, flags: Sequence[str] = ()) -> str:
    """Returns a remark if the test does not pass yet."""
    if (own := session.origin.path) and out.exists() and out.samefile(own):
        raise UserError(f"{out} is the input: give the test another name")
    test, remark = _step_as_test(session, flags)
    write_atomically(out, test)
    return remark


def _step_as_test(session: Session, flags: Sequence[str] = ()) -> tuple[str, str]:
    """`flags` are expected to make the current step from the one before it, or are run on the input."""
    step, tool = session.step, session.options.opt
    name = Path(find_opt(tool)).name
    if not flags and needs_flags(step):
        raise UserError("irscope cannot tell which passes make this step: give their flags after --")

    def text_of(each: Step) -> str:
        return with_weights(session.history.text_of(each), session.history.weights)

    def printed(given: str, passes: Sequence[str]) -> tuple[str, str]:
        run = run_opt(tool, passes, given.encode())
        return ("", f"{name} {run.ending()}") if run.returncode else (run.stdout.decode(errors="replace"), "")

    expected, failure = printed(text_of(step), () if step.parent else flags)
    if failure:
        raise UserError(f"there is no output for CHECK lines to expect: {failure}")
    before = text_of(step.parent or step)
    if step.kind == "pattern" and not flags:
        return _of_a_pattern(session, before, expected, name), ""
    own, start = list(flags) or _own_flags(step), step
    for _ in range(1 if flags else step.flags_cover):
        start = start.parent or start
    # Most steps are all that their pipeline does to the IR before them, and need no debug counter.
    tries = [(before, without_input_and_output(own)), (text_of(start), own)]
    passing = next(
        ((given, passes) for given, passes in tries if printed(given, passes)[0] == expected), None
    )
    given, passes = passing or tries[-1]
    remark = "" if passing else f"It does not pass yet: {name} makes other IR with these flags."
    return lit_test(f"{name} %s {command_line(passes)}", given, expected), remark


def _own_flags(step: Step) -> list[str]:
    """They may come from a walkthrough or a log, which is trusted no more than a RUN line."""
    try:
        return from_a_file(shlex.split(step.flags))
    except ValueError:
        return []


def _of_a_pattern(session: Session, before: str, expected: str, tool: str) -> str:
    """The tool prints the result again: `apply` keeps comments, and CHECK lines would match themselves."""
    options, line = session.options, session.step.line
    more = [
        f"--{name}={value}" for name, value in (("opt", options.opt), ("patterns", options.patterns)) if value
    ]

    def test(step: str) -> str:
        return lit_test(f"irscope apply %s {command_line(['-s', step, *more])} | {tool}", before, expected)

    if number := _NUMBER.search(line):
        # A step counts the lines of the file as it was opened.
        program = session.program_at(session.step.parent or session.step)
        row = Listing(program).first_row(find_op(program, number[0]))
        line = f"{line[: number.start()]}{line_in_test(test(line), before, row + 1)}{line[number.end() :]}"
    return test(line)
