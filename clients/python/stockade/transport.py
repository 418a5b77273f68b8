"""Requests to a server, with retries."""

from __future__ import annotations

import copy
import errno
import http.client
import json
import os
import random
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit


class Unscored(Exception):
    """There is no word on the program. `kind` is one of Stockade's error kinds."""

    def __init__(self, message: str, kind: str = "backend_unreachable", retryable: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.retryable = retryable


class Rejected(Unscored):
    """The request is at fault, or its token, its checker or its tests."""


class Unavailable(Unscored):
    """The server is at fault, or the way to it."""


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self._path)


def failure_in(reply: Mapping[str, Any]) -> Unscored:
    """For a reply or a report that has an `error`."""
    error = reply["error"]
    failure = Rejected if reply["blame"] == "request" else Unavailable
    return failure(f"{error['message']}. {error['remedy']}".strip(), error["kind"], reply["retryable"])


def _read(status: int, body: bytes) -> Any:
    try:
        reply = json.loads(body)
        error = reply["error"]
        if status in (200, 201) and error is None:
            return reply
        if "errno" in reply:
            raise OSError(getattr(errno, reply["errno"], errno.EIO), error["message"])
        raise failure_in(reply)
    except (ValueError, LookupError, TypeError):
        message = f"the answer, with HTTP {status}, is not Stockade's"
        raise Unavailable(message, retryable=status == 429 or status >= 500) from None


class Transport:
    def __init__(self, url: str | None, token: str | None, patience: float, timeout: float) -> None:
        self._url = urlsplit(url or os.environ.get("STOCKADE_URL") or "http://127.0.0.1:8080")
        if self._url.scheme not in ("http", "https", "unix"):
            raise ValueError("the server's URL must start with http://, https:// or unix://")
        self._patience = patience
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json"}
        token = token or unquote(self._url.password or self._url.username or "")
        token = token or os.environ.get("STOCKADE_TOKEN")
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        self._connection: http.client.HTTPConnection | None = None
        self._aborted = False

    def copy(self) -> Transport:
        """For a call that may have to be aborted."""
        return copy.copy(self)

    def abort(self) -> None:
        """Any thread may end the call that is under way. The server then ends its work on it."""
        self._aborted = True
        with suppress(OSError):
            if sock := getattr(self._connection, "sock", None):
                sock.shutdown(socket.SHUT_RDWR)

    def call(self, method: str, route: str, request: Mapping[str, Any] | bytes | None = None, *,
             repeatable: bool = True) -> Any:
        """Unless it is `repeatable`, a request is sent again only if the server was too busy to begin it."""
        if isinstance(request, Mapping):
            # JSON has no way to write half of a surrogate pair, which a model can.
            request = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        give_up = None
        pause = 0.1
        while True:
            try:
                return self._attempt(method, route, request)
            except Unscored as failure:
                give_up = give_up or time.monotonic() + self._patience
                may_repeat = failure.retryable and (repeatable or failure.kind == "host_busy")
                if not may_repeat or self._aborted or time.monotonic() >= give_up:
                    raise
            time.sleep(random.SystemRandom().uniform(pause, 2 * pause))  # leaves a trainer's seed alone
            pause = min(2 * pause, 2)

    def _attempt(self, method: str, route: str, body: bytes | None) -> Any:
        url = self._url
        place = url.netloc.rpartition("@")[2]
        connection: http.client.HTTPConnection
        if url.scheme == "unix":
            connection = _UnixConnection(url.path, self._timeout)
        else:
            kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
            connection = kind(place, timeout=self._timeout)
            route = url.path.rstrip("/") + route
        try:
            connection.connect()
            self._connection = connection
            if self._aborted:
                raise ConnectionAbortedError("the call was cancelled")
            connection.request(method, route, body, self._headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(f"no answer from {place or url.path}: {error}", retryable=True) from error
        finally:
            connection.close()
            self._connection = None  # one with TLS cannot be pickled
        is_file = response.getheader("Content-Type") == "application/octet-stream"
        return content if is_file and response.status == 200 else _read(response.status, content)
