"""What `@pattern` makes of a function: its roots, options, rule and code."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from irscope.ir.addressing import address
from irscope.ir.offers import PatternInfo
from irscope.ir.ops import Op
from irscope.ir.program import Program
from irscope.rewrite.apply import Rewrite
from irscope.rewrite.matched_ops import AnyOp
from irscope.rewrite.matching import view_of
from irscope.rewrite.refusal import Refused
from irscope.rewrite.timeout import Faulty, Hung, raised, watched
from irscope.support.errors import UserError

Filter = Callable[[Program, Op], object]
Hint = Callable[[Any], str]
Result = TypeVar("Result")


class Pattern:
    def __init__(
        self,
        name: str,
        upstream: str,
        function: Callable[..., Rewrite],
        only_if: Filter | None,
        hint: Hint | None,
        is_lowering: bool,
    ) -> None:
        if not re.fullmatch(r"[A-Za-z][\w.-]*", name):
            raise ValueError(f"'{name}' cannot name a pattern: use letters, digits and dashes")
        self.name, self.upstream, self.function = name, upstream, function
        self.only_if, self.hint, self.is_lowering = only_if, hint, is_lowering
        self.is_watched = False
        """Whether it runs under a time limit, as the user's patterns do."""
        self.hang: str | None = None
        """Where its match hung. It is not tried again until its file is reloaded."""
        self.has_told_of_a_fault = False
        self.types = get_type_hints(function)
        parameters = list(inspect.signature(function).parameters.values())
        root = self.types.get(parameters[0].name) if parameters else None
        self.roots: tuple[type[AnyOp], ...] = get_args(root) or (root,)
        if not all(isinstance(kind, type) and issubclass(kind, AnyOp) for kind in self.roots):
            raise TypeError(f"the first parameter of {name} must be annotated with a view, such as Pad")
        self.options = {option.name.replace("_", "-"): option for option in parameters[1:]}
        self.required = [key for key, option in self.options.items() if option.default is option.empty]

    def __call__(self, root: AnyOp, **options: object) -> Rewrite:
        """One pattern can build on another's match."""
        return self.function(root, **options)

    def fits(self, op: Op) -> bool:
        return any(kind.fits(op) for kind in self.roots)

    def is_worth_trying(self, program: Program, op: Op) -> bool:
        # A user's filter would run unguarded, and skipping it changes no result.
        return self.is_watched or not self.only_if or bool(self.only_if(program, op))

    def applies(self, program: Program, op: Op) -> bool:
        """With no options. A search shows no refusals, so the first bug in a user's match is printed."""
        if self.required or not self.is_worth_trying(program, op):
            return False
        refusal = self.refusal(program, op)
        if self.is_watched and isinstance(refusal, Faulty) and not self.has_told_of_a_fault:
            self.has_told_of_a_fault = True
            print(f"{self.name} was passed over at {address(program, op)}: {str(refusal).splitlines()[0]}")
        return not refusal

    def wanted_options(self, program: Program, op: Op) -> str:
        """What a step must add, and what there is to choose from at this op. Raises Refused."""
        hint, wanted = self.hint, f"needs {needed(self.required)}"
        if hint is None:
            return wanted
        return f"{wanted}; {self._guarded(lambda: hint(self._view(program, op)), op)}"

    def refusal(self, program: Program, op: Op) -> Refused | None:
        try:
            self.match(program, op, {})
        except Refused as refusal:
            return refusal
        return None

    def match(self, program: Program, op: Op, options: Mapping[str, object]) -> Rewrite:
        """Raises Refused, even for a bug in the pattern."""
        rewrite = self._guarded(lambda: self._matched(program, op, options), op)
        return (lambda b: watched(self.name, lambda: rewrite(b))) if self.is_watched else rewrite

    def _guarded(self, read: Callable[[], Result], op: Op) -> Result:
        try:
            return self._watched(read, op) if self.is_watched else read()
        except Refused:
            raise
        except (Exception, SystemExit) as error:
            raise raised(error) from None

    def _watched(self, read: Callable[[], Result], op: Op) -> Result:
        if self.hang:
            raise Hung(self.hang)
        try:
            return watched(self.name, read)
        except Hung as hang:
            self.hang = f"its match hung at {op.label}, so it is off until its file is loaded again: {hang}"
            raise Hung(self.hang) from None

    def _view(self, program: Program, op: Op) -> AnyOp:
        kind = next(kind for kind in self.roots if kind.fits(op)) if self.roots[1:] else self.roots[0]
        return view_of(kind, program, op)

    def _matched(self, program: Program, op: Op, options: Mapping[str, object]) -> Rewrite:
        rewrite = self.function(self._view(program, op), **options)
        if not callable(rewrite):
            raise TypeError(f"{self.name} must return a function of the builder, not {rewrite!r}")
        return rewrite

    def read_options(self, given: Mapping[str, str]) -> dict[str, object]:
        """The keyword arguments for a step's `name=value` words. Raises UserError."""
        if unknown := [key for key in given if key not in self.options]:
            known = f"its options are {', '.join(self.options)}" if self.options else "it takes none"
            raise UserError(f"{self.name} has no option '{unknown[0]}': {known}")
        if missing := [key for key in self.required if key not in given]:
            raise UserError(f"{self.name} needs {needed(missing)}")
        return {self.options[key].name: self._converted(key, text) for key, text in given.items()}

    def _converted(self, key: str, text: str) -> Any:
        wanted = self.types.get(self.options[key].name, str)
        is_list = any(get_origin(kind) in (tuple, list) for kind in (wanted, *get_args(wanted)))
        items = text.removeprefix("[").removesuffix("]")
        try:
            return msgspec.convert(
                (items.split(",") if items else []) if is_list else text, wanted, strict=False
            )
        except msgspec.ValidationError as error:
            expected = str(error).partition(", got")[0].lower().replace("`", "")
            raise UserError(f"{self.name} cannot use {key}={text}: {expected}") from None

    @cached_property
    def root_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for kind in self.roots for name in kind.names))

    @cached_property
    def rule(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    def info(self, group: str) -> PatternInfo:
        options = tuple(
            key if key in self.required else f"{key}={_spelled(option.default)}"
            for key, option in self.options.items()
        )
        return PatternInfo(self.name, self.rule, self.upstream, group, self.root_names, options)


def pattern(
    name: str,
    *,
    upstream: str = "",
    only_if: Filter | None = None,
    hint: Hint | None = None,
    lowers: bool = False,
) -> Callable[[Callable[..., Rewrite]], Pattern]:
    """Make a function a pattern. Its first parameter's annotation picks the ops that it is tried at.

    `only_if` is a quick test that holds wherever the match does. It lets a search skip most ops.
    `hint` gets the root, and says what one must know of it to choose the options.
    One that `lowers` only says the same in other ops, so the search for fewer bytes leaves it out.
    """
    return lambda function: Pattern(name, upstream, function, only_if, hint, lowers)


def fed_by(kind: type[AnyOp]) -> Filter:
    """For `only_if`: some operand comes from an op of this kind."""
    return lambda program, op: any(found and kind.fits(found) for found in map(program.producer, op.operands))


def needed(options: list[str]) -> str:
    return " and ".join(f"{option}=..." for option in options)


def _spelled(default: object) -> str:
    if isinstance(default, tuple | list):
        return ",".join(map(str, default))
    return "" if default is None else str(default).lower() if isinstance(default, bool) else str(default)
