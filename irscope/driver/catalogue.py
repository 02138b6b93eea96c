"""Finds the built-in patterns, and loads the user's."""

import linecache
import re
import sys
import traceback
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from inspect import getsource
from pathlib import Path
from pkgutil import walk_packages
from types import ModuleType

import irscope.patterns
from irscope.ir.offers import USER_GROUP, PatternInfo
from irscope.ir.ops import ROOT, Op
from irscope.rewrite.pattern import Pattern
from irscope.support.errors import UserError

MENDS_GROUP = "mends"
CLEANUP_GROUP = "cleanup"
_USER_MODULE = "irscope_user_patterns"


class Catalogue:
    """The user's patterns come first, and one of them hides a built-in pattern of the same name."""

    def __init__(self, user_file: Path | None = None, tool: str | None = None) -> None:
        self.tool = tool
        """The user's own *-opt, in whose syntax steps are written."""
        self.patterns: dict[str, Pattern] = {}
        self.groups: dict[str, str] = {}
        self._by_root: dict[tuple[str, bool], tuple[Pattern, ...]] = {}
        own = [(USER_GROUP, found) for found in _user_patterns(user_file)] if user_file else []
        for group, found in (*own, *_built_in()):
            self.patterns.setdefault(found.name, found)
            self.groups.setdefault(found.name, group)
        # The code is read now, while the file is as it was loaded.
        self._own_code = {found.name: getsource(found.function) for _, found in own}

    def infos(self) -> list[PatternInfo]:
        return [found.info(self.groups[name]) for name, found in self.patterns.items()]

    def code_of(self, name: str) -> str:
        return self._own_code.get(name) or getsource(self.named(name).function)

    def named(self, name: str) -> Pattern:
        if name not in self.patterns:
            upstream = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.])")
            close = [own for own, found in self.patterns.items() if upstream.search(found.upstream)]
            close = close or get_close_matches(name, self.patterns, n=1)
            hint = f"did you mean {' or '.join(close)}?" if close else "`irscope patterns` lists them"
            raise UserError(f"there is no pattern '{name}': {hint}")
        return self.patterns[name]

    def rooted_at(self, op: Op) -> tuple[Pattern, ...]:
        """The patterns that are tried at an op of this kind; none at one that has no text to rewrite."""
        if not op.text or op.id == ROOT:
            return ()
        key = (op.name, bool(op.regions))
        if key not in self._by_root:
            self._by_root[key] = tuple(found for found in self.patterns.values() if found.fits(op))
        return self._by_root[key]


def _defined_in(module: ModuleType) -> list[Pattern]:
    found = (value for value in vars(module).values() if isinstance(value, Pattern))
    return [value for value in dict.fromkeys(found) if value.function.__module__ == module.__name__]


@cache
def _built_in() -> list[tuple[str, Pattern]]:
    """A pattern's group is the name of the folder or module that holds it."""
    prefix = f"{irscope.patterns.__name__}."
    return [
        (module.name.removeprefix(prefix).partition(".")[0], found)
        for module in walk_packages(irscope.patterns.__path__, prefix)
        for found in _defined_in(import_module(module.name))
    ]


def _user_patterns(path: Path) -> list[Pattern]:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    # Not through the import system, whose bytecode cache misses an edit made within the same second.
    module = sys.modules[_USER_MODULE] = ModuleType(_USER_MODULE)
    module.__file__ = str(path)
    linecache.cache.pop(str(path), None)
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise UserError(f"{path}{f':{line}' if line else ''}: {type(error).__name__}: {cause}") from None
    found = _defined_in(module)
    names = [each.name for each in found]
    if not found:
        raise UserError(f'{path} defines no pattern: mark a function with @pattern("its-name")')
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{path} defines two patterns called {twice[0]}")
    for each in found:
        each.is_watched = True
    return found
