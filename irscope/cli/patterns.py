"""`irscope patterns`: the catalogue, or what applies to a file."""

from argparse import Namespace
from itertools import groupby

from irscope.cli.common import open_session, remark, say, say_json, tell_notices
from irscope.ir.addressing import find_op
from irscope.ir.offers import Offer, PatternInfo
from irscope.session.opening import identify
from irscope.session.origin import Options
from irscope.session.remote import Remote
from irscope.session.session import Session
from irscope.support.errors import UserError
from irscope.worker.client import Engine, blaming_the_file


def run(args: Namespace, engine: Engine) -> int:
    if args.file is None:
        if args.at:
            raise UserError("--at needs a FILE")
        _print_catalogue(Remote(engine, Options.of(args).patterns).ask("pattern_infos"), args.json)
        return 0
    if args.at:
        with open_session(args, args.file, engine) as session:
            offers = session.offers_at(find_op(session.program, args.at).id)
    else:
        offers = _all_matches(args, engine)
    matches = [offer for offer in offers if offer.applies]
    refusals = [offer for offer in offers if not offer.applies]
    if args.json:
        say_json(
            {
                "matches": [{"pattern": offer.pattern, "step": offer.step} for offer in matches],
                "refusals": [{"pattern": offer.pattern, "reason": offer.reason} for offer in refusals],
            }
        )
        return 0
    for offer in matches:
        say(f"✓ {offer.step}" if args.at else offer.step)
    for offer in refusals:
        say(f"· {offer.pattern}: {offer.reason}")
    if not offers:
        remark(
            "no pattern starts at that kind of op" if args.at else "no pattern applies; --at OP tells why not"
        )
    return 0


def _all_matches(args: Namespace, engine: Engine) -> list[Offer]:
    """A file of IR needs no session, and so no copy of the program here."""
    options, (origin, history) = Options.of(args), identify(args.file, at_end=True)
    if history:
        with Session(origin, options, history, engine) as session:
            tell_notices(args, origin.name, session.loaded)
            return session.all_matches()
    remote = Remote(engine, options.patterns, options.opt)
    with blaming_the_file(origin.name):
        loaded = remote.ask("open_here", origin.data, origin.name, options.chunk, options.opt)
    tell_notices(args, origin.name, loaded)
    offers: list[Offer] = remote.ask("all_matches")
    return offers


def _print_catalogue(infos: list[PatternInfo], as_json: bool) -> None:
    if as_json:
        keys = ("name", "rule", "upstream", "group", "roots", "options")
        say_json(
            {
                "matches": [],
                "refusals": [],
                "patterns": [{key: getattr(info, key) for key in keys} for info in infos],
            }
        )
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
