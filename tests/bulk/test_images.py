"""`stockade image`, and --image on the native backend."""

import json
import shutil
import signal
import struct
import subprocess
import tarfile
from pathlib import Path

from images import ImageTest, busybox, digest, entry, link, tar_of
from support import PROJECT, eventually, needs


class Layers(ImageTest):
    def test_whiteouts_links_owners_and_capabilities_are_kept(self):
        chown = struct.pack("<5I", 0x02000001, 1, 0, 0, 0).decode()
        lower = tar_of(entry("gone"), entry("emptied/old"), entry("replaced/old"), entry("kept/old"))
        upper = tar_of(
            entry(".wh.gone"), entry("emptied/new"), entry("emptied/.wh..wh..opq"), entry("replaced/new"),
            entry(".wh.replaced"), entry("kept/n\u00e9w"),
            entry("kept", type=tarfile.DIRTYPE, pax_headers={"SCHILY.xattr.user.overlay.opaque": "y"}),
            entry("a", b"text", uid=12, gid=34, mode=0o4750), link("b", "a", tarfile.LNKTYPE),
            entry("far", uid=200000), entry("dev/null", type=tarfile.CHRTYPE, devmajor=1, devminor=3),
            entry("able/grep", Path("/bin/busybox").read_bytes(),
                  pax_headers={"SCHILY.xattr.security.capability": chown}))
        self.load("image", lower, upper, tar_of(), tar_of())
        box = self.box("--image", "image")
        self.assertEqual(self.sh(box, "[ ! -e gone ] && echo emptied/* replaced/* kept/*"),
                         "emptied/new replaced/new kept/n\u00e9w kept/old\n")
        self.assertEqual(self.sh(box, "stat -c '%u %g %a %h' b; stat -c %u far"), "12 34 4750 2\n65534\n")
        self.assertEqual(self.sh(box, "/able/grep CapEff /proc/self/status", "--user", "5"),
                         "CapEff:\t0000000000000001\n")

    def test_hostile_layer_is_refused_and_leaves_nothing(self):
        victim = self.folder / "victim"
        victim.mkdir()
        self.write("victim/file", "safe")
        for words, *entries in [
                ("leads out", entry("../../escaped")),
                ("leads through a link", link("out", str(victim)), entry("out/file", b"changed")),
                ("leads through a link", link("up", "../../.."), entry("up/file", b"changed")),
                ("leads out", link("hard", "../../version", tarfile.LNKTYPE)),
                ("symlink", link("etc", "/etc"), link("hard", "etc/passwd", tarfile.LNKTYPE)),
                ("enter the folder", link("out", str(victim)), entry("out/.wh.file")),
                ("hides nothing", entry("a/.wh...")),
                ("device", entry("dev/sda", type=tarfile.BLKTYPE, devmajor=8)),
                ("device", entry("whiteout", type=tarfile.CHRTYPE)),
                ("--max-size", entry("zeros", bytes(9 << 20))),
                ("--max-size", *(entry(f"empty-{n}") for n in range(3000)))]:
            with self.subTest(words, first=entries[0][0].name):
                self.write("layer.tar", tar_of(*entries, mode="w:gz"))
                self.assertFails(2, words, "image load", "layer.tar", "--tag", "bad", "--max-size", "8M")
                self.assertEqual(self.stored("layers") + self.stored("images") + self.stored("work"), [])
        self.assertEqual([path.read_text() for path in victim.iterdir()], ["safe"])

    def test_every_digest_is_checked(self):
        layer = tar_of(entry("file", b"honest"))
        for number, damage in enumerate([(b"honest", b"forged"), (b"linux", b"linuX"),
                                         (b"layer.", b"Layer.")]):
            name = self.layout(f"layout-{number}", layer)
            for blob in (self.folder / name / "blobs/sha256").iterdir():
                blob.write_bytes(blob.read_bytes().replace(*damage))
            self.assertFails(2, "but the image says sha256:", "image load", name, "--tag", "bad")
        about = json.dumps({"rootfs": {"diff_ids": [digest(b"another")]}}).encode()
        listed = json.dumps([{"Config": "config.json", "Layers": ["layer.tar"]}]).encode()
        self.write("saved", tar_of(entry("manifest.json", listed), entry("config.json", about),
                                   entry("layer.tar", layer)))
        self.assertFails(2, "but the image says sha256:", "image load", "saved", "--tag", "bad")
        self.assertEqual(self.stored("layers") + self.stored("work"), [])

    def test_what_is_no_image_is_named(self):
        for content, words in [(b"", "empty"), (b"some text\n" * 99, "not a tar"),
                               (busybox()[:9000], "runcated")]:
            self.write("file", content)
            self.assertFails(2, words, "image load", "file", "--tag", "bad")
        self.write(self.layout("layout", tar_of()) + "/index.json", '{"manifests":\n  [,]}')
        self.assertFails(2, "line 2, column 4", "image load", "layout", "--tag", "bad")
        self.assertFails(2, "--tag", "image load", "file")
        self.assertFails(2, "not the name of an image", "image load", "file", "--tag", "../x y")
        self.assertFails(125, "stockade image pull", "run", "--image", "absent", "--", "true")


