"""What every installation must be able to do, from its own files alone."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STOCKADE_BUILD", PROJECT / "build"))

IMAGES_AND_BOXES = """
mkdir -p root/bin; cp /bin/busybox root/bin/sh; echo "image_folder = '$PWD/images'" >config.toml
stockade() { "$prefix/bin/stockade" "$1" "$2" --config config.toml "${@:3}"; }
prefix=$1
stockade image load root --tag small
box=$(stockade box start --image small --idle-timeout 5m)
stockade box exec "$box" -- sh -c 'echo kept >/note'
stockade box snapshot "$box" later
stockade box stop "$box"
stockade run --image=later -- sh -c 'read line </note; echo $line'
"""

SERVER_AND_CLIENT = """
"$1/bin/stockade" serve --judge0 --store store.db --listen unix:socket 2>log &
trap 'kill $!; wait' EXIT
until grep -q listening log; do kill -0 $!; sleep 0.1; done
/usr/bin/python3 -m pip install --quiet --no-index --no-build-isolation --upgrade --target client \\
  "$1/share/stockade/stockade-client.tar.gz"
STOCKADE_URL=unix://$PWD/socket PYTHONPATH=client /usr/bin/python3 - <<'END'
from stockade import Client
client = Client()
print(client.report(client.submit(language="bash", source="echo 1", cases=[{"expected": "1"}]))["verdict"])
with client.box() as box:
    print(box.exec(["echo", "42"])["stdout"])
END
curl -s --unix-socket socket 'localhost/submissions?wait=true&fields=stdout' \\
  -F language_id=71 -F 'source_code=print(42)' | tr -cd 0-9
"""


class Test(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/var/tmp")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.folder.chmod(0o755)

    def sh(self, script, *arguments):
        """What it prints. It must succeed."""
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(self.folder)}
        ran = subprocess.run(["bash", "-ec", script, "bash", *arguments], cwd=self.folder, env=environment,
                             stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1200)
        self.assertEqual(ran.returncode, 0, f"{script}\n{ran.stdout[-2000:]}{ran.stderr[-2000:]}")
        return ran.stdout.strip()

    def assertWorks(self, prefix):
        def stockade(line):
            return self.sh(f'e=$1/share/doc/stockade/examples; "$1/bin/stockade" {line}', prefix)

        self.sh("rm -rf results* trial; echo 'print(sum(map(int, input().split())))' >sum.py")
        self.assertEqual(stockade("run -- echo hello"), "hello")
        self.assertEqual(json.loads(stockade('judge --json "$e/sum/cases" sum.py'))["verdict"], "accepted")
        scored = json.loads(stockade(
            'score --json "$e/score/samples.jsonl" --problems "$e/score/problems.jsonl" --out results'))
        self.assertEqual((scored["samples"], scored["unscored"], scored["passed"] > 0), (4, 0, True))
        trial = json.loads(stockade('trial --json "$e/tasks/slugify" --out trial --oracle'))
        self.assertEqual(trial["score"], 1)
        self.assertEqual(stockade("run --backend landlock -- echo hello"), "hello")
        self.assertIn('"id":', stockade("mcp <<<'{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"ping\"}'"))
        self.assertEqual(self.sh(IMAGES_AND_BOXES, prefix).split()[-1], "kept")
        self.assertEqual(self.sh(SERVER_AND_CLIENT, prefix).split(), ["accepted", "42", "42"])

    def assertClientInstalls(self, requirement):
        self.sh("rm -rf site; /usr/bin/python3 -m pip install --quiet --no-index --no-build-isolation "
                '--target site "$1"', requirement)
        found = self.sh("cd site; /usr/bin/python3 -c 'import stockade.rewards as r; print(r.__file__)'")
        self.assertEqual(found, f"{self.folder}/site/stockade/rewards.py")
