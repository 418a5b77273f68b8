"""The candidate as the tests see it, when it is in another box. Nothing that it says is trusted."""

from __future__ import annotations

import builtins
import operator
import sys
from functools import partialmethod

from stockade_errors import STANDARD
from stockade_peer import LABELS, OPERATORS, USES, Handle, Peer
from stockade_report import report
from stockade_values import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn

USUAL_NAMES = {"np": "numpy", "numpy": "numpy", "pytest": "pytest"}
OWN_MODULES = ("tests", "__main__")


class Instance(Handle):
    """Equality and order are decided here, whatever the candidate's class says."""

    __slots__ = ()
    _peer: Candidate
    _has_equality: bool

    def __eq__(self, other: object) -> bool:
        if self is other or not self._has_equality:
            return self is other
        is_container, state, _ = self._peer.request("state", self)
        if type(other) is not type(self):
            return is_container is True and not isinstance(state, Handle) and bool(state == other)
        if state == self._peer.request("state", other)[1]:
            return True
        self._note_doubt(other)
        return False

    def __hash__(self) -> int:
        return id(type(self) if self._has_equality else self)

    def _compare(self, other: object, holds: Callable[[Any, Any], Any]) -> Any:
        """An ordered dataclass is in the order of its fields."""
        if type(other) is not type(self):
            return NotImplemented
        mine, theirs = (self._peer.request("state", each)[2] for each in (self, other))
        if type(mine) is type(theirs) is tuple:
            return holds(mine, theirs)
        self._note_doubt(other)
        return NotImplemented

    def _note_doubt(self, other: Any) -> None:
        """Only about two objects that the test made itself, so that the candidate cannot bring it about."""
        if {self._number, other._number} <= self._peer.constructed:
            self._peer.obstacle = f"only the solution can compare two of its {type(self).__name__}"

    __lt__ = partialmethod(_compare, holds=operator.lt)
    __le__ = partialmethod(_compare, holds=operator.le)
    __gt__ = partialmethod(_compare, holds=operator.gt)
    __ge__ = partialmethod(_compare, holds=operator.ge)

    def __mro_entries__(self, bases: Any) -> NoReturn:
        report.conclude("uncrossed", f"the test derives a class from {self._label}")


def ask_if_it_contains(handle: Instance, item: object) -> bool:
    holds = bool(handle._peer.request("__contains__", handle, item))
    handle._peer.memberships.setdefault(type(handle), set()).add(holds)
    return holds


def is_open(value: Any) -> bool:
    """Whether the candidate may use its public attributes. Those of a generator would lead to the tests."""
    kind = value if isinstance(value, type) else type(value)
    return kind.__module__ in (*OWN_MODULES, "_io")


