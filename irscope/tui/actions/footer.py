"""Which keys the footer shows: those of the focused pane, the most useful first."""

from irscope.exercises.progress import asked_at
from irscope.tui.actions.table import ACTIONS
from irscope.tui.document import OpenDocument

FooterKey = str | tuple[str, str]
"""An action's name, or a key of the pane's own and its word."""

_FOLD = "space", "fold"
_LEVELS = ("↑↓", "move"), ("→", "in"), ("←", "out")
BY_PANE: dict[str, list[FooterKey]] = {
    "source": [
        *("apply_chosen", "undo", "next_match", "definition", "find", ("←→", "value"), "copy", "export"),
        *("show_elements", "preview", "redo", "next_finding", "next_use", "back", ("space", "wrap")),
    ],
    "graph": [("↑↓←→", "walk"), ("+-", "widen"), _FOLD, ("<>[]", "pan"), (".", "centre"), "export"],
    "outline": [*_LEVELS, _FOLD, "show_graph", "next_finding", ("M", "hide")],
    "layers": [*_LEVELS, ("<>[]", "pan"), "show_graph", "show_outline", "next_finding"],
    "elements": [
        *(("↑↓←→", "move"), "switch_elements", ("space", "next tensor"), ("[]", "slice")),
        *(("<>", "row-major"), ("+-", "size"), (",.", "which size"), "show_graph"),
    ],
    "control-flow": [("↑↓", "block"), "shade_dominated", "definition", "show_graph"],
    "patterns": [
        "apply_chosen",
        "preview",
        "show_code",
        _FOLD,
        "next_match",
        "find_hint",
        "fixed_point",
        "undo",
    ],
    "findings": [("↑↓", "choose"), ("enter", "mend"), "copy", "next_finding", "edit", "undo"],
    "op": [("↑↓", "scroll"), "copy", "definition", "next_use", "back"],
    "note": [("↑↓", "scroll"), "write_note", "toggle_presenting", "save_walkthrough"],
    "costs": [("↑↓", "go to an op"), "find_hint", "shade_graph", "undo"],
    "history": [
        *(("↑↓", "step"), _FOLD, "undo", "redo", "pick_step", "copy", "delete_step", "write_note"),
        "save_walkthrough",
    ],
}
_FOR_EXERCISES: dict[str, list[FooterKey]] = {
    "question": [("backspace", "back"), "show_elements", "show_graph"],
    "op": [("↑↓", "select an op"), "show_graph", "definition"],
    "element": [("↑↓←→", "move"), ("\\", "next tensor"), "zoom"],
    "goal": [("1", "patterns"), ("4", "goal"), "undo", "apply_chosen", "next_match"],
}
_ANY_PANE: list[FooterKey] = [("tab", "next pane"), "zoom", "leave", "show_help"]


def key_hints(document: OpenDocument, pane: str, has_outline: bool = False) -> list[tuple[str, str, str]]:
    """Each key, its word, and the name of the action that a click on it performs, if any."""
    hints: list[FooterKey] = ["leave", "show_help"]
    asked = asked_at(document.session.step) if document.selection else None
    if asked and asked.exercise and asked.is_open:
        kind = asked.exercise.kind
        word = "answer" if kind == "question" else "check"
        hints = [("space" if document.presented else "s", word), *["give_hint"] * bool(asked.exercise.hints)]
        hints += ["give_up"] * (kind != "question")
        if kind == "op" and pane not in ("source", "graph"):
            hints += ["show_graph", ("tab", "next pane")]
        elif kind == "element" and pane != "elements":
            hints += ["show_elements"]
        else:
            can_apply = kind == "goal" and pane in ("patterns", "findings")
            hints += ["apply_chosen"] * can_apply + _FOR_EXERCISES[kind]
        return [*map(_spelled, dict.fromkeys([*hints, "leave", "show_help"]))]
    if document.presented:
        own = [("space", "next", ""), ("backspace", "back", ""), ("P", "stop", "toggle_presenting")]
        # Space goes on with the lesson, whichever pane has the focus.
        in_pane = [hint for hint in BY_PANE.get(pane, ()) if pane != "source" and hint[0] != "space"]
        hints = [*in_pane, "leave", "apply_chosen", "show_elements", "show_help"]
        return [*own, ("L", "lessons", "pick"), *map(_spelled, dict.fromkeys(hints))]
    if document.selection:
        session, traced = document.session, list[FooterKey]()
        if session.history.steps[-1].is_traced and pane in ("source", "history"):
            of_a_log: list[FooterKey] = ["go_to_origin", "go_to_descendants", "search_history"]
            traced = ["redo", "undo", *(of_a_log if session.origin.log else ["first_fault"])]
        if session.narrowing:
            traced = ["next_listed", "previous_listed", ("esc", "all steps"), *traced]
        hints = [*traced, *BY_PANE.get(pane, ()), *_ANY_PANE]
        if has_outline and pane in ("source", "graph"):
            hints[3:3] = ["show_outline", "show_graph"] if pane == "source" else ["show_outline", "level_out"]
    return [*map(_spelled, dict.fromkeys(hints))]


def _spelled(hint: FooterKey) -> tuple[str, str, str]:
    if isinstance(hint, tuple):
        return (*hint, "")
    return ACTIONS[hint].shown_keys[0], ACTIONS[hint].hint, hint
