"""Replays one rewrite of the canonicalizer, without the folds that it sets off."""

from irscope.tracing.plan import Cut, Plan
from irscope.tracing.tracer import PRINTING, Span, State, Tracer

_ONE_REWRITE = "--canonicalize=max-num-rewrites=1 max-iterations=1"


def before_folding(tracer: Tracer, span: Span) -> State | None:
    """The IR right after a pattern's rewrite. Only the canonicalizer can be stopped there."""
    before, after = tracer.state(span.start), tracer.state(span.end)
    if before.broken or not tracer.plan.stretch_of(span.end).name.startswith("Canonicalizer"):
        return None
    plugins = [flag for flag in tracer.flags if flag.startswith(("--load-", "-load-"))]
    flags = [*plugins, "--allow-unregistered-dialect", *PRINTING]
    alone = State.of(tracer.runner.run([*flags, _ONE_REWRITE], before.text.encode()))
    if alone.packed == after.packed:
        return alone
    # A fresh run may start with another rewrite. It is this one if folding leads to the same IR.
    # Invalid IR cannot be given back to be folded, so there the pattern's name must do.
    if alone.broken:
        observing = [*flags, _ONE_REWRITE, "--mlir-disable-threading"]
        tried = Plan(tracer.runner.run(observing, before.text.encode(), "--profile-actions-to").output)
        is_same = tried.patterns[-1:] == [tracer.plan.cuts[span.end].pattern]
        return alone if alone.invalid and after.invalid and is_same else None
    folded = tracer.runner.run([*flags, "--canonicalize", *Cut(1, 0, 0).flags()], alone.text.encode())
    return alone if folded.output == after.text else None
