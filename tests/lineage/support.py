from irscope.api.sources import read


def log(*dumps):
    """Each dump is a pass's name and its IR."""
    return "".join(f"// -----// IR Dump After {name} (flag) //----- //\n{text}\n" for name, text in dumps)


def function(name, *ops):
    body = "".join(f"  {line}\n" for line in (*ops, f"return %{len(ops) - 1} : f32"))
    return f"func.func @{name}(%a: f32) -> f32 {{\n{body}}}\n"


def module(*ops, head="module"):
    return f"{head} {{\n" + "".join(f"  {line}\n" for op in ops for line in op.splitlines()) + "}\n"


def history_of(text):
    return read(text)[1]


EXP, NEG, ABS = (f"%0 = {name} %a : f32" for name in ("math.exp", "arith.negf", "math.absf"))
TWO_FUNCTIONS = log(
    ("Start", module(function("f", NEG), function("g", NEG))),
    ("Expand", function("f", EXP)),
    ("Expand", function("g", NEG)),
    ("Later", function("g", EXP)),
    ("Idle", module(function("f", EXP), function("g", EXP))),
    ("Lower", function("f", ABS)),
)
