"""Answers the calls that tests in another box make of one function. It is trusted with nothing.

It says ["compiled"] or ["refused", why] before any of the source has run, and then ["loaded"]. To each
[arguments, keywords] it answers ["returned" or "raised", changes, result].
"""

from __future__ import annotations

import os
import sys
from operator import is_

from stockade_values import Call, Wire, items_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

objects: list[Any] = []  # those that the tests know only by number


def describe(value: Any) -> Any:
    try:
        truth = bool(value)
    except Exception:
        truth = None
    objects.append(value)
    return [len(objects) - 1, type(value).__name__, truth]


def show(error: BaseException) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    sys.__excepthook__(type(error), error.with_traceback(frames), frames)


def run_as_solution(code: Any) -> dict[str, Any]:
    names = vars(sys.modules.setdefault("solution", type(sys)("solution")))
    names["__file__"] = os.environ["STOCKADE_SOURCE"] = code.co_filename
    exec(code, names)
    return names


def load_in_child() -> None:
    """For a child that multiprocessing has spawned, and that will look for the module "solution"."""
    with open(os.environ["STOCKADE_SOURCE"], "rb") as file:
        run_as_solution(compile(file.read(), file.name, "exec", dont_inherit=True))


def load(wire: Wire, path: str, name: str) -> Any:
    with open(path, "rb") as file:
        source = file.read()
    try:
        code = compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        wire.send("refused", str(error))
        raise
    wire.send("compiled")
    sys.argv[:] = [path]
    names = run_as_solution(code)
    if name not in names and not hasattr(names.get("Solution"), name):
        sys.exit(f"There is no function {name}, and no such method in a class Solution.")
    function = names[name] if name in names else getattr(names["Solution"](), name)
    wire.send("loaded")
    return function


def answer(wire: Wire, function: Any, request: list[Any]) -> Exception | None:
    call = Call(describe, objects.__getitem__)
    arguments, keywords = call.decode_all(request[0]), dict(call.decode_all(request[1]))
    before = [items_of(container) for container in call.containers]
    result = error = None
    try:
        result = function(*arguments, **keywords)
    except Exception as raised:
        error = raised
    changes = []
    for number, old in enumerate(before):
        new = items_of(call.containers[number])
        if len(new) != len(old) or not all(map(is_, new, old)):
            changes.append([number, call.encode_all(new)])
    if error is None:
        wire.send("returned", changes, call.encode(result))
    else:
        lineage = [[str(kind.__module__), kind.__name__] for kind in type(error).__mro__]
        has_file = isinstance(error, OSError) and error.filename is not None and len(error.args) == 2
        details = (*error.args, getattr(error, "filename")) if has_file else error.args
        wire.send("raised", changes, [lineage, call.encode_all(details)])
    return error


def main(path: str, name: str) -> None:
    wire = Wire()
    last_error = None
    try:
        function = load(wire, path, name)
        while wire.incoming.peek(1):
            last_error = answer(wire, function, wire.receive())
    except Exception as error:
        show(error)
        sys.exit(1)
    try:
        if last_error is not None:
            show(last_error)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)  # a thread that is left over fails no test
