"""The part of tracing that needs MLIR, and so runs in the worker."""

from contextlib import suppress
from functools import lru_cache

from irscope.diagnostics.findings import all_findings
from irscope.diff.preserve_source import meaning, reworded, unwrapped
from irscope.diff.printout import resource_section, with_resources_of
from irscope.loading.load import load_text
from irscope.parser.loaded import Loaded
from irscope.support.errors import UserError
from irscope.support.gc_pause import paused_collector


def in_users_words(
    before: str, printed: str, custom_form: str, created: str, name: str, opt: str | None
) -> tuple[str, dict[str, str], bool]:
    """The text for a tool's output, its large literals, and whether irscope too finds an error in it.

    Invalid IR is `printed` in generic form. Its `custom_form` reads better, but may hide the fault.
    `created` is a section with the resources that the step made.
    Whatever is returned has been read back and means the same as `printed`.
    """
    with paused_collector():
        old, resources = _loaded(before, name, opt).program, resource_section(before) + created
        truth = best = load_text(unwrapped(printed, old) + resources, name, opt=opt)
        wanted = meaning(truth.program)
        if custom_form:
            with suppress(UserError):
                custom = load_text(unwrapped(custom_form, old) + resources, name, opt=opt)
                best = custom if meaning(custom.program) == wanted else truth
        text = best.program.text()
        with suppress(UserError):
            merged = reworded(old, best.program)
            merged = with_resources_of(text, merged) if created else merged
            if meaning(_loaded(merged, name, opt).program) == wanted:
                text = merged
        faulty = not truth.verified and any(found.is_error for found in all_findings(truth.program, False))
    return text, truth.weights, faulty


@lru_cache(maxsize=3)
def _loaded(text: str, name: str, opt: str | None) -> Loaded:
    """One step's result is the next one's start."""
    return load_text(text, name, opt=opt)
