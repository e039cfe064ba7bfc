"""Policies by name."""

import pkgutil
from pathlib import Path

from ogam.errors import OgamError
from ogam.policy.interface import Policy

_BUNDLED = {"mini": "ogam.policy.mini.adapter:MiniPolicy"}


def load_policy(name: str, checkpoint: Path | None = None) -> Policy:
    """Build a bundled policy, or call `package.module:factory`, with `checkpoint` if there is one."""
    if name not in _BUNDLED and ":" not in name:
        raise OgamError(f"unknown policy {name!r}; choose mini, or give package.module:factory")
    try:
        factory = pkgutil.resolve_name(_BUNDLED.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        if name in _BUNDLED:
            raise
        raise OgamError(f"cannot load policy {name!r}: {error}") from error
    return factory(checkpoint) if checkpoint else factory()
