"""`irscope trace --find` and `irscope lineage`: questions across steps. They check nothing."""

from argparse import Namespace

from irscope.api.steps import Pipeline, find, follow, located_at
from irscope.cli.common import FileName, remark, say, say_json
from irscope.history.tree import Step
from irscope.lineage.follow import Relative, Stage
from irscope.lineage.wording import op_counts, op_line, stage_summary
from irscope.support.errors import UserError
from irscope.support.messages import counted, truncated

_WIDTH = 200
_MOST_OPS = 3


def run(args: Namespace) -> int:
    pipeline = Pipeline(args.flags, args.opt, args.chunk, args.timeout, remark) if args.flags else None
    if args.command == "trace":
        _find(args, pipeline)
    elif args.loc:
        _located(args, pipeline)
    else:
        _follow(args, pipeline)
    return 0


def _find(args: Namespace, pipeline: Pipeline | None) -> None:
    if not args.find or args.shrink:
        raise UserError(
            "--find looks for no fault, so none can be shrunk" if args.find else "--find needs a text"
        )
    file = FileName(args.file)
    hits = find(file, args.find, function=args.function, step=args.step, pipeline=pipeline, save=args.save)
    if args.json:
        steps = [
            _step_json(hit.step) | {"count": hit.count, "change": hit.change, "ops": hit.ops} for hit in hits
        ]
        say_json({"steps": [step | {"findings": []} for step in steps], "first_fault": None, "unchecked": []})
        return
    for hit in hits:
        say(f"{hit.step.number:>5} {hit.step.title}: {counted(hit.count, 'line')} ({hit.change:+,})")
        if hit.ops:
            say(f"        {op_counts(hit.ops)}")
    if not hits:
        remark(f"no step changes the number of lines that hold {args.find}")


def _located(args: Namespace, pipeline: Pipeline | None) -> None:
    stage = located_at(FileName(args.file), args.loc, step=args.step, pipeline=pipeline)
    if args.json:
        say_json(_stage_json(stage))
        return
    say(f"{counted(len(stage.ops), 'op')} from {args.loc} in step {stage.step.number}, {stage.step.title}")
    for op in stage.ops:
        say(truncated(f"{op.line:>7}  {op.text}", _WIDTH))


def _follow(args: Namespace, pipeline: Pipeline | None) -> None:
    found = follow(FileName(args.file), args.at, step=args.step, pipeline=pipeline)
    if args.json:
        stages = {key: list(map(_stage_json, getattr(found, key))) for key in ("origin", "became")}
        say_json(
            {**_step_json(found.step), "op": _op_json(found.op), **stages, "left": _stage_json(found.left)}
        )
        return
    say(f"Step {found.step.number}, line {found.op.line}:\n" + truncated(f"  {found.op.text}", _WIDTH))
    for place in found.op.locations:
        say(f"  from {place}")
    for heading, shown in (("Where it came from:", found.origin), ("What it became:", found.became)):
        say(f"\n{heading}" if shown else "\nNo later step changes it.")
        for stage in shown:
            say(f"{stage.step.number:>5} {stage.step.title}: {stage_summary(stage)}")
            for op in stage.ops if len(stage.ops) <= _MOST_OPS else ():
                say(f"        {op_line(op, _WIDTH)}")
    if found.became:
        say(f"\nAt the last step, {found.left.step.number}: {stage_summary(found.left) or 'nothing is left'}")
    if any(op.is_guess for stage in (*found.origin, *found.became) for op in stage.ops):
        say("\n? is a guess from the diff: no location settles it.")


def _step_json(step: Step) -> dict[str, object]:
    return {"index": step.number, "pattern": step.maker or step.line, "pass": step.group, "step": step.line}


def _stage_json(stage: Stage) -> dict[str, object]:
    return {
        **_step_json(stage.step),
        "ops": list(map(_op_json, stage.ops)),
        "erased": list(map(_op_json, stage.erased)),
    }


def _op_json(op: Relative) -> dict[str, object]:
    return {
        "name": op.name,
        "line": op.line,
        "function": op.function or None,
        "text": op.text,
        "locations": list(map(str, op.locations)),
        "guess": op.is_guess,
        "moved": op.is_moved,
    }
