"""Settings from a config file and `name:=value` arguments."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import pydantic

from ogam.errors import OgamError, unknown
from ogam.reading import naming, read_mapping, user_path
from ogam.resources import BUNDLED_PROFILE, CONFIGS
from ogam.settings import Settings

_SHIPPED_CONFIG = {"monitor": "franka", "libero": "libero"}
_LARGEST_FILE = 100_000  # bytes
_PATHS = [name for name, field in Settings.model_fields.items() if Path in get_args(field.annotation)]
_PATHS_OR_NAMES = ("checkpoint", "tokenizer", "scene", "detector", "tracker")


def load_settings(graph: str, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The graph's shipped config, under the file named by `config`, under the other overrides."""
    overrides = dict(overrides or {})
    values = read_config(_SHIPPED_CONFIG[graph]) if graph in _SHIPPED_CONFIG else {}
    if chosen := overrides.pop("config", None):
        values |= read_config(str(chosen))
    values |= {name: _interpret(name, value, Path.cwd()) for name, value in overrides.items()}
    values["graph"] = graph
    try:
        settings = Settings(**values)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0]
        why = "empty" if (value := values[str(name)]) is None else f"{value!r:.200}: {first['msg']}"
        raise OgamError(f"{name} cannot be {why}") from None
    if graph == "libero" and "profile" not in values and _is_bundled_setup(settings):
        settings = settings.model_copy(update={"profile": BUNDLED_PROFILE})
    if (settings.object_masks == "sam2" or settings.judges_completion) and not settings.scene:
        raise OgamError("masks:=sam2, `recovery` and `judge_completion` need scene:=FILE")
    if settings.judges_completion and settings.object_masks == "off":
        raise OgamError("`recovery` and `judge_completion` need object masks")
    if any(low >= high for low, high in zip(settings.workspace_min, settings.workspace_max, strict=True)):
        raise OgamError("workspace_min must be below workspace_max on every axis")
    return settings


def parse_assignments(arguments: Iterable[str]) -> dict[str, str]:
    """`name:=value` pairs, as `ros2 launch` takes them."""
    pairs = [argument.partition(":=") for argument in arguments]
    for name, separator, _ in pairs:
        if not separator:
            raise OgamError(f"expected name:=value, not {name!r}")
    return {name: value for name, _, value in pairs}


def read_config(name: str) -> dict[str, Any]:
    """A shipped config such as `libero`, or a YAML file. Paths in it are relative to the file."""
    shipped = {path.stem: path for path in CONFIGS.glob("*.yaml")}
    path = shipped.get(name, user_path(name))
    with naming("config", path):
        values = read_mapping(path, _LARGEST_FILE, deepest=2)
        return {name: _interpret(name, value, path.parent) for name, value in values.items()}


def _is_bundled_setup(settings: Settings) -> bool:
    """Whether the shipped profile fits. `enforce` gets it regardless, and names what differs."""
    bundled = Settings(graph="libero", scene="libero_goal")
    facts = ("policy", "checkpoint", "scene", "scale", "mask_source")
    same = all(getattr(settings, fact) == getattr(bundled, fact) for fact in facts)
    return same or (settings.mode == "enforce" and settings.policy == bundled.policy)


def _interpret(name: str, value: Any, folder: Path) -> Any:
    if name not in Settings.model_fields:
        raise unknown("parameter", name, Settings.model_fields)
    if not isinstance(value, str | Path):
        return value
    value = str(value).strip()
    field = Settings.model_fields[name]
    if value.lower() in ("", "~", "null", "none"):
        return () if name == "nodes" else None
    if name in _PATHS:
        return (folder / user_path(value)).absolute()
    if name in _PATHS_OR_NAMES and (path := folder / user_path(value)).exists():
        return str(path.absolute())
    if name in ("policy", "scene") and re.fullmatch(r"[\w-]+", value):  # a name, such as OpenVLA
        return value.lower()
    if get_origin(field.annotation) is tuple or name == "camera_pose":
        return value.strip("[]").replace(",", " ").split()
    return value.lower() if value.lower() in get_args(field.annotation) else value
