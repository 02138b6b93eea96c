"""The manual against the product: its commands, its links and its list of packages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as its file and its anchor."""
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("guide", GUIDES, ids=name_of)
def test_a_guides_commands_print_what_it_shows(guide, tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sessions = "".join(re.findall(r"```console\n(.*?)```", guide.read_text(), re.DOTALL))
    commands = re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]
    assert commands
    for command, *shown in map(str.splitlines, commands):
        run = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        printed = [line.rstrip() for line in (run.stdout + run.stderr).splitlines()]
        finds_a_fault = any(line.startswith(("✗", "First fault")) for line in shown)
        assert run.returncode == finds_a_fault, (command, printed)
        assert [line for line in shown if line != "..." and line not in printed] == [], (command, printed)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_samples_exist(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target
    for sample in re.findall(r"samples/[\w-]+\.\w+", page.read_text()):
        assert (ROOT / sample).exists()


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(ROOT / "README.md")}


def test_the_architecture_lists_every_package():
    table = prose(ROOT / "docs/architecture.md").partition("\n## ")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)))
    assert sorted(listed) == sorted(init.parent.name for init in ROOT.glob("irscope/*/__init__.py"))
