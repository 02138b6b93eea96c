"""Takes a screenshot of the real TUI. With no arguments, the one in the README.

python scripts/screenshot.py [-o OUT.png] [--size 124x36] [--theme NAME] [FILE [KEY...]]
"""

import argparse
import asyncio
import os
import tempfile
from pathlib import Path

from irscope.graph.output import rasterised
from irscope.session.opening import open_document
from irscope.session.origin import Options
from irscope.support.theme import load_theme
from irscope.tui.actions.opening import Opening
from irscope.tui.app import IrscopeApp

ROOT = Path(__file__).parents[1]


async def screenshot(args: argparse.Namespace) -> str:
    options = Options(patterns=args.patterns)

    def start(opening: Opening) -> None:
        opening.open(args.file, lambda: open_document(args.file, options), fatal=True)

    app = IrscopeApp(start, load_theme(args.theme), options)
    columns, rows = map(int, args.size.split("x"))
    async with app.run_test(size=(columns, rows)) as pilot:
        for key in (None, *args.keys):
            if key:
                await pilot.press(key)
            await pilot.pause(0.1)
            while app.is_working:
                await pilot.pause(0.1)
        return app.export_screenshot(title=f"irscope {Path(args.file).name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=str(ROOT / "samples/conv.mlir"))
    parser.add_argument("keys", nargs="*", default=["enter"])
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs/screenshot.png")
    parser.add_argument("--size", default="132x36")
    parser.add_argument("--theme", default="dark")
    parser.add_argument("--patterns", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["IRSCOPE_HOME"] = home
        svg = asyncio.run(screenshot(args))
    args.output.write_bytes(rasterised(svg.replace("Fira Code", "DejaVu Sans Mono")))


if __name__ == "__main__":
    main()
