"""The fuzz target for values between the boxes of Python tests. With files as arguments, it tries each."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "src/jobs/judge/python_tests"))

from stockade_tests import Opaque, exception  # noqa: E402
from stockade_values import MUTABLE, Call, NamedTuple, items_of  # noqa: E402

CONTAINERS = {tuple, frozenset, *MUTABLE.values()}
SCALARS = {type(None), bool, int, float, complex, str, bytes, Opaque}


def check_plain(value, seen):
    kind = type(value)
    if kind in SCALARS or id(value) in seen:
        return
    seen.add(id(value))
    if kind not in CONTAINERS:
        assert kind.__bases__ == (NamedTuple, )
        assert kind.__eq__ is tuple.__eq__ and kind.__len__ is tuple.__len__
    for item in items_of(value):
        check_plain(item, seen)


def test(data):
    try:
        form = json.loads(data.decode(errors="surrogatepass"))
        value = Call(id, Opaque).decode(form)
    except Exception:
        return
    check_plain(value, set())
    try:
        error = exception(value[0], value[1])
    except Exception:
        return
    assert isinstance(error, Exception) and not isinstance(error, StopIteration)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        test(Path(name).read_bytes())
