"""Boxes that last: by the command line, over HTTP, from Python, and for an MCP client."""

import asyncio
import json
import os
import pty
import secrets
import signal
import subprocess
from pathlib import Path

from images import ImageTest, entry, tar_of
from stockade import Client, Rejected, Unavailable
from support import eventually, hold_to_openapi, processes_with, reply_on


class BoxTest(ImageTest):
    def setUp(self):
        super().setUp()
        users = entry("etc/passwd", b"root:x:0:0::/root:/bin/sh\nann:x:500:500::/home/ann:/bin/sh\n")
        self.load("image", tar_of(users), Env=["FROM_IMAGE=1", "BOTH=image"], WorkingDir="/work")
        self.word = secrets.token_hex(8)
        self.sleeper = f"sh -c 'sleep 200; :' {self.word}"


class CommandLine(BoxTest):
    def test_image_gives_the_user_the_folder_and_the_variables(self):
        self.load("anns", tar_of(entry("etc/passwd", b"ann:x:500:500::/home/ann:/bin/sh\n")), User="ann",
                  Env=["A=image", "B=image", "C=image"], WorkingDir="/new")
        box = self.box("--image", "anns", "--env", "B=box", "--env", "C=box")
        self.assertEqual(self.sh(box, "echo $(id -un; pwd) $HOME $A $B $C", "--env", "C=command"),
                         "ann /new /home/ann image box command\n")

    def test_exec_exits_as_run_does(self):
        box = self.box("--image", "image")
        self.assertEqual(self.output("box exec", box, "--", "cat", input="through"), "through")
        self.assertFails(3, "", "box exec", box, "--", "sh", "-c", "exit 3")
        self.assertFails(143, "", "box exec", box, "--", "sh", "-c", "kill $$")
        self.assertFails(124, "reached --timeout", "box exec", box, "--timeout", "0.2", "--result", "r", "--",
                         "sleep", "9")
        self.assertHas(self.lines("r")[0], status="wall_time_limit", blame="program")
        self.assertFails(127, "no such command", "box exec", box, "--", "absent")
        self.assertFails(125, "no user 'bob'", "box exec", box, "--user", "bob", "--", "true")
        self.assertFails(125, "you have no box", "box exec", "../config.toml", "--", "true")

    def test_terminal_takes_keys(self):
        box = self.box("--image", "image")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        shell = subprocess.Popen(self.command("box exec", box, "--tty", "--", "sh", "-c", self.sleeper),
                                 cwd=self.folder, stdin=theirs, stdout=theirs)
        os.close(theirs)
        eventually(lambda: processes_with(self.word))
        os.write(ours, b"\x03")
        self.assertEqual(shell.wait(100), 130)

    def test_files_and_folders_go_in_and_out(self):
        (self.folder / "tree").mkdir()
        self.write("tree/a b", "text")
        (self.folder / "tree/link").symlink_to("a b")
        box = self.box("--image", "image", "--copy-in", "tree")
        self.output("box put", box, "tree", "/tmp")
        self.output("box put", box, "tree/a b", "deep/name")
        self.assertEqual(self.sh(box, "cat tree/link /tmp/tree/link deep/name"), "text" * 3)
        self.output("box get", box, "/tmp/tree", "back")
        self.output("box get", box, "deep/name", ".")
        self.assertEqual([(self.folder / name).read_text() for name in ("back/link", "name")], ["text"] * 2)
        self.assertFails(2, "No such file", "box get", box, "absent", ".")
        self.assertFails(2, "Permission denied", "box put", box, "name", "/bin", "--user", "ann")

    def test_snapshot_has_the_files_of_one_moment(self):
        box = self.box("--image", "image")
        self.sh(box, "touch $(seq 300); while :; do for n in $(seq 300); do echo >>$n; done; done &")
        for name in "one", "two":
            self.output("box snapshot", box, name)
            sizes = [int(size) for size in
                     self.sh(self.box("--image", name), "stat -c %s $(seq 300)").split()]
            self.assertEqual(sizes, sorted(sizes, reverse=True))
            self.assertLessEqual(sizes[0] - sizes[-1], 1)
        eventually(lambda: int(self.sh(box, "stat -c %s 300")) > sizes[0])

    def test_box_without_an_image_has_the_hosts_programs_and_one_user(self):
        box = self.box()
        self.sh(box, "echo 1 >note")
        self.assertEqual(self.sh(box, "python3 -c 'print(open(\"/box/note\").read())'"), "1\n\n")
        self.assertFails(125, "started from an image", "box exec", box, "--user", "root", "--", "true")
        self.assertFails(2, "started from an image", "box snapshot", box, "name")

    def test_idle_box_ends_but_a_busy_one_does_not(self):
        box = self.box("--image", "image", "--idle-timeout", "3s")
        self.sh(box, f"{self.sleeper} & sleep 5")
        self.assertHas(json.loads(self.output("box list", "--json"))["boxes"][0], id=box, image="image")
        eventually(lambda: not processes_with(self.word) and not self.stored("work"))
        self.assertFails(2, "idle for too long", "box stop", box)

    def test_box_whose_holder_is_killed_is_swept(self):
        box = self.box("--image", "image", "--env", "A=1", "--workdir", self.word + "/x")
        self.sh(box, f"{self.sleeper} &")
        [holder] = processes_with(self.word + "/x")
        self.assertNotIn(box, Path("/proc/net/unix").read_text())
        os.kill(holder, signal.SIGKILL)
        eventually(lambda: not processes_with(self.word) and not self.stored("work"))
        self.assertEqual(json.loads(self.output("box list", "--json")), {"boxes": []})
        self.assertEqual(list(self.state.glob("*/*")), [])

    def test_root_leaves_no_privilege_in_a_shared_folder(self):
        (self.folder / "shared").mkdir()
        box = self.box("--image", "image", "--rw", "shared:/shared")
        script = "cp /bin/busybox /shared/f; chmod u+s /shared/f || grep Bnd /proc/$$/status"
        self.assertEqual(self.sh(box, script), "CapBnd:\t00000000200405fb\n")
        self.assertEqual((self.folder / "shared/f").stat().st_mode & 0o6000, 0)


