import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.terminal import Terminal
from tests.tracing.support import CLEAN

IRSCOPE = f"{sys.executable} -m irscope"
CONV = Path(__file__).parents[2] / "samples/conv.mlir"
LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


def test_piped_ir_is_stepped_and_the_terminal_is_given_back():
    with Terminal(f"cat {CONV} | {IRSCOPE} - 2>/dev/null") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send("\r")
        terminal.wait_for("%padded = tensor.insert_slice")
        terminal.child.send("u")
        terminal.wait_for("step 0 of 1")
        terminal.child.send("q")
        assert terminal.finish() == 0
        assert LEAVE_ALTERNATE_SCREEN in terminal.raw
        assert b"Traceback" not in terminal.raw
        assert b"Fontconfig" not in terminal.raw


def test_an_unparsable_file_ends_the_tui_with_one_message(tmp_path):
    (tmp_path / "bad.mlir").write_text("\nfunc.func @f( {\n")
    with Terminal(f"{IRSCOPE} {tmp_path}/bad.mlir") as terminal:
        assert terminal.finish() == 2
        last_line = terminal.raw.rpartition(LEAVE_ALTERNATE_SCREEN)[2].strip()
        assert b"bad.mlir:2:" in last_line
        assert b"\n" not in last_line


def test_a_whole_model_is_stepped_undone_and_exported(shared, tmp_path):
    with Terminal(f"cd {tmp_path} && {IRSCOPE} {shared}/models/bert-packed.mlir") as terminal:
        terminal.wait_for("no errors")
        terminal.child.send("/")
        terminal.wait_for("esc returns")
        terminal.child.send("%pack_211\r")
        terminal.wait_for("✓ lower-pack")
        terminal.child.send(":")
        terminal.wait_for("PATTERN [OP]")
        terminal.child.send("lower-pack %pack_211\r")
        terminal.wait_for("+ %pack_211 = linalg.transpose")
        terminal.child.send("u")
        terminal.wait_for("step 0 of 1")
        for key, next_screen in (("x", "Whole graph"), ("\r", "step0.svg"), ("\r", "Wrote")):
            terminal.child.send(key)
            terminal.wait_for(next_screen)
        assert "%pack_211" in (tmp_path / "bert-packed.step0.svg").read_text()


def test_quitting_says_how_to_get_unsaved_steps_back():
    with Terminal(f"{IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send("\r")
        terminal.wait_for("step 1 of 1")
        terminal.child.send("q")
        assert terminal.finish() == 0
        assert f"To resume it: irscope {CONV}".encode() in terminal.raw
    with Terminal(f"{IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("There is unsaved work")
        terminal.child.send("\r")
        terminal.wait_for("step 1 of 1")


def test_keys_that_arrive_together_reach_the_field_that_the_first_opens():
    with Terminal(f"{IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send("/linalg.pack\r:lower-pack\r")
        terminal.wait_for("1 lower-pack %tiles")
        terminal.child.send("mquite a note\x13")
        terminal.wait_for("Note ✎")
        terminal.wait_for("quite a note")


def test_a_note_typed_behind_a_step_is_about_that_step():
    with Terminal(f"{IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send(":lower-pad\rmquite a note")
        terminal.wait_for("Note for step 1")
        terminal.wait_for("quite a note")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_gives_the_terminal_back_and_keeps_the_work(number):
    with Terminal(f"exec {IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send("\r")
        terminal.wait_for("step 1 of 1")
        terminal.child.kill(number)
        assert terminal.finish() == 128 + number
        assert b"To resume it" in terminal.raw.rpartition(LEAVE_ALTERNATE_SCREEN)[2]
        assert LEAVE_ALTERNATE_SCREEN in terminal.raw


@pytest.mark.parametrize(
    ("is_faulty", "keys", "shown", "status"),
    [(False, "", "traced", 3), (False, "F", "No fault", 0), (True, "r", "✗ 1 dominance", 1)],
)
def test_a_trace_exits_0_only_after_a_clean_search(tmp_path, cases, is_faulty, keys, shown, status):
    faulty = (cases / "upstream-faults/expand_pad_dominance.mlir").read_text()
    (tmp_path / "in.mlir").write_text(faulty if is_faulty else CLEAN)
    flag = "--linalg-fuse-elementwise-ops" if is_faulty else "--canonicalize"
    with Terminal(f"{IRSCOPE} trace {tmp_path}/in.mlir -- {flag}") as terminal:
        terminal.wait_for("traced")
        terminal.child.send(keys)
        terminal.wait_for(shown)
        terminal.child.send("\x11")
        assert terminal.finish() == status


def test_it_ends_when_its_terminal_is_destroyed_while_it_draws():
    # With SIGHUP held off until then, it writes more frames to the dead terminal than Textual can queue.
    with Terminal(f"trap '' HUP; exec {IRSCOPE} {CONV}") as terminal:
        terminal.wait_for("✓ lower-pad")
        terminal.child.send("\r" + "ur" * 100)
        terminal.wait_for("step 1 of 1")
        process = psutil.Process(terminal.child.pid)
        terminal.child.ptyproc.fileobj.close()
        with suppress(psutil.TimeoutExpired):
            process.wait(2)
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait(60)
        terminal.child.ptyproc.terminated = True
        assert not process.is_running()


@pytest.mark.parametrize(
    ("option", "searches_both", "status"), [("", False, 3), ("", True, 0), ("--chunk 1", False, 0)]
)
def test_a_trace_exits_0_only_if_no_chunk_is_left_unsearched(tmp_path, option, searches_both, status):
    (tmp_path / "in.mlir").write_text(f"{CLEAN}\n// -----\n{CLEAN}\n// -----\n// No IR here.\n")
    dialogue = [("", "traced"), ("F", "No fault")]
    if searches_both:
        dialogue += [("qo", "Functions and chunks"), ("chunk 2\r", "chunk 2/3"), ("Fcse\r", "No fault")]
    with Terminal(f"{IRSCOPE} trace {tmp_path}/in.mlir {option} -- --canonicalize") as terminal:
        for keys, shown in dialogue:
            terminal.child.send(keys)
            terminal.wait_for(shown)
        terminal.child.send("\x11")
        assert terminal.finish() == status
