"""Every action once: its keys, its words and its function. Bindings, help and palette come from here."""

from typing import NamedTuple


class Action(NamedTuple):
    keys: str
    """Textual's key names, separated by commas. Empty for one that only the palette offers."""
    title: str
    function: str
    """`module:function` under irscope.tui. It takes the app, and is imported on first use."""
    hint: str = ""
    """Its word in the key bar."""
    waits: bool = False
    """It is about the current step, so it lets the steps that are under way arrive first."""

    @property
    def name(self) -> str:
        return self.function.partition(":")[2]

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
    "escape": "esc",
}

GROUPS: dict[str, list[Action]] = {
    "Rewrite": [
        Action("enter", "Apply the highlighted pattern or mend", "actions.rewrite:apply_chosen", "apply"),
        Action("p", "Preview its diff", "actions.rewrite:preview", "preview"),
        Action("c", "Show its code", "actions.rewrite:show_code"),
        Action("n", "Next op with a match", "actions.navigation:next_match", "next match"),
        Action("N", "Previous op with a match", "actions.navigation:previous_match"),
        Action("u", "Undo", "actions.rewrite:undo", "undo"),
        Action("r,ctrl+r", "Redo", "actions.rewrite:redo", "redo"),
        Action("X", "Delete this step and those after it", "actions.many_steps:delete_step", waits=True),
        Action("colon", "Type a step, with options", "actions.rewrite:type_step"),
        Action("a", "Apply a set of patterns to a fixed point", "actions.many_steps:fixed_point", waits=True),
        Action("O", "Does the order of the patterns here matter?", "actions.many_steps:compare_orders"),
        Action("E", "Edit the IR in $EDITOR, as a step", "actions.edit:edit", waits=True),
        Action("I", "Read the file again, as a step", "actions.reload:reread"),
        Action("", "Reformat the IR as MLIR prints it, as a step", "actions.edit:reformat"),
    ],
    "Real passes": [
        Action("t", "Trace a pass pipeline, rewrite by rewrite", "actions.trace:trace_pipeline"),
        Action("R", "Run passes or a transform script as one step", "actions.trace:run_pass"),
        Action("F", "Find the pipeline's first fault", "actions.trace:first_fault", "first fault"),
        Action("S", "Shrink that fault, and save it as a lit test", "actions.trace:shrink_fault"),
        Action(
            "B", "Go back to the step where the op first appears", "actions.trace:go_to_origin", "op's origin"
        ),
    ],
    "Move": [
        Action("d", "Go to the selected value's definition", "actions.navigation:definition", "definition"),
        Action("f", "Follow it to its next use", "actions.navigation:next_use"),
        Action("b", "Back to where you were", "actions.navigation:back"),
        Action("exclamation_mark", "Next finding", "actions.navigation:next_finding", "finding"),
        Action("slash", "Find a name, an op or a type", "widgets.search:find", "find"),
        Action("semicolon", "Find it again", "widgets.search:find_again"),
        Action("comma", "Find it backwards", "widgets.search:find_previous"),
        Action("G", "Go to a step by its name; so does / in the history", "actions.navigation:pick_step"),
        Action("o", "Pick a function or a chunk", "actions.navigation:outline", waits=True),
    ],
    "Look": [
        Action("g", "Def-use graph", "actions.view:show_graph"),
        Action("e", "Elements: where each one goes", "actions.view:show_elements", "elements"),
        Action("C", "Control flow and the dominator tree", "actions.view:show_control_flow"),
        Action("D", "Shade all that the selected value dominates", "actions.view:shade_dominated"),
        Action("1", "Patterns tab", "actions.view:show_patterns"),
        Action("2", "Findings tab", "actions.view:show_findings"),
        Action("3", "Op tab", "actions.view:show_op"),
        Action("4", "Note tab", "actions.view:show_note"),
        Action("z", "Zoom the focused pane", "actions.view:zoom", "zoom"),
        Action("T", "Choose a theme", "actions.view:choose_theme"),
    ],
    "Keep and share": [
        Action("w", "Save the IR", "actions.save:save_ir", waits=True),
        Action("W", "Save the walkthrough", "actions.save:save_walkthrough"),
        Action("x", "Export a graph, a step or a page", "actions.save:export", "export", waits=True),
        Action("m", "Write this step's note", "actions.presenting:write_note", waits=True),
        Action("", "Set the walkthrough's title", "actions.presenting:set_title"),
        Action("P", "Present: space goes on, backspace goes back", "actions.presenting:toggle_presenting"),
        Action("L", "Open a lesson or another file", "actions.documents:pick", waits=True),
    ],
    "irscope": [
        Action("escape", "Cancel slow work, or leave a zoom or a search", "actions.view:cancel"),
        Action("question_mark", "Help", "screens.help:show_help", "help"),
        Action("q", "Quit; unsaved steps are offered next time", "actions.documents:leave", "quit"),
    ],
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}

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
        ("space", "Move the cursor to the next tensor"),
        (", .", "Choose a dynamic size"),
        ("+ -", "Change that size"),
    ],
}
