"""One box's use of the objects that stay in the other, by handle. Descriptors 3 and 4 carry lines of JSON.

A request is ["do", [operation, operands, keywords]], and its answer is ["returned" or "raised", value]. While
one side waits for an answer it serves the other's requests, so a callback can be called.
"""

from __future__ import annotations

import json
from _thread import RLock  # type: ignore[attr-defined]

from stockade_errors import ErrorClasses, harmless
from stockade_values import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


def special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


# These only use an object. The others would let it give a verdict on itself, as in abs(x - 1) < 0.1.
USES = special("call len iter next reversed getitem setitem delitem bool str repr int float index enter exit "
               "instancecheck")
OPERATORS = special("contains neg abs add sub mul truediv floordiv mod pow matmul and or xor "
                    "radd rsub rmul iadd")
COMPARISONS = special("eq ne lt le gt ge hash")
LABELS = special("name qualname doc")

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
from_json = json.JSONDecoder().raw_decode


class Handle:
    """Stands for an object in the other box. Each class there has a subclass here, of the same name."""

    __slots__ = ("_number", "_label")
    _peer: Peer
    _number: int
    _label: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in LABELS:
            raise AttributeError(name)
        return self._peer.request("__getattr__", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._peer.request("__setattr__", self, name, value)


def forwarder(operation: str) -> Callable[..., Any]:
    def forward(handle: Handle, /, *operands: Any, **keywords: Any) -> Any:
        return handle._peer.request(operation, handle, *operands, **keywords)

    def leave(handle: Handle, kind: Any, error: Any, _frames: Any) -> bool:
        if not isinstance(error, Exception):
            kind = error = None
        handles = forward(handle, kind, error, None)
        return error is not None and not isinstance(error, AssertionError) and bool(handles)

    if operation == "__exit__":
        return leave
    return forward


FORWARDERS = {operation: forwarder(operation) for operation in USES | OPERATORS | COMPARISONS}


class Peer:
    """The other box. Past `limit` bytes in one message, receiving raises BufferError."""

    names: dict[str, Any]  # of this side's own code

    def __init__(self, limit: int = 2 ** 62) -> None:
        self.limit = limit
        self.incoming = open(3, "rb")
        self.outgoing = open(4, "wb")
        self.turn = RLock()
        self.errors = ErrorClasses()
        self.own: dict[int, Any] = {}  # the objects that the other side has handles to, by their id()
        self.handles: dict[int, Handle] = {}
        self.classes: dict[int, type] = {}

    def send(self, *message: Any) -> None:
        self.outgoing.write(to_json(message).encode(errors="surrogatepass") + b"\n")
        self.outgoing.flush()

    def receive(self) -> Any:
        line = self.incoming.readline(self.limit + 1)
        if len(line) > self.limit:
            raise BufferError
        if not line:
            raise EOFError
        return from_json(line.decode(errors="surrogatepass"))[0]

    def exchange(self, operation: str, operands: tuple[Any, ...],
                 keywords: dict[str, Any]) -> tuple[bool, Any]:
        """Whether it returned, and what it returned or raised."""
        call = Call(self)
        with self.turn:
            self.send("do", call.pack((operation, operands, tuple(keywords.items()))))
            how, packed = self.receive()
            while how == "do":
                self.serve(packed)
                how, packed = self.receive()
            value = call.unpack(packed)
        if how == "returned":
            return True, value
        if not isinstance(value, Exception):
            raise ValueError(how)
        return False, harmless(value, operation == "__next__")

    def request(self, operation: str, /, *operands: Any, **keywords: Any) -> Any:
        returned, value = self.exchange(operation, operands, keywords)
        if returned:
            return value
        raise value

    def serve(self, packed: Any) -> Exception | None:
        call = Call(self)
        operation, operands, keywords = call.unpack(packed, watches=True)
        try:
            value = self.perform(operation, operands, dict(keywords))
        except Exception as error:
            self.send("raised", call.pack(error))
            return error
        self.send("returned", call.pack(value))
        return None

    def perform(self, operation: str, operands: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        target, *rest = operands
        if operation == "__call__":
            return target(*rest, **keywords)
        if operation in ("__getattr__", "__setattr__"):
            return getattr(target, *rest) if operation == "__getattr__" else setattr(target, *rest)
        if operation not in FORWARDERS:
            raise TypeError(operation)
        return getattr(type(target), operation)(target, *rest)

    def keeps(self, kind: type) -> bool:
        """Whether the objects of a class stay here, even if they could be copied."""
        return issubclass(kind, Handle)

    def describe(self, value: Any) -> list[Any]:
        kind = type(value)
        if issubclass(kind, Handle):
            return ["yours", value._number]
        if value is NotImplemented:
            return ["not implemented"]
        if issubclass(kind, Exception):
            return ["error", self.errors.lineage(kind)]
        if issubclass(kind, type) and issubclass(value, Exception):
            return ["error class", self.errors.lineage(value)]
        abilities = [name for name, member in members_of(kind).items() if name in FORWARDERS and member]
        label = getattr(value, "__name__", "") if callable(value) else ""
        self.own[id(value)] = value
        return ["mine", id(value), str(label), id(kind), kind.__name__, abilities]

    def stand_in(self, detail: list[Any], items: list[Any]) -> Any:
        what, *rest = detail
        if what == "yours":
            return self.own[rest[0]]
        if what == "not implemented":
            return NotImplemented
        if what == "error":
            return self.errors.error_for(rest[0], *items)
        if what == "error class":
            return self.errors.class_for(rest[0])
        number, label, class_number, class_name, abilities = rest
        if class_number not in self.classes:
            self.classes[class_number] = self.handle_class(class_number, class_name, set(abilities))
        if number not in self.handles:
            handle: Handle = object.__new__(self.classes[class_number])
            self.handles[number] = handle
            object.__setattr__(handle, "_number", number)
            object.__setattr__(handle, "_label", str(label))
        return self.handles[number]

    def handle_class(self, number: int, name: str, abilities: set[str], base: type = Handle) -> type:
        methods = {ability: FORWARDERS[ability] for ability in abilities}
        return type(name, (base,), {**methods, "_peer": self, "__slots__": ()})

    def node_class(self, name: str) -> type:
        found = self.names.get(name)
        if not isinstance(found, type):
            found = self.classes.setdefault(-1 - (name == "TreeNode"), type(name, (), {}))
        return found


def members_of(kind: type) -> dict[str, Any]:
    """Beyond those that every object has, but for its two ways to be shown."""
    members = {"__str__": True, "__repr__": True}
    for base in reversed(kind.__mro__[:-1]):
        members.update(vars(base))
    return members
