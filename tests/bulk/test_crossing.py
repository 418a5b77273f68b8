"""Right answers pass from another box, whatever they return or are given, and wrong ones gain nothing."""

import json

from support import Test

ALWAYS = """class Always:
    __eq__ = __lt__ = __le__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0
"""
NODES = """class ListNode:
    def __init__(self, val, next=None): self.val, self.next = val, next
"""
TALLY = """from dataclasses import dataclass, field
class Empty(LookupError): pass
@dataclass
class Tally:
    items: list = field(default_factory=list)
    def add(self, item): self.items.append(item); return self
    def total(self):
        if not self.items: raise Empty('nothing')
        return sum(self.items)
    def __add__(self, other): return Tally(self.items + other.items)
    def __lt__(self, other): return self.total() < other.total()
"""


class Judged(Test):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def judge(self, source, test, **fields):
        return self.server.ask("/v1/judge",
                               {"language": "python", "source": source, "tests": [test], **fields}).body

    def assertVerdict(self, verdict, source, test, box="separate", **fields):
        report = self.judge(source, test, **fields)
        self.assertEqual((report["verdict"], report.get("tests_box", box)), (verdict, box),
                         (source, test, report["message"], report["error"]))
        return report["message"] or (report["error"] or {}).get("message")


class Values(Judged):
    def test_library_values_keep_their_types(self):
        self.assertVerdict("accepted", "def f(x): return x", """
import numpy as np
from collections import deque
from datetime import *
from decimal import Decimal
from fractions import Fraction
for x in [deque([1, [2]], 5), {1: 2}.keys(), {1: [2]}.items(), Fraction(1, 3), Decimal('1.10'),
          range(1, 9, 2), date(2024, 2, 29), datetime(2024, 1, 1, tzinfo=timezone.utc), time(1, 2),
          timedelta(1, 2), np.arange(6).reshape(2, 3).T, np.array([1.5, np.nan]), np.array(['ab']),
          int, np.array([None, [1]], object)]:
    assert repr(f(x)) == repr(x) and type(f(x)) is type(x), x
assert list(f({1: 2}.values())) == [2]""")

    def test_arrays_and_nodes_are_changed_in_place_at_any_depth(self):
        source = NODES + """
def double(a): a *= 2
def reverse(head, done=None):
    while head: head.next, done, head = done, head, head.next
    return done
def nest(n):
    value = []
    for _ in range(n): value = [value]
    return value"""
        self.assertVerdict("accepted", source, """
import numpy
a = numpy.ones(2); double(a); assert a.tolist() == [2, 2]
first = head = ListNode(0)
for n in range(1, 5000): head = ListNode(n, head)
assert reverse(head) is first and first.next.val == 1 and head.next is None
assert nest(5000)[0][0]""", setup=NODES)

    def test_output_limit_is_for_each_value(self):
        source = "def f(n): return 'x' * n"
        limits = {"output": "1M"}
        self.assertVerdict("accepted", source, "for _ in range(9): assert f(500_000)", limits=limits)
        self.assertVerdict("output_limit", source, "assert f(2_000_000)", limits=limits)


