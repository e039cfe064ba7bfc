"""When two wordings are the same."""


def task_key(wording: str) -> str:
    """Identify a task regardless of letter case, spacing, underscores and a final full stop."""
    return " ".join(wording.replace("_", " ").casefold().split()).rstrip(".")
