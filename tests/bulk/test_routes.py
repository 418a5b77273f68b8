"""What each route answers."""

import base64
import json
import re

from stores import JUDGE0_OPENAPI
from support import OPENAPI, PROJECT, Test, reply_on


def encoded(content):
    return base64.b64encode(content).decode()


class Run(Test):
    def test_streams_and_files_cross_both_ways_as_text_or_bytes(self):
        outcome = self.serve().run(
            "./go", stdin_base64=encoded(b"\xff\0"), fetch=["copy", "made", "absent"],
            files={"go": {"text": "#!/bin/sh\ncat; cp in/é copy; mkdir made; echo a >made/a",
                          "executable": True},
                   "in/é": {"base64": encoded(b"\xfe")}})
        self.assertHas(outcome, status="ok", stdout="\ufffd\0", stdout_base64="/wA=", not_copied=["absent"],
                       files={"copy": {"base64": "/g==", "executable": False},
                              "made/a": {"text": "a\n", "executable": False}})

    def test_whatever_the_program_did_is_200(self):
        server = self.serve()
        for script, status in (("exit 3", "nonzero_exit"), ("kill -SEGV $$", "signaled"),
                               ("sleep 20", "wall_time_limit"), ("yes | head -c 9M", "output_limit")):
            reply = server.ask("/v1/run", {"command": ["sh", "-c", script],
                                           "limits": {"wall_time": 1, "output": "1K"}})
            self.assertEqual((reply.code, reply.body["status"], reply.body["blame"]),
                             (200, status, "program"))

    def test_nothing_is_left_for_the_next_client(self):
        server = self.serve("--jobs", "1")
        places = ["left", "/tmp/left", "/dev/shm/left"]
        self.assertHas(server.run("sh", "-c", 'touch "$@" && ls "$@" | wc -l', "-", *places), stdout="3\n")
        self.assertHas(server.run("ls", *places), stdout="")

    def test_request_cannot_name_a_host_path_or_the_network(self):
        server = self.serve()
        for fields, cause in (({"network": "host"}, "network"), ({"ro": ["/etc"]}, "ro"),
                              ({"files": {"../x": {"text": ""}}}, "inside the workspace"),
                              ({"fetch": ["/etc/passwd"]}, "inside the workspace"),
                              ({"limits": {"memroy": "1M"}}, "memory"), ({"command": "ls -l"}, "list"),
                              ({"command": ["no-such-command"]}, "command_not_found")):
            self.assertRefused(server.ask("/v1/run", {"command": ["true"], **fields}), 400, cause)

    def test_link_does_not_fetch_what_it_leads_to(self):
        outcome = self.serve().run("ln", "-s", "/etc/passwd", "link", fetch=["link"])
        self.assertHas(outcome, status="ok", files={}, not_copied=["link"])

    def test_output_limit_grows_for_a_large_answer_as_far_as_the_ceiling(self):
        self.configure("ceilings = { output = '20M' }")
        server = self.serve()

        def judged(size):
            return server.ask("/v1/judge", {"language": "python", "source": f"print('x' * {size})",
                                            "cases": [{"expected": "x" * size}]})

        report = judged(17_000_000).body
        self.assertEqual((report["verdict"], report["limits"]["output"]), ("accepted", 20 << 20))
        self.assertRefused(judged(22_000_000), 400, "above the ceiling of 20M")

    def test_ceilings_bound_every_route_and_flags_beat_requests(self):
        self.configure("ceilings = { memory = '128M', cpu_time = 20 }")
        server = self.serve("--open-files", "33")
        self.assertHas(server.run("sh", "-c", "ulimit -n", limits={"memory": "128M", "open_files": 99}),
                       stdout="33\n")
        much = {"memory": "129M"}
        judged = {"language": "python", "source": "", "cases": [{"expected": ""}]}
        self.assertEqual(server.ask("/v1/judge", judged).body["limits"]["memory"], 128 << 20)
        for path, request, code in (
                ("/v1/run", {"command": ["true"], "limits": much}, 400),
                ("/v1/judge", {**judged, "limits": much}, 400),
                ("/v1/judge", {**judged, "checker": {"language": "python", "source": "", "limits": much}},
                 400),
                ("/run_code", {"code": "", "language": "python", "memory_limit_MB": 129}, 422),
                ("/run_code", {"code": "", "language": "python", "run_timeout": 21}, 422)):
            self.assertRefused(server.ask(path, request), code, "ceiling")


