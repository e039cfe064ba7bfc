"""The JSON files of a campaign, each of which carries the format's version."""

import json
from pathlib import Path
from typing import Any

from ogam.errors import OgamError
from ogam.reading import naming, read_text

FORMAT_VERSION = 1
RELIABILITY = "reliability.json"
_LARGEST_FILE = 1_000_000_000  # bytes: 5 kB for each of the most trials that a campaign takes


def serialise(content: dict[str, Any]) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION} | content).encode()


def read_json(path: Path) -> dict[str, Any]:
    with naming("campaign file", path):
        try:
            content = json.loads(read_text(path, _LARGEST_FILE))
            version = content.pop("format_version")
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise OgamError("it is damaged, or not a campaign's") from None
        if version != FORMAT_VERSION:
            raise OgamError(f"its format_version is {version}, and this OGAM reads {FORMAT_VERSION}")
    return content
