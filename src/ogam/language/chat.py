"""The client for OpenAI-compatible chat endpoints."""

import contextlib
import http.client
import json
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any
from urllib.parse import urlsplit

from ogam.errors import OgamError

_LARGEST_REPLY = 1_000_000  # bytes
_MOST_TOKENS = 512


def object_schema(**fields: Any) -> dict[str, Any]:
    """The JSON schema of an object with exactly these fields."""
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}


class Chat:
    """`url` is the API's base, such as `http://localhost:8000/v1`. It follows no redirect or proxy."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        try:
            parts = urlsplit(url.strip())
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
                raise ValueError
            self._host, self._port = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError:
            raise OgamError("the model's address must look like http://HOST:PORT/v1") from None
        self._connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        base = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._path = f"{base}/chat/completions" + (f"?{parts.query}" if parts.query else "")
        self._model, self._timeout = model, timeout
        self._name = f"the model at {self._host}:{self._port}"

    def ask(self, messages: Sequence[Mapping[str, Any]], schema: Mapping[str, Any]) -> dict[str, Any]:
        """The JSON object that the model replies with. Servers may ignore `schema`, so check the content.

        Raises OgamError if the whole reply has not arrived within the timeout, or is malformed.
        """
        request = {
            "model": self._model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": _MOST_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
        }
        body = self._post(json.dumps(request).encode())
        try:
            content = json.loads(body)["choices"][0]["message"]["content"]
            reply = json.loads(content.strip().removeprefix("```json").strip("`"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise OgamError(f"{self._name} did not reply with a JSON object")
        return reply

    def _post(self, body: bytes) -> bytes:
        """In a thread, since a socket's timeout bounds neither a name lookup nor a trickling reply."""
        reply: Future[bytes] = Future()
        sockets: list[socket.socket] = []

        def exchange() -> None:
            try:
                reply.set_result(self._exchange(body, sockets))
            except (OgamError, OSError, ValueError, http.client.HTTPException) as error:
                reply.set_exception(error)

        threading.Thread(target=exchange, daemon=True).start()
        if not wait([reply], self._timeout).done or isinstance(reply.exception(), TimeoutError):
            for opened in sockets:
                with contextlib.suppress(OSError):
                    opened.shutdown(socket.SHUT_RDWR)
            raise OgamError(f"{self._name} did not reply within {self._timeout:g} s")
        if (error := reply.exception()) and not isinstance(error, OgamError):
            # A ValueError's text could quote the key.
            cause = error.strerror if isinstance(error, OSError) else None
            raise OgamError(f"cannot talk to {self._name}: {cause or type(error).__name__}")
        return reply.result()

    def _exchange(self, body: bytes, sockets: list[socket.socket]) -> bytes:
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get("OGAM_LLM_KEY", "").strip():
            headers["Authorization"] = f"Bearer {key}"
        with contextlib.closing(self._connect(self._host, self._port, timeout=self._timeout)) as connection:
            connection.connect()
            sockets.append(connection.sock)
            connection.request("POST", self._path, body, headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise OgamError(f"{self._name} answered with HTTP status {response.status}")
                content = response.read(_LARGEST_REPLY + 1)
        if len(content) > _LARGEST_REPLY:
            raise OgamError(f"the reply of {self._name} is larger than {_LARGEST_REPLY} bytes")
        return content
