"""Runs a test's code, and then the unittest and pytest tests that it defined but did not run itself."""

from __future__ import annotations

import os
import sys
from opcode import opmap

from stockade_handlers import CHECKS, is_failed_assertion, without_swallowing
from stockade_report import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable, NoReturn

    Fail = Callable[[BaseException, str], NoReturn]  # with the name of the test, if it has one

OWN_FILES = ("test", "setup")
RAISE = opmap["RAISE_VARARGS"]
NEEDS_A_RUNNER = 0x2A0  # the flags of a generator and a coroutine


def can_fail(code: CodeType) -> bool:
    return RAISE in code.co_code[::2] or any(name.startswith(CHECKS) for name in code.co_names)


def definitions(code: CodeType, prefix: str) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, type(code))
            and each.co_name.startswith(prefix)]


def is_installed(module: str) -> bool:
    return module in sys.modules or any(finder.find_spec(module, None) for finder in sys.meta_path)


def missing_module(text: str) -> str | None:
    """The first that the text imports at its top level, and that is not installed."""
    for line in text.split("\n") if "import " in text else ():
        if line.startswith(("import ", "from ")):
            module = line.split(None, 2)[1].rstrip(",;").partition(".")[0]
            if module.isidentifier() and module != "solution" and not is_installed(module):
                return module
    return None


def skip_classes() -> tuple[Any, ...]:
    unittest, pytest = sys.modules.get("unittest"), sys.modules.get("pytest")
    return (*([unittest.SkipTest] if unittest else []),
            *([pytest.skip.Exception, pytest.xfail.Exception] if pytest else []))


