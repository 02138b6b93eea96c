import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

import irscope
from irscope.graph.output import write_graph
from irscope.support.theme import load_theme
from tests.graph.overview.support import layer, model

MARKUP = "</script><!--<script><b id=injected>$x&amp;"
# The page's policy lets no other script run in it, so the driver works it from a frame outside.
DRIVER = """<iframe src="page.html" width="1300" height="900"></iframe><pre id="seen"></pre><script>
onerror = (...details) => { document.querySelector("#seen").textContent = JSON.stringify({ first: details[4].stack }); };
onload = () => {
  const frame = frames[0], page = frame.document, seen = {};
  const all = (selector) => [...page.querySelectorAll(selector)], one = (selector) => all(selector)[0];
  const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  const headings = () => all(".panel > .g-caption").map((heading) => heading.textContent.split(" · line")[0]);
  const chosen = () => one("#view .chosen").textContent.match(/%\\w+/)[0];
  const place = () => one(".panel").getBoundingClientRect();
  seen.first = one("#text").textContent;
  click(one("#fold"));
  seen.folded = headings();
  click(one("[data-group]"));
  click(one(".next"));
  seen.unfolded = headings();
  click(one(".panel a"));
  seen.followed = chosen();
  click(one("#fold"));
  click(one("[data-group]"));
  click(one("[data-group]"));
  seen.again = headings();
  one("#search").value = "%b9";
  one("#search").dispatchEvent(new Event("input"));
  one("#search").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  const box = one("#view .chosen").getBoundingClientRect();
  seen.found = [chosen(), box.left >= 0 && box.top >= 0 && box.right <= one("#view").clientWidth && box.bottom <= 900];
  click(all("#view .node[data-op]").find((node) => node.textContent.includes("%c9 =")));
  seen.text = one("#text").textContent;
  const before = place();
  one("#view").dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: 50 }));
  seen.panned = Math.round(place().left - before.left);
  one("#view").dispatchEvent(new WheelEvent("wheel", { deltaY: -200 }));
  seen.zoomed = place().width > 1.3 * before.width;
  Object.assign(seen, { title: page.title, injected: all("#injected").length });
  seen.loaded = frame.performance.getEntriesByType("resource").length;
  document.querySelector("#seen").textContent = JSON.stringify(seen);
};
</script>"""


def test_the_page_in_chromium(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    text = model([layer(n, scope=f"net/layer.{n}") for n in range(12)]).replace("%b4, %a4", "%b4, %nowhere")
    with irscope.open(
        text.replace("gate/", MARKUP.replace("/", "") + "/").replace("/mul", MARKUP)
    ) as document:
        program, findings = document.session.program, document.session.findings
    write_graph(tmp_path / "page.html", program, load_theme("light"), title=MARKUP, findings=findings)
    (tmp_path / "driver.html").write_text(DRIVER)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    profile, driver = f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "driver.html").as_uri()
    command = [chromium, *flags.split(), *as_root, profile, driver]
    dumped = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search(r'<pre id="seen">(.*?)</pre>', dumped)[1]))
    assert "%c4 = arith.mulf" in seen["first"] and "✗" in seen["first"]
    assert seen["folded"] == seen["again"] == ["func.func @f"]
    assert seen["unfolded"] == ["func.func @f", "2 of 4 · layer.1"]
    assert (seen["followed"], seen["found"]) == ("%x1", ["%b9", True])
    assert seen["text"].startswith("%c9 = arith.mulf") and MARKUP in seen["text"]
    assert (seen["panned"], seen["zoomed"]) == (50, True)
    assert (seen["title"], seen["injected"], seen["loaded"]) == (MARKUP, 0, 0)
