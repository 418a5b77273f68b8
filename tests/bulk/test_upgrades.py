"""What the first release read or wrote opens whole. The files are in version-1/, and never change."""

import json
import shutil

from agent_tasks import TaskTest
from support import PROJECT


class Version1(TaskTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(PROJECT / "tests/bulk/version-1", self.folder, dirs_exist_ok=True, symlinks=True)

    def test_policy_has_every_effect(self):
        script = ("ls /data copy; echo $PYTHONHASHSEED; ulimit -n; cat /proc/self/personality; "
                  "grep MemTotal /proc/meminfo; grep -c lo: /proc/net/dev")
        done = self.stockade("run", "--policy", "policy.toml", "--", "sh", "-c", script)
        self.assertEqual(done.stdout.split(),
                         "copy /data: deploy primes slugify 0 50 00040000 MemTotal: 262144 kB 1".split())

    def test_tasks_and_their_fixtures_score_as_they_did(self):
        for name in "deploy", "primes", "slugify":
            solution = (self.folder / f"tasks/{name}/solution/solve.sh").read_text()
            for script, score in (solution, 1), ("true", 0):
                done = self.stockade("trial", "--json", f"tasks/{name}", "--out", "out", "--", "bash", "-c",
                                     script)
                self.assertHas(json.loads(done.stdout), score=score, error=None)

    def test_trial_is_kept_whole_and_a_new_report_has_all_its_fields(self):
        def files(folder):
            return {each.relative_to(folder): each.read_bytes() for each in folder.rglob("*.*")}

        def fields(value, path=""):
            if isinstance(value, (dict, list)):
                items = value.items() if isinstance(value, dict) else enumerate(value)
                return {each for key, item in items for each in fields(item, f"{path}/{key}")}
            return set() if value is None else {(path, type(value))}

        out = self.folder / "trial"
        stored, old = files(out), json.loads((out / "report.json").read_text())
        new = json.loads(self.stockade("trial", "--json", "tasks/deploy", "--out", out, "--oracle").stdout)
        self.assertEqual(files(out / "earlier/1"), stored)
        self.assertEqual(fields(old) - fields(new), set())
        self.assertHas(new, score=old["score"], rewards=old["rewards"], mock_calls=old["mock_calls"])
