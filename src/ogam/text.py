"""Users' text: when two wordings are the same, and how one is shown."""

import re
import unicodedata

LONGEST_REQUEST = 2000  # characters


def task_key(wording: str) -> str:
    """Identify a task regardless of letter case, spacing, underscores and a final full stop."""
    plain = unicodedata.normalize("NFKC", wording).replace("_", " ").casefold()
    return " ".join(plain.split()).rstrip(".")


def printable(text: str) -> str:
    """With control characters spelled out, so that text from a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
