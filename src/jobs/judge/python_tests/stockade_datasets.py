"""How the harnesses of data sets decide whether a function returned the right value."""

from __future__ import annotations

import json
import marshal
import math
import reprlib
from _blake2 import blake2b  # type: ignore[import]
from _signal import ITIMER_PROF, SIGPROF, setitimer, signal  # type: ignore[import]
from functools import partial
from time import process_time

from stockade_peer import Handle
from stockade_report import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Function = Callable[..., Any]


def shown(arguments: Any) -> str:
    return f"for ({', '.join(map(reprlib.repr, arguments))})"


def check(function: Function, arguments: Any, expected: Any, accepts: Callable[[Any], Any]) -> None:
    where = shown(arguments)
    try:
        got = function(*arguments)
    except Exception as error:
        vars(error)["where"] = where
        raise
    try:
        is_right = bool(accepts(got))
    except Exception:
        is_right = False
    assert is_right, f"{where}: expected {reprlib.repr(expected)}, got {reprlib.repr(got)}"


def loose_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def assert_as_in_livecodebench(function: Function, given: str, answer: str) -> None:
    expected = loose_json(answer)
    check(function, json.loads(given), expected,
          lambda got: (list(got) if type(got) is tuple else got) == expected)


def with_integer_keys(value: Any) -> Any:
    """JSON has made strings of them."""
    try:
        return {int(key): item for key, item in value.items()}
    except (AttributeError, ValueError):
        return value


def assert_as_in_apps(function: Function, given: str, answer: str) -> None:
    arguments, expected = json.loads(given), loose_json(answer)
    if len(arguments) == 1:
        arguments = [with_integer_keys(arguments[0])]
    choices = [expected, *expected[:1]] if isinstance(expected, list) else [expected]
    choices += map(with_integer_keys, choices[:])

    def accepts(got: Any) -> bool:
        if isinstance(got, (list, tuple)):
            got = [list(item) if isinstance(item, tuple) else item for item in got]
        return any(got == choice for choice in choices)

    check(function, arguments, expected, accepts)


# EvalPlus. JSON has no tuples, sets or complex numbers, so MBPP+ restores them by the number of the task.

def tuples(value: Any) -> Any:
    return [tuple(item) for item in value]


def all_tuples(value: Any) -> Any:
    return tuple(map(all_tuples, value)) if isinstance(value, list) else value


def on_first(change: Function) -> Function:
    return lambda arguments: [change(arguments[0]), *arguments[1:]]


RESTORERS: dict[tuple[int, ...], Function] = {
    (2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424, 429, 470, 560, 579, 596, 616, 630,
     726, 740, 744, 809): tuples,
    (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780):
        lambda given: [*map(tuples, given)],
    (259, 401, 445): lambda given: tuples(map(tuples, given)),
    (580, 615, 791): all_tuples,
    (75, 413, 444, 753): on_first(tuples),
    (250, 307, 405, 446, 617, 720, 763, 808): on_first(tuple),
    (106, 750): lambda given: [given[0], tuple(given[1])],
    (278,): on_first(lambda items: tuple(tuple(item) if isinstance(item, list) else item for item in items)),
    (722,): on_first(lambda table: dict(zip(table, tuples(table.values())))),
    (115,): on_first(lambda items: [set(item) if item and isinstance(item, list) else {} for item in items]),
    (124,): lambda given: [float(given[0]), complex(given[1])],
    (252,): on_first(complex),
}

ANY_ORDER = {"similar_elements", "find_char_long", "common_in_nested_lists", "extract_singly", "larg_nnum",
             "intersection_array", "find_dissimilar", "Diff"}
ANY_MATCH = {"check_str", "text_match_three", "text_starta_endb"}
LEAST_SECONDS = 4.0  # for one input, or else this many times the reference's
REFERENCE_FACTOR = 15  # for the reference itself, which has only the limit on the whole
DIGEST_SIZE = 8


def inputs_in(text: str, task: int) -> list[Any]:
    inputs: list[Any] = json.loads(text)
    for tasks, restore in RESTORERS.items():
        if task in tasks:
            return list(map(restore, inputs))
    return inputs


class Late(BaseException):
    pass


