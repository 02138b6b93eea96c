"""Inputs and helpers that several test modules share."""

STRAY = ["", "  // a note", "}", "  } else {", "^extra:", "#extra = 1 : i32", "  return", "// -----"]


def shuffled(rng, text):
    lines = text.splitlines()
    for _ in range(rng.choice((1, 1, 2))):
        at, other = rng.randrange(len(lines)), rng.choice(lines)
        name = other.partition(" = ")[0] if " = " in other else "  %fresh"
        definition = f"{name} = arith.constant 1.0 : f32"
        choices = [[], [definition], [definition, lines[at]], [other], [rng.choice(STRAY), lines[at]]]
        lines[at : at + 1] = rng.choice(choices)
    return "\n".join(lines) + "\n"


def random_text(rng):
    def block(names, depth, indent):
        lines = []
        for _ in range(rng.randrange(1, 6)):
            name = f"%v{rng.randrange(10**6)}"
            if rng.random() < 0.2:
                lines.append(f"{indent}// note {rng.randrange(3)}")
            if depth and rng.random() < 0.3:
                inner = block(list(names), depth - 1, indent + "  ")
                lines += [f"{indent}scf.if %c {{", *inner, f"{indent}}}"]
                continue
            op = rng.choice(["arith.addf", "arith.mulf"])
            lines.append(f"{indent}{name} = {op} {rng.choice(names)}, {rng.choice(names)} : f32")
            names.append(name)
        return lines

    functions = []
    for name in rng.sample("fgh", rng.randrange(1, 4)):
        blocks = [
            line
            for i in range(rng.randrange(3))
            for line in (f"  cf.br ^b{i}", f"^b{i}:", *block(["%x"], 1, "  "))
        ]
        functions += [
            f"func.func @{name}(%x: f32, %c: i1) {{",
            *block(["%x"], 2, "  "),
            *blocks,
            "  return",
            "}",
        ]
    return "\n".join(functions) + "\n"
