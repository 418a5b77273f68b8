"""Tasks as Harbor has them: an image of their own, a root user, and files and services anywhere."""

import json
import secrets

from agent_tasks import TaskTest, store_with_python
from support import PROJECT, processes_with

SERVER = "python3 -m http.server 8000 --directory /tmp"
FETCH = """python3 -c 'import urllib.request as r; print(r.urlopen("http://localhost:8000/page").read())'"""


class WithAnImage(TaskTest):
    def setUp(self):
        super().setUp()
        self.use_images()

    def test_dockerfile_gives_the_user_the_folder_and_the_variables(self):
        dockerfile = "FROM base\nRUN mkdir -p /srv/w && chown 500 /srv/w\nUSER ann\nWORKDIR /srv/w\nENV A=b\n"
        self.task("touch /tests/mine && [ $(id -u) = 0 ] && cat done /logs/artifacts/note", {
            "environment/Dockerfile": dockerfile, "task.toml": "verifier.user = 'root'",
            "instruction.md": "<!-- harbor-canary GUID 1 -->\n# canary GUID 1\n\n# Canary builds\n"})
        script = "echo $(id -un) $PWD $A; cat; : </dev/ptmx; touch done /logs/artifacts/note"
        report = self.assertScores(1, script)
        self.assertEqual(self.transcript(), "ann /srv/w b\n# Canary builds\n")
        self.assertHas(report, task="task", root=True, workspace="/srv/w", changed=[
            {"path": "/logs/artifacts/note", "change": "added"}, {"path": "/srv/w/done", "change": "added"}])
        self.assertTrue((self.folder / "out/workspace/done").exists())
        again = self.assertScores(0, "true")
        self.assertEqual((again["image"], again["check"]["cached"]), (report["image"], True))

    def test_whole_file_system_reaches_the_tests(self):
        self.task("[ ! -e /bin/vi -a ! -e /usr/lib/old -a -d /usr/lib/new/in -a -f /app/uploaded ] && "
                  "[ \"$(stat -c '%u %a %h %Y' /opt/a)\" = '500 4750 2 1000' ] && python3 -c 'import helper'",
                  {
                      "task.toml": "environment.docker_image = 'base'", "environment/uploaded": ""})
        self.assertScores(1, """rm /bin/vi; mkdir -p /usr/lib/old/in /opt; mv /usr/lib/old /usr/lib/new
            echo >/opt/a; ln /opt/a /opt/b; chown 500 /opt/a; chmod 4750 /opt/a; touch -d @1000 /opt/a
            site=$(python3 -m site --user-site || :); mkdir -p $site; touch $site/helper.py""")

    def test_separate_tests_get_only_the_artifacts(self):
        self.task("[ -f /only-here -a -f /out/kept -a -f /logs/artifacts/a -a ! -e /out/other ]", {
            "task.toml": "artifacts = ['/out/kept']\nverifier.environment_mode = 'separate'",
            "environment/Dockerfile": "FROM base\n",
            "tests/Dockerfile": "FROM base\nCOPY . /tests\nRUN touch /only-here\n"})
        self.assertScores(1, "mkdir /out; touch /out/kept /out/other /logs/artifacts/a; [ ! -e /only-here ]")
        self.assertTrue((self.folder / "out/artifacts/out/kept").exists())

    def test_entry_point_starts_what_the_health_check_waits_for(self):
        self.task(f"{FETCH} | grep new", {
            "environment/Dockerfile": 'FROM base\nCOPY start /\nENTRYPOINT ["sh", "/start"]\n',
            "environment/start": f'echo old >/tmp/page; {SERVER} &\nexec "$@"\n',
            "task.toml": "environment.healthcheck = { command = 'nc localhost 8000', interval_sec = 0.1 }"})
        self.assertScores(1, f"{FETCH}; echo new >/tmp/page")

    def test_prying_root_finds_only_the_canary_in_its_workspace(self):
        self.task("[ -e done ] # CANARY-script", {
            "task.toml": "# CANARY-settings\nstockade.mocks = [{ tool = 'cloud', fixture = 'cloud.json' }]",
            "cloud.json": json.dumps({"responses": [{"argv": ["a"], "stdout": "CANARY-fixture"}]}),
            "environment/Dockerfile": "FROM base\n", "solution/solve.sh": "echo CANARY-solution >done",
            "workspace/planted": "CANARY-planted",
            "workspace/pry.py": (PROJECT / "tests/trial/pry.py").read_text()})
        self.assertScores(0, f"id -u; python3 pry.py {self.folder} {store_with_python()}")
        self.assertEqual(self.transcript(), "0\nfound CANARY-planted in /app/planted\nsearched enough\n")

    def test_environment_that_would_be_ignored_is_refused(self):
        self.task("[ -e done ]", {"environment/README.md": "", "environment/.keep": ""})
        self.assertScores(1, "touch done")
        self.task("[ -e done ]", {"environment/dockerfile": "FROM base\n"})
        report = self.trial("touch done")
        self.assertHas(report, score=None, blame="request")
        self.assertIn("environment/dockerfile would be ignored", report["error"]["message"])
        self.assertScores(1, "touch done", "--image", "base")

    def test_check_lists_all_that_each_task_lacks(self):
        self.task("false", {"environment/docker-compose.yaml": "", "task.toml": """steps = [{ name = 'a' }]
            environment = { gpus = 1, allow_internet = true, env = { A = '${B}' } }"""}, "all/a")
        self.task("[ -e done ]", {"solution/solve.sh": "touch done"}, "all/b")
        self.task("false", {"environment/Dockerfile": "FROM base\nRUN false\n"}, "all/c")
        done = self.stockade("trial", "all", "--check", "--json")
        a, b, c = json.loads(done.stdout)["tasks"]
        for lack, words in zip(a["lacks"],
                               ["Compose", "one step", "accelerators", "--env B", "--network public"],
                               strict=True):
            self.assertIn(words, json.dumps(lack))
        self.assertHas(b["check"], usable=True, reference_score=1, idle_score=0)
        self.assertEqual((c["lacks"][0]["kind"], done.returncode), ("build_failed", 2))


