"""Runs irscope in a real pseudo-terminal and reads its screen."""

import os
import time

import pexpect
import pyte


class Terminal:
    def __init__(self, command, columns=120, rows=36):
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
        # pytest's workers inherit COLUMNS=80, which would override the terminal's size.
        environment |= {"COLUMNS": str(columns), "LINES": str(rows)}
        self.child = pexpect.spawn("sh", ["-c", command], dimensions=(rows, columns), env=environment)
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds):
        try:
            data = self.child.read_nonblocking(1 << 20, seconds)
        except pexpect.TIMEOUT:
            return
        self.raw += data
        self.stream.feed(data)

    def wait_for(self, wanted, pressing=""):
        deadline, next_press = time.monotonic() + 120, 0
        while wanted not in self.text:
            assert time.monotonic() < deadline, self.text
            if pressing and time.monotonic() > next_press:
                self.child.send(pressing)
                next_press = time.monotonic() + 3
            self.read(0.1)

    def finish(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.raw += self.child.before
        return self.child.wait()
