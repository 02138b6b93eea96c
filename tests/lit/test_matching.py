import shutil
import subprocess

import pytest

from irscope.lit.cases import cases_of
from irscope.lit.matching import check_cases

FILECHECK = shutil.which("FileCheck-22") or shutil.which("FileCheck", path="/usr/lib/llvm-22/bin")

# CHECK lines, the output, FileCheck's arguments, LLVM's answer, and irscope's if that is not the same.
ROWS = [
    ("CHECK: a\nCHECK-NEXT: b\nCHECK-SAME: c", "a\nb c b\n", "", "pass"),
    ("CHECK: a\nCHECK-NEXT: b", "a b\nb\n", "", "fail"),
    ("CHECK: a\nCHECK-NEXT: b", "a\n\nb\n", "", "fail"),
    ("CHECK: a\nCHECK-SAME: b", "a\nb\n", "", "fail"),
    ("CHECK: a\nCHECK-NOT: x\nCHECK: bx", "a\nbx\n", "", "pass"),
    ("CHECK: a\nCHECK-NOT: x\nCHECK: b", "a\nx\nb\n", "", "fail"),
    ("CHECK: a\nCHECK-NOT: x", "a\nx", "", "fail"),
    ("CHECK-LABEL: f\nCHECK: x\nCHECK-LABEL: g", "f\ng\nx\n", "", "fail"),
    ("CHECK-LABEL: f\nCHECK-NOT: x\nCHECK-LABEL: g", "f\ng\nx\n", "", "pass"),
    ("CHECK-DAG: b\nCHECK-DAG: a\nCHECK: c", "a b c\n", "", "pass"),
    ("CHECK-DAG: a\nCHECK-DAG: a", "a\n", "", "fail"),
    ("CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a x b\n", "", "fail"),
    ("CHECK-COUNT-2: a\nCHECK-NOT: a", "a a a\n", "", "fail"),
    ("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb\n", "", "pass"),
    ("CHECK: a\nCHECK-EMPTY:", "a\nb\n\n", "", "fail"),
    ("CHECK: a{{ }}b", "a   b\n", "", "pass"),
    ("CHECK: [[A:[a-z]+]] [[A]]1", "x x1\n", "", "pass"),
    ("CHECK: {{((a))[(]}} [[B:.]]\nCHECK: [[B]]", "a( z\nz\n", "", "pass"),
    ("CHECK: [[A:.]]\nCHECK: [[B]]", "a\na\n", "", "fail"),
    ("CHECK: [[A:.]]\nCHECK-LABEL: f\nCHECK: [[A]]", "a\nf\na\n", "--enable-var-scope", "fail"),
    ("COMMON CHECK: x\nCHECK: a", "a\n", "", "fail"),
    ("COM: CHECK: x\nA1CHECK: x\nCHECK: a", "a\n", "", "pass"),
    ("A: a\nB: b", "a b\n", "-check-prefix A --check-prefix=B", "pass"),
    ("A: a", "a\n", "--check-prefixes=A,B", "fail"),
    ("A: a", "a\n", "--check-prefixes=A,B --allow-unused-prefixes", "pass"),
    ("CHECK: a\nCHECK: b", "a x b\n", "--implicit-check-not=x", "fail"),
    ("CHECK: x\nCHECK: b", "a x b\n", "--implicit-check-not=x", "pass"),
    ("CHECK: [[X]]", "7\n", "-DX=7", "pass"),
    ("CHECK: a", "a b\n", "--match-full-lines", "fail"),
    ("CHECK{LITERAL}: [[0, 1]]", "[[0, 1]]\n", "", "pass"),
    ("CHECK: [[0, 1]]", "[[0, 1]]\n", "", "fail", "unchecked"),
    ("CHECK: [[#N:]]\nCHECK: [[#N+1]]", "1 2\n", "", "pass", "unchecked"),
    ("CHECK: {{\\d}}", "1\n", "", "fail", "unchecked"),
    ("CHECK: {{a|ab}}\nCHECK-SAME: b", "ab\n", "", "fail", "unchecked"),
    ("CHECK: a", "a\n", "--ignore-case", "pass", "unchecked"),
]


def commented(lines):
    return "".join(f"// {line}\n" for line in lines.split("\n")) + "module {}\n"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_it_answers_as_llvm_does_or_not_at_all(row, tmp_path):
    text, output, arguments = commented(row[0]), row[1], row[2].split()
    [check] = check_cases(text, ["%s", *arguments], cases_of(text), output, [(0, output.count("\n") + 1)])
    assert check.answer == row[-1]
    if FILECHECK:
        (tmp_path / "checks").write_text(text)
        run = subprocess.run(
            [FILECHECK, tmp_path / "checks", *arguments], input=output.encode(), capture_output=True
        )
        assert ("fail" if run.returncode else "pass") == row[3]


def of_chunks(*chunks):
    text = "// -----\n".join(commented(lines) for lines, _ in chunks)
    rows = [(at, at + 1) if output else None for at, (_, output) in enumerate(chunks)]
    return check_cases(text, ["%s"], cases_of(text), "".join(f"{output}\n" for _, output in chunks), rows)


@pytest.mark.parametrize(
    ("chunks", "answers"),
    [
        ([("CHECK-LABEL: a", "a"), ("CHECK-LABEL: gone", "b"), ("CHECK-LABEL: c", "c")], "pass fail pass"),
        ([("CHECK: gone", "a"), ("CHECK: b", "b"), ("CHECK: gone", "c")], "fail pass fail"),
        # The first matches only in the second's output, after what the second needs.
        ([("CHECK: pad", "a"), ("CHECK: b", "b pad")], "fail pass"),
        # FileCheck passes this file, wherever its lines stand.
        ([("CHECK: a\nCHECK: b", "a"), ("CHECK: c", "b c")], "pass pass"),
        ([("CHECK: [[M:x]]", ""), ("CHECK: [[M]]", "x"), ("CHECK: c", "c")], "unchecked unchecked pass"),
    ],
)
def test_one_case_s_failure_is_not_another_s(chunks, answers):
    assert [check.answer for check in of_chunks(*chunks)] == answers.split()


def test_a_failure_shows_the_line_that_was_meant_and_the_variables():
    text = commented("CHECK: %[[A:.+]] = make\nCHECK: tensor.pad %[[A]] low[1]")
    output = "%0 = make\n%1 = other\n%2 = tensor.pad %1 low[1]\nreturn\n"
    [check] = check_cases(text, ["%s"], cases_of(text), output, [(0, 4)])
    assert (check.line, check.excerpt[check.mark]) == (2, "%2 = tensor.pad %1 low[1]")
    assert "A is 0" in check.message
