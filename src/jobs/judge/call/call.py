"""Calls one function of a submission. harness.h describes the descriptors.

Arguments: SOURCE FUNCTION value|void [TYPE...]
"""

from __future__ import annotations

import builtins
import json
import os
import sys

# What a solution may use without importing it: these modules, and what is in the first two groups.
QUICK_MODULES = "string operator itertools functools collections bisect heapq math"
TYPING_NAMES = "Any Callable Deque Dict Iterable Iterator List Optional Sequence Set Tuple Union"
SLOW_MODULES = "copy random re sys typing"  # imported only if the source mentions them
DEEPEST_CACHE = 100_000

TYPE_CHECKING = False  # importing typing would cost every case several milliseconds
if TYPE_CHECKING:
    from typing import Any


class ListNode:
    def __init__(self, val: Any = 0, next: Any = None) -> None:
        self.val = val
        self.next = next


class TreeNode:
    def __init__(self, val: Any = 0, left: Any = None, right: Any = None) -> None:
        self.val = val
        self.left = left
        self.right = right


class NotData(Exception):
    """Says what was returned instead."""


def allow_deep_caches() -> None:
    """Python 3.12 and 3.13 have a fixed limit on recursion through C, and functools.cache is written in C."""
    if (3, 12) <= sys.version_info < (3, 14):
        import ctypes

        leave = ctypes.pythonapi.Py_LeaveRecursiveCall
        for _ in range(3 * DEEPEST_CACHE):  # each level counts three times
            leave()


def load(path: str, wanted: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        source = file.read()
    module = sys.modules["solution"] = type(sys)("solution")
    names = vars(module)
    names.update(__file__=path, ListNode=ListNode, TreeNode=TreeNode)
    for home in QUICK_MODULES.split():
        for name, member in vars(__import__(home)).items():
            if not name.startswith("_") and not hasattr(builtins, name):
                names[name] = member
    for name in TYPING_NAMES.split():
        if name.encode() in source:
            names[name] = getattr(__import__("typing"), name)
    for name in QUICK_MODULES.split() + SLOW_MODULES.split():
        if name.encode() in source:
            names[name] = __import__(name)
    if b"Solution" not in source or b"def " + wanted.encode() not in source:  # a method may call its namesake
        names.pop(wanted, None)  # or math.gcd would answer for a source that has none
    if b"cache" in source:
        allow_deep_caches()
    exec(compile(source, path, "exec", dont_inherit=True), names)
    return names


def build(value: Any, kind: str, names: dict[str, Any]) -> Any:
    if kind.endswith("[]"):
        return [build(item, kind[:-2], names) for item in value] if "Node" in kind else value
    if kind not in ("ListNode", "TreeNode"):
        return value
    nodes = [None if item is None else names[kind](item) for item in value]
    rest = iter(nodes[1:])
    for node in nodes:
        if node is not None:
            for link in ("next",) if kind == "ListNode" else ("left", "right"):
                setattr(node, link, next(rest, None))
    return nodes[0] if nodes else None


def flatten(root: Any, links: tuple[str, ...]) -> list[Any]:
    queue = [root]
    seen = set()
    for node in queue:
        if node is not None:
            if id(node) in seen:
                raise NotData("nodes that form a cycle")
            seen.add(id(node))
            queue += [getattr(node, link, None) for link in links]
    while queue[-1] is None:
        queue.pop()
    return [None if node is None else getattr(node, "val", node) for node in queue]


def as_data(value: Any) -> Any:
    """For what json does not know."""
    kind = type(value)
    if kind.__name__ in ("ListNode", "TreeNode"):
        return flatten(value, ("next",) if kind.__name__ == "ListNode" else ("left", "right"))
    if kind.__module__ in ("numpy", "array"):
        return value.tolist()
    if kind.__name__ == "deque":
        return list(value)
    raise NotData(f"an object of type {kind.__name__}, which is not plain data")


def envelope_for(value: Any) -> str:
    try:
        return json.dumps({"value": value}, default=as_data, allow_nan=False)
    except NotData as problem:
        return json.dumps({"problem": str(problem)})
    except (TypeError, ValueError, RecursionError):
        return json.dumps({"problem": "a cycle, an odd key, or a number that is not finite"})


def call(path: str, name: str, result: str, *kinds: str) -> Any:
    with open(3, "rb") as file:
        arguments = json.load(file)
    sys.argv[:] = [path]
    os.environ["STOCKADE_SOURCE"] = path
    names = load(path, name)
    if hasattr(names.get("Solution"), name):
        function = getattr(names["Solution"](), name)
    elif name in names:
        function = names[name]
    else:
        sys.exit(f"There is no function {name}, and no such method in a class Solution.")
    if kinds:
        arguments = [build(value, kind, names) for value, kind in zip(arguments, kinds)]
    returned = function(*arguments)
    return arguments[0] if result == "void" else returned


def main() -> None:
    usual_depth = sys.getrecursionlimit()
    sys.setrecursionlimit(550_000)
    try:
        value = call(*sys.argv[1:])
    except Exception as error:
        import traceback

        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames, limit=-100)
        sys.exit(1)
    sys.setrecursionlimit(usual_depth)
    with open(4, "w") as file:
        file.write(envelope_for(value))


if __name__ == "__main__":
    main()
else:  # a child that multiprocessing has spawned, and that will look for the module "solution"
    load(os.environ["STOCKADE_SOURCE"], "")
