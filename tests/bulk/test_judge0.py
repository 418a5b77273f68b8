"""Judge0's API, as its clients use it."""

import base64
import http.server
import json
import os
import ssl
import subprocess
import threading
import uuid
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

from stores import BASH, C, JUDGE0_OPENAPI, MULTI_FILE, PYTHON, StoreTest, encoded, slow, zipped
from support import eventually
from test_tls import CERTIFICATES

USUAL_FIELDS = {"stdout", "time", "memory", "stderr", "token", "compile_output", "message", "status"}


class Statuses(StoreTest):
    def test_output_may_differ_only_in_space_at_the_ends_of_lines(self):
        judge0 = self.judge0()
        for expected, status in ((None, 3), ("a b\n\nc", 3), ("a b\r\n\r\nc\t\n\n", 3), ("a  b\n\nc", 4),
                                 ("a b\nc", 4), (" a b\n\nc", 4), ("", 4)):
            self.assertHas(judge0.run("print('a b \\n\\nc')", expected_output=expected), status_id=status)
        self.assertHas(judge0.run("pass", expected_output=""), status_id=3, stdout=None, stderr=None)

    def test_each_way_to_fail_has_judge0s_status(self):
        judge0 = self.judge0()
        self.assertHas(judge0.run("exit(7)"), status_id=11, exit_code=7, message="Exited with error status 7")
        self.assertHas(judge0.run("def"), status_id=11, compile_output=None)
        self.assertHas(judge0.run("kill -SEGV $$", BASH), status_id=11, exit_code=139, exit_signal=None)
        self.assertHas(judge0.run("while True: pass", cpu_time_limit=0.1), status_id=5)
        self.assertHas(judge0.run("a = b'x' * (90 << 20)", memory_limit=64000.0), status_id=12, exit_signal=9)
        self.assertHas(judge0.run("a = b'x' * (90 << 20)"), status_id=3)
        spaced = judge0.run("a = b'x' * (90 << 20)", memory_limit=64000,
                            enable_per_process_and_thread_memory_limit=True)
        self.assertIn("MemoryError", spaced["stderr"])

    def test_max_file_size_caps_each_stream_and_each_file(self):
        judge0 = self.judge0()
        both = "import os; os.write(1, b'o' * {}); os.write(2, b'e' * 1024)"
        self.assertHas(judge0.run(both.format(1024), max_file_size=1), status_id=3)
        self.assertHas(judge0.run("print('o' * 1500)", max_file_size=1), exit_code=153, stdout="o" * 1024)
        self.assertHas(judge0.run("yes", BASH, max_file_size=1), status_id=11, exit_code=153)
        self.assertHas(judge0.run("head -c 2000 /dev/zero >f", BASH, max_file_size=1), exit_code=153)
        self.assertHas(judge0.run(both.format(1), redirect_stderr_to_stdout=True), stdout="o" + "e" * 1024,
                       stderr=None)

    def test_compiler_gets_options_as_words_and_its_messages_are_kept(self):
        judge0 = self.judge0()
        source = '#include <stdio.h>\nint main(int n, char** v) { int idle; while (*++v) puts(*v); puts(W); }'
        ran = judge0.run(source, C, compiler_options="""-Wall '-DW="a b"'""",
                         command_line_arguments=r'''one "t \"wo" '' \; $(id) `id` * {program} >f''')
        self.assertEqual(ran["stdout"].split("\n"),
                         ["one", 't "wo', "", ";", "$(id)", "`id`", "*", "{program}", ">f", "a b", ""])
        self.assertIn("idle", ran["compile_output"])
        failed = judge0.run("int main() {}", C, compiler_options="; echo $((6*7))")
        self.assertHas(failed, status_id=6, time=None, memory=None, exit_code=None, message=None)
        self.assertIn("$((6*7))", failed["compile_output"])

    def test_runs_are_repeated_until_one_fails(self):
        judge0 = self.judge0()
        toss = "import os; print(os.urandom(1)[0] > 200)"
        statuses = {judge0.run(toss, expected_output="False", number_of_runs=20)["status_id"]
                    for _ in range(5)}
        self.assertIn(4, statuses)
        self.assertHas(judge0.run("print(1)", expected_output=1, number_of_runs=3), status_id=3)

    def test_fault_of_the_host_is_retried_and_then_an_internal_error(self):
        self.configure("languages.gone = { run = ['gone'], version = ['true'], extensions = ['.gone'],"
                       " source = 'a.gone', judge0_ids = [900] }\n"
                       "languages.absent = { run = ['gone'], extensions = ['.no'], judge0_ids = [901] }")
        judge0 = self.judge0()
        self.assertRefused(judge0.post("x", 901), 422, "is not installed")
        failed = judge0.run("x", 900)
        self.assertHas(failed, status_id=13, exit_code=None)
        self.assertIn("toolchain", failed["message"])
        attempts = eventually(lambda: [event for event in judge0.server.events("request")
                                       if event["route"] == "queue"][2:])
        self.assertEqual([event["blame"] for event in attempts], ["infrastructure"])


