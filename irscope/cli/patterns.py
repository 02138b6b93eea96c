"""`irscope patterns`: the catalogue, or what applies to a file."""

from argparse import Namespace
from itertools import groupby

from irscope.api.document import catalogue, matches_in
from irscope.cli.common import FileName, open_file, remark, say, say_json
from irscope.ir.offers import PatternInfo
from irscope.session.origin import Options
from irscope.support.errors import UserError
from irscope.worker.client import Worker


def run(args: Namespace, worker: Worker) -> int:
    if args.file is None:
        if args.at or args.step is not None:
            raise UserError(f"{'--at' if args.at else '--step'} needs a FILE")
        _print_catalogue(catalogue(args.patterns, worker=worker), args.json)
        return 0
    if args.at or args.costs:
        with open_file(args, worker) as document:
            offers = document.offers(args.at) if args.at else document.matches(costs=True)
    else:
        options = Options.of(args.chunk, args.opt, args.patterns, args.step)
        name, notices, offers = matches_in(FileName(args.file), options, worker)
        for notice in notices:
            remark(f"{name}: note: {notice}")
    matches = [offer for offer in offers if offer.applies]
    refusals = [offer for offer in offers if not offer.applies]
    if args.json:
        steps = [
            {"pattern": offer.pattern, "step": offer.step}
            | ({} if offer.cost is None else {"cost": offer.cost.as_json()})
            for offer in matches
        ]
        reasons = [{"pattern": offer.pattern, "reason": offer.reason} for offer in refusals]
        say_json({"matches": steps, "refusals": reasons})
        return 0
    for offer in matches:
        say(f"{'✓ ' * bool(args.at)}{offer.step}{f'  ({offer.cost})' if offer.cost else ''}")
    for offer in refusals:
        say(f"· {offer.pattern}: {offer.reason}")
    if not offers:
        remark(
            "no pattern starts at that kind of op" if args.at else "no pattern applies; --at OP tells why not"
        )
    return 0


def _print_catalogue(infos: list[PatternInfo], as_json: bool) -> None:
    if as_json:
        keys = ("name", "rule", "upstream", "group", "roots", "options")
        patterns = [{key: getattr(info, key) for key in keys} for info in infos]
        say_json({"matches": [], "refusals": [], "patterns": patterns})
        return
    for group, members in groupby(infos, key=lambda info: info.group):
        say(f"{group}:")
        for info in members:
            options = "".join(
                f" [{option}]" if "=" in option else f" {option}=..." for option in info.options
            )
            say(f"  {info.name}{options}\n      {info.rule}")
            if info.upstream:
                say(f"      upstream: {info.upstream}")
