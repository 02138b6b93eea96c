"""Debian's Chromium and Firefox, both driven over WebDriver BiDi. Nothing is downloaded.

Firefox speaks it itself. Chromium needs `chromedriver`, from the package chromium-driver.
"""

import json
import os
import re
import subprocess
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from shutil import which

import psutil
from websockets.sync.client import connect

PROGRAMS = {"chromium": ("chromedriver", "chromium"), "firefox": ("firefox-esr",)}
KEYS = {"Shift": "\ue008", "Tab": "\ue004", "Enter": "\ue007", "Backspace": "\ue003", "Home": "\ue011", "Right": "\ue014"}  # fmt: skip
CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--no-pings"),
    *("--disable-background-networking", "--disable-component-update", "--disable-breakpad"),
    *("--disable-domain-reliability", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
# Remote control turns off more of the same kind by itself.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "general.smoothScroll": False,
}


class Browser:
    def __init__(self, socket, capabilities):
        self._socket, self._ids = socket, count()
        self._send("session.new", capabilities={"alwaysMatch": capabilities})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": (sent := next(self._ids)), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120))).get("id") != sent:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def _in_tab(self, method, **params):
        return self._send(method, context=self._context, **params)

    def open(self, url, size):
        self._in_tab("browsingContext.navigate", url="about:blank", wait="complete")
        self.resize(size)
        self._in_tab("browsingContext.navigate", url=url, wait="complete")

    def resize(self, size):
        self._in_tab("browsingContext.setViewport", viewport=dict(zip(("width", "height"), size)))

    def value(self, expression):
        """As JSON. The page's own globals, such as `all` and `steps`, are in scope."""
        script = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        found = self._send(
            "script.evaluate", expression=script, target={"context": self._context}, awaitPromise=True
        )
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return json.loads(found["result"]["value"])

    def press(self, *keys):
        """All of them together."""
        codes = [KEYS.get(key, key) for key in keys]
        downs, ups = ([{"type": kind, "value": code} for code in codes] for kind in ("keyDown", "keyUp"))
        self._in_tab(
            "input.performActions", actions=[{"type": "key", "id": "keys", "actions": downs + ups[::-1]}]
        )

    def point(self, element, click=False):
        """Moves the mouse to the element that an expression gives, and rests there."""
        box = self.value(
            f"(e => (e.scrollIntoView({{block: 'nearest', inline: 'nearest'}}), e.getBoundingClientRect()))({element})"
        )
        actions = [
            {
                "type": "pointerMove",
                "x": int(box["x"] + box["width"] / 2),
                "y": int(box["y"] + box["height"] / 2),
            }
        ]
        actions += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") if click]
        self._in_tab("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])
        # Timers fire in order, so this one follows the page's.
        self.value("new Promise(done => setTimeout(done, 110))")

    def click(self, selector):
        self.point(f"all({json.dumps(selector)})[0]", click=True)

    def screenshot(self):
        return b64decode(self._in_tab("browsingContext.captureScreenshot")["data"])

    def printed(self):
        """A PDF on A4, without backgrounds unless the page asks for them, and not shrunk to fit."""
        page = {"width": 21, "height": 29.7}
        return b64decode(self._in_tab("browsingContext.print", page=page, shrinkToFit=False)["data"])


@contextmanager
def started(name, folder):
    if name == "firefox":
        preferences = (
            f"user_pref({json.dumps(key)}, {json.dumps(value)});\n"
            for key, value in FIREFOX_PREFERENCES.items()
        )
        (folder / "user.js").write_text("".join(preferences))
        command = [
            "firefox-esr",
            "--headless",
            "--no-remote",
            "--profile",
            folder,
            "--remote-debugging-port=0",
        ]
        capabilities = {}
    else:
        command = ["chromedriver", "--port=0"]
        options = {"binary": which("chromium"), "args": [*CHROMIUM_FLAGS, f"--user-data-dir={folder}"]}
        capabilities = {"goog:chromeOptions": options}
    environment = os.environ | {"HOME": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with ExitStack() as stack:
        process = stack.enter_context(
            psutil.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
            )
        )
        stack.callback(_end, process)
        announced = (
            re.search(r"(?:ws://127.0.0.1:|successfully on port )(\d+)", line) for line in process.stdout
        )
        port = next(filter(None, announced))[1]
        socket = stack.enter_context(
            connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, ping_interval=None)
        )
        yield Browser(socket, capabilities)


def _end(process):
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
