"""The supported VLAs, and what is refused before and after one is loaded."""

import pkgutil
import re
from importlib import metadata
from typing import TYPE_CHECKING, NamedTuple

from ogam.errors import OgamError
from ogam.policy.checks import sees_the_image
from ogam.policy.vla.checkpoints import locate
from ogam.settings import Policies

if TYPE_CHECKING:
    from ogam.policy.vla.base import Vla


class _Family(NamedTuple):
    requirements: str
    versions: dict[str, tuple[str, str]]  # the first that works, and the first that does not
    remote_code: bool


class _Entry(NamedTuple):
    loader: str
    family: _Family
    example: str


# From transformers 4.50 on, OpenVLA skips its vision encoder without an error.
_OPENVLA = _Family("openvla.txt", {"transformers": ("4.40", "4.50"), "timm": ("0.9.10", "1.0")}, True)
_LEROBOT = _Family("lerobot.txt", {"lerobot": ("0.6", "0.7"), "transformers": ("5.4", "5.6")}, False)

VLAS = {
    "openvla": _Entry("openvla:load", _OPENVLA, "openvla/openvla-7b-finetuned-libero-goal"),
    "openvla-oft": _Entry("oft:load", _OPENVLA, "moojink/openvla-7b-oft-finetuned-libero-goal"),
    "univla": _Entry("univla:load", _OPENVLA, "qwbu/univla-7b-224-sft-libero/univla-libero-goal"),
    "pi05": _Entry("pi05:load", _LEROBOT, "lerobot/pi05_libero_finetuned"),
    "smolvla": _Entry("smolvla:load", _LEROBOT, "lerobot/smolvla_libero"),
}


def load_vla(settings: Policies) -> "Vla":
    name, entry = settings.policy, VLAS[settings.policy]
    if not settings.checkpoint:
        raise OgamError(f"policy {name} needs a folder or a hub name, such as checkpoint:={entry.example}")
    if entry.family.remote_code and not settings.allow_remote_code:
        raise OgamError(
            f"policy {name} runs Python code that comes with its checkpoint;"
            f" if you trust {settings.checkpoint}, give allow_remote_code:=true"
        )
    _check_versions(name, entry.family)
    folder = locate(settings.checkpoint)
    try:
        vla: Vla = pkgutil.resolve_name(f"ogam.policy.vla.{entry.loader}")(folder, settings)
        sees_the_image(vla)
    except Exception as error:  # the libraries, and a checkpoint's own code, can raise anything
        cause = str(error) if isinstance(error, OgamError) else f"{type(error).__name__}: {error}"
        raise OgamError(f"cannot use {settings.checkpoint} as {name}: {_one_line(cause)}") from error
    vla.reset(0)
    return vla


def _check_versions(name: str, family: _Family) -> None:
    for library, (first, broken) in family.versions.items():
        try:
            found = metadata.version(library)
        except metadata.PackageNotFoundError:
            found = "none"
        if not _release(first) <= _release(found) < _release(broken):
            raise OgamError(
                f"policy {name} needs {library}>={first},<{broken}, and this Python has {found}; install"
                f" requirements/policies/{family.requirements} in an environment of its own, and give"
                " policy_python:=ENV/bin/python"
            )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _one_line(text: str) -> str:
    return " ".join(text.split())[:400]
