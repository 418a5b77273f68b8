"""The server's replies, as /openapi.json describes them."""

from __future__ import annotations

from typing import Any, TypedDict


class File(TypedDict, total=False):
    text: str
    base64: str
    executable: bool


class Outcome(TypedDict, total=False):
    status: str
    blame: str
    retryable: bool
    error: dict[str, str] | None
    exit_code: int | None
    signal: int | None
    cpu_seconds: float
    wall_seconds: float
    starved_seconds: float
    memory_bytes: int
    limits_hit: list[str]
    backend: str
    waived: list[str]
    no_loopback: bool
    stdout: str
    stdout_base64: str
    stderr: str
    stderr_base64: str
    truncated: bool
    not_copied: list[str]
    files: dict[str, File]


class Case(TypedDict, total=False):
    name: str
    verdict: str
    message: str | None
    team_message: str
    returned: Any
    attempts: int
    outcome: Outcome | None


class ReportNotes(TypedDict, total=False):
    tests_box: str
    no_loopback: bool


class Report(ReportNotes):
    verdict: str
    score: float
    blame: str
    retryable: bool
    error: dict[str, str] | None
    message: str | None
    language: str
    limits: dict[str, float]
    attempts: int
    retried: list[dict[str, Any]]
    compile: Outcome | None
    cases: list[Case]


class Submission(TypedDict):
    id: str
    state: str
    created_at: str
    finished_at: str | None
    expires_at: str | None
    error: None
    report: Report | None
