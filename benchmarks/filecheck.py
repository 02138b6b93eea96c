"""Holds irscope's answers for CHECK lines against LLVM's FileCheck, on outputs and damaged copies.

python -m benchmarks.filecheck FILECHECK [DAMAGED-COPIES]; IRSCOPE_SHARED names the folder with the corpus.
"""

import contextlib
import io
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options
from filecheck.parser import Parser

from irscope.lit.cases import cases_of
from irscope.lit.matching import check_cases
from irscope.lit.outputs import FlagsRefused, Tool
from irscope.lit.records import gravest
from irscope.lit.run_lines import run_lines
from irscope.lit.writer import check_lines
from tests.lit.test_matching import ROWS, commented


def llvm(filecheck, arguments, output):
    run = subprocess.run([filecheck, *arguments], input=output, text=True, capture_output=True)
    lines = re.findall(r"^\S+\.mlir:(\d+):\d+: error: ", run.stderr, re.MULTILINE)
    return ("fail" if run.returncode else "pass"), {int(line) for line in lines}


def package_alone(arguments, output):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            options = parse_argv_options(["filecheck", *arguments])
            return (
                "fail" if Matcher(options, FInput("-", output), Parser.from_opts(options)).run() else "pass"
            )
        except Exception:
            return "unchecked"


def damaged(output, chance):
    """With as many lines, so that each case keeps its rows."""
    lines = output.split("\n")
    row = chance.choice([row for row, line in enumerate(lines[:-1]) if line.startswith("  ")] or [0])
    names = re.findall(r"%\w+", lines[row])
    match chance.randrange(4):
        case 0:
            lines[row] = "  gone"
        case 1:
            lines[row : row + 2] = lines[row + 1], lines[row]
        case 2 if names:
            lines[row] = re.sub(rf"{chance.choice(names)}\b", "%other", lines[row], count=1)
        case _:
            lines[row] = chance.choice(lines)
    return "\n".join(lines)


def main(filecheck, copies=3):
    counts, chance = Counter(), random.Random(0)
    for path in sorted(Path(os.environ["IRSCOPE_SHARED"], "corpus").rglob("*.mlir")):
        text = path.read_text()
        lines = [line for line in run_lines(text, path.parent) if line.filecheck is not None]
        cases = cases_of(text) if lines else []
        tool = Tool(None if "/iree/" in str(path) else "mlir-opt-22", text, cases, 60, lambda: None)
        for line in lines:
            try:
                outputs = None if line.unsupported else tool.outputs(*line.stages)
            except FlagsRefused:
                outputs = None
            if not outputs or not any(each.text for each in outputs.cases):
                counts["RUN lines that cannot be run here"] += 1
                continue
            counts["RUN lines"] += 1
            arguments = [str(path) if word == "%s" else word for word in line.filecheck]
            # The CHECK lines of a rejected case are matched too, as FileCheck does.
            rows = [each.rows or (0, 0) for each in outputs.cases]
            texts = [outputs.text]
            if llvm(filecheck, arguments, outputs.text)[0] == "pass":
                texts += [damaged(outputs.text, chance) for _ in range(copies)]
            for output in texts:
                truth, failing = llvm(filecheck, arguments, output)
                checks = check_cases(text, line.filecheck, cases, output, rows)
                own = gravest(checks)
                counts[f"LLVM {truth}, irscope {own.answer}"] += 1
                counts[f"LLVM {truth}, the package alone {package_alone(arguments, output)}"] += 1
                is_elsewhere = own.answer == truth == "fail" and not failing & {each.line for each in checks}
                counts["both fail, and name no line in common"] += is_elsewhere
                if own.answer != truth or is_elsewhere:
                    print(f"{path.name}: LLVM {truth} {sorted(failing)[:4]};", own.answer, own.headline[:150])
            for each in chance.sample(outputs.cases, min(3, len(cases))):
                if each.text:
                    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as written:
                        print(*check_lines(each.text), sep="\n", file=written, flush=True)
                        answer, failing = llvm(filecheck, [written.name, "--enable-var-scope"], each.text)
                    counts[f"written CHECK lines: LLVM {answer}"] += 1
                    if answer == "fail":
                        print(
                            f"{path.name}:{line.line}: written:",
                            *(list(check_lines(each.text))[n - 1] for n in failing),
                        )
    for lines, output, arguments, truth, *_ in ROWS:
        with tempfile.NamedTemporaryFile("w") as written:
            print(commented(lines), file=written, flush=True)
            alone = package_alone([written.name, *arguments.split()], output)
        counts[f"corners: LLVM {truth}, the package alone {alone}"] += 1
    for what, count in sorted(counts.items()):
        print(f"{count:6} {what}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
