"""Every action once: its keys, its words and its method. Bindings, help and palette come from here."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from irscope.tui.actions.authoring import Authoring
from irscope.tui.actions.copying import Copying
from irscope.tui.actions.costs import Costs
from irscope.tui.actions.edit import Editing
from irscope.tui.actions.exercises import Exercises
from irscope.tui.actions.history import HistoryActions
from irscope.tui.actions.lineage import AcrossSteps
from irscope.tui.actions.navigation import Navigation
from irscope.tui.actions.opening import Opening
from irscope.tui.actions.outline import Outlining
from irscope.tui.actions.presenting import Presenting
from irscope.tui.actions.review import Reviewing
from irscope.tui.actions.rewrite import Rewriting
from irscope.tui.actions.save import Saving
from irscope.tui.actions.strategies import Strategies
from irscope.tui.actions.trace import Tracing
from irscope.tui.actions.view import Viewing


class Action(NamedTuple):
    keys: str
    """Textual's key names, separated by commas. Empty for one that only the palette offers."""
    title: str
    method: Callable[[Any], None]
    hint: str = ""
    """Its word in the key bar."""
    waits: bool = False
    """It is about the current step, so it lets the steps that are under way arrive first."""

    @property
    def name(self) -> str:
        return self.method.__name__

    @property
    def command(self) -> str:
        """As Textual's bindings spell it."""
        return f"perform({self.name!r})"

    def owner(self, groups: Iterable[object]) -> object:
        """The one of `groups` whose method it is."""
        return next(group for group in groups if self.method in vars(type(group)).values())

    @property
    def shown_keys(self) -> list[str]:
        return [_KEY_GLYPHS.get(key, key) for key in self.keys.split(",") if key]


_KEY_GLYPHS = {
    "slash": "/",
    "question_mark": "?",
    "exclamation_mark": "!",
    "colon": ":",
    "semicolon": ";",
    "comma": ",",
    "left_parenthesis": "(",
    "right_parenthesis": ")",
    "dollar_sign": "$",
    "left_curly_bracket": "{",
    "right_curly_bracket": "}",
    "escape": "esc",
}