class Files(StoreTest):
    def test_additional_files_are_beside_the_source_and_do_not_replace_it(self):
        judge0 = self.judge0()
        files = zipped({"main.py": "N = 42", "script.py": "print('replaced')", "data/big": "x" * (3 << 20)})
        ran = judge0.run("import main; print(main.N, len(open('data/big').read()))", additional_files=files)
        self.assertHas(ran, stdout="42 3145728\n", additional_files=files)
        source = '#include "n.h"\nint main() { return !fopen("in", "r") || !fopen("out", "w"); }'
        files = zipped({"n.h": "#include <stdio.h>", "in": ""})
        self.assertHas(judge0.run(source, C, additional_files=files), status_id=3)

    def test_multi_file_program_runs_what_its_compile_script_left(self):
        judge0 = self.judge0()

        def run(**scripts):
            return judge0.run(None, MULTI_FILE, additional_files=zipped(scripts), stdin="in",
                              command_line_arguments="arg")

        self.assertHas(run(compile="echo 'cat; echo $1' >made; chmod +x made; echo noted",
                           run="./made $1; >new"),
                       status_id=3, stdout="inarg\n", compile_output="noted\n")
        self.assertHas(run(run="echo alone"), stdout="alone\n")
        self.assertHas(run(compile="echo no; false", run=""), status_id=6, compile_output="no\n")
        self.assertRefused(judge0.post(None, MULTI_FILE, additional_files=zipped({"a/run": ""})), 422, "run")

    def test_text_and_executables_are_taken_byte_for_byte(self):
        judge0 = self.judge0()
        self.assertHas(judge0.run("a\r\nb", 43), stdout="a\r\nb")
        program = encoded(Path("/bin/false").read_bytes())
        self.assertHas(judge0.post(program, 44, "wait=true&base64_encoded=true&fields=exit_code").body,
                       exit_code=1)
        self.assertHas(judge0.run("\x7fELF", 44), status_id=11)

    def test_bad_zip_is_refused_by_name(self):
        judge0 = self.judge0()
        for files in (encoded("no zip"), zipped({"../out": ""}), zipped({"large": bytes(11 << 20)})):
            self.assertRefused(judge0.post("pass", additional_files=files), 422, "additional_files")