class Store(ImageTest):
    def test_every_command_takes_an_image(self):
        self.load("image", tar_of(link("opt", "/srv"), link("bin/bash", "ash"), entry("only-here", b"7\n")),
                  Env=["PATH=/bin:/odd", "SECRET=1"])
        self.assertEqual(self.output("run", "--image", "docker.io/library/image:latest", "--ro",
                                     "config.toml:/opt/c",
                                     "--", "sh", "-c", "echo $PATH $SECRET; ls /srv; touch /x || touch x"),
                         "/bin:/odd\nc\n")
        self.configure(f"image_folder = '{self.store}'\n[languages.bash]\ncompile = ['true']\n"
                       "run = ['sh', '{program}/main.sh']")
        self.write("request.json", json.dumps({"language": "bash", "source": "cat /only-here; ls; touch x",
                                               "cases": [{"expected": "7"}] * 3}))
        self.assertHas(json.loads(self.output("judge", "--image", "image", "--request", "request.json",
                                              "--json")),
                       verdict="accepted")
        self.assertHas(self.serve("--image", "image").run("cat", "/only-here"), stdout="7\n")

    def test_layers_are_shared_and_pruned_only_when_nothing_needs_them(self):
        self.load("one", tar_of(entry("one")))
        self.load("two", tar_of(entry("two")))
        self.assertEqual(len(self.stored("layers")), 3)
        box = self.box("--image", "two")
        self.output("image remove", "one", "two")
        self.assertIn("removed 1 layer,", self.output("image prune"))
        self.assertEqual(self.sh(box, "ls two"), "two\n")
        self.output("box stop", box)
        self.assertIn("removed 2 layers", self.output("image prune"))
        self.assertEqual(self.stored("layers") + self.stored("work"), [])

    def test_loads_at_once_and_a_killed_one_do_no_harm(self):
        self.layout("layout", busybox(), tar_of(*(entry(f"f/{n}") for n in range(3000))))
        killed = self.start("image load", "layout", "--tag", "killed")
        eventually(lambda: list(self.store.glob("work/*/*/root/*")) or killed.poll() is not None)
        killed.send_signal(signal.SIGKILL)
        loads = [self.start("image load", "layout", "--tag", f"name:{n}") for n in range(3)]
        self.assertEqual([each.wait() for each in [*loads, self.start("image prune")]], [0] * 4)
        self.assertEqual(self.output("run", "--image", "name:2", "--", "sh", "-c", "ls /f | wc -l"), "3000\n")
        eventually(lambda: self.output("image prune") and not self.stored("work"))

    def test_it_is_private_and_takes_over_no_folder(self):
        self.store.mkdir()
        self.write("store/mine", "kept")
        self.assertFails(2, "has other files", "image prune")
        (self.store / "mine").unlink()
        self.load("image")
        self.assertEqual(self.store.stat().st_mode & 0o777, 0o700)
        self.write("store/version", "2\n")
        self.assertFails(2, "has version 2", "image list")

    def test_version_1_opens(self):
        shutil.copytree(PROJECT / "tests/bulk/version-1/image-store", self.store)
        (self.store / "work").mkdir()
        self.store.chmod(0o700)
        self.assertHas(json.loads(self.output("image list", "--json"))["images"][0], name="old:latest")
        self.output("box get", self.box("--image", "old"), "note", "note")
        self.assertEqual((self.folder / "note").read_text(), "kept\n")


