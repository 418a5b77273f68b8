"""Each system call of Stockade's own fails in turn, under the parts that keep state.

The default tests try a few calls at random. The full matrix tries more, and $STOCKADE_TEST_STEP=1 tries all.
"""

import errno
import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from agent_tasks import TaskTest
from images import ImageTest, entry, tar_of
from support import BUILD, Test, eventually, needs, sized

STEP = int(os.environ.get("STOCKADE_TEST_STEP", sized(200, 10)))

PRELUDE = """stockade() { local verb=$1; shift; command stockade $verb --config config.toml "$@"; }\n"""


def sabotaged_runs(test, script):
    """Yields the name of a call that failed in the script, with all that was printed, and its output."""
    needs(os.geteuid() == 0, "root, to trace a box")
    for call in itertools.count(int(os.environ.get("STOCKADE_TEST_FROM", random.randint(1, STEP))), STEP):
        error = errno.ENOMEM if call % 2 else errno.EIO
        command = ["stockade-saboteur", "any", str(call), str(error), "sh", "-c", PRELUDE + script]
        done = subprocess.run(command, cwd=test.folder, env={"PATH": f"{BUILD}:/usr/bin:/bin"}, timeout=200,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if "sabotaged" not in done.stderr:
            test.assertGreater(call, 100, done.stderr)
            return
        yield f"call {call}: {done.stderr[-1000:]}{done.stdout[-1000:]}", done.stdout


def blame_in(output):
    """A command that could not even say why it failed has blamed nobody."""
    return json.loads(output)["blame"] if output.endswith("}\n") else None


class Landlock(Test):
    def test_run_is_confined_as_ever_or_is_not_scored(self):
        self.write("secret", "")
        self.write("program", f"test -e {self.folder}/secret || grep -E '^(CapEff|NoNew|Seccomp:)' "
                              "/proc/self/status >out")
        script = ("rm -f out; stockade run --backend landlock --result - --copy-in program --copy-out out "
                  "-- sh program")
        for about, output in sabotaged_runs(self, script):
            with self.subTest(about):
                self.assertNotEqual(blame_in(output), "program")
                if blame_in(output) == "none":
                    self.assertEqual((self.folder / "out").read_text().split()[1::2], ["0" * 16, "1", "2"])
        self.stockade("run", "--backend", "landlock", "--", "true")
        eventually(lambda: not os.listdir(self.state))


class Packages(Test):
    def test_right_submission_is_accepted_on_every_case_or_gets_no_verdict(self):
        for folder in "output_validator", "include/default", "data/sample", "data/secret/more":
            (self.folder / "problem" / folder).mkdir(parents=True)
        self.write("problem/problem.yaml", "problem_format_version: 2025-09\nlimits: {time_limit: 5}")
        self.write("problem/output_validator/check.sh", 'read word; [ "$word" = right ] && exit 42; exit 43')
        self.write("problem/include/default/word", "right")
        for name in "sample/1", "secret/1", "secret/more/1":
            self.write(f"problem/data/{name}.in", "")
            self.write(f"problem/data/{name}.ans", "only the checker knows")
        self.write("right.sh", 'cat "${0%/*}/word"')
        script = "stockade judge --json problem right.sh"
        self.assertHas(json.loads(self.stockade(*script.split()[1:]).stdout), verdict="accepted")
        for about, output in sabotaged_runs(self, script):
            with self.subTest(about):
                self.assertNotEqual(blame_in(output), "program")
                if blame_in(output) == "none":
                    verdicts = [each["verdict"] for each in json.loads(output)["cases"]]
                    self.assertEqual(verdicts, ["accepted"] * 3)


class Images(ImageTest):
    def setUp(self):
        super().setUp()
        self.load("small")

    def assertWholeOrAbsent(self, name, must_be_there):
        done = self.stockade("run", "--image", name, "--", "cat", "/note")
        if must_be_there or "stockade image pull" not in done.stderr:
            self.assertEqual(done.stdout, "whole\n", done.stderr)
        self.stockade("image remove", name)
        eventually(lambda: self.stockade("image prune").returncode == 0 and not self.stored("work"), 20)
        self.output("run", "--image", "small", "--", "true")

    def test_load_stores_a_whole_image_or_none(self):
        cat = entry("bin/cat", Path("/bin/busybox").read_bytes())
        self.layout("layout", tar_of(cat, entry("note", b"old")), tar_of(entry("note", b"whole\n")))
        for about, output in sabotaged_runs(self, "stockade 'image load' layout --tag new && echo stored"):
            with self.subTest(about):
                self.assertWholeOrAbsent("new", "stored" in output.split())

    def test_box_and_its_snapshot_work_or_say_that_they_did_not(self):
        script = """: >result; box=$(stockade 'box start' --image small --idle-timeout 2s) || exit
            stockade 'box exec' $box --result - -- sh -c 'echo whole >/note' >result &&
              stockade 'box snapshot' $box new && echo stored
            stockade 'box stop' $box"""
        for about, output in sabotaged_runs(self, script):
            with self.subTest(about):
                self.assertNotEqual(blame_in((self.folder / "result").read_text()), "program")
                self.assertWholeOrAbsent("new", "stored" in output.split())
        self.assertEqual(json.loads(self.output("box list", "--json"))["boxes"], [])
        self.assertEqual(list(self.state.glob("*/*")), [])


class Suites(TaskTest):
    def test_right_work_never_scores_0_and_the_suite_resumes(self):
        self.task("[ -e done ]", name="tasks/easy")
        arguments = ("trial", "--json", "tasks", "--out", "out", "--", "touch", "done")
        self.stockade(*arguments)  # which leaves the task's check in the cache
        shutil.rmtree(self.folder / "out")
        for about, _ in sabotaged_runs(self, "stockade " + " ".join(arguments)):
            with self.subTest(about):
                self.assertHas(json.loads(self.stockade(*arguments).stdout), trials=1, unscored=0, mean=1)
            shutil.rmtree(self.folder / "out")
        eventually(lambda: not os.listdir(self.state))
