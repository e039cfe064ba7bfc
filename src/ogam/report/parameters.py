"""Prints the reference of parameters: `make docs`."""

from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from ogam.settings import SECTIONS

_INTRODUCTION = """# Parameters

Give any of these as `name:=value` to `ros2 launch`, `ogam up` or `ogam doctor`, or as `name: value` in a
YAML file passed as `config:=FILE`. An argument wins over your file, which wins over the graph's shipped
config ([franka.yaml](../config/franka.yaml), [libero.yaml](../config/libero.yaml)), which wins over the
defaults below. Paths in a file are relative to that file. `none` clears a value.

`make docs` generates this page from `src/ogam/settings.py`.
"""


def reference() -> str:
    lines = [_INTRODUCTION]
    for section in SECTIONS:
        lines += [f"## {section.__doc__}", "", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for name, field in section.model_fields.items():
            lines.append(f"| `{name}` | {_shown(field.default)} | {_allowed(field)} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


def _shown(value: Any) -> str:
    if value is None or value == ():
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    return f"`{list(value) if isinstance(value, tuple) else value}`"


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    if isinstance(field.json_schema_extra, dict):
        low, high, *_ = field.metadata
        return f"{low.ge:g} to {high.le:g} {field.json_schema_extra['unit']}".strip()
    return ""


if __name__ == "__main__":
    print(reference(), end="")
