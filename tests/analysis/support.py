from irscope.diagnostics.findings import all_findings
from irscope.loading.load import load_text


def checked(text):
    """The program and its findings. MLIR's own acceptance is not used as a short cut."""
    program = load_text(text).program
    return program, all_findings(program, verified=False)


def faults(text):
    """Its errors and warnings."""
    return [finding for finding in checked(text)[1] if not finding.is_unchecked]


def only(text):
    [finding] = faults(text)
    return finding


def function(arguments, body):
    return f"func.func @f({arguments}) {{\n{body}\n  return\n}}\n"


def chain_of_diamonds(count):
    """Three blocks a diamond. The return uses a value that only the first diamond's left arm defines."""
    lines = ["func.func @f(%c: i1) -> i1 {", "  cf.br ^top0"]
    for n in range(count):
        lines += [f"^top{n}:", f"  cf.cond_br %c, ^left{n}, ^right{n}"]
        lines += [f"^left{n}:", f"  %v{n} = arith.andi %c, %c : i1", f"  cf.br ^top{n + 1}"]
        lines += [f"^right{n}:", f"  cf.br ^top{n + 1}"]
    return "\n".join([*lines, f"^top{count}:", "  return %v0 : i1", "}", ""])