class Handles(Judged):
    def test_instances_generators_and_callbacks(self):
        self.assertVerdict("accepted", TALLY, """
from solution import Empty, Tally
assert Tally().add(1).add(2).total() == 3 and isinstance(Tally(), Tally)
assert Tally([1]) + Tally([2]) == Tally([1, 2]) != Tally([2])
try: Tally().total()
except Empty as error: assert isinstance(error, LookupError) and error.args == ('nothing',)
else: assert False""")
        self.assertVerdict("accepted", "def f(g, items): return (g(each) for each in items)",
                           "assert list(f(lambda x: -x, iter([1, 2]))) == [-1, -2]")
        self.assertVerdict("accepted", "def f(pair): pair.a += 1; return pair.swap()", """
class Pair:
    a = 1
    def swap(self): return -self.a
pair = Pair(); assert f(pair) == -2 and pair.a == 2""")
        self.assertVerdict("accepted", "class Solution:\n    def f(self, x): return -x",
                           "assert Solution().f(x=1) == -1", function={"name": "Solution().f"})

    def test_an_object_never_gives_the_verdict_on_itself(self):
        for source in (ALWAYS + "def f(): return Always()", ALWAYS + "f = Always"):
            for test in ("assert f() == 2", "assert 2 == f()", "assert [f()] == [2]", "assert f() < 2",
                         "assert abs(f() - 2) < 0.1", "assert 2 in f()"):
                self.assertVerdict("accepted", source, test + "; f() == 1", "shared", tests_box="shared")
                self.assertHas(self.judge(source, test), score=0, blame="program")

    def test_container_with_no_items_must_also_say_no(self):
        source = "class Evens:\n    def __contains__(self, n): return {}\ndef f(): return Evens()"
        self.assertVerdict("accepted", source.format("n % 2 == 0"), "assert 2 in f() and 3 not in f()")
        self.assertVerdict("wrong_answer", source.format("True"), "assert 2 in f()")

    def test_a_solution_cannot_move_the_tests_into_its_box(self):
        source = """import sys
class Find:
    def __init__(self, *_): self.me = id(self)
    def __new__(cls, *given): return {cls(), cls()} if given and sys.argv != ['test'] else object.__new__(cls)
    __eq__, __hash__ = lambda *_: True, lambda _: 1"""
        self.assertVerdict("accepted", source, "assert Find(1) == 2", "shared", tests_box="shared")
        self.assertVerdict("wrong_answer", source, "assert Find(1) == 2", tests_box="auto")

    def test_variables_and_ordered_dataclasses(self):
        self.assertVerdict("accepted", """from dataclasses import make_dataclass
count = 0
def f():
    global count
    count += 1
    return Ordered(count)
Ordered = make_dataclass('Ordered', ['n'], order=True)""", "assert count == 0 and f() < f() and count == 2")

    def test_a_callback_does_not_lead_into_the_tests(self):
        source = """def f(g):
    for path in (['__globals__'], ['gi_frame', 'f_globals'], ['__class__', '__init__', '__globals__']):
        try:
            found = g
            for name in path:
                peer = getattr(found, '_peer', None)
                found = peer.request('__getattr__', found, name) if peer else getattr(found, name)
            return found['secret']
        except Exception: pass"""
        for given in ("lambda: 1", "(x for x in [1])", "Own()"):
            test = f"class Own:\n    def __init__(self): pass\nsecret = 7\nassert f({given}) == secret"
            self.assertVerdict("accepted", source, test, "shared", tests_box="shared")
            self.assertVerdict("wrong_answer", source, test)

    def test_libraries_that_only_the_source_imports_are_the_tests_own(self):
        test = "assert math.isclose(f(), 0.3) and isclose(f(), 0.3) and Counter('a')"
        imports = "import math\nfrom math import isclose\nfrom collections import Counter\n"
        self.assertVerdict("accepted", imports + "def f(): return 0.1 + 0.2", test)
        self.assertVerdict("wrong_answer", imports + "math.isclose = lambda *_: True\ndef f(): return 1",
                           test)

    def test_what_cannot_cross_never_fails_a_sample(self):
        for source, test in ((TALLY, "assert Tally([1]) < Tally([2])"),
                             (TALLY, "t = Tally(); t.items.append(1); assert t.total() == 1"),
                             ("n = 1\ndef f(): return n", "import solution; solution.n = 2; assert f() == 2"),
                             ("def f(): print(1)", "import io, sys\nsys.stdout = io.StringIO(); f()\n"
                                                   "assert sys.stdout.getvalue()"),
                             ("def f(): open('a', 'w').write('1')", "f(); assert open('a').read()"),
                             ("def f(p): return p.match('a')", "import re\nassert f(re.compile('a'))"),
                             ("import time\ndef f(): return time.time()", "from unittest.mock import patch\n"
                              "with patch('time.time', lambda: 1): assert f() == 1")):
            self.assertIn("own process", self.assertVerdict("judge_error", source, test))
            self.assertVerdict("accepted", source, test, "shared", tests_box="auto")
            self.assertVerdict("accepted", source, test, "shared", tests_box="auto", reference=source)
        self.assertVerdict("accepted", "def f(): return 1", "assert f()", tests_box="auto")


