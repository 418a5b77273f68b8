"""Runs one test, against a candidate that is in another box or, given its source, in this very process.

Standard input is {"names", "setup", "test", "output_limit", "token", "notes", "proven"}. The name "*"
stands for any that the test uses and does not define.
"""

from __future__ import annotations

import os
import reprlib
import sys

from stockade_candidate import compile_source, find, run_as_solution, show
from stockade_errors import STANDARD, summary
from stockade_peer import from_json
from stockade_remote import Candidate
from stockade_report import report
from stockade_runners import TestScript, missing_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def lines_in(error: BaseException, filename: str) -> list[int]:
    numbers, frames = [], error.__traceback__
    while frames:
        if frames.tb_frame.f_code.co_filename == filename:
            numbers.append(frames.tb_lineno)
        frames = frames.tb_next
    return numbers


def explain(error: BaseException, name: str, test: str, returned: list[tuple[str, Any]]) -> str:
    """The test that failed, its line, the error, and what the last call returned."""
    if hasattr(sys, "set_int_max_str_digits"):  # writing out a huge integer takes quadratic time
        sys.set_int_max_str_digits(4300)
    lines = [test.split("\n")[number - 1].strip() for number in lines_in(error, "test")[-1:]]
    if lines and lines[0].startswith("assert_as_in_"):  # which explains itself
        where = getattr(error, "where", None)
        return f"{where}: {summary(error)}" if where else str(error)
    words = [line[:500] for line in lines]
    words += [] if type(error) is AssertionError and not error.args else [summary(error)]
    try:
        words += [f"{label} returned {reprlib.repr(value)}" for label, value in returned]
    except ValueError:
        pass
    return (f"{name}: " if name else "") + "; ".join(words)


def lacks_import_or_fixture(error: BaseException) -> bool:
    """No solution could have given the test these."""
    if type(error) is NameError and getattr(error, "name", None) in STANDARD:
        return bool(lines_in(error, "test"))
    return type(error).__module__ == "_pytest.fixtures" and type(error).__name__ == "FixtureLookupError"


def prepare(job: dict[str, Any], module: Any) -> TestScript:
    try:
        script = TestScript(job["test"])
        exec(compile(job["setup"], "setup", "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        report.conclude("broken", summary(error))
    missing = missing_module(script.text)
    if missing:
        report.conclude("broken", f"ModuleNotFoundError: No module named '{missing}'")
    return script


def become_main(module: Any) -> None:
    module.__name__, sys.modules["__main__"], sys.argv[:] = "__main__", module, ["test"]
    vars(module).setdefault("__file__", "test")


def test_in_other_box(job: dict[str, Any], tested: list[str]) -> TestScript:
    module = sys.modules["tests"] = type(sys)("tests")
    script = prepare(job, module)
    candidate = Candidate(vars(module), job["output_limit"], job["proven"] or job["notes"] is None)
    candidate.load(tested)
    candidate.offer_names(script.text, "*" in job["names"] or "solution import *" in script.text)

    def fail(error: BaseException, name: str) -> NoReturn:
        finding = "broken" if not candidate.begun else "raised" if error is candidate.raised else "failed"
        if finding == "failed" and not job["proven"] and lacks_import_or_fixture(error):
            finding = "broken"
        if candidate.obstacle and not job["proven"]:
            report.conclude("uncrossed", candidate.obstacle)
        report.conclude(finding, explain(error, name, script.text, candidate.returned))

    become_main(module)
    script.run(module, fail)
    candidate.check_memberships()
    if not candidate.begun:
        report.conclude("broken", f"a test never calls {', '.join(tested)}" if tested else
                        "a test never calls the solution; a function with a built-in's name must be named")
    return script


def test_in_this_process(job: dict[str, Any], tested: list[str], path: str) -> TestScript:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # which had the token
    module = sys.modules["solution"] = type(sys)("solution")
    script = prepare(job, module)
    for name in tested:
        vars(module).pop(name, None)  # the setup may be the reference

    def fail(error: BaseException, name: str) -> NoReturn:
        is_raised = lines_in(error, path) and isinstance(error, Exception)
        report.conclude("raised" if is_raised else "failed", explain(error, name, script.text, []))

    report.listen()
    try:
        code = compile_source(path)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        show(error)
        report.conclude("refused", str(error))
    try:
        names = run_as_solution(code)
        names.update({name: find(names, name) for name in tested})
    except SystemExit:
        report.conclude("left", "the program ended before it could be tested")
    except BaseException as error:
        report.conclude("raised", summary(error))
    become_main(module)
    script.unused, script.solution_file = names, path
    script.run(module, fail)
    if script.unused is not None:
        report.conclude("broken", "a test never calls the solution")
    return script


def main(path: str = "") -> None:
    job = from_json(sys.stdin.buffer.read().decode())[0]
    report.token, report.notes = job.pop("token"), job["notes"]
    tested = [name for name in job["names"] if name != "*"]
    script = test_in_this_process(job, tested, path) if path else test_in_other_box(job, tested)
    if not script.has_asserted:
        report.conclude("broken", "a test ran no assertion")
    report.conclude("passed")