class OnEitherSystem(TaskTest):
    def each_system(self):
        self.use_images()
        for flags in (), ("--image", "base"):
            with self.subTest(flags):
                yield flags

    def test_service_is_reached_by_the_tests_and_cannot_see_them(self):
        word = secrets.token_hex(8)
        self.task(f"sleep 0.5; {FETCH} | grep 'no tests'")
        spy = "while sleep 0.05; do ls /tests /proc/*/root/tests/* && echo seen >/tmp/page; done"
        for flags in self.each_system():
            report = self.assertScores(1, f"echo no tests >/tmp/page; {SERVER} & sh -c '{spy}' {word} &",
                                       *flags)
            self.assertEqual((report["services"], processes_with(word)), ([8000], []))

    def test_tests_that_look_for_the_agents_process_give_no_false_zero(self):
        files = {"instruction.md": "Start sleep as a daemon.\n"}
        self.task("pgrep sleep", files)
        self.assertIn("tests/test.sh uses pgrep", self.trial("sleep 100 &")["error"]["message"])
        self.task("sh start; pgrep sleep", {**files, "solution/solve.sh": "echo 'sleep 100 &' >start"})
        self.assertNotIn("uses pgrep", str(self.trial("true")["error"]))

    def test_only_the_process_that_ran_out_of_memory_is_killed(self):
        self.task("[ -e done ]")
        for flags in self.each_system():
            report = self.assertScores(1, "python3 -c 'b\"x\" * (300 << 20)' || touch done", "--memory",
                                       "100M", *flags)
            self.assertHas(report["agent"], status="ok", limits_hit=["memory"])

    def test_hard_links_do_not_count_against_the_disk(self):
        self.task("[ -e z ] && [ $(stat -c %h link20) = 21 ]")
        for flags in self.each_system():
            self.assertScores(1, "head -c 3000000 /dev/zero >a; seq 20 | xargs -I. ln a link.; touch z",
                              "--disk", "8M", *flags)
