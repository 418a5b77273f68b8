"""Requests and clients that would take a server's memory, time or workers."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

from support import Test, eventually, peak_memory, reply_on, sized

FLOOD = {"command": ["sh", "-c", "head -c 16000000 /dev/zero | tee zeros"], "fetch": ["zeros"]}
CALL = {"language": "python", "source": "def f(x): return [0] * 1900000", "function": {"name": "f"}}


class Overload(Test):
    def send(self, server, head, body=b""):
        client = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=300)
        self.addCleanup(client.close)
        client.sendall(head.encode() + b"\r\n\r\n" + body)
        return client

    def never_read(self, server, request):
        body = json.dumps(request).encode()
        return self.send(server, f"POST /v1/run HTTP/1.1\r\nContent-Length: {len(body)}", body)


class Memory(Overload):
    def test_cases_and_values_have_a_cap(self):
        server = self.serve()
        self.assertRefused(server.ask("/v1/judge", {**CALL, "tests": ["f()"] * 10001}), 400, "than 10000")
        self.assertRefused(server.ask("/v1/judge", {**CALL, "tests": ["1"] * 2_100_000}), 400, "values")

    def test_no_mix_passes_the_memory_bound(self):
        server = self.serve()
        numbers = json.dumps({**CALL, "cases": [{"args": [[0] * 990_000], "expected": [0] * 990_000}]})
        requests = [json.dumps({**CALL, "tests": ["1"] * 2_000_000}), numbers,
                    json.dumps({**CALL, "cases": [{"args": [1], "expected": "x" * (30 << 20)}]})] * 2
        for _ in range(sized(6, 12)):
            self.never_read(server, FLOOD)
        with ThreadPoolExecutor(len(requests)) as clients:
            codes = set(clients.map(lambda body: reply_on(server.begin("/v1/judge", body)).code, requests))
        self.assertLessEqual({200, 400}, codes)
        self.assertLessEqual(codes, {200, 400, 429})
        print(f"the server's peak: {peak_memory(server.process.pid) >> 20}M")
        self.assertLess(peak_memory(server.process.pid), 1 << 30)

    def test_large_request_is_not_parsed_by_the_thread_that_answers(self):
        server = self.serve()

        def ticks():
            with open(f"/proc/{server.process.pid}/task/{server.process.pid}/stat") as stat:
                return int(stat.read().split()[13])

        def all_ticks():
            with open(f"/proc/{server.process.pid}/stat") as stat:
                return int(stat.read().split()[13])

        body = json.dumps({f"k{n}": 0 for n in range(900_000)})
        self.assertEqual(reply_on(server.begin("/v1/run", body)).code, 400)
        self.assertLess(ticks(), all_ticks() / 2)


class Clients(Overload):
    def test_second_signal_ends_a_server_whose_replies_are_unread(self):
        server = self.serve()
        self.never_read(server, FLOOD)
        eventually(lambda: server.events("request"))
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: server.events("draining"))
        server.process.send_signal(signal.SIGTERM)
        self.assertEqual(server.process.wait(120), 0)

    def test_bodies_that_are_only_announced_take_no_room(self):
        server = self.serve()
        for framing in ["Content-Length: 33554432", "Transfer-Encoding: chunked"] * 8:
            client = self.send(server, f"POST /v1/run HTTP/1.1\r\nExpect: 100-continue\r\n{framing}")
            self.assertIn(b" 100 ", client.recv(100))
        self.assertHas(server.run("true"), status="ok")

    def test_bodies_that_stall_make_way_for_a_small_request(self):
        server = self.serve()

        def stall(size, count):
            for _ in range(count):
                with suppress(ConnectionError):
                    self.send(server, "POST /v1/run HTTP/1.1\r\nContent-Length: 1000000", b" " * size)

        def is_served_in_place_of_one():
            stall(10, 1)  # a large body that was refused late may have left room
            code = server.ask("/v1/run", {"command": ["true"]}).code
            return code == 200 and 408 in [event["code"] for event in server.events("request")]

        stall(900_000, 230)
        stall(10, 40)
        eventually(is_served_in_place_of_one)

    def test_whole_request_has_a_ceiling_on_its_time(self):
        request = {"language": "bash", "source": "sleep 0.2", "cases": [{"expected": ""}] * 1000}
        self.assertRefused(self.serve().ask("/v1/judge", {**request, "limits": {"wall_time": "30m"}}), 400,
                           "ceiling of 3600s")
        reply = self.serve("--max-time", "1s").ask("/v1/judge", {**request, "cases": request["cases"][:99],
                                                                 "limits": {"wall_time": 1}})
        self.assertRefused(reply, 400, "has run for 1s")
        self.assertHas(reply.body, score=None)

    def test_short_program_is_not_stuck_behind_sleepers(self):
        server = self.serve("--jobs", "1")
        request = {"language": "python", "run_timeout": 200, "compile_timeout": 100}
        sleeper = {**request, "code": "import time; time.sleep(200)"}
        for _ in range(10):
            self.addCleanup(server.begin("/run_code", sleeper).close)
        eventually(lambda: server.metric("running") + server.metric("waiting") == 10)
        self.assertHas(server.ask("/run_code", {**request, "code": "print(3)"}).body, status="Success")
        self.assertEqual(server.metric("asleep"), 10)

    def test_keep_alive_of_http_1_0_is_acknowledged(self):
        client = self.send(self.serve(), "GET /healthz HTTP/1.0\r\nConnection: keep-alive")
        self.assertIn(b"connection: keep-alive", client.recv(1000).lower())

    def test_counters_start_at_zero(self):
        server = self.serve()

        def series():
            return {line.split()[0] for line in server.ask("/metrics").body.splitlines() if "_total{" in line}

        before = series()
        server.run("true"), server.run("false"), server.run("absent"), server.ask("/absent")
        server.ask("/run_code", {}), server.ask("/v1/judge", {**CALL, "tests": ["absent"]})
        scored = server.ask("/v1/score", {"problem": [{"input": "", "output": "1"}], "solution": "print(1)"})
        self.assertHas(scored.body, verdict="accepted")
        self.assertEqual(series(), before)
