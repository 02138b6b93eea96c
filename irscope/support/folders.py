"""Where irscope's own files and the user's files are."""

import os
from pathlib import Path


def bundled(name: str) -> Path:
    """`themes` or `samples`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def user_folder(purpose: str) -> Path:
    """`config` for settings and themes, `state` for autosaves. IRSCOPE_HOME overrides both."""
    if home := os.environ.get("IRSCOPE_HOME"):
        return Path(home, purpose)
    import platformdirs

    locate = platformdirs.user_config_path if purpose == "config" else platformdirs.user_state_path
    return locate("irscope")
