"""Where the shipped files are, in a checkout and in an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parents[1]

DATA = _PACKAGE / "data"
CONFIGS = _SHARE / "config"
MESSAGES = _SHARE / "msg"
BUNDLED_PROFILE = DATA / "mini.profile"
BUNDLED_WEIGHTS = DATA / "mini.safetensors"
