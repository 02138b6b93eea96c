import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder that holds corpus/ and models/, which are not part of the project."""
    folder = os.environ.get("IRSCOPE_SHARED")
    if not folder:
        pytest.skip("IRSCOPE_SHARED is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Keeps autosaves and settings out of the real user's folders."""
    monkeypatch.setenv("IRSCOPE_HOME", str(tmp_path_factory.mktemp("home")))
