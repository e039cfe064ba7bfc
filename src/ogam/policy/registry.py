"""Policies by name."""

import inspect
import pkgutil
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from ogam.errors import OgamError, unknown
from ogam.policy.interface import Policy, PolicyInfo
from ogam.policy.mirror import Mirrored
from ogam.policy.vla.catalogue import VLAS, load_vla
from ogam.settings import Settings

ENTRY_POINTS = "ogam.policies"
_BUNDLED = {"mini": "ogam.policy.mini.adapter:MiniPolicy"}


def load_policy(settings: Settings) -> Policy:
    """The policy that `settings` name, wherever it runs, for upright pictures."""
    policy = load_unmirrored(settings)
    return Mirrored(policy) if wants_mirror(settings, policy.info) else policy


def load_unmirrored(settings: Settings) -> Policy:
    policy: Policy
    if is_served(settings) or settings.policy_python:
        from ogam.policy.remote.client import RemotePolicy
        from ogam.policy.remote.local import LocalPolicy

        policy = RemotePolicy(settings) if is_served(settings) else LocalPolicy(settings)
    else:
        policy = load_vla(settings) if settings.policy in VLAS else _from_factory(settings)
    if settings.executed:
        policy.info = replace(policy.info, executed=settings.executed)
    return policy


def is_served(settings: Settings) -> bool:
    return "://" in settings.policy


def wants_mirror(settings: Settings, info: PolicyInfo) -> bool:
    if settings.mirror is not None:
        return settings.mirror
    return settings.graph == "libero" and info.name in (*VLAS, "openpi")


def _from_factory(settings: Settings) -> Policy:
    name = settings.policy
    known = {point.name.lower(): point.value for point in entry_points(group=ENTRY_POINTS)} | _BUNDLED
    if name not in known and ":" not in name:
        raise unknown("policy", name, [*known, *VLAS, "ws://HOST:PORT", "package.module:factory"])
    try:
        factory = pkgutil.resolve_name(known.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        if name in _BUNDLED:
            raise
        raise OgamError(f"cannot load policy {name!r}: {error}") from error
    checkpoint = [Path(settings.checkpoint)] if settings.checkpoint else []
    try:
        signature = inspect.signature(factory)
        options = {"device": settings.device} if "device" in signature.parameters else {}
        signature.bind(*checkpoint, **options)
    except (TypeError, ValueError) as error:
        given = "with" if checkpoint else "without"
        raise OgamError(f"cannot call policy {name!r} {given} a `checkpoint`: {error}") from error
    policy = factory(*checkpoint, **options)
    methods = (getattr(policy, method, None) for method in ("reset", "infer"))
    if not (isinstance(getattr(policy, "info", None), PolicyInfo) and all(map(callable, methods))):
        raise OgamError(
            f"policy {name!r} must give an object with `info` (a PolicyInfo), `reset` and `infer`"
        )
    return policy