class Candidate(Peer):
    def __init__(self, names: dict[str, Any], output_limit: int, has_reference: bool) -> None:
        super().__init__(output_limit)
        self.names = names
        self.begun = False
        self.failure: tuple[str, str] | None = None  # to load
        self.returned: list[tuple[str, Any]] = []  # by the last call
        self.raised: Exception | None = None
        self.obstacle = ""  # why a failure may be no fault of the candidate's
        self.named: set[int] = set()  # the classes that the test has asked for
        self.constructed: set[int] = set()  # what it got by calling one of those
        self.depth = 0
        self.has_reference = has_reference  # which shows whether the tests need a shared box for `in`
        self.memberships: dict[type, set[bool]] = {}  # the answers to `in` that each class has given

    def load(self, tested: list[str]) -> None:
        """This comes before the test, which may time its calls."""
        report.listen()
        values: Any = [lambda *_, **__: self.begin()] * len(tested)
        try:
            first = self.receive()
            if first[0] == "refused":
                self.failure = "refused", str(first[1])
            else:
                values = [*Call(self).unpack(self.receive()[1])]
                values = [self.note_name(name, values[place]) for place, name in enumerate(tested)]
        except BufferError:
            self.failure = "flooded", ""
        except Exception:
            self.failure = "left", "the program ended before it could be tested"
        report.listen(False)
        self.names.update(zip(tested, values))
        if not all(isinstance(value, Handle) and callable(value) for value in values) and not self.failure:
            self.begin()

    def note_name(self, name: str, value: Any) -> Any:
        if isinstance(value, Handle):
            object.__setattr__(value, "_label", name)
            if name[0].isupper():
                self.named.add(value._number)
        return value

    def begin(self) -> None:
        if not self.begun:
            self.begun = True
            report.listen()
            if self.failure:
                report.conclude(*self.failure)

    def exchange(self, operation: str, operands: tuple[Any, ...],
                 keywords: dict[str, Any]) -> tuple[bool, Any]:
        self.begin()
        label = operands[0]._label if isinstance(operands[0], Handle) else ""
        try:
            returned, value = super().exchange(operation, operands, keywords)
        except BufferError:
            report.conclude("flooded")
        except (EOFError, BrokenPipeError):
            report.conclude("left", f"the program ended before {label or 'it'} returned")
        except Exception:
            report.conclude("failed", f"{label or 'it'} returned something that cannot be read")
        if not returned:
            self.raised = value
        if operation == "__call__":
            self.returned = [(label, value)] if returned else []
            if isinstance(value, Handle) and type(value) is self.classes.get(operands[0]._number):
                self.constructed.update([value._number] if operands[0]._number in self.named else [])
        return returned, value

    def serve(self, packed: Any) -> Exception | None:
        self.depth += 1
        try:
            return super().serve(packed)
        finally:
            self.depth -= 1

    def perform(self, operation: str, operands: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        target = operands[0]
        if id(target) not in self.own:
            raise TypeError("that is not one of the test's objects")
        if operation in ("__getattr__", "__setattr__"):
            name = str(operands[1])
            allowed = is_open(target) and not name.startswith("_")
            if operation == "__getattr__":
                allowed |= name in LABELS
            else:
                allowed &= not isinstance(target, type) and not callable(getattr(type(target), name, None))
            if not allowed:
                raise AttributeError(name)
        return super().perform(operation, operands, keywords)

    def describe(self, value: Any) -> list[Any]:
        detail = super().describe(value)
        is_usable = callable(value) or is_open(value) or hasattr(type(value), "__next__")
        if detail[0] == "mine" and not is_usable and not self.depth:
            self.obstacle = f"the test passes a {type(value).__name__}, which cannot be used from another box"
        return detail

    def handle_class(self, number: int, name: str, abilities: set[str], base: type = Handle) -> type:
        allowed = USES | OPERATORS if number in self.named else USES
        kind = super().handle_class(number, name, abilities & allowed, Instance)
        setattr(kind, "_has_equality", "__eq__" in abilities)
        cannot_be_searched = "__contains__" in abilities - allowed and "__iter__" not in abilities
        if cannot_be_searched and not self.has_reference:
            setattr(kind, "__contains__", ask_if_it_contains)
        return kind

    def check_memberships(self) -> None:
        """An object that claims to contain everything must not pass `assert 2 in f()`."""
        for kind, answers in self.memberships.items():
            if False not in answers:
                report.conclude("failed", f"a {kind.__name__} has no items to look through, and it claimed "
                                          "to contain all that the test asked about")

    def look_up(self, name: str, test: str) -> Any:
        """A name that only the source imports is imported here, so that the candidate cannot supply it."""
        module = USUAL_NAMES.get(name) or (name if name in STANDARD and f"{name}." in test else None)
        home = self.request("home of", name)
        if isinstance(home, str) and home.partition(".")[0] in {*STANDARD, "numpy"}:
            __import__(home)
            if hasattr(sys.modules[home], name):
                return getattr(sys.modules[home], name)
        return __import__(module) if module else self.note_name(name, self.request("look up", name))

    def offer_names(self, test: str, takes_any: bool) -> None:
        """Makes the module `solution`. With `takes_any`, an undefined name is the candidate's too."""
        def attribute(name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return self.look_up(name, test)

        module = sys.modules["solution"] = type(sys)("solution")
        vars(module).update(__getattr__=attribute, __all__=[])
        if takes_any:
            self.names["__builtins__"] = Builtins(attribute)


class Builtins(dict):  # type: ignore[type-arg]
    def __init__(self, look_up: Callable[[str], Any]) -> None:
        super().__init__(vars(builtins))
        self.look_up = look_up

    def __missing__(self, name: str) -> Any:
        if name.startswith("__"):
            raise KeyError(name)
        value = self.look_up(name)
        if callable(value) or isinstance(value, type(sys)):  # anything else may yet change
            self[name] = value
        return value
