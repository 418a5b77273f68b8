"""Correct programs on an overloaded host. $STOCKADE_TEST_PROGRAMS says how many go through each command."""

import json
import os
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, STOCKADE, Test, needs

PROBE = str(BUILD / "stockade-probe")
COUNT = int(os.environ.get("STOCKADE_TEST_PROGRAMS", 2))
LIMIT = ("--cpu-time", "200ms")

# With a wall limit that leaves no slack: many short processes, much output, a wanderer, and a sleeper.
TIGHT = ("--cpu-time", "500ms", "--wall-time", "500ms")
SHAPES = [("sh", "-c", "for n in $(seq 150); do /bin/true; done"), ("sh", "-c", "head -c 15M /dev/zero >&2"),
          (PROBE, "wander", "450ms"), ("sleep", "60")]

WANDER = """import os, time
allowed = sorted(os.sched_getaffinity(0))
while time.process_time() < 0.18:
    allowed.append(allowed.pop(0))
    os.sched_setaffinity(0, allowed[:1])
    sum(range(50000))
print(1, flush=True)
os._exit(0)
"""


def word_for(result, key):
    """The status or verdict, or else the kind of error."""
    return result["error"]["kind"] if result["error"] else result[key]


class BusyHost(Test):
    def outcome_of(self, *arguments):
        return word_for(json.loads(self.stockade("run", "--result", "-", *arguments).stdout), "status")

    def through_run(self, _):
        return self.outcome_of(*LIMIT, "--", PROBE, "wander", "180ms")

    def through_judge(self, _):
        request = json.dumps({"language": "python", "source": WANDER, "cases": [{"expected": "1"}]})
        report = self.stockade("judge", "--json", *LIMIT, "--request", "-", input=request).stdout
        return word_for(json.loads(report), "verdict")

    def through_score(self, number):
        sample = json.dumps({"task_id": 1, "solution": WANDER})
        self.stockade("score", "-", "--problems", "problems", "--out", f"out{number}", *LIMIT, input=sample)
        return word_for(self.lines(f"out{number}")[0], "verdict")

    def through_isolate(self, number):
        def isolate(*arguments):
            return subprocess.run([STOCKADE, "isolate", "--cg", "-b", str(700 + number), *arguments],
                                  env={"ISOLATE_CONFIG_FILE": str(self.folder / "isolate")},
                                  capture_output=True, text=True).stdout

        shutil.copy(PROBE, isolate("--init").strip() + "/box/probe")
        meta = isolate("-t", "0.2", "-w", "1.4", "-M", "-", "--run", "--", "./probe", "wander", "180ms")
        isolate("--cleanup")
        if "status:XX" in meta and "overloaded" in meta:
            return "cpu_starved"
        return "ok" if "exitcode:0" in meta and "status:" not in meta else meta

    def overload(self):
        for _ in range(24):  # each in a session of its own, or together they would weigh as one process
            load = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", PROBE, "fidget", "20m"],
                                    start_new_session=True)
            self.addCleanup(load.wait)
            self.addCleanup(load.kill)

    def test_no_correct_program_is_blamed_but_a_sleeper_is(self):
        needs(os.geteuid() == 0, "root")
        self.write("isolate", f"box_root = {self.folder}/boxes")
        self.write("problems", [{"task_id": 1, "cases": [{"expected": "1"}]}])
        commands = [self.through_run, self.through_judge, self.through_score, self.through_isolate]
        self.assertEqual([command(COUNT) for command in commands], ["ok", "accepted", "accepted", "ok"])
        self.overload()
        with ThreadPoolExecutor(len(SHAPES)) as others, ThreadPoolExecutor(8) as pool:
            shapes = others.map(lambda command: self.outcome_of(*TIGHT, "--", *command), SHAPES)
            results = [(command.__name__, pool.submit(command, n))
                       for n in range(COUNT) for command in commands]
        counts = Counter((name, result.result()) for name, result in results)
        print(dict(counts))
        self.assertLessEqual({result for _, result in counts}, {"ok", "accepted", "cpu_starved"})
        *correct, sleeper = shapes
        self.assertLessEqual(set(correct), {"ok", "cpu_starved"}, correct)
        self.assertEqual(sleeper, "wall_time_limit")