class Others(Test):
    def test_examples_of_the_document_work_and_its_routes_exist(self):
        server = self.serve("--store", "store.db")
        self.assertEqual(server.ask("/openapi.json").body["paths"].keys(), OPENAPI["paths"].keys())
        for path, methods in OPENAPI["paths"].items():
            if "{id}" in path:  # test_boxes.py and test_store.py have those
                continue
            examples = [None]
            if "post" in methods:
                name = methods["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
                examples = OPENAPI["components"]["schemas"][name.split("/")[-1]]["examples"]
            for example in examples:
                reply = server.ask(path, example)
                self.assertIn(reply.code, (200, 201), reply.body)
                self.assertNotIn('"blame": "program"', json.dumps(reply.body))
        self.assertRefused(server.ask("/v2/run"), 404, "openapi.json")
        self.assertRefused(server.ask("/v1/run"), 405, "POST")

    def test_status_of_a_judgement_follows_its_blame(self):
        self.configure("languages.gone = { run = ['gone'], version = ['gone'], extensions = ['.gone'] }")
        server = self.serve()
        request = {"language": "python", "source": "print(1)", "cases": [{"expected": "2"}]}
        for more, code, verdict in (({}, 200, "wrong_answer"), ({"language": "cobol"}, 400, "rejected"),
                                    ({"checker": {"language": "python", "source": "1/0"}}, 422,
                                     "judge_error"),
                                    ({"language": "gone"}, 503, "sandbox_error")):
            reply = server.ask("/v1/judge", {**request, **more})
            self.assertEqual((reply.code, reply.body["verdict"]), (code, verdict))
            self.assertEqual(reply.body["score"], 0 if code == 200 else None)

    def test_metrics_count_by_status_and_blame_and_logs_have_no_source(self):
        server = self.serve()
        for source in ("print('SECRET')", "SECRET", "SECRET"):
            server.ask("/run_code", {"code": source, "language": "python"})
        self.assertRefused(server.ask("/v1/run", {"SECRET": 1}), 400, "SECRET")
        server.ask("/SECRET")
        labels = 'requests_total{route="/run_code",code="200",status="%s",blame="%s"}'
        self.assertEqual(server.metric(labels % ("ok", "none")), 1)
        self.assertEqual(server.metric(labels % ("nonzero_exit", "program")), 2)
        self.assertEqual([event["code"] for event in server.events("request")], [200, 200, 200, 400, 404])
        self.assertNotIn("SECRET", server.log.read_text() + server.ask("/metrics").body)


class RunCode(Test):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def run_code(self, code, language="python", **fields):
        """As verl sends it."""
        reply = self.server.ask("/run_code", {
            "compile_timeout": 60, "run_timeout": 10, "code": code, "stdin": None, "memory_limit_MB": 1024,
            "language": language, "files": {}, "fetch_files": [], **fields})
        self.assertEqual(reply.code, 200, reply.body)
        return reply.body

    def test_success_with_input_and_files(self):
        reply = self.run_code("import helper; open('out', 'w').write(input()); print(helper.n)", stdin="hi\n",
                              files={"helper.py": encoded(b"n = 7")}, fetch_files=["out", "absent"])
        self.assertHas(reply, status="Success", compile_result=None, files={"out": encoded(b"hi")})
        self.assertHas(reply["run_result"], status="Finished", return_code=0, stdout="7\n", stderr="")

    def test_failures_have_its_words(self):
        for code, fields, status, returned in (
                ("assert False", {}, "Finished", 1), ("def (", {}, "Finished", 1),
                ("import time; time.sleep(30)", {"run_timeout": 0.3}, "TimeLimitExceeded", None),
                ("b'x' * (200 << 20)", {"memory_limit_MB": 64}, "Finished", -9)):
            reply = self.run_code(code, **fields)
            self.assertHas(reply, status="Failed")
            self.assertHas(reply["run_result"], status=status, return_code=returned)

    def test_compiled_language_has_both_results(self):
        reply = self.run_code('#include <cstdio>\nint main() { puts("hi"); }', "cpp")
        self.assertHas(reply["compile_result"], status="Finished", return_code=0)
        self.assertHas(reply["run_result"], stdout="hi\n")
        reply = self.run_code("int main() { nope; }", "cpp")
        self.assertHas(reply, status="Failed", run_result=None)
        self.assertIn("nope", reply["compile_result"]["stderr"])

    def test_its_names_for_languages(self):
        for language, code in (("nodejs", "console.log(1)"), ("bash", "echo 1")):
            self.assertHas(self.run_code(code, language)["run_result"], stdout="1\n")
        self.assertRefused(self.server.ask("/run_code", {"code": "", "language": "cuda"}), 422, "cuda")


class Documents(Test):
    def test_openapi_documents_have_every_route_and_no_other(self):
        def in_sources(folder):
            text = "".join(path.read_text() for path in (PROJECT / "src/frontends" / folder).glob("*.cpp"))
            return set(re.findall(r'"([A-Z]+)",\s*"(/[^"]*)"', text))

        server = self.serve("--judge0", "--store", "store.db")
        documented_paths = {"other", "queue"}
        for folder, document in (("server", OPENAPI), ("server/judge0", JUDGE0_OPENAPI)):
            documented = {(method.upper(), path) for path, item in document["paths"].items()
                          for method in item if method != "parameters"}
            self.assertEqual(documented, in_sources(folder))
            for method, path in documented:
                self.assertIn(method, reply_on(server.begin(path, method="PATCH")).headers["Allow"], path)
                documented_paths.add(path)
        self.assertLessEqual(set(re.findall('route="(.*?)"', server.ask("/metrics").body)), documented_paths)
