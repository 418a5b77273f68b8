"""Fails if a source compiles only because its folder is built as one unit: includes.py BUILD_FOLDER

Each source is parsed alone. To save time it starts from a precompiled header, but only from one that it
includes anyway, so that nothing is in sight which it has not asked for.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
ROOTS = [PROJECT / folder for folder in ("src", "tests", "bench")]

# Headers that many sources include.
COMMON = ["tests/support/boxes.h", "tests/support/checks.h", "src/http/connection.h",
          "src/frontends/server/router.h", "src/frontends/cli/commands.h", "src/jobs/trial/task/task.h",
          "src/jobs/judge/problem.h", "src/languages/catalog.h", "src/formats/document.h",
          "src/formats/outcome_json.h", "src/box/box.h", "src/box/backend.h", "src/protocol/link.h",
          "src/protocol/messages.h", "src/policy/box_spec.h", "src/base/units.h", "src/base/result.h"]


@cache
def included_by(path: Path) -> frozenset[Path]:
    """The project's own headers, those that they include too."""
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    headers = [root / name for name in names for root in (*ROOTS, path.parent) if (root / name).exists()]
    return frozenset(headers).union(*map(included_by, headers))


def flags_of(build: Path) -> list[str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    lines = [command["command"].replace("-isystem ", "-isystem") for command in commands]
    words = {word for line in lines for word in shlex.split(line)}
    return ["-std=c++20", "-w", *sorted(word for word in words if word.startswith(("-I", "-isystem", "-D")))]


def main(build: Path) -> bool:
    flags = flags_of(build)

    def parse(path: Path, output: str, *more: str) -> bool:
        # As a header, since the compiler then leaves the bodies of templates for later.
        command = ["clang++-22", *flags, *more, "-x", "c++-header", str(path), "-o", output]
        return subprocess.run(command).returncode == 0

    def check(source: Path) -> bool:
        usable = [output for header, output in precompiled.items() if header in included_by(source)]
        largest = max(usable, key=os.path.getsize, default=None)
        return parse(source, os.devnull, *(["-include-pch", largest] if largest else []))

    precompiled = {PROJECT / name: str(build / f"common-{n}.pch") for n, name in enumerate(COMMON)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not all(list(pool.map(parse, precompiled, precompiled.values()))):
            return False
        return all(list(pool.map(check, [source for root in ROOTS for source in root.rglob("*.cpp")])))


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
