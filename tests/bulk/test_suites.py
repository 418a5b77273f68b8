"""A folder of tasks: attempts, resuming, the summary and the page."""

import json
import os
import shutil
import signal
import subprocess

from agent_tasks import TaskTest
from support import eventually, needs

HOSTILE = "</pre><script>document.title = 'ran'</script><img src=x onerror=alert(1)>"


class Suites(TaskTest):
    def setUp(self):
        super().setUp()
        self.task("[ -e done ]", name="tasks/easy")
        self.task("false", name="tasks/deep/hard")
        (self.folder / "door").mkdir()

    def flags(self, script, *more):
        return ["trial", "--json", "tasks", "--out", "out", "--rw", "door:/door", *more, "--", "sh", "-c",
                script]

    def suite(self, script, *more):
        done = self.stockade(*self.flags(script, *more))
        return json.loads(done.stdout), done.returncode

    def test_summary_keeps_the_unscored_apart(self):
        self.task("true", name="tasks/broken")
        self.task("[ -e done -a -e luck ]", name="tasks/lucky")
        self.write("tasks/lucky/instruction.md", "lucky")
        summary, code = self.suite("touch done; grep lucky && mkdir /door/once && touch luck",
                                   "--attempts", "2", "--jobs", "2")
        self.assertHas(summary, tasks=4, trials=8, unscored=2, mean=0.5)
        self.assertEqual((summary["pass_at_k"]["1"], round(summary["pass_at_k"]["2"], 3),
                          round(summary["standard_error"], 3), code), (0.5, 0.667, 0.289, 2))
        self.assertEqual(summary, self.lines("out/summary.json")[0])
        self.assertHas(self.lines("out/deep/hard/2/report.json")[0], task="deep/hard", score=0)

    def test_resuming_loses_and_doubles_nothing(self):
        script = "echo >>/door/runs; [ $(wc -l </door/runs) != 3 ] || sleep 100; touch done"
        runs = self.folder / "door/runs"
        for number in signal.SIGKILL, signal.SIGTERM:
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            runs.write_text("")
            suite = self.start(*self.flags(script, "--attempts", "2"))
            eventually(lambda: len(runs.read_text()) == 3)
            suite.send_signal(number)
            suite.wait(100)
            summary, code = self.suite(script, "--attempts", "2")
            self.assertEqual((summary["trials"], summary["mean"], len(runs.read_text()), code),
                             (4, 0.5, 5, 0))
        self.write("tasks/easy/instruction.md", "Changed.")
        self.assertHas(self.suite(script, "--attempts", "3")[0], trials=6)
        self.assertEqual(len(runs.read_text()), 9)
        self.assertIn("another agent", self.suite("true")[0]["error"]["message"])

    def test_resuming_mixes_no_two_agents(self):
        def run(*flags, script="touch done"):
            self.write("agent", f"#!/bin/sh\n{script}\n")
            (self.folder / "agent").chmod(0o755)
            done = self.stockade("trial", "--json", "tasks/easy", "--attempts", "1", "--out", "out", *flags,
                                 "--", "./agent")
            return json.loads(done.stdout)

        model = ("--env", "MODEL=first-model")
        self.assertHas(run(*model, "--env", "API_KEY=old"), mean=1)
        self.assertHas(run(*model, "--env", "API_KEY=renewed", "--jobs", "2"), mean=1)
        for refused in (run("--env", "MODEL=second-model"), run(*model, script="true"),
                        run(*model, "--memory", "1G"), run(*model, "--copy-in", "agent")):
            self.assertIn("another agent", refused["error"]["message"])

    def test_misspelt_folder_does_not_spoil_the_output_folder(self):
        self.assertEqual(self.stockade("trial", "taks", "--out", "out", "--", "true").returncode, 2)
        self.assertHas(self.suite("touch done")[0], unscored=0, mean=0.5)

    def test_task_that_an_agent_wrote_is_not_run(self):
        for _ in range(2):
            done = self.stockade("trial", "--json", "tasks", "--out", "tasks/out", "--", "touch", "task.toml")
            self.assertHas(json.loads(done.stdout), tasks=2, unscored=0)

    def test_fault_that_may_pass_is_retried(self):
        summary, _ = self.suite("touch done", "--preflight", "! mkdir /door/down || exit 75")
        self.assertHas(summary, unscored=0, mean=0.5)
        self.assertHas(self.lines("out/deep/hard/1/earlier/1/report.json")[0], retryable=True)

    def test_page_shows_what_an_agent_wrote_as_text(self):
        self.write("door/text", HOSTILE)
        self.suite("cat /door/text; printf '\\033[2J\\377'; touch done '<b>name'")
        page = self.folder / "out/index.html"
        self.assertNotIn("<script", page.read_text())
        needs(shutil.which("chromium"), "chromium")
        quiet = ["--disable-background-networking", "--disable-component-update", "--no-first-run",
                 "--disable-gpu"]
        shown = subprocess.run(["unshare", "--net", "chromium", "--headless",
                                *["--no-sandbox"] * (os.geteuid() == 0),
                                *quiet, f"--user-data-dir={self.folder}/browser", "--dump-dom",
                                page.as_uri()],
                               capture_output=True, text=True, timeout=200).stdout
        for wanted in "<title>Trials: out</title>", "&lt;/pre&gt;&lt;script&gt;", "/app/&lt;b&gt;name":
            self.assertIn(wanted, shown)
        for unwanted in "<script", "<img", "<b>", "\x1b":
            self.assertNotIn(unwanted, shown)