class Registry(ImageTest):
    def test_archives_and_a_registry_give_the_same_image(self):
        needs(shutil.which("skopeo") and shutil.which("docker-registry"), "skopeo and docker-registry")
        self.write("registry.yml", json.dumps({
            "version": "0.1", "http": {"addr": "127.0.0.1:0"},
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "registry")}}}))
        log = self.folder / "registry.txt"
        with log.open("w") as stream:
            registry = subprocess.Popen(["docker-registry", "serve", "registry.yml"], cwd=self.folder,
                                        stdout=stream, stderr=stream)
        self.addCleanup(registry.wait)
        self.addCleanup(registry.kill)
        host = eventually(lambda: log.read_text().partition("listening on ")[2]).partition('"')[0]
        self.layout("layout", busybox(), tar_of(entry("app/note", b"hello\n")), WorkingDir="/app")
        for target in f"docker://{host}/team/tool:1", "docker-archive:saved:tool:1", "oci-archive:oci":
            subprocess.run(["skopeo", "copy", "-q", "--dest-tls-verify=false", "oci:layout", target],
                           cwd=self.folder, check=True)

        names = [self.output("image pull", f"{host}/team/tool:1").strip()]
        names += [self.output("image load", file, "--tag", file).strip() for file in ("saved", "oci")]
        for name in names:
            self.assertEqual(self.sh(self.box("--image", name), "cat note"), "hello\n")
        fetched = log.read_text().count('"GET /v2/team/tool/blobs/')
        self.output("image pull", names[0])
        self.assertLessEqual(log.read_text().count('"GET /v2/team/tool/blobs/'), fetched + 1)
        self.assertFails(3, "Check the name", "image pull", f"{host}/team/tool:2")
        lacking = self.stockade("image pull", names[0], env={"PATH": "/usr/sbin:" + self.only("env")})
        self.assertIn("Install the package skopeo", lacking.stderr)

    def only(self, program):
        (self.folder / "bin").mkdir()
        (self.folder / "bin" / program).symlink_to(shutil.which(program))
        return str(self.folder / "bin")


class Building(ImageTest):
    def setUp(self):
        super().setUp()
        needs(shutil.which("buildah"), "buildah")
        self.load("base", Env=["FROM_BASE=1"])
        (self.folder / "context").mkdir()

    def test_build_is_cached_by_its_folder_and_shares_its_base(self):
        self.write("context/Dockerfile", "\ufeffARG B=base\r\nFROM $B AS first\r\nRUN date +%s%N$$ >/made\r\n"
                   "FROM base\r\nCOPY --from=first /made /\r\nCOPY note /app/\r\nRUN rm /bin/vi\r\n"
                   "WORKDIR /app\r\n")
        self.write("context/note", "one")
        self.assertIn("STEP 1/", self.stockade("image build", "context", "--tag", "built").stderr)
        self.assertEqual(self.sh(self.box("--image", "built"), "cat note; ls /bin/vi || echo $FROM_BASE"),
                         "one1\n")
        self.assertEqual(len(self.stored("layers")), 2)
        self.write("context/note", "one")
        self.assertEqual(self.stockade("image build", "context", "--tag", "again").stderr, "")
        self.write("context/note", "two")
        self.output("image build", "context", "--tag", "again")
        self.assertEqual(self.sh(self.box("--image", "again"), "cat note"), "two")

    def test_build_has_nothing_of_the_callers(self):
        self.write("secret", "the key")
        (self.folder / "context/link").symlink_to(self.folder / "secret")
        port = self.serve().url.rpartition(":")[2]
        self.write("context/Dockerfile", f"""FROM base
            RUN grep -qv '^ *0 *0 ' /proc/self/uid_map && [ -z "$KEY" ]
            RUN ! cat /proc/*/root/{self.folder}/secret
            RUN if nc 127.0.0.1 {port} </dev/null; then echo REA""CHED; fi
            COPY link /""")
        done = self.stockade("image build", "context", "--tag", "built", env={"KEY": "1"})
        self.assertIn('STEP "COPY link /"', done.stderr)
        self.assertNotIn("REACHED", done.stderr)
        self.assertEqual((done.returncode, self.stored("work")), (2, []))
        done = self.stockade("image build", "context", "--tag", "built", "--allow-host", f"127.0.0.1:{port}")
        self.assertIn("REACHED", done.stderr)

    def test_missing_base_is_named(self):
        self.write("context/Dockerfile", "FROM python:3.13")
        self.assertFails(3, "stockade image pull python:3.13", "image build", "context", "--tag", "built")
