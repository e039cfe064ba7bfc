"""Finding a checkpoint's files, and telling whether they were read."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ogam.errors import OgamError, unknown

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(\w[\w.-]*))?")
_WEIGHTS = (".safetensors", ".bin", ".pt")


def locate(checkpoint: str) -> Path:
    """A folder, or a copy of the hub's `owner/name` or `owner/name/subfolder`."""
    if Path(checkpoint).is_dir():
        return Path(checkpoint)
    if Path(checkpoint).exists() or not (match := _HUB_NAME.fullmatch(checkpoint)):
        raise OgamError(f"checkpoint {checkpoint} is neither a folder nor a hub name like owner/name")
    from huggingface_hub import snapshot_download

    repository, subfolder = match.groups("")
    try:
        copy = snapshot_download(repository, allow_patterns=f"{subfolder}/*" if subfolder else None)
    except Exception as error:  # each version of the hub's client has errors of its own
        cause = type(error).__name__
        raise OgamError(f"checkpoint {checkpoint} is no folder, and the hub gave {cause}") from error
    return Path(copy) / subfolder


def only_file(folder: Path, pattern: str) -> Path:
    found = sorted(folder.glob(pattern))
    if len(found) != 1:
        raise OgamError(f"it must hold exactly one {pattern}, and holds {len(found)}")
    return found[0]


def digest(folder: Path, statistics: object = "") -> str:
    """Of the weights, and of any action statistics that are kept apart from them."""
    total = hashlib.sha256(repr(statistics).encode())
    for path in sorted(path for path in folder.iterdir() if path.suffix in _WEIGHTS):
        with path.open("rb") as stream:
            while block := stream.read(1 << 22):
                total.update(block)
    return total.hexdigest()


def choose_statistics(available: Collection[str], wanted: str | None) -> str:
    if wanted is None and len(available) != 1:
        choices = ", ".join(available) or "it has none"
        raise OgamError(f"say which action statistics to use with statistics:=NAME ({choices})")
    if wanted is not None and wanted not in available:
        raise unknown("statistics", wanted, available)
    return wanted or next(iter(available))


def check_loaded(missing: Iterable[str], unexpected: Iterable[str]) -> None:
    """The libraries only log these, and go on with random weights."""
    for names, problem in ((sorted(missing), "missing from"), (sorted(unexpected), "unexpected in")):
        if names:
            raise OgamError(f"its weights did not load: {len(names)} {problem} the file, such as {names[0]}")
