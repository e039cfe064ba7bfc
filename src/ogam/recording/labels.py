"""Outcomes given after recording. They live in a file beside the bag, which is never rewritten."""

import fcntl
import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ogam.errors import OgamError
from ogam.files import write_atomically
from ogam.monitor.trace import Trace
from ogam.reading import naming, read_text

FILE_NAME = "ogam_labels.json"
_LARGEST_FILE = 50_000_000  # bytes
LabelledOutcome = Literal["reference", "success", "failure", "unlabelled"]


class Label(BaseModel):
    """`at` is the moment of success in seconds; what the policy did afterwards is left out."""

    outcome: LabelledOutcome
    at: float | None = Field(None, ge=0, allow_inf_nan=False)

    def apply(self, trace: Trace) -> Trace:
        kept = len(trace.times) if self.at is None else int(np.sum(trace.times <= self.at + 1e-6))
        return replace(
            trace,
            outcome=self.outcome,
            times=trace.times[:kept],
            values=trace.values[:kept],
            competitors=trace.competitors[:kept],
        )


class _LabelFile(BaseModel):
    format_version: Literal[1] = 1
    labels: dict[str, Label] = {}


def read_labels(bag: Path) -> dict[str, Label]:
    path = bag / FILE_NAME
    with naming("label file", path):
        try:
            return _LabelFile.model_validate_json(read_text(path, _LARGEST_FILE)).labels
        except FileNotFoundError:
            return {}
        except ValidationError as error:
            first = error.errors()[0]
            raise OgamError(f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None


def write_label(bag: Path, episode: str, label: Label) -> None:
    folder = os.open(bag, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # or two people labelling at once would lose one label
        content = _LabelFile(labels=read_labels(bag) | {episode: label})
        write_atomically(bag / FILE_NAME, content.model_dump_json(indent=1).encode())
    finally:
        os.close(folder)
