"""Keeps a test from passing when its assertion is false, but a handler or a pair of brackets hides that."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ast import AST, ExceptHandler, Try
    from typing import Any

CHECKS = ("assert", "fail", "raises", "exit")  # how the names of functions that can fail a test start


def is_failed_assertion(error: BaseException | None) -> bool:
    """Only the test's own count. An AssertionError from the solution may be what the test expects."""
    frames = error.__traceback__ if isinstance(error, AssertionError) else None
    while frames and frames.tb_next:
        frames = frames.tb_next
    return frames is not None and frames.tb_frame.f_code.co_filename == "test"


def raise_if_failure(any_error_is: bool) -> None:
    error = sys.exc_info()[1]
    if is_failed_assertion(error) or (any_error_is and isinstance(error, Exception)):
        raise


def nodes_of(kinds: str, *trees: AST) -> list[Any]:
    import ast  # which is slow, and few tests need it
    return [node for tree in trees for node in ast.walk(tree) if type(node).__name__ in kinds.split()]


def called_names(*trees: AST) -> list[str]:
    return [getattr(call.func, "id", getattr(call.func, "attr", "")) for call in nodes_of("Call", *trees)]


def can_fail(*trees: AST) -> bool:
    return bool(nodes_of("Assert Raise", *trees)) or any(name.startswith(CHECKS)
                                                         for name in called_names(*trees))


def names_in(*trees: AST) -> set[str]:
    return {name.id for name in nodes_of("Name", *trees)}


def swallows(statement: Try, handler: ExceptHandler, checked: set[str]) -> bool:
    """A handler may instead try something else, or record the failure in a name that is checked later."""
    if can_fail(handler, *statement.orelse) or nodes_of("Return Break Continue", statement):
        return False
    records = nodes_of("AugAssign", statement) + nodes_of("Assign Attribute", handler)
    records += [each for each in nodes_of("Assign", statement) if type(each.value).__name__ == "Constant"]
    return not names_in(*records) & checked


def reports_any_error(statement: Try, handler: ExceptHandler) -> bool:
    """As `except Exception: print("failed")` does, around a real check. A mere `pass` allows the error."""
    catches_all = handler.type is None or names_in(handler.type) & {"Exception", "BaseException"}
    has_check = any(type(each.test).__name__ != "Constant" for each in nodes_of("Assert", *statement.body))
    has_check |= any(name.startswith(("test", "check")) for name in called_names(*statement.body))
    return bool(catches_all and has_check and not nodes_of("Pass", handler))


def may_have_bracketed_message(text: str) -> bool:
    lines = [line.strip() for line in text.split("\n")] if "assert" in text else []
    return any(line.startswith(("assert (", "assert(")) and line.endswith(("')", '")')) for line in lines)


def unwrap_messages(tree: AST) -> None:
    """`assert (x, "why")` asserts a tuple, which is always true."""
    for check in nodes_of("Assert", tree):
        parts = check.test.elts if type(check.test).__name__ == "Tuple" else []
        if len(parts) == 2 and check.msg is None:
            check.test, check.msg = parts


def without_swallowing(text: str) -> Any:
    """The test's text, or its syntax tree with a call of `raise_if_failure` in each handler that needs it."""
    is_suspect = ("except" in text and "try:" in text) or may_have_bracketed_message(text)
    if not is_suspect or text.startswith("from stockade_datasets"):
        return text
    import ast
    tree = ast.parse(text, "test")
    unwrap_messages(tree)
    checks = [each for each in nodes_of("Assert Raise If Expr", tree) if can_fail(each)]
    checked = names_in(*(getattr(each, "test", each) for each in checks), *nodes_of("Return", tree))
    for statement in nodes_of("Try", tree):
        for handler in statement.handlers:
            if swallows(statement, handler, checked):
                source = f"__import__('{__name__}').raise_if_failure({reports_any_error(statement, handler)})"
                call = ast.parse(source).body[0]
                for node in ast.walk(call):
                    ast.copy_location(node, handler)
                handler.body.insert(0, call)
    return tree
