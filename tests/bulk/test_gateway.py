"""--gateway and --secret, against a stand-in for a provider on loopback."""

import http.server
import json
import os
import threading

from agent_tasks import TaskTest

KEY = "sk-the-real-key"
ASK = """ask() { curl -sN $MODEL/messages -H "x-api-key: ${2-$KEY}" -d "${1-{\\}}" || :; }\n"""


class Provider(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        server.seen.append((self.path, self.headers["x-api-key"], body))
        status = server.plan.pop(0) if len(server.plan) > 1 else server.plan[0]
        if status is None:
            return
        if self.headers["x-api-key"] != KEY and status != 404:
            status = 401
        self.send_response(500 if body == "poison" else status)
        self.end_headers()
        self.wfile.write(f"{self.headers['x-api-key']} is the key\n".encode())
        if body == "stream":
            server.streamed = server.next_request.wait(60)
        if body == "next":
            server.next_request.set()

    def log_message(self, *words):
        pass


class Gateway(TaskTest):
    def setUp(self):
        super().setUp()
        self.task("[ -e done ]")
        self.provider = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Provider)
        self.provider.next_request = threading.Event()
        threading.Thread(target=self.provider.serve_forever, args=[0.02]).start()
        self.addCleanup(self.provider.server_close)
        self.addCleanup(self.provider.shutdown)

    def through(self, script, *plan, flags=()):
        """The provider answers with each status of the plan in turn, and then always with the last."""
        self.provider.plan, self.provider.seen = list(plan or [200]), []
        return self.trial(ASK + script, "--gateway", f"MODEL=http://127.0.0.1:{self.provider.server_port}/v1",
                          "--secret", "KEY", *flags, env={**os.environ, "KEY": KEY})

    def test_key_reaches_only_the_provider_and_only_in_a_header(self):
        report = self.through("""env | tee done; ask "$KEY" | tee /logs/agent/reply
            curl -s --path-as-is $MODEL/../admin -d ''""")
        self.assertHas(report, score=1)
        self.assertEqual(self.provider.seen, [("/v1/messages", KEY, "stockade-KEY-placeholder")])
        self.assertIn("[redacted] is the key", self.transcript())
        self.assertEqual([path for path in (self.folder / "out").rglob("*") if path.is_file()
                          and KEY.encode() in path.read_bytes()], [])
        self.assertEqual(report["gateways"][0]["statuses"], {"200": 1})

    def test_secret_that_is_not_set_is_refused(self):
        self.task("true")
        report = self.trial("true", "--gateway", "MODEL=http://127.0.0.1:1", "--secret", "STOCKADE_ABSENT")
        self.assertHas(report, score=None, blame="request")
        self.assertIn("STOCKADE_ABSENT is not set", report["error"]["message"])

    def test_key_goes_only_to_its_own_gateway(self):
        other = ("--gateway", f"OTHER=http://127.0.0.1:{self.provider.server_port}/other")
        self.through("ask; MODEL=$OTHER; ask", flags=other)
        self.assertEqual([each[:2] for each in self.provider.seen[:2]],
                         [("/v1/messages", KEY), ("/other/messages", "stockade-KEY-placeholder")])
        self.assertEqual([each for each in self.provider.seen[1:] if KEY in each], [])

    def test_task_cannot_open_a_private_address_by_itself(self):
        address = f"127.0.0.1:{self.provider.server_port}"
        self.provider.plan, self.provider.seen = [200], []
        call = f"curl -s {address} -d ''"
        hosts = f"allow_hosts = ['{address}']"
        for settings in (f"stockade.{hosts}", f"stockade.verifier_{hosts}",
                         f"agent.allowed_hosts = ['{address}']",
                         f"stockade.criteria = [{{ type = 'run_command', command = 'true', {hosts} }}]",
                         f"stockade.mocks = [{{ tool = 'a', passthrough = [['b']], {hosts} }}]"):
            self.task(f"{call}; false", {"task.toml": settings})
            for flags in (), ("--network", "public"):
                self.assertIn(f"--task-host {address}", self.trial(call, *flags)["error"]["remedy"])
        self.assertEqual(self.provider.seen, [])
        self.task("false", {"task.toml": f"stockade.{hosts}"})
        self.assertScores(0, call, "--task-host", address)
        self.assertEqual(len(self.provider.seen), 1)

    def test_answer_streams(self):
        self.through("ask stream | { read first; ask next; cat; }")
        self.assertTrue(self.provider.streamed)

    def test_fault_of_the_provider_gives_no_score(self):
        for kind, plan in [("provider_unavailable", (200, 529)), ("provider_unavailable", (529,)),
                           ("provider_unavailable", (200, None)), ("provider_unavailable", (200, 500, 200)),
                           ("unauthorized", (200, 401)), ("unauthorized", (401,))]:
            report = self.through("ask; touch done", *plan, flags=("--preflight", ASK + "ask"))
            self.assertEqual((report["score"], report["error"]["kind"]), (None, kind), plan)
        self.assertHas(self.through("ask; ask; touch done", 529, 200), score=1)

    def test_wrong_url_gives_no_score_unless_the_agent_reached_a_model(self):
        for status in 404, 308:
            report = self.through("ask; ask", status)
            self.assertHas(report, score=None, blame="request")
            self.assertIn(f"answered {status} for /messages", report["error"]["message"])
        other = ("--gateway", f"OTHER=http://127.0.0.1:{self.provider.server_port}/other")
        self.assertHas(self.through("ask; ask", 200, 404), score=0)
        self.assertHas(self.through("ask; MODEL=$OTHER; ask", 200, 404, flags=other), score=0)
        self.assertHas(self.through("ask", 200, 404, flags=("--preflight", ASK + "ask")), score=None)
        self.assertHas(self.through("true", 404, flags=("--preflight", ASK + "ask")), score=0)
        address = f"127.0.0.1:{self.provider.server_port}"
        report = self.through(f"curl -s {address} -d ''; ask", 404, flags=("--allow-host", address))
        self.assertHas(report, score=0)

    def test_agents_own_bad_requests_earn_it_no_escape(self):
        for script in ("ask poison", "ask; ask poison", "ask {} wrong", "ask; ask {} ${KEY}x",
                       "ask {} ${KEY}x",
                       'curl -s $MODEL/messages -H "authorization: Bearer $KEY" -d {}'):
            self.assertHas(self.through(script), score=0)
        self.assertHas(self.through("for n in $(seq 30); do ask; done", *[200] * 10, 429), score=0)

    def test_mistakes_are_named(self):
        for words, flags in [("only a gateway", ["--secret", "HOME"]),
                             ("VARIABLE=URL", ["--gateway", "example.test"])]:
            self.assertIn(words, json.dumps(self.trial("true", *flags)["error"]))
