"""Text and YAML files as people write them, read within limits."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from ogam.errors import OgamError

_Loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def user_path(text: str) -> Path:
    """With `~` expanded. Raises OgamError for what no file can be called."""
    try:
        path = Path(text).expanduser()
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except (OSError, RuntimeError, ValueError) as error:
        raise OgamError(f"cannot use the path {text!r:.200}: {getattr(error, 'strerror', error)}") from None
    return path


def read_text(path: Path, largest: int) -> str:
    """A UTF-8 file of at most `largest` bytes."""
    try:
        return _content(path, largest).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OgamError("not UTF-8 text") from None


def read_mapping(path: Path, largest: int, deepest: int) -> dict[str, Any]:
    """A file of at most `largest` bytes and `deepest` levels, with its keys in lower case.

    Every scalar stays text, since YAML reads `off` and `010` in ways nobody means.
    """
    content = _content(path, largest)
    try:
        depth = 0
        for event in yaml.parse(content, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > deepest or isinstance(event, yaml.AliasEvent):
                raise OgamError(f"nothing nests deeper than {deepest} levels or refers elsewhere")
        node = yaml.compose(content, _Loader)
    except yaml.MarkedYAMLError as error:
        # Quoted, the line shows a tab or a no-break space for what it is.
        number = error.problem_mark.line if error.problem_mark else 0
        line = b"".join(content.splitlines()[number : number + 1]).decode(errors="replace")
        raise OgamError(f"not valid YAML: {error.problem}, in line {number + 1}: {line[:80]!r}") from None
    except yaml.YAMLError as error:
        raise OgamError(f"not valid YAML: {' '.join(str(error).split())}") from None
    values = (node and _plain(node)) or {}
    if not isinstance(values, dict):
        raise OgamError("expected lines of `name: value`")
    return values


@contextmanager
def naming(kind: str, path: Path) -> Iterator[None]:
    """Make every error about a file name that file."""
    try:
        yield
    except OSError as error:
        raise OgamError(f"cannot read {kind} {path}: {error.strerror}") from error
    except OgamError as error:
        raise OgamError(f"{kind} {path}: {error}") from None


def _content(path: Path, largest: int) -> bytes:
    content = bytearray()
    with path.open("rb") as stream:
        while block := stream.read(2**20):  # one read of `largest` bytes would reserve them all
            content += block
            if len(content) > largest:
                raise OgamError(f"larger than {largest} bytes")
    return bytes(content)


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    keys = [str(_plain(key)).strip().lower() for key, _ in node.value]
    for key, count in Counter(keys).items():
        if count > 1:
            raise OgamError(f"{key} is given twice")
    return {key: _plain(value) for key, (_, value) in zip(keys, node.value, strict=True)}