class OverHttp(BoxTest):
    def ask(self, server, method, pattern, box="", query="", request=None):
        connection = server.connect()
        body = json.dumps(request) if isinstance(request, dict) else request
        connection.request(method, pattern.replace("{id}", box) + query, body)
        reply = reply_on(connection)
        hold_to_openapi(method, pattern, request, reply)
        return reply

    def test_routes(self):
        server = self.serve()
        started = self.ask(server, "POST", "/v1/boxes", request={"image": "image", "idle_timeout": "1h"})
        self.assertEqual(started.code, 201)
        box, files = started.body["id"], "/v1/boxes/{id}/files"
        self.assertEqual(self.ask(server, "PUT", files, box, "?path=a%20b+c", "text").code, 200)
        request = {"command": ["sh", "-c", "cat - /work/a*; echo $BOTH $FROM_IMAGE; id -u"], "stdin": "in ",
                   "env": {"BOTH": "own"}, "user": "ann", "workdir": "/tmp", "timeout": 100}
        self.assertHas(self.ask(server, "POST", "/v1/boxes/{id}/exec", box, request=request).body,
                       status="ok", stdout="in textown 1\n500\n")
        self.assertEqual(self.ask(server, "GET", files, box, "?path=/work/a+b+c").body, "text")
        self.assertRefused(self.ask(server, "GET", files, box, "?path=absent"), 404, "ENOENT")
        self.assertRefused(self.ask(server, "PUT", files, box, "?path=/bin/x&user=ann", "x"), 403, "EACCES")
        self.assertIn("stockade-snapshot:",
                      self.ask(server, "POST", "/v1/boxes/{id}/snapshot", box).body["image"])
        self.assertEqual([each["id"] for each in self.ask(server, "GET", "/v1/boxes").body["boxes"]], [box])
        self.assertEqual(self.ask(server, "DELETE", "/v1/boxes/{id}", box).code, 200)
        self.assertRefused(self.ask(server, "DELETE", "/v1/boxes/{id}", box), 404, "no_such_box")
        self.assertNotIn(box, server.log.read_text())

    def test_ceilings_and_caps_apply(self):
        client = Client(self.serve("--max-boxes", "1", "--max-snapshots", "1").url, patience=0)
        for words, start in [("ceiling of 4G", lambda: client.box("image", limits={"memory": "5G"})),
                             ("has no image python", lambda: client.box("python"))]:
            self.assertRaisesRegex(Rejected, words, start)
        with client.box("image") as box:
            self.assertHas(client.boxes()[0]["limits"], disk=4 << 30, wall_time=1800)
            self.assertRaisesRegex(Rejected, "ceiling", box.exec, ["true"], timeout="1h")
            self.assertRaisesRegex(Unavailable, "--max-boxes", client.box, "image")
            snapshot = box.snapshot()
            self.assertRaisesRegex(Rejected, "--max-snapshots", box.snapshot)
            self.assertRaisesRegex(Rejected, "no such snapshot", client.remove_snapshot, "image")
            client.remove_snapshot(snapshot)
            self.assertEqual(len(self.stored("layers")), 2)
        client.box("image", idle_timeout=0.1)
        eventually(lambda: not client.boxes() and not self.stored("work"))

    def test_another_user_of_the_host_has_no_access(self):
        server = self.serve()
        box = Client(server.url).box("image")

        def curl(user, *words):
            return subprocess.check_output(["curl", "-s", "--noproxy", "*", *words], user=user, text=True)

        for user, may in [(0, True), (65534, False)]:
            self.assertEqual(box.id in curl(user, f"{server.url}/v1/boxes"), may)
            self.assertEqual("ann:x" in curl(user, f"{server.url}/v1/boxes/{box.id}/files?path=/etc/passwd"),
                             may)

    def test_client_moves_large_files_and_raises_as_python_does(self):
        client = Client(self.serve().url)
        large = os.urandom(1 << 20) * 40
        with client.box("image") as box:
            box.write("large", large)
            self.assertEqual(box.exec(["cmp", "-", "large"], stdin=large)["status"], "ok")
            self.assertTrue(box.read("large") == large)
            self.assertRaises(FileNotFoundError, box.read, "absent")
            self.assertRaises(IsADirectoryError, box.write, "/etc", "")
            with client.box(box.snapshot()) as copy:
                self.assertEqual(copy.exec(["ls", "-A", ".", "/tmp"])["stdout"].split(),
                                 [".:", "large", "/tmp:"])
        self.assertEqual(client.boxes(), [])

    def test_commands_overlap_beyond_the_jobs_and_can_be_cancelled(self):
        async def use(client):
            async with client.async_box("image") as box:
                script = "touch $0; until [ $(ls | wc -l) = 12 ]; do sleep 0.05; done"
                all_ = await asyncio.gather(*(box.exec(["sh", "-c", script, str(n)]) for n in range(12)))
                self.assertEqual({each["status"] for each in all_}, {"ok"})
                sleeping = asyncio.ensure_future(box.exec(["sh", "-c", self.sleeper]))
                await asyncio.to_thread(eventually, lambda: processes_with(self.word))
                sleeping.cancel()
                await asyncio.to_thread(eventually, lambda: not processes_with(self.word))
                await box.write("note", "text")
                self.assertEqual(await box.read("note"), b"text")

        asyncio.run(use(Client(self.serve("--jobs", "1").url)))


