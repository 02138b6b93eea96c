import json
from pathlib import Path
from typing import NamedTuple

import pytest

from irscope.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def irscope(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: Run(main([str(word) for word in words]), *capfd.readouterr())


@pytest.fixture
def conv():
    return Path(__file__).parents[2] / "samples/conv.mlir"
