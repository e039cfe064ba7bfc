"""Atomic file writes."""

import os
import uuid
from pathlib import Path

from ogam.errors import OgamError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, so that a crash leaves the old file or the new one."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OgamError(f"cannot write {path}: {error.strerror}") from error
