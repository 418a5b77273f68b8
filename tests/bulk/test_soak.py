"""Mixed requests at ten times a server's capacity, while boxes start and stop.

$STOCKADE_TEST_REQUESTS says how many.
"""

import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import Test, eventually, peak_memory, reply_on, sized

JOBS, QUEUE = 2, 4
BATCH = 20_000


def python(source, **limits):
    return "/v1/run", {"command": ["python3", "-c", source], "limits": limits}


HOSTILE = [(*python("while True: pass", cpu_time=0.03, wall_time=60), "cpu_time_limit"),
           (*python("b'x' * (256 << 20)", memory="32M"), "memory_limit"),
           ("/v1/run", {"command": ["sh", "-c", "for n in $(seq 200); do sleep 5 & done"],
                        "limits": {"processes": 16}}, "process_limit"),
           ("/v1/run", {"command": ["sh", "-c", "yes | head -c 100M"]}, "output_limit"),
           ("/run_code", {"language": "python", "code": "for _ in range(999): print('\\0' * 99999)"},
            "Failed"),
           ("/run_code", {"language": "python", "code": "while True: pass", "run_timeout": 0.03}, "Failed")]


def request_for(n):
    """The route, the request, its status or verdict, and an output that no other request has."""
    chance = random.Random(n)
    if n % 100 == 0:
        return *HOSTILE[n // 100 % len(HOSTILE)], None
    judged = {"language": "python", "source": f"def f(): return {n}", "function": {"name": "f"},
              "tests": [f"assert f() == {n + n % 2}"]}
    return chance.choice([("/v1/run", {"command": ["cat"], "stdin": str(n)}, "ok", str(n))] * 6 + [
        ("/run_code", {"language": "python", "code": f"print({n}, end='')"}, "Success", str(n))] * 3 + [
        ("/v1/judge", judged, "wrong_answer" if n % 2 else "accepted", None)])


def resident_memory(server):
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def footprint(server):
    own = Path(f"/proc/{server.process.pid}")
    groups = []
    for line in (own / "cgroup").read_text().splitlines():
        _, controller, path = line.split(":", 2)
        for mount in {f"/sys/fs/cgroup/{controller or 'unified'}", f"/sys/fs/cgroup/{controller}"}:
            groups += Path(mount + path.removesuffix("/stockade.self")).glob("stockade-*")
    return {"processes": server.children(), "descriptors": len(os.listdir(own / "fd")),
            "mounts": (own / "mountinfo").read_text(), "cgroups": groups}


class Soak(Test):
    def test_each_gets_its_outcome_or_a_retryable_refusal_and_nothing_leaks(self):
        server = self.serve("--jobs", str(JOBS), "--queue", str(QUEUE), "--output", "256K")
        codes = Counter()

        def insist(path, request, method=None):
            while (reply := reply_on(server.begin(path, request, method=method))).code >= 300:
                codes[reply.code] += 1
                self.assertTrue(reply.code == 504 if path == "/run_code" else reply.body["retryable"],
                                reply.body)
                time.sleep(0.3)
            return reply

        def use_lasting_box(n):
            box = "/v1/boxes/" + insist("/v1/boxes", {}).body["id"]
            insist(box + "/exec", {"command": ["sh", "-c", f"echo {n} >file; sleep 999 &"]})
            self.assertEqual(insist(box + "/exec", {"command": ["cat", "file"]}).body["stdout"], f"{n}\n")
            insist(box, None, "DELETE")

        def ask(n):
            if n % 500 == 50:
                use_lasting_box(n)
            path, request, status, output = request_for(n)
            reply = insist(path, request)
            self.assertEqual(reply.body.get("verdict") or reply.body["status"], status,
                             str(reply.body)[:2000])
            if output is not None:
                self.assertEqual(reply.body.get("run_result", reply.body)["stdout"], output)

        use_lasting_box(0)  # the first starts the thread that ends idle ones
        eventually(lambda: not server.children())
        before = footprint(server)
        count = int(os.environ.get("STOCKADE_TEST_REQUESTS", sized(600, 1200)))
        with ThreadPoolExecutor(10 * (JOBS + QUEUE)) as clients:
            resident = []
            for first in range(0, count, BATCH):
                list(clients.map(ask, range(first, min(first + BATCH, count))))
                resident.append(resident_memory(server))
        peak = peak_memory(server.process.pid)
        print(f"{count} outcomes; refusals: {dict(codes)}; the server's memory after the first batch, "
              f"at the end and at its peak: {resident[0] >> 10}K, {resident[-1] >> 10}K, {peak >> 10}K")
        self.assertLess(resident[-1], resident[0] + (8 << 20))
        self.assertGreater(codes[429], 0)
        self.assertLess(peak, 100 << 20)
        eventually(lambda: not server.children())
        eventually(lambda: footprint(server)["descriptors"] == before["descriptors"])  # idle workers retire
        new_groups = set(footprint(server)["cgroups"]) - set(before["cgroups"])
        eventually(lambda: not any(map(Path.exists, new_groups)))  # other tests' boxes may be among them
        self.assertEqual({**footprint(server), "cgroups": None}, {**before, "cgroups": None})
        self.assertEqual(os.listdir(self.state), [])
