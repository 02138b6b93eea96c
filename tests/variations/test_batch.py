import sys

from irscope.variations import batch

TOOL = """#!{python}
import os, signal, sys, time
flags = dict(flag.split("=", 1) for flag in sys.argv[1:] if "=" in flag)
marker = flags.get("--split-input-file")
if marker:
    with open(flags["-o"], "w") as out:
        for place, text in enumerate(sys.stdin.read().split(marker)):
            if "crash" in text:
                os.kill(os.getpid(), signal.SIGSEGV)
            time.sleep(60 * ("hang" in text))
            out.write(marker * bool(place) + text.upper() * ("refuse" not in text))
"""


def test_a_crash_or_a_hang_costs_only_its_own_input(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "HANG_SECONDS", 1.5)
    tool = tmp_path / "fake-opt"
    tool.write_text(TOOL.format(python=sys.executable))
    tool.chmod(0o755)
    outputs = batch.run_all(str(tool), [], ["a", "crash", "b", "refuse", "c", "hang"])
    assert [each.text for each in outputs] == ["A", "", "B", "", "C", ""]
    assert [each.death.ending()[:7] for each in outputs if each.death] == ["crashed", "did not"]