class Protocol(StoreTest):
    def test_token_leads_to_the_fields_that_are_asked_for(self):
        judge0 = self.judge0()
        reply = judge0.ask("POST", "/submissions/", {"source_code": "print(1)", "language_id": "71", "x": 1})
        token = reply.body["token"]
        self.assertEqual((reply.code, list(reply.body), uuid.UUID(token).version), (201, ["token"], 4))
        whole = judge0.reach(token, 3)
        self.assertEqual(len(whole), 35)
        self.assertHas(whole, cpu_time_limit="5.0", memory_limit=128000, source_code="print(1)", stdin=None,
                       status={"id": 3, "description": "Accepted"}, exit_code=0, message=None)
        self.assertRegex(whole["finished_at"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
        self.assertRegex(whole["language"]["name"], r"^Python \(3\.[\d.]+\)$")
        self.assertEqual(judge0.ask("GET", f"/submissions/{token}/").body.keys(), USUAL_FIELDS)
        self.assertEqual(judge0.ask("GET", f"/submissions/{token}?fields=stdout%2Cstatus_id").body,
                         {"stdout": "1\n", "status_id": 3})
        self.assertRefused(judge0.ask("GET", f"/submissions/{token}?fields=x"), 400, "invalid fields: [x]")
        for unknown in (uuid.uuid4(), "%00%ff'"):
            self.assertEqual(judge0.ask("GET", f"/submissions/{unknown}").code, 404)

    def test_form_query_and_json_with_a_mark_are_all_read(self):
        judge0 = self.judge0()
        fields = {"source_code": "print('é & +')", "language_id": PYTHON, "cpu_time_limit": "1.5"}
        for query, body in (("", urlencode(fields)), (urlencode(fields), None),
                            ("", json.dumps(fields).encode("utf-8-sig"))):
            self.assertHas(judge0.ask("POST", f"/submissions?wait=true&{query}", body).body, stdout="é & +\n")
        self.assertRefused(judge0.ask("POST", "/submissions", '{"a":\n?'), 400, "line 2")

    def test_multipart_form_is_read_whole_or_refused(self):
        judge0 = self.judge0()

        def post(body, boundary='; Boundary="Aa-1"'):
            return judge0.ask("POST", "/submissions?wait=true", body.encode(),
                              {"Content-Type": "multipart/form-data" + boundary})

        def part(parameters, content):
            return f"--Aa-1\r\nContent-Disposition: form-data; {parameters}\r\n\r\n{content}\r\n"

        parts = (part('filename="a.py"; name="source_code"', "print(ascii(open(0, 'rb').read()))")
                 + part("name=language_id", PYTHON) + part('name="compiler_options"', "")
                 + part('name="stdin"', "\ufeffé\r\n\r\n--Aa\n"))
        self.assertHas(post(parts + "--Aa-1--\r\n").body, stdout=ascii("é\r\n\r\n--Aa\n".encode()) + "\n")
        for reply, words in ((post(parts), "ends inside part 4"), (post(parts, ""), "needs a boundary"),
                             (post("a=b"), "its boundary"), (post(part("", 1) + "--Aa-1--"), "part 1"),
                             (post(parts * 251 + "--Aa-1--"), "1000 fields")):
            self.assertRefused(reply, 400, words)

    def test_bytes_that_are_not_text_need_base64(self):
        judge0 = self.judge0()
        source = "import os; os.write(1, b'\\xff' * 50 + os.read(0, 9))"
        plain = judge0.post(source, query="wait=true")
        self.assertRefused(plain, 201, "cannot be converted to UTF-8")
        self.assertRefused(judge0.ask("GET", f"/submissions/{plain.body['token']}"), 400, "UTF-8")
        ran = judge0.post(encoded(source), query="wait=true&base64_encoded=true", stdin="A A\n*E=").body
        self.assertEqual(base64.b64decode(ran["stdout"]), b"\xff" * 50 + b"\0\1")
        self.assertEqual(list(map(len, ran["stdout"].split("\n"))), [60, 12, 0])

    def test_each_wrong_field_is_named(self):
        judge0 = self.judge0()
        self.assertEqual(judge0.post(" ", 999)[:2], (422, {
            "language_id": ["language with id 999 doesn't exist"], "source_code": ["can't be blank"]}))
        wrong = {"cpu_time_limit": 16, "wall_time_limit": 0.5, "memory_limit": "much", "stdin": [],
                 "compiler_options": "-O", "command_line_arguments": "'open", "enable_network": True,
                 "redirect_stderr_to_stdout": "perhaps", "callback_url": "http://127.0.0.1:1/"}
        self.assertEqual(judge0.post("pass", **wrong).body.keys(), wrong.keys())
        self.assertRefused(judge0.post("pass", command_line_arguments="é" * 513), 422, "too long")
        self.assertEqual(judge0.post("pass", command_line_arguments="é" * 512, compiler_options="").code, 201)

    def test_batch_answers_for_each_entry_in_order(self):
        judge0 = self.judge0()
        good, bad = {"source_code": "print(2)", "language_id": PYTHON}, {"language_id": PYTHON}
        reply = judge0.ask("POST", "/submissions/batch", {"submissions": [bad, good]})
        self.assertEqual((reply.code, reply.body[0]), (201, {"source_code": ["can't be blank"]}))
        token = reply.body[1]["token"]
        judge0.reach(token, 3)
        self.assertEqual(judge0.ask("GET", f"/submissions/batch?tokens=x,{token}&fields=stdout").body,
                         {"submissions": [None, {"stdout": "2\n"}]})
        self.assertEqual(judge0.ask("GET", f"/submissions/batch?tokens={token}", None, {"tokens": "x"}).body,
                         {"submissions": [None]})
        for batch, code, words in (([bad], 422, "blank"), ([], 400, "at least"), ([good] * 21, 400, "20")):
            self.assertRefused(judge0.ask("POST", "/submissions/batch", {"submissions": batch}), code, words)

    def test_information_routes_answer(self):
        judge0 = self.judge0()
        judge0.run("pass")
        paths = [path for path in JUDGE0_OPENAPI["paths"] if not path.startswith(("/submissions", "/auth"))]
        replies = {path: judge0.ask("GET", path.format(id=C)) for path in paths}
        self.assertEqual({reply.code for reply in replies.values()}, {200})
        self.assertEqual(replies["/about"].body["version"], "1.13.1")
        self.assertEqual((len(replies["/config_info"].body), len(replies["/statuses"].body)), (39, 14))
        languages = replies["/languages"].body
        self.assertEqual(languages, sorted(languages, key=lambda language: language["name"]))
        self.assertLessEqual({BASH, C, PYTHON, MULTI_FILE}, {language["id"] for language in languages})
        self.assertHas(replies["/languages/{id}"].body, source_file="main.c")
        self.assertHas(replies["/statistics"].body["submissions"], total=1)
        self.assertEqual(self.serve().ask("/about").code, 404)

    def test_operator_sets_defaults_and_maxima_within_the_ceilings(self):
        self.configure("ceilings.memory = '100M'")
        judge0 = self.judge0("--judge0-set", "MAX_CPU_TIME_LIMIT=30", "--judge0-set", "cpu_time_limit=20",
                             "--judge0-set", "version=1.14.0")
        self.assertEqual(judge0.ask("GET", "/version").body, "1.14.0")
        self.assertHas(judge0.ask("GET", "/config_info").body, max_cpu_time_limit=30, max_memory_limit=102400)
        self.assertHas(judge0.run("pass"), status_id=3, cpu_time_limit="20.0", memory_limit=102400)
        for setting, words in (("max_memory_limit=200000", "102400"), ("cpu_time_limit=16", "above"),
                               ("max_cpu_limit=1", "max_cpu_time_limit")):
            refused = self.stockade("serve", "--listen", "127.0.0.1:0", "--judge0", "--store", self.store,
                                    "--judge0-set", setting)
            self.assertIn(words, refused.stderr)


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_PUT(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers["Authorization"], body))
        if self.path != "/silent":
            self.do_GET()

    def log_message(self, *_):
        pass


class Access(StoreTest):
    def receiver(self, certificate=None):
        server = http.server.HTTPServer(("127.0.0.1", 0), Receiver)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.folder / f"{certificate}.crt", self.folder / f"{certificate}.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.calls = []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server.calls, server.server_port

    def test_token_guards_every_route_and_the_users_guards_listing_and_deleting(self):
        self.write("tokens", "\ufeffone\r\ntwo\r\n")
        self.write("users", "boss")
        judge0 = self.judge0("--token-file", "tokens", "--user-token-file", "users",
                             "--judge0-set", "enable_submission_delete=true")
        client, user = {"X-Auth-Token": "two"}, {"X-Auth-Token": "one", "X-Auth-User": "boss"}
        for method, target, headers, code in (
                ("GET", "/about", {}, 401), ("GET", "/about", {"X-Auth-Token": "boss"}, 401),
                ("POST", "/authenticate?X-Auth-Token=one", {}, 200), ("POST", "/authorize", client, 403),
                ("POST", "/authorize?X-Auth-User=boss", client, 200), ("GET", "/submissions", client, 403),
                ("GET", "/submissions?page=-1", user, 400), ("DELETE", "/submissions/x", client, 403)):
            self.assertEqual(judge0.ask(method, target, None, headers).code, code, target)
        tokens = [judge0.ask("POST", "/submissions?wait=true", {"source_code": "hi", "language_id": 43},
                             client).body["token"] for _ in range(3)]
        page = judge0.ask("GET", "/submissions?per_page=2&fields=token", None, user).body
        self.assertEqual([each["token"] for each in page["submissions"]], tokens[:0:-1])
        self.assertHas(page["meta"], total_count=3, total_pages=2, next_page=2, prev_page=None)
        self.assertHas(judge0.ask("DELETE", f"/submissions/{tokens[0]}", None, user).body, stdout="aGk=\n")
        self.assertEqual(judge0.ask("GET", f"/submissions/{tokens[0]}", None, user).code, 404)

    def test_nobody_lists_or_deletes_by_default(self):
        self.assertEqual(self.judge0().ask("GET", "/submissions", None, {"X-Auth-User": ""}).code, 403)
        self.write("users", "boss")
        judge0 = self.judge0("--user-token-file", "users")
        self.assertRefused(judge0.ask("DELETE", "/submissions/x?X-Auth-User=boss"), 400, "delete not allowed")

    def test_only_an_allowed_page_may_call_and_only_judge0s_routes(self):
        page = {"Origin": "https://ide.example", "Sec-Fetch-Site": "cross-site"}
        judge0 = self.judge0("--allow-origin", "https://IDE.example:443/")
        for target, code in (("/about", 200), ("/submissions/x", 404)):
            reply = judge0.ask("GET", target, None, page)
            self.assertEqual(reply.code, code)
            self.assertEqual(reply.headers["Access-Control-Allow-Origin"], page["Origin"])
        asked = judge0.send("OPTIONS", "/submissions", None,
                            {**page, "Access-Control-Request-Headers": "x-a"})
        self.assertEqual((asked.code, asked.headers["Access-Control-Allow-Headers"]), (200, "x-a"))
        for client, target, headers in ((judge0, "/v1/languages", page), (self.judge0(), "/about", page),
                                        (judge0, "/about", {"Origin": "https://ide.example.org"}),
                                        (judge0, "/about", {"Sec-Fetch-Site": "cross-site"})):
            reply = client.send("GET", target, None, headers)
            self.assertEqual((reply.code, reply.headers["Access-Control-Allow-Origin"]), (403, None))

    def test_callback_goes_only_to_an_allowed_address(self):
        calls, port = self.receiver()
        judge0 = self.judge0("--allow-callback", f"127.0.0.1:{port}")
        token = judge0.submit("print('hi')", callback_url=f"http://ann:p%40ss@127.0.0.1:{port}?job=1#x")
        path, login, body = eventually(lambda: calls).pop()
        self.assertEqual((path, login, body.keys()),
                         ("/?job=1", f"Basic {encoded('ann:p@ss')}", USUAL_FIELDS))
        self.assertHas(body, token=token, stdout="aGkK\n")
        for url in (f"http://localhost:{port}/", "file:///etc/passwd", f"http://127.0.0.1:{port}/a\r\nX: y"):
            self.assertRefused(judge0.post("pass", callback_url=url), 422, "callback_url")
        judge0.server.stop()

        public = self.judge0("--allow-callback", "public")
        for host in ("127.0.0.1", "localhost"):
            self.assertHas(public.run("pass", callback_url=f"http://{host}:{port}/"), status_id=3)
        failures = eventually(lambda: public.server.events("callback_failed")[1:])
        self.assertIn("private_address", failures[0]["message"])
        self.assertEqual(calls, [])

    def test_https_callback_needs_a_trusted_certificate_for_its_host(self):
        subprocess.run(["bash", "-ec", CERTIFICATES], cwd=self.folder, check=True)
        calls, port = self.receiver("server")
        flags = [f"--allow-callback={host}:{port}" for host in ("127.0.0.1", "localhost")]
        for authority, host, arrives in (("middle", "127.0.0.1", True), ("middle", "localhost", False),
                                         ("stranger", "127.0.0.1", False)):
            self.write("trusted", b"".join((self.folder / f"{name}.crt").read_bytes()
                                           for name in ("root", authority)))
            with mock.patch.dict(os.environ, SSL_CERT_FILE="trusted"):
                judge0 = self.judge0(*flags)
            token = judge0.submit("pass", callback_url=f"https://{host}:{port}/done")
            if arrives:
                self.assertHas(eventually(lambda: calls).pop()[2], token=token)
            else:
                failure, = eventually(lambda: judge0.server.events("callback_failed"))
                self.assertIn("certificate", failure["message"])
            judge0.server.stop()
        self.assertEqual(calls, [])

    @slow
    def test_callback_with_no_answer_is_tried_three_times_even_by_another_server(self):
        calls, port = self.receiver()
        flags = ("--allow-callback", f"127.0.0.1:{port}", "--lease", "1s")
        first = self.judge0(*flags)
        first.submit("pass", callback_url=f"http://127.0.0.1:{port}/silent")
        eventually(lambda: calls)
        first.server.process.kill()
        second = self.judge0(*flags)
        eventually(lambda: second.server.events("callback_failed"))
        self.assertIn(len(calls), (4, 5))
        self.assertEqual([call for call in calls if call != calls[0]], [])

    def test_network_is_for_a_submission_that_asks_and_only_to_allowed_servers(self):
        (_, port), (_, other) = self.receiver(), self.receiver()
        judge0 = self.judge0("--allow-network", f"127.0.0.1:{port}")
        source = "import urllib.request as r; r.urlopen('http://127.0.0.1:{}/', timeout=5)"
        self.assertHas(judge0.run(source.format(port), enable_network=True), status_id=3)
        self.assertHas(judge0.run(source.format(port)), status_id=11)
        self.assertHas(judge0.run(source.format(other), enable_network=True), status_id=11)
