"""Waiting, overload, clients that leave, and stopping."""

import os
import select
import signal
import time
from pathlib import Path

from support import Test, eventually, processes_with, reply_on


def has_a_trap(pid):
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGUSR1 - 1) & 1


class Queue(Test):
    def occupy(self, server):
        """Returns a client whose program keeps a worker busy, and the word by which its process is known."""
        word = f"busy-{os.getpid()}"
        script = "trap 'exit 0' USR1; while :; do :; done"
        client = server.begin("/v1/run", {"command": ["sh", "-c", script, word],
                                          "limits": {"cpu_time": 90, "cpus": 0.1}})
        self.addCleanup(client.close)
        eventually(lambda: any(map(has_a_trap, processes_with(word))))
        return client, word

    def release(self, word):
        os.kill(*processes_with(word), signal.SIGUSR1)

    def test_full_queue_is_429_and_waiting_is_not_charged(self):
        server = self.serve("--jobs", "1", "--queue", "1")
        first, word = self.occupy(server)
        second = server.begin("/v1/run", {"command": ["true"], "limits": {"wall_time": 1}})
        eventually(lambda: server.metric("waiting") == 1)
        refused = server.ask("/v1/judge", {})
        self.assertEqual((refused.code, refused.headers["Retry-After"]), (429, "1"))
        self.assertHas(refused.body, score=None, blame="infrastructure", retryable=True)
        time.sleep(1.1)  # past the wall limit of the one that waits
        self.release(word)
        self.assertEqual([reply_on(client).body["status"] for client in (first, second)], ["ok", "ok"])

    def test_box_can_be_deleted_while_the_queue_is_full(self):
        server = self.serve("--jobs", "1", "--queue", "0")
        box = server.ask("/v1/boxes", {}).body["id"]
        self.occupy(server)
        self.assertEqual(server.ask("/v1/boxes").code, 429)
        codes = [reply_on(server.begin(path, method="DELETE")).code
                 for path in (f"/v1/boxes/{box}", f"/v1/boxes/{box}", "/v1/snapshots/absent")]
        self.assertEqual(codes, [200, 404, 404])

    def test_run_code_waits_beyond_the_queue_and_then_says_504(self):
        server = self.serve("--jobs", "1", "--queue", "0")
        busy, _ = self.occupy(server)
        request = {"code": "print(1)", "language": "python", "compile_timeout": 0.1}
        patient = server.begin("/run_code", {**request, "compile_timeout": 100})
        self.assertRefused(server.ask("/run_code", request), 504, "SandboxError")
        busy.close()
        self.assertHas(reply_on(patient).body, status="Success")

    def test_client_that_leaves_takes_its_work_along(self):
        server = self.serve("--jobs", "1")
        running, word = self.occupy(server)
        waiting = server.begin("/v1/run", {"command": ["sleep", "60"]})
        eventually(lambda: server.metric("waiting") == 1)
        waiting.close()
        eventually(lambda: server.metric("waiting") == 0, 30)
        running.close()
        eventually(lambda: not processes_with(word), 30)
        self.assertHas(server.run("true"), status="ok")
        self.assertEqual([event["status"] for event in server.events("request")], ["cancelled"] * 2 + ["ok"])

    def test_sigterm_finishes_what_was_taken_and_takes_no_more(self):
        server = self.serve("--jobs", "1")
        first, word = self.occupy(server)
        clients = [first, server.begin("/v1/run", {"command": ["true"]})]
        eventually(lambda: server.metric("waiting") == 1)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: server.ask("/readyz").code == 503)
        self.assertHas(server.run("true"), status="sandbox_error", retryable=True)
        self.release(word)
        self.assertEqual([reply_on(client).body["status"] for client in clients], ["ok", "ok"])
        self.assertEqual(server.process.wait(60), 0)

    def test_second_signal_cancels_and_blames_no_program(self):
        server = self.serve()
        client, word = self.occupy(server)
        server.stop()
        self.assertHas(reply_on(client).body, blame="infrastructure", retryable=True)
        self.assertEqual(processes_with(word), [])

    def test_idle_box_that_was_killed_costs_no_request(self):
        server = self.serve("--jobs", "1")
        python = {"code": "", "language": "python"}
        for _ in range(2):
            self.assertHas(server.run("true"), status="ok")
            self.assertHas(server.ask("/run_code", python).body, status="Success")
            for launcher in map(os.pidfd_open, server.children()):
                signal.pidfd_send_signal(launcher, signal.SIGKILL)
                select.select([launcher], [], [], 60)  # until it is dead
                os.close(launcher)