GROUPS: dict[str, list[Action]] = {
    "Rewrite": [
        Action("enter", "Apply the highlighted pattern or mend", Rewriting.apply_chosen, "apply"),
        Action("p", "Preview its diff", Rewriting.preview, "preview"),
        Action("c", "Show its code", Rewriting.show_code, "code"),
        Action("n", "Next op with a match", Navigation.next_match, "next match"),
        Action("N", "Previous op with a match", Navigation.previous_match),
        Action("u", "Undo", HistoryActions.undo, "undo"),
        Action("r,ctrl+r", "Redo", HistoryActions.redo, "redo"),
        Action("X", "Delete this step and those after it", HistoryActions.delete_step, "delete", waits=True),
        Action("colon", "Type a step, with options", Rewriting.type_step),
        Action(
            "a", "Apply a set of patterns to a fixed point", Strategies.fixed_point, "fixed point", waits=True
        ),
        Action("H", "Hint: steps that cancel this op or move fewer bytes", Costs.find_hint, "hint"),
        Action("O", "Does the order of the patterns here matter?", Strategies.compare_orders),
        Action("E", "Edit the IR in $EDITOR, as a step", Editing.edit, "edit", waits=True),
        Action("I", "Read the file again, as a step", Editing.reread),
        Action("", "Reformat the IR as MLIR prints it, as a step", Editing.reformat),
    ],
    "Real passes": [
        Action("t", "Trace a pass pipeline, rewrite by rewrite", Tracing.trace_pipeline),
        Action("R", "Run passes or a transform script as one step", Tracing.run_pass),
        Action("F", "Find the pipeline's first fault", Tracing.first_fault, "first fault"),
        Action("Y", "Why not: the tool's patterns that were tried on the op", Tracing.tried_patterns),
        Action("S", "Shrink that fault, and save it as a lit test", Tracing.shrink_fault),
    ],
    "Review": [
        Action(
            "V", "Try this step's pattern or passes on variations of its IR", Reviewing.vary_step, waits=True
        ),
        Action("Q", "Back to the review's table", Reviewing.show_review),
        Action("", "Show another file beside this one, case by case", Reviewing.compare_files, waits=True),
        Action("", "Save this step as a lit test", Reviewing.save_test, waits=True),
    ],
    "Across steps": [
        Action("B", "Back to where the op came from", AcrossSteps.go_to_origin, "op's origin", waits=True),
        Action("A", "Ahead to what it became", AcrossSteps.go_to_descendants, "became", waits=True),
        Action(
            "J", "The source line of its location, and the ops from it", AcrossSteps.show_location, waits=True
        ),
        Action(
            "ctrl+f",
            "Search every step for a text or an op",
            AcrossSteps.search_history,
            "search steps",
            True,
        ),
        Action(
            "K", "Keep only the steps of one function or dispatch", AcrossSteps.narrow_history, waits=True
        ),
        Action("right_parenthesis", "Next of the steps found", AcrossSteps.next_listed, "next found", True),
        Action("left_parenthesis", "Previous of them", AcrossSteps.previous_listed, "previous", True),
    ],
    "Move": [
        Action("d", "Go to the selected value's definition", Navigation.definition, "definition"),
        Action("f", "Follow it to its next use", Navigation.next_use, "next use"),
        Action("b", "Back to where you were", Navigation.back, "back"),
        Action("exclamation_mark", "Next finding", Navigation.next_finding, "finding"),
        Action("slash", "Find a name, an op or a type", Navigation.find, "find"),
        Action("semicolon", "Find it again", Navigation.find_again),
        Action("comma", "Find it backwards", Navigation.find_previous),
        Action("G", "Go to a step by its name; so does / in the history", HistoryActions.pick_step, "go to"),
        Action("o", "Pick a function or a chunk", Opening.outline, waits=True),
    ],
    "Look": [
        Action("g", "Def-use graph", Viewing.show_graph, "graph"),
        Action("M", "Outline of the whole model: go to it, or hide it", Outlining.show_outline, "outline"),
        Action("left_curly_bracket", "Go out a level of the model", Outlining.level_out, "out"),
        Action("right_curly_bracket", "Go in a level", Outlining.level_in, "in"),
        Action("e", "Elements: where each one goes", Viewing.show_elements, "elements"),
        Action("v", "Elements to scale, or their numbers", Viewing.switch_elements, "tiles/numbers"),
        Action("C", "Control flow and the dominator tree", Viewing.show_control_flow),
        Action("D", "Shade all that the selected value dominates", Viewing.shade_dominated, "dominated"),
        Action(
            "dollar_sign", "Shade the graph by bytes moved, by padding, or not", Costs.shade_graph, "shade"
        ),
        Action("1", "Patterns tab", Viewing.show_patterns),
        Action("2", "Findings tab", Viewing.show_findings),
        Action("3", "Op tab", Viewing.show_op),
        Action("4", "Note tab", Viewing.show_note),
        Action("5", "Costs tab: bytes moved and padded, and the worst ops", Costs.show_costs, "costs"),
        Action("z", "Zoom the focused pane", Viewing.zoom, "zoom"),
        Action("T", "Choose a theme", Viewing.choose_theme),
    ],
    "Keep and share": [
        Action("w", "Save the IR", Saving.save_ir, waits=True),
        Action("W", "Save the walkthrough", Saving.save_walkthrough, "save"),
        Action("x", "Export a graph, a step or a page", Saving.export, "export", waits=True),
        Action("y", "Copy the op, the diff, the finding or the step", Copying.copy, "copy", waits=True),
        Action("m", "Write this step's note", Presenting.write_note, "note", waits=True),
        Action("", "Set the walkthrough's title", Presenting.set_title),
        Action("P", "Present: space goes on, backspace goes back", Presenting.toggle_presenting, "present"),
        Action("L", "Open a lesson or another file", Opening.pick, waits=True),
    ],
    "Exercises": [
        Action(
            "s", "Check your answer; when presenting, so does space", Exercises.check_answer, "check", True
        ),
        Action("i", "A hint for the exercise", Exercises.give_hint, "hint", waits=True),
        Action("U", "Give up, and see the answer", Exercises.give_up, "give up", waits=True),
        Action("Z", "Write this step's exercise", Authoring.write_exercise, waits=True),
        Action("", "Show every answer, and the steps that exercises hide", Exercises.show_all_steps),
    ],
    "irscope": [
        Action("escape", "Cancel slow work, or leave a zoom or a search", Viewing.cancel),
        Action("question_mark", "Help", Viewing.show_help, "help"),
        Action("q", "Quit; unsaved steps are offered next time", Opening.leave, "quit"),
    ],
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
WITHOUT_A_FILE = (
    Reviewing.show_review,
    Opening.pick,
    Opening.leave,
    Viewing.cancel,
    Viewing.choose_theme,
    Viewing.show_help,
)

PANE_KEYS: dict[str, list[tuple[str, str]]] = {
    "Any pane": [
        ("tab, shift+tab", "Next and previous pane"),
        ("↑ ↓, k j", "Move"),
        ("ctrl+p", "Command palette"),
        ("paste", "Open the pasted IR, or make it the next step"),
        ("click, wheel", "Select, scroll; a double click applies a pattern"),
    ],
    "Source": [
        ("← →, h l", "Select another of the op's values"),
        ("pageup, home", "Move further; also pagedown and end"),
        ("space", "Wrap every line, not only the selected op's"),
    ],
    "Patterns": [
        ("space, ← →", "Fold or unfold those that need another producer"),
    ],
    "History": [
        ("space, ← →", "Fold or unfold a run of steps; so does a double click"),
    ],
    "Outline and Layers": [
        ("→, l, enter", "Go into the group; at an op, show its def-use graph"),
        ("←, h", "Go out, and fold the group"),
        ("space", "Fold or unfold; so does a double click"),
    ],
    "A review's table": [
        ("enter, b", "Open the case or the fault as a history; with the base tool"),
        ("n", "Next fault, or case that fails, has changed or is unchecked"),
        ("y, x", "Copy the review as Markdown; export it, or its faults as lit tests"),
        ("esc", "Stop, and keep what was found"),
    ],
    "Def-use graph": [
        ("↑ ↓ ← →", "Walk to a producer, a user or a sibling"),
        ("+ -", "Widen or narrow the neighbourhood"),
        ("space", "Fold or unfold the op's regions"),
        ("< > [ ], drag", "Pan"),
        (".", "Centre on the selection"),
    ],
    "Elements": [
        ("↑ ↓ ← →", "Move over the elements"),
        ("< >", "Previous or next in row-major order"),
        ("[ ]", "Previous or next slice of a tensor of higher rank"),
        ("space, \\", "Move the cursor to the next tensor; space does not when presenting"),
        (", .", "Choose a dynamic size"),
        ("+ -", "Change that size"),
    ],
}

GLYPHS = [
    ("+  -  ~", "The step added, removed or changed this op"),
    ("◆", "A pattern applies here"),
    ("✎  ★", "The step has a note; an exercise"),
    ("✗  ?  !  »", "An error; an op that could not be checked; a warning; a note"),
    ("✓  ·", "No findings; not read yet"),
    ("∀  =  ≠  ?", "Values are proved the same; the same on some runs; different; unknown"),
]


def key_tables() -> dict[str, list[tuple[str, str]]]:
    tables = {
        group: [(", ".join(action.shown_keys) or "palette", action.title) for action in actions]
        for group, actions in GROUPS.items()
    }
    return tables | PANE_KEYS