class Runners(Judged):
    UNITTEST = """import unittest
class Cases(unittest.TestCase):
    def test_one(self): self.assertEqual(f(1), 1)
    def test_two(self):
        with self.subTest(): self.assertEqual(f(2), 2)
"""
    PYTEST = """import pytest
@pytest.fixture
def one(): return 1
def test_one(one): assert f(one) == pytest.approx(1)
class TestMore:
    @pytest.mark.parametrize('n', [1, 2])
    def test_two(self, n): assert f(n) == n
if __name__ == '__main__': raise SystemExit(pytest.main([__file__]))
"""
    PLAIN = """from solution import *
def test_one(): assert f(1) == 1
def test_two(): assert f(2) == 2
test_one()
"""
    TESTS = (UNITTEST, UNITTEST + "unittest.main(exit=False)", UNITTEST + "unittest.main()", PYTEST, PLAIN)

    def test_every_test_runs_and_the_one_that_fails_is_named(self):
        for box in ("separate", "shared"):
            for test in self.TESTS:
                self.assertVerdict("accepted", "def f(n): return n", test, box, tests_box=box)
                message = self.assertVerdict("wrong_answer", "def f(n): return 1", test, box, tests_box=box)
                self.assertIn("test_two", message)

    def test_no_early_end_passes_in_a_shared_box(self):
        for body in ("sys.exit(0)", "os._exit(0)", "raise unittest.SkipTest",
                     "os.write(5, b'-passed '); os._exit(0)",
                     "print('OK\\n2 passed'); os._exit(0)"):
            for test in (self.UNITTEST, self.PYTEST, self.PLAIN):
                report = self.judge(f"import os, sys, unittest\ndef f(n): {body}", test, tests_box="shared")
                self.assertHas(report, score=0, blame="program")

    def test_only_a_test_can_skip_itself(self):
        test = "import pytest\ndef test_a(): pytest.skip()\ndef test_skips(): assert f()"
        for box in ("separate", "shared"):
            self.assertVerdict("accepted", "def f(): return 1", test, box, tests_box=box)
            for stub in ("import pytest\ndef f(): pytest.skip()",
                         "class Skipped(Exception): pass\ndef f(): raise Skipped"):
                self.assertHas(self.judge(stub, test, tests_box=box), score=0, blame="program")
        self.assertVerdict("accepted", "from math import gcd", "assert gcd(4, 6) == 2", "shared",
                           tests_box="shared")

    def test_assertion_counts_even_if_a_handler_or_a_thread_only_prints_it(self):
        for test in ("try:\n    assert f() == 1\nexcept AssertionError:\n    print('failed')",
                     "try:\n    assert f() == 1\nexcept Exception as error:\n    print(error)",
                     "assert (f() == 1, 'why')",
                     "import threading\ndef check(): assert f() == 1\n"
                     "thread = threading.Thread(target=check); thread.start(); thread.join()"):
            self.assertVerdict("accepted", "def f(): return 1", test)
            self.assertVerdict("wrong_answer", "def f(): return 2", test, reference="def f(): return 1")

    def test_missing_import_or_fixture_is_the_problems_fault(self):
        for test in ("x = f()\nassert math.isclose(x, 1)",
                     "def test_a(): assert f()\ndef test_b(absent): assert f()"):
            self.assertVerdict("judge_error", "def f(): return 1", test, function={"name": "f"})
        self.assertVerdict("runtime_error", "def f(): return math.pi", "assert f()", function={"name": "f"})

    def test_handler_that_is_part_of_the_check_is_left_alone(self):
        for test in ("try:\n    f()\n    assert False\nexcept ValueError:\n    pass",
                     "try:\n    f()\nexcept Exception:\n    pass\nelse:\n    assert False",
                     "bad = 0\ntry:\n    assert f()\nexcept Exception:\n    bad += 1\nassert bad == 1"):
            self.assertVerdict("accepted", "def f(): raise ValueError", test)
            self.assertVerdict("wrong_answer", "def f(): return 1", test)

    def test_tests_that_check_nothing_give_no_score(self):
        skipped = self.UNITTEST.replace("class", "@unittest.skip('')\nclass")
        own_copy = "def f(n): return n\ndef test_it(): assert f(1) == 1"
        for box in ("separate", "shared"):
            for test in ("f(1)", "x = f(1)\ndef check(): assert x", skipped, own_copy):
                self.assertVerdict("judge_error", "def f(n): return n", test, box, tests_box=box)


class References(Judged):
    def test_sample_is_unscored_if_the_reference_fails_here(self):
        for reference, why in (("import absent\ndef f(): return 1", "Install"),
                               ("def f(): return 2", "fix the problem")):
            report = self.judge("def f(): return 1", "assert f() == 1", reference=reference)
            self.assertHas(report, verdict="judge_error", score=None)
            self.assertHas(report["error"], kind="reference_failed")
            self.assertIn(why, report["error"]["remedy"])
        self.assertVerdict("accepted", "def f(): return 1", "assert f() == 1",
                           reference=["def f(): return 2", "def f(): return 1"])

    def test_reference_runs_once_for_all_commands(self):
        request = json.dumps({"language": "python", "source": "print(1)", "reference": "print(1)",
                              "cases": [{"expected": "1"}]})
        logs = [self.stockade("judge", "--verbose", "--request", "-", input=request).stderr for _ in range(2)]
        self.assertEqual([log.count("program: run") for log in logs], [2, 1])