def digests(function: Function, text: str, task: int, start: int,
            seconds: dict[str, float]) -> tuple[Any, ...]:
    """Runs beside the function, so that no value need cross. Only the right value has the right digest.

    Returns a digest for each input until one raises, the times of the slow ones, and whether one was late.
    """
    def interrupt(*_: object) -> None:
        late.append(True)
        setitimer(ITIMER_PROF, 0.01)  # in case it is caught
        raise Late

    found, times, late = [], {}, [False]
    signal(SIGPROF, interrupt)
    try:
        for place, arguments in enumerate(inputs_in(text, task)[start:], start):
            began = process_time()
            setitimer(ITIMER_PROF, LEAST_SECONDS * seconds.get(str(place), 1))
            value = function(*arguments)
            setitimer(ITIMER_PROF, 0)
            if process_time() - began > 1:
                times[str(place)] = process_time() - began
            try:
                found.append(blake2b(marshal.dumps(value, 2), digest_size=DIGEST_SIZE).hexdigest())
            except ValueError:
                found.append("")
    except (Exception, Late):
        pass
    setitimer(ITIMER_PROF, 0)
    return found, times, late[-1]


def is_close(got: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, (list, tuple)):
        return len(got) == len(expected) and all(is_close(*pair, tolerance) for pair in zip(got, expected))
    return bool(got == expected or abs(got - expected) <= tolerance + 1e-7 * abs(expected))


def digit_distance(first: int, second: int) -> int:
    size = max(len(str(first)), len(str(second)))
    pairs = zip(str(first).zfill(size), str(second).zfill(size))
    return sum(abs(int(one) - int(other)) for one, other in pairs)


def is_alternative(name: str, got: Any, expected: Any, arguments: Any, tolerance: float) -> bool:
    """For the tasks of MBPP+ that have more than one right answer."""
    if name in ANY_ORDER:
        return set(got) == set(expected)
    if name in ANY_MATCH:
        return bool((got if isinstance(got, bool) else got is not None) == (expected is not None))
    if name == "surface_Area":
        base, height = arguments
        area = round(base ** 2 + 2 * base * math.sqrt(base ** 2 / 4 + height ** 2))
        return bool(abs(got - area) <= tolerance)
    if name == "digit_distance_nums":
        return bool(got == digit_distance(*arguments))
    return name == "are_equivalent" or (name == "sum_div" and got == 0)


def is_right(name: str, task: int, got: Any, expected: Any, arguments: Any, tolerance: float) -> bool:
    if name == "find_zero" and not task:
        value: float = sum(factor * math.pow(got, power) for power, factor in enumerate(arguments[0]))
        return abs(value) <= tolerance
    if got == expected or (task and is_alternative(name, got, expected, arguments, tolerance)):
        return True
    items = expected if isinstance(expected, (list, tuple)) and expected else [expected]
    tolerance = tolerance or (1e-6 if all(isinstance(item, float) for item in items) else 0)
    return tolerance > 0 and type(got) is type(expected) and is_close(got, expected, tolerance)


def assert_as_in_evalplus(function: Any, name: str, task: int, tolerance: float, source: str,
                          text: str) -> None:
    """`task` is a number of MBPP's, or 0. The reference's own run leaves its digests and times as notes."""
    is_reference = report.notes is None
    known, seconds = json.loads(report.notes or "[[], {}]")
    inputs: list[Any] = []
    reference: dict[str, Any] = {}

    def check_input(place: int) -> None:
        if not reference:
            exec(compile(source, "reference", "exec", dont_inherit=True), reference)
        if not inputs:
            inputs.extend(zip(inputs_in(text, task), inputs_in(text, task), inputs_in(text, task)))
        for_reference, for_sample, unchanged = inputs[place]
        expected = reference[name](*for_reference)
        check(function, for_sample, expected,
              lambda got: is_right(name, task, got, expected, unchanged, tolerance))

    count = len(json.loads(text)) if is_reference else len(known)
    allowed = dict.fromkeys(map(str, range(count)), REFERENCE_FACTOR) if is_reference else seconds
    run: Any = partial(function._peer.request, "digests") if isinstance(function, Handle) else digests
    done = 0
    while done < count:
        found, times, is_late = run(function, text, task, done, allowed)
        if is_late:
            report.conclude("late", f"{shown(inputs_in(text, task)[done + len(found)])}: it took too long")
        if is_reference:
            known += [*found, ""][:count - done]
            seconds.update(times)
        for digest in [*found, None][:count - done]:
            if digest is None or not (is_reference or (digest and digest == known[done])):
                check_input(done)
            done += 1
    report.new_notes = json.dumps([known, seconds]) if is_reference else ""
