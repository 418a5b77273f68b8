"""The server's routes. A call returns what a program did, or raises: a fault never looks like one."""

from __future__ import annotations

import base64
import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, cast
from urllib.parse import quote

from stockade.boxes import AsyncBox, Box
from stockade.replies import File, Outcome, Report, Submission
from stockade.transport import Rejected, Transport, failure_in


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _file(content: str | bytes | File) -> File:
    if isinstance(content, bytes):
        return {"base64": _base64(content)}
    return {"text": content} if isinstance(content, str) else content


def _submission_route(submission_id: str) -> str:
    return f"/v1/submissions/{quote(submission_id, safe='')}"


def _plain(value: Any) -> Any:
    """For what a table's reader puts in a row, such as the arrays of Parquet."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise Rejected(f"the problem holds a {type(value).__name__}, which is not JSON", "invalid_request")


class Client:
    """Any thread may use it.

    `url` and `token` default to $STOCKADE_URL and $STOCKADE_TOKEN. A full queue, a passing fault and a lost
    connection are tried again for `patience` seconds. One attempt may wait `timeout` seconds for its answer.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 300,
                 timeout: float = 3600) -> None:
        self._transport = Transport(url, token, patience, timeout)
        self._longest_wait = min(timeout / 2, 30)  # a proxy may drop a request that is silent for longer

    def run(self, command: Sequence[str], *, stdin: str | bytes = "", limits: Mapping[str, Any] | None = None,
            files: Mapping[str, str | bytes | File] | None = None, fetch: Sequence[str] = ()) -> Outcome:
        if isinstance(command, str) or isinstance(fetch, str):
            raise TypeError("command and fetch are lists of strings")
        return cast(Outcome, self._post("/v1/run", {
            "command": list(command),
            "stdin_base64": _base64(stdin.encode() if isinstance(stdin, str) else stdin),
            "limits": dict(limits or {}),
            "files": {name: _file(content) for name, content in (files or {}).items()},
            "fetch": list(fetch)}))

    def judge(self, request: Mapping[str, Any] | None = None, /, **fields: Any) -> Report:
        """Takes a judge request, its fields as keywords, or both."""
        return cast(Report, self._post("/v1/judge", {**(request or {}), **fields}))

    def score(self, problem: Any, completion: str, **options: Any) -> Report:
        """Judges a model's reply against one row of a data set, or the JSON text of one."""
        text = problem if isinstance(problem, str) else json.dumps(problem, default=_plain)
        fields = {name: value for name, value in options.items() if value is not None}
        return cast(Report, self._post("/v1/score", {"problem": text, "completion": completion, **fields}))

    def submit(self, request: Mapping[str, Any] | None = None, /, **fields: Any) -> str:
        """Puts a judge request in the server's store, and returns its ID at once."""
        return cast(str, self._post("/v1/submissions", {**(request or {}), **fields})["id"])

    def submission(self, submission_id: str, *, wait: float = 0) -> Submission:
        """Its state, after up to `wait` seconds for it to finish. Its report may hold an error."""
        route = f"{_submission_route(submission_id)}?wait={wait:.3f}"
        return cast(Submission, self._transport.call("GET", route))

    def report(self, submission_id: str, *, timeout: float = float("inf")) -> Report:
        """Waits for a submission, and then returns or raises as `judge` does. It may raise TimeoutError."""
        deadline = time.monotonic() + timeout
        while True:
            wait = max(0, min(deadline - time.monotonic(), self._longest_wait))
            report = self.submission(submission_id, wait=wait)["report"]
            if report is not None:
                if report["error"] is not None:
                    raise failure_in(report)
                return report
            if time.monotonic() >= deadline:
                raise TimeoutError(f"submission {submission_id} has not finished after {timeout} seconds")

    def remove_submission(self, submission_id: str) -> None:
        self._transport.call("DELETE", _submission_route(submission_id), repeatable=False)

    def languages(self) -> list[dict[str, Any]]:
        return list(self._transport.call("GET", "/v1/languages")["languages"])

    def box(self, image: str | None = None, *, limits: Mapping[str, Any] | None = None,
            idle_timeout: float | str | None = None) -> Box:
        """Starts a box that lasts until it is stopped, as it is at the end of a `with` block."""
        return Box.start(self._transport, {"image": image, "limits": limits, "idle_timeout": idle_timeout})

    def async_box(self, image: str | None = None, *, limits: Mapping[str, Any] | None = None,
                  idle_timeout: float | str | None = None) -> AsyncBox:
        """The same for asyncio. It starts when it is awaited, or at `async with`."""
        return AsyncBox(self._transport, {"image": image, "limits": limits, "idle_timeout": idle_timeout})

    def boxes(self) -> list[dict[str, Any]]:
        return list(self._transport.call("GET", "/v1/boxes")["boxes"])

    def remove_snapshot(self, image: str) -> None:
        self._transport.call("DELETE", f"/v1/snapshots/{quote(image, safe='')}")

    def _post(self, route: str, request: Mapping[str, Any]) -> Any:
        return self._transport.call("POST", route, request)