class Mcp(BoxTest):
    def test_tools(self):
        server = subprocess.Popen(self.command("mcp", "--image", "image"), cwd=self.folder, text=True,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(server.kill)

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return json.loads(server.stdout.readline())

        def call(name, **arguments):
            result = ask("tools/call", name=name, arguments=arguments)["result"]
            return result["content"][0]["text"], result["isError"]

        self.assertHas(ask("initialize", protocolVersion="2025-06-18")["result"],
                       protocolVersion="2025-06-18")
        self.assertIn("2026-07-28", ask("server/discover")["result"]["supportedVersions"])
        self.assertHas(ask("ping", _meta={"io.modelcontextprotocol/protocolVersion": "1"})["error"],
                       code=-32022)
        self.assertEqual(len(ask("tools/list")["result"]["tools"]), 3)
        send(id="slow", method="tools/call",
             params={"name": "run_command", "arguments": {"command": self.sleeper}})
        self.assertEqual(call("write_file", path="a/b", content="\u00e9\n"), ("wrote 3 bytes to a/b", False))
        self.assertEqual(call("read_file", path="/work/a/b"), ("\u00e9\n", False))
        self.assertEqual(call("run_command", command="cat a/b; exit 4"), ("\u00e9\n[exit code 4]", True))
        self.assertEqual(call("run_command", command="sleep 9", timeout=0.2),
                         ("[timed out after 200ms]", True))
        self.assertIn("No such file", call("read_file", path="absent")[0])
        self.assertHas(ask("tools/call", name="absent")["error"], code=-32602)
        eventually(lambda: processes_with(self.word))
        send(method="notifications/cancelled", params={"requestId": "slow"})
        self.assertIn("-32700", server.communicate("not JSON\n", timeout=100)[0])
        self.assertEqual((server.returncode, self.stored("work")), (0, []))
