"""The template of warm runs: python3 -c THIS LIBRARY [MODULE...]

It becomes a box's launcher by calling warm.cpp. That call returns once in each program's process, which then
does what `python3 FILE` would.
"""

from __future__ import annotations

import sys

del sys.path[0]  # the working directory, before anything is imported from it

import builtins  # noqa: E402

at_start = set(sys.modules)  # what a cold interpreter has too
imports: dict[str, set[str]] = {}  # by each module, the modules that it imports
usual_import = builtins.__import__


def recording_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (),
                     level: int = 0) -> Any:
    module = usual_import(name, globals, locals, fromlist, level)
    whole = getattr(module, "__name__", name) if level else name
    importer = (globals or {}).get("__name__", "")
    imports.setdefault(importer, set()).update([whole, *(f"{whole}.{each}" for each in fromlist or ())])
    return module


builtins.__import__ = recording_import

import _signal  # type: ignore  # noqa: E402
import _thread  # noqa: E402
import atexit  # noqa: E402
import ctypes  # noqa: E402
import gc  # noqa: E402
import io  # noqa: E402
import os  # noqa: E402
from importlib.machinery import ModuleSpec, SourceFileLoader  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any, NoReturn

problem = ctypes.create_string_buffer(500)
exit_at_once = os._exit
flush_c_streams = ctypes.CDLL(None).fflush
homes: dict[str, str] = {}  # of the modules that are loaded, by their names
scripts: dict[str, CodeType] = {}  # the modules that were loaded by their paths, and may be run too
reseeds: list[Any] = []
own_module = sys.modules["__main__"]  # which must outlive its place there
first_streams: list[Any] = [sys.stdin, sys.stdout, sys.stderr]
streams: dict[tuple[int, int], Any] = {}  # by a descriptor and its position

# With these a program could tell that it is not alone on the stack, or hide objects from `has_work_left`.
TELLING = (b"t_stack(", b"stack_info", b"stack()", b"f_back", b"_getframe", b"stacklevel", b"settrace",
           b"setprofile", b"gc.freeze")
OWN_FRAMES = 2  # this module's, and that of main()
CALLS_TO_SETTLE = 10
CANNOT_SEEK = -1
STREAM_NAMES = (0, "stdin", "__stdin__"), (1, "stdout", "__stdout__"), (2, "stderr", "__stderr__")


def new_module(name: str, path: str) -> ModuleType:
    module = sys.modules[name] = type(sys)(name)
    vars(module).update(__loader__=SourceFileLoader(name, path), __annotations__={}, __builtins__=builtins,
                        __file__=path, __cached__=None)
    return module


def read_script(path: str) -> tuple[bytes, str]:
    """Its source, and the folder that it is really in."""
    file = os.open(path, os.O_RDONLY)  # a file object would make more system calls, which a warden may answer
    try:
        source = b""
        while piece := os.read(file, max(len(source), 1 << 14)):
            source += piece
        return source, os.readlink(f"/proc/self/fd/{file}").rpartition("/")[0] or "/"
    finally:
        os.close(file)


def compiled(path: str, source: bytes) -> CodeType:
    code: CodeType = compile(source, path, "exec", dont_inherit=True)
    return code


class Withheld:
    """A finder for modules that are loaded, but that a program must not see before it imports them.

    After `import collections` alone, a cold interpreter has no `collections.abc`. So each submodule that its
    package does not import is withheld, and with it every module that would bring it in.
    """

    def __init__(self) -> None:
        order = {name: place for place, name in enumerate(sys.modules)}  # in which their imports ended
        for name in order:  # such as typing.io, which its module makes, and which cannot be imported alone
            parent = name.rpartition(".")[0]
            if parent in order and not hasattr(sys.modules[parent], "__path__"):
                imports.setdefault(parent, set()).add(name)
                order[name] = order[parent]
        self.late = {name for name, place in order.items()
                     if name not in at_start and order.get(name.rpartition(".")[0], place) < place}
        needs = {name: self.closure(name) for name in order if name not in at_start}
        self.modules = {name: sys.modules.pop(name) for name in needs if needs[name] & self.late}
        self.needs = {name: [each for each in order if each in needs[name] and each in self.modules]
                      for name in self.modules}
        for name in self.late:
            parent, _, child = name.rpartition(".")
            members = vars(self.modules.get(parent) or sys.modules[parent])
            if members.get(child) is self.modules[name]:
                del members[child]

    @staticmethod
    def closure(name: str) -> set[str]:
        found, queue = {name}, [name]
        for each in queue:
            more = {each.rpartition(".")[0], *imports.get(each, ())} - found - at_start - {""}
            found |= more
            queue += more
        return found

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self.modules:
            return None
        real = self.modules[name].__spec__
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        vars(spec).update(vars(real or spec), loader=self, loader_state=(self.modules[name], real))
        return spec

    def create_module(self, spec: ModuleSpec) -> Any:
        return spec.loader_state[0]

    def exec_module(self, wanted: Any) -> None:
        needs = self.needs[wanted.__spec__.name]
        wanted.__spec__ = wanted.__spec__.loader_state[1]
        for name in needs:
            if name in self.modules:
                module = sys.modules[name] = self.modules.pop(name)
                parent, _, child = name.rpartition(".")
                if name in self.late and parent in sys.modules:
                    vars(sys.modules[parent]).setdefault(child, module)