class TestScript:
    def __init__(self, text: str) -> None:
        self.text = text
        self.code = compile(without_swallowing(text), "test", "exec", dont_inherit=True)
        self.has_asserted = can_fail(self.code)
        # By the name that a runner would give each.
        self.unrun = {each: each.co_name for each in definitions(self.code, "test")}
        for owner in definitions(self.code, "Test"):
            self.unrun.update((each, f"{owner.co_name}::{each.co_name}")
                              for each in definitions(owner, "test"))
        self.started: set[str] = set()  # of unittest's tests
        self.unused: dict[str, Any] | None = None  # a solution's names, until it is called in this process
        self.solution_file = ""
        self.skips: tuple[Any, ...] = ()
        self.has_pytest = ("pytest" in text or self.unrun) and is_installed("pytest")

    def observe(self, frame: FrameType, event: str, detail: object) -> None:
        if event == "c_call" and self.unused and self.unused.get(getattr(detail, "__name__", "")) is detail:
            self.unused = None  # the solution has only imported it
        elif event != "call":
            return
        elif frame.f_code.co_filename in OWN_FILES:
            self.has_asserted = self.has_asserted or can_fail(frame.f_code)
            self.unrun.pop(frame.f_code, None)
        elif frame.f_globals is self.unused:
            self.unused = None
        if self.has_seen_all():
            sys.setprofile(None)

    def has_seen_all(self) -> bool:
        return self.has_asserted and not self.unrun and self.unused is None

    def run(self, module: Any, fail: Fail) -> None:
        names = vars(module)
        earlier = {id(value) for value in names.values()} if "unittest" in self.text else set()
        if "unittest" in self.text:
            self.watch_unittest(fail)
        run_pytest = self.put_pytest_off() if "pytest" in self.text and self.has_pytest else None
        self.watch_skips(fail)
        if "hread" in self.text:
            self.watch_threads(fail)
        if not self.has_seen_all():
            sys.setprofile(self.observe)
            if "hread" in self.text:
                __import__("threading").setprofile(self.observe)
        try:
            exec(self.code, names)
        except BaseException as error:
            if not self.is_end_of_runner(error):
                fail(error, "")
        if "unittest" in self.text:
            self.run_unittest([value for value in list(names.values()) if id(value) not in earlier])
        self.run_functions(module, fail, run_pytest)
        sys.setprofile(None)

    def is_end_of_runner(self, error: BaseException) -> bool:
        """Any failure of unittest's has been reported by now. One of pytest's is still to be found."""
        frames = error.__traceback__
        while frames and frames.tb_next:
            frames = frames.tb_next
        if type(error) is not SystemExit or frames is None:
            return False
        code = frames.tb_frame.f_code
        by_pytest = code is self.code and "pytest.main(" in self.text.split("\n")[frames.tb_lineno - 1]
        return by_pytest or frames.tb_frame.f_globals.get("__name__") == "unittest.main"

    @staticmethod
    def watch_threads(fail: Fail) -> None:
        """Python only prints an assertion that fails in a thread."""
        def on_error(ended: Any) -> None:
            if is_failed_assertion(ended.exc_value):
                fail(ended.exc_value, "")
            usual(ended)

        threading: Any = __import__("threading")
        usual, threading.excepthook = threading.excepthook, on_error

    def watch_skips(self, fail: Fail) -> None:
        """Only the test may skip itself. A solution in another box cannot make these exceptions at all."""
        def check_maker() -> None:
            frame: FrameType | None = sys._getframe()
            while frame and frame.f_code.co_filename != self.solution_file:
                frame = frame.f_back
            if frame:
                fail(AssertionError("the solution had the test skipped"), "")

        def watched(usual: Any) -> Any:
            def initialize(*arguments: Any, **keywords: Any) -> None:
                check_maker()
                usual(*arguments, **keywords)
            return initialize

        self.skips = skip_classes()
        for kind in self.skips:
            setattr(kind, "__init__", watched(kind.__init__))

    def watch_unittest(self, fail: Fail) -> None:
        result: Any = __import__("unittest").TestResult
        start = result.startTest

        def name_of(test: Any) -> str:
            return str(test.id()).replace("__main__.", "")

        def note_start(results: Any, test: Any) -> None:
            self.started.add(test.id())
            start(results, test)

        result.startTest = note_start
        result.addError = result.addFailure = lambda _, test, error: fail(error[1], name_of(test))
        result.addSubTest = lambda _, __, test, error: error and fail(error[1], name_of(test))
        result.addUnexpectedSuccess = lambda _, test: fail(AssertionError("it had to fail"), name_of(test))

    def run_unittest(self, values: list[Any]) -> None:
        unittest = sys.modules["unittest"]
        suite = unittest.TestSuite()
        for kind in values:
            is_own_class = isinstance(kind, type) and kind.__module__ == "__main__"
            if is_own_class and issubclass(kind, unittest.TestCase):
                tests = unittest.TestLoader().loadTestsFromTestCase(kind)
                suite.addTests(test for test in tests if test.id() not in self.started)
                self.unrun = {code: name for code, name in self.unrun.items()
                              if not name.startswith(f"{kind.__name__}::")}
        suite.run(unittest.TestResult())

    @staticmethod
    def put_pytest_off() -> Any:
        pytest: Any = __import__("pytest")
        main, pytest.main = pytest.main, lambda *_, **__: 0
        return main

    def run_functions(self, module: Any, fail: Fail, run_pytest: Any) -> None:
        """Starting pytest takes far longer than most tests, so plain functions are simply called."""
        names = vars(module)
        left = {name: code for code, name in self.unrun.items()
                if callable(names.get(name.partition("::")[0]))}
        is_plain = not any("::" in name or code.co_argcount or code.co_flags & NEEDS_A_RUNNER
                           for name, code in left.items())
        is_plain &= not any(word in self.text
                            for word in ("pytest.mark", "fixture", "def setup", "def teardown"))
        if left and not is_plain:
            if not self.has_pytest:
                report.conclude("broken", "ModuleNotFoundError: No module named 'pytest'")
            main = run_pytest or __import__("pytest").main
            __import__("unittest")  # whose exception pytest takes for a skip too
            self.watch_skips(fail)
            return self.run_by_pytest(main, module, list(left), fail)
        for name in left:
            try:
                names[name]()
            except BaseException as error:
                if not isinstance(error, self.skips):
                    fail(error, name)

    def run_by_pytest(self, main: Any, module: Any, tests: list[str], fail: Fail) -> None:
        class Plugin:
            def pytest_exception_interact(self, node: Any, call: Any) -> None:
                fail(call.excinfo.value, node.nodeid.partition("::")[2])

            def pytest_runtest_logreport(self, report: Any) -> None:
                finished.append(report.when)

        # pytest finds the module loaded, and does not run its code again.
        finished: list[str] = []
        path = module.__file__ = os.path.abspath("test_solution.py")
        with open(path, "w", errors="backslashreplace") as file:
            file.write(self.text)
        sys.modules["test_solution"] = module
        flags = ["-q", "--assert=plain", "--noconftest", "-p", "no:cacheprovider", "-c", os.devnull,
                 "--rootdir=."]
        code = main([*flags, *(f"{path}::{name}" for name in tests)], plugins=[Plugin()])
        if code != 0 or finished.count("teardown") < len(tests):
            fail(AssertionError(f"pytest ended with code {int(code)} before its last test"), "")
