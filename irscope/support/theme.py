"""The colours that the TUI, the graphs and the exports share."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from irscope.support.errors import UserError
from irscope.support.folders import bundled, user_folder

DEFAULT = "dark"
SHADES = tuple(f"shade{level}" for level in range(1, 6))
"""Fills for a box's weight, from the lightest to the heaviest."""
_DEEPEST_SHADE = 0.25
_FAMILIES = ("layout", "compute", "memory", "control")
_HEX = r"^#[0-9a-fA-F]{6}\Z"
Colour = Annotated[str, Meta(pattern=_HEX)]


class Theme(Struct, frozen=True, forbid_unknown_fields=True):
    """Each colour is `#rrggbb`. The backgrounds are `surface`, `selection` and those so named."""

    name: str
    dark: bool
    background: Colour
    surface: Colour
    border: Colour
    text: Colour
    muted: Colour
    accent: Colour
    selection: Colour
    added: Colour
    removed: Colour
    changed: Colour
    added_background: Colour
    removed_background: Colour
    changed_background: Colour
    error: Colour
    error_background: Colour
    warning: Colour
    ok: Colour
    value: Colour
    op: Colour
    type: Colour
    attribute: Colour
    number: Colour
    comment: Colour
    layout: Colour
    compute: Colour
    memory: Colour
    control: Colour
    palette: Annotated[tuple[Colour, ...], Meta(min_length=2)]
    """Fills for element grids, on which `text` is readable."""

    def colour(self, tone: str) -> str:
        """A colour by its name, or one of `SHADES`."""
        if tone in SHADES:
            return mixed(self.surface, self.warning, _DEEPEST_SHADE * (SHADES.index(tone) + 1) / len(SHADES))
        return str(getattr(self, tone))


def mixed(ground: str, tint: str, share: float) -> str:
    channels = zip(bytes.fromhex(ground[1:]), bytes.fromhex(tint[1:]))
    return "#" + bytes(round(under + (over - under) * share) for under, over in channels).hex()


def theme_names() -> list[str]:
    """The bundled themes, then the user's."""
    return list(_theme_files())


def load_theme(name: str | None = None) -> Theme:
    """A theme by its name or its file's path. None is the remembered one, or else `dark`."""
    if name is None:
        name = _remembered()
    path = _theme_files().get(name, Path(name))
    if not _is_theme_file(path):
        raise UserError(f"no theme '{name}': give a .toml file or one of {', '.join(theme_names())}")
    settings = _settings(path)
    bases = _files_in(bundled("themes"))
    base = settings.pop("base", DEFAULT)
    if not isinstance(base, str) or base not in bases:
        raise UserError(f"{path}: base is {base!r}, but must be one of {', '.join(bases)}")
    try:
        inherited = _settings(bases[base])
        theme = msgspec.convert(inherited | settings | {"name": path.stem}, Theme)
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {_in_plain_words(error)}") from None
    is_dark = sum(bytes.fromhex(theme.background[1:])) < 3 * 128
    if is_dark == inherited["dark"]:
        return theme
    # The base's colours for the families of ops would not show on this background.
    suited = _settings(bases["dark" if is_dark else "light"])
    return msgspec.structs.replace(theme, **{key: suited[key] for key in _FAMILIES if key not in settings})


def remember(name: str) -> None:
    """Makes a theme, given by name or path, the one that `load_theme(None)` gives."""
    choice = name if name in _theme_files() else str(Path(name).resolve())
    try:
        _choice_file().parent.mkdir(parents=True, exist_ok=True)
        _choice_file().write_text(choice, encoding="utf-8")
    except OSError as error:
        raise UserError(f"cannot remember the theme in {_choice_file()}: {error.strerror}") from None


def _choice_file() -> Path:
    return user_folder("config") / "theme"


def _remembered() -> str:
    """A choice that has since been deleted must not keep irscope from starting."""
    try:
        name = _choice_file().read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return DEFAULT
    return name if name in _theme_files() or _is_theme_file(Path(name)) else DEFAULT


def _is_theme_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml" and path.is_file()


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))}


def _theme_files() -> dict[str, Path]:
    return _files_in(bundled("themes")) | _files_in(user_folder("config") / "themes")


def _settings(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: not TOML: {error}") from None


def _in_plain_words(error: msgspec.ValidationError) -> str:
    problem, _, key = str(error).partition(" - at `$.")
    if not key:
        unknown = problem.removeprefix("Object contains unknown field ")
        return f"{unknown} is no setting; a theme has base, {', '.join(Theme.__struct_fields__[1:])}"
    key = key.rstrip("`")
    wanted = {"dark": "true or false", "palette": "a list of two or more colours"}
    return f"{key} must be " + wanted.get(key, 'a colour such as "#1e90ff"')
