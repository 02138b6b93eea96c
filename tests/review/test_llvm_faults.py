import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/llvm-faults.md").read_text()
ROWS = re.findall(r"^\| `(\S+)` \| `(\S+)` \| (The verifier|A crash) \|", PAGE, re.MULTILINE)


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs LLVM 22")
@pytest.mark.parametrize(("name", "flag", "shown"), ROWS)
def test_a_valid_input_breaks_the_tool_as_the_page_says(cases, name, flag, shown):
    command = ["mlir-opt-22", "--disable-symbolication", cases / "upstream-faults" / name]
    flag = flag if flag.startswith("--") else "--test-linalg-data-layout-propagation"
    plain, broken = (subprocess.run([*command, *flags], capture_output=True) for flags in ([], [flag]))
    assert plain.returncode == 0
    assert broken.returncode < 0 if shown == "A crash" else f"{name}:".encode() in broken.stderr
