"""A tool that hangs, floods or prints escapes, run as real processes."""

import os
import select
import shlex
import signal
import subprocess
import sys

import pytest

from irscope.bindings import opt_tool
from irscope.cli.main import main
from irscope.support.errors import UserError
from irscope.tracing.runner import Runner
from irscope.tracing.tracer import Tracer
from tests.terminal import Terminal
from tests.tracing.support import CLEAN

IRSCOPE = [sys.executable, "-m", "irscope"]
ESCAPES = "\x1b]0;title\x07\x1b[2J"


class Hanging:
    """A script whose child hangs when given certain flags. The child holds a pipe open while it lives."""

    def __init__(self, folder, flags):
        os.mkfifo(folder / "alive")
        self.alive = os.open(folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
        self.path = folder / "my-opt"
        self.path.write_text(
            f'#!/bin/sh\ncase "$*" in *{flags}*) (echo; exec sleep 300) > {folder}/alive & wait;; esac\n'
            f'exec {opt_tool.bundled_opt()} "$@"\n'
        )
        self.path.chmod(0o755)

    def read(self):
        assert select.select([self.alive], [], [], 60)[0]
        return os.read(self.alive, 100)

    def wait_until_dead(self):
        while self.read():
            pass
        os.close(self.alive)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "in.mlir").write_text(CLEAN)
    return str(tmp_path / "in.mlir")


@pytest.mark.parametrize("starter", ["profile", "op-generic"], ids=["client", "worker"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_hung_tools_child_dies_with_irscope(tmp_path, file, starter, number):
    hanging = Hanging(tmp_path, starter)
    command = [*IRSCOPE, "trace", file, "--opt", hanging.path, "--report", "--", "--cse"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        assert hanging.read()
        process.send_signal(number)
        hanging.wait_until_dead()
        assert process.wait(30) in (-number, 128 + number)


@pytest.mark.parametrize("starter", ["profile", "execution-count=1"])
@pytest.mark.parametrize("way", ["escape", signal.SIGTERM, signal.SIGHUP])
def test_a_hung_tools_child_dies_in_the_tui(tmp_path, file, starter, way):
    hanging = Hanging(tmp_path, starter)
    command = [*IRSCOPE, "trace", file, "--opt", str(hanging.path), "--timeout=300", "--", "--cse"]
    with Terminal(f"exec {shlex.join(command)}") as terminal:
        terminal.wait_for("esc cancel")
        assert hanging.read()
        if way == "escape":
            # The hint may have been an earlier job's, and Escape spares a job that has only just begun.
            terminal.wait_for("cancelled", pressing="\x1b")
        else:
            terminal.child.kill(way)
            terminal.finish()
        hanging.wait_until_dead()


def test_a_hung_tools_child_dies_at_the_time_limit(tmp_path):
    hanging = Hanging(tmp_path, "--cse")
    with pytest.raises(UserError, match="my-opt did not finish"):
        opt_tool.run_opt(str(hanging.path), ["--cse"], b"", seconds=1)
    hanging.wait_until_dead()


@pytest.mark.parametrize("stream", ["sys.stdout", "sys.stderr", "result.open('w')"])
def test_endless_output_is_stopped_at_the_limit(wrapped_tool, monkeypatch, stream):
    monkeypatch.setattr(opt_tool, "OUTPUT_BYTES", 2_000_000)
    flooding = wrapped_tool(f"out = {stream}\nwhile True: out.write('y\\n' * 9999)")
    with pytest.raises(UserError, match="my-opt wrote more than the limit of 2 MB"):
        Tracer(Runner(flooding), CLEAN, ["--cse"])


def test_what_a_pass_prints_is_not_taken_for_ir_or_for_a_profile(search, wrapped_tool):
    event = '{"name": "pass-execution", "cat": "PERF", "ph": "B"}'
    noise = f'"builtin.module"() ({{}}) : () -> ()\n{event}\n// -----// IR Dump Before X //----- //\nmodule {{\n}}'
    noisy = wrapped_tool(f"if '--cse' in flags: [os.write(fd, {noise.encode()!r}) for fd in (1, 2)]")
    found = search(CLEAN, ["--canonicalize", "--cse"], noisy)
    assert (found.status, len(found.steps)) == (0, 3)


def test_a_tool_that_ignores_its_output_file_is_not_clean(search, wrapped_tool):
    with pytest.raises(UserError, match="wrote no IR"):
        search(CLEAN, ["--canonicalize"], wrapped_tool('if "counter" in flags: sys.argv.pop()'))


def test_escapes_from_a_tool_stay_text(wrapped_tool, file, tmp_path, capfd):
    failing = wrapped_tool(f"if 'execution-count=1' in flags: sys.exit({f'error: {ESCAPES}no'!r})")
    test, saved = tmp_path / "test.mlir", tmp_path / "saved.toml"
    options = ["--opt", failing, "--shrink", str(test), "--save", str(saved)]
    assert main(["trace", file, *options, "--", "--cse"]) == 1
    for shown in ("".join(capfd.readouterr()), test.read_text(), saved.read_text()):
        assert "]0;title" in shown
        assert not {"\x1b", "\x07"} & set(shown)
