"""A model's overview: its size, and its page in Chromium.

Usage: python -m benchmarks.overview FILE.mlir...
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from irscope.graph.picture import Picture
from irscope.loading.load import load_text

BROWSER = "chromium --headless --disable-gpu --no-first-run --disable-background-networking"
BROWSER += " --disable-component-update"
DRIVER = """<iframe src="page.html" width="1300" height="900"></iframe><p></p><script>onload = () => {
  const search = frames[0].document.querySelector("#search");
  search.value = "linalg";
  search.dispatchEvent(new Event("input"));
  frames[0].document.querySelector("#results button").click();
  document.querySelector("p").textContent = Math.round(performance.now()) + " ms";
}</script>"""


def page_ms(folder):
    """Wall time from the start of loading until a search has unfolded its first match."""
    (folder / "driver.html").write_text(DRIVER)
    flags = ["--allow-file-access-from-files", "--dump-dom", f"--user-data-dir={folder / 'profile'}"]
    command = [
        *BROWSER.split(),
        *flags,
        *["--no-sandbox"] * (os.geteuid() == 0),
        (folder / "driver.html").as_uri(),
    ]
    return int(re.search(r"<p>(\d+) ms", subprocess.run(command, capture_output=True, text=True).stdout)[1])


def main():
    print("| Input | boxes | at the top | page, MB | usable, ms |")
    for path in map(Path, sys.argv[1:]):
        parts = Picture.of(load_text(path.read_text()).program).parts
        with tempfile.TemporaryDirectory() as name:
            folder, graph = Path(name), [sys.executable, "-m", "irscope", "graph", path, "-o"]
            subprocess.run([*graph, folder / "page.html"], check=True)
            cells = [path.stem, sum(len(part.nodes) for part in parts), len(parts[0].nodes)]
            cells += [f"{(folder / 'page.html').stat().st_size / 1e6:.1f}", f"{page_ms(folder):,}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