def discount_own_frames() -> None:
    """A program must be able to recurse exactly as deep as in a cold interpreter."""
    for _ in range(OWN_FRAMES + 1):  # and the call of exec()
        ctypes.pythonapi.Py_LeaveRecursiveCall()
    if sys.version_info >= (3, 12):
        # That function now discounts only calls in C, and none discounts Python's frames. Their count is
        # py_recursion_remaining in PyThreadState, at a place that varies, just before py_recursion_limit.
        find_state = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int))(("PyThreadState_Get", ctypes.pythonapi))
        state, limit = find_state(), sys.getrecursionlimit()
        for place in range(16):
            if limit - 20 < state[place] < limit == state[place + 1]:
                state[place] += OWN_FRAMES
                break


def warm_up() -> None:
    for name in sys.argv[2:]:
        try:
            if name.startswith("/"):
                with open(name, "rb") as file:
                    scripts[name] = compiled(name, file.read())
                exec(scripts[name], vars(new_module(os.path.basename(name)[:-3], name)))
            else:
                __import__(name)
        except BaseException as error:
            problem.value = f"cannot import {name}: {error!r}".encode(errors="replace")[:499]
            raise ImportError from error
    for name, module in list(sys.modules.items()):
        homes[name] = os.path.dirname(getattr(module, "__file__", None) or "")
    builtins.__import__ = usual_import
    if "numpy.random" in sys.modules:  # unlike random, it takes no notice of a fork
        reseeds.append(sys.modules["numpy.random"].seed)
    sys.meta_path.insert(0, Withheld())
    discount_own_frames()
    prepare_streams()
    rehearse()
    gc.collect()
    gc.freeze()  # a collection would otherwise copy every page


def rehearse() -> None:
    """A fork pays for each page that it writes to, so the template does all that is done only once.

    The first compile() makes the classes of the syntax tree. Other first calls fill caches and bind symbols.
    """
    for _ in range(CALLS_TO_SETTLE):
        compiled("", b"def f(a): return [b for b in a if b < 1.5]")
        gc.freeze()
        has_work_left()
        flush_c_streams(None)
    ctypes.pythonapi.PyOS_BeforeFork()
    ctypes.pythonapi.PyOS_AfterFork_Child()


def new_stream(number: int) -> Any:
    old, mode = first_streams[number], "w" if number else "r"
    unbuffered = old.write_through and number > 0
    binary: Any = open(number, mode + "b", 0 if unbuffered else -1, closefd=False)
    getattr(binary, "raw", binary).name = old.name
    new: Any = io.TextIOWrapper(binary, old.encoding, old.errors, "\n", old.line_buffering, old.write_through)
    new.mode = mode
    return new


def prepare_streams() -> None:
    """A stream settles at once whether it can seek, so each is made both for a pipe and for a file."""
    null, (pipe, other_end) = os.dup(0), os.pipe()
    for number in range(3):
        for position, descriptor in (CANNOT_SEEK, pipe), (0, null):
            os.dup2(descriptor, number)
            streams[number, position] = new_stream(number)
    for descriptor in null, pipe, other_end:
        os.close(descriptor)


def renew_process(positions: list[int]) -> None:
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_IGN)
    for number, name, spare_name in STREAM_NAMES:
        stream = streams.pop((number, positions[number]), None) or new_stream(number)
        setattr(sys, name, stream)
        setattr(sys, spare_name, stream)
    for reseed in reseeds:
        reseed()


def start_cold(command: list[str]) -> NoReturn:
    os.execvp(command[0], command)


def read_program(path: str, command: list[str]) -> tuple[CodeType, str]:
    try:
        source, folder = read_script(path)
        # A file beside the program comes before a library's module of the same name.
        if any(homes.get(entry.partition(".")[0], folder) != folder
               for entry in os.listdir(folder) if entry != "__main__.py"):
            start_cold(command)
        if any(word in source for word in TELLING):
            start_cold(command)
        return compiled(path, source), folder
    except Exception:
        start_cold(command)  # which has its own words for what is wrong


def load(command: list[str]) -> CodeType:
    path = command[1] if command[1].startswith("/") else os.path.join(os.getcwd(), command[1])
    code, folder = (scripts[path], os.path.dirname(path)) if path in scripts else read_program(path, command)
    sys.path.insert(0, folder)
    sys.argv, sys.orig_argv = command[1:], command
    return code


def report(error: BaseException) -> None:
    frames = error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, frames
    getattr(sys, "excepthook", sys.__excepthook__)(type(error), error, frames)


def has_work_left() -> bool:
    try:
        kinds = {*map(type, gc.get_objects())}
        return _thread._count() > 0 or any(hasattr(kind, "__del__") for kind in kinds)
    except Exception:  # from a metaclass of the program's
        return True


def end(status: object) -> NoReturn:
    """Taking the interpreter apart costs more than most programs. It is skipped if nobody could tell."""
    if isinstance(status, int) and abs(status) < 256 and not has_work_left():
        atexit._run_exitfuncs()
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except Exception:
            raise SystemExit(status) from None
        if not has_work_left() and (sys.stdout, sys.stderr) == (sys.__stdout__, sys.__stderr__):
            flush_c_streams(None)
            exit_at_once(status)
    raise SystemExit(status)


def main() -> None:
    serve = ctypes.PyDLL(sys.argv[1]).stockade_serve
    serve.restype = ctypes.py_object
    line, *positions = serve(problem)
    command = line.split("\0")
    code = load(command)
    renew_process(positions)
    gc.freeze()  # the streams, so that only the program's own objects are left to look at
    status: object = 0
    try:
        exec(code, vars(new_module("__main__", code.co_filename)))
    except SystemExit as asked:
        status = 0 if asked.code is None else asked.code
    except BaseException as error:
        report(error)
        if type(error) is KeyboardInterrupt:  # the interpreter then dies of the signal, once it has tidied up
            sys.excepthook = lambda *_: None
            raise
        status = 1
    end(status)


main()
