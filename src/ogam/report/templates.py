"""Filling in the HTML templates beside this file."""

from pathlib import Path
from typing import Any

import jinja2

from ogam.files import write_atomically


def save_html(path: Path, template: str, **content: Any) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["rgb"] = lambda colour: "#{:02x}{:02x}{:02x}".format(*colour)
    environment.filters["points"] = lambda points: " ".join(f"{x:.0f},{y:.1f}" for x, y in points.tolist())
    write_atomically(path, environment.get_template(template).render(content).encode())
