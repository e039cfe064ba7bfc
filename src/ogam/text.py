"""When two wordings are the same."""

import unicodedata


def task_key(wording: str) -> str:
    """Identify a task regardless of letter case, spacing, underscores and a final full stop."""
    plain = unicodedata.normalize("NFKC", wording).replace("_", " ").casefold()
    return " ".join(plain.split()).rstrip(".")
