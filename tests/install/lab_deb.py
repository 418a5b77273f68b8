"""The .deb in $STOCKADE_TEST_DEB, for the guest of lab/cgroup2-vm.sh --systemd."""

import json
import os
import socket
import urllib.request

from installed import BUILD, PROJECT, Test

KEEPER = "/sys/fs/cgroup/stockade.slice/stockade-cgroup.service"
# The triggers are other packages': man-db's would go through every manual page of the host, for minutes.
DPKG = "dpkg --no-triggers"


class Deb(Test):
    """The tests follow one installation through its life, in the order of their names."""

    def setUp(self):
        self.assertEqual(socket.gethostname(), "cgroup2-vm", "these tests change the machine")
        super().setUp()

    def test_1_installs_with_nothing_enabled(self):
        self.sh(f'{DPKG} --install "$1"', os.environ["STOCKADE_TEST_DEB"])
        self.sh('install "$1"/stockade-{probe,isolate-tests} /usr/libexec/stockade', BUILD)
        self.sh('mount -t tmpfs none "$1"; mount -t tmpfs none "$2" || :', PROJECT, BUILD)
        self.assertEqual(self.sh("systemctl is-enabled stockade-{cgroup,serve} || :").split(),
                         ["disabled"] * 2)
        self.assertEqual(self.sh("command -v isolate || :"), "")

    def test_2_does_every_job(self):
        # The guest's root is an overlay, on which there can be no image store.
        self.sh("mkdir images; mkfs.ext4 -q disk 64M; mount -o loop disk images; rmdir images/lost+found;"
                "chmod 700 images")
        self.addCleanup(self.sh, "umount --lazy images")
        self.assertWorks("/usr")

    def test_3_keeper_holds_roots_boxes(self):
        self.sh("systemctl start stockade-cgroup; ln -s /usr/bin/stockade /usr/local/bin/isolate;"
                f"until grep -q memory {KEEPER}/cgroup.subtree_control; do sleep 0.1; done")
        self.assertEqual(self.sh("isolate --print-cg-root"), KEEPER)
        self.sh("/usr/libexec/stockade/stockade-isolate-tests Limits.test_memory Piston")
        self.sh("systemctl is-active stockade-cgroup")

    def test_4_server_runs_hardened(self):
        self.sh("systemctl start stockade-serve;"
                "until (: </dev/tcp/127.0.0.1/8080) 2>/dev/null; do "
                "systemctl is-active stockade-serve; sleep 1; done")
        hoard = {"command": ["python3", "-c", "b'x' * (99 << 20)"], "limits": {"memory": "32M"}}
        for request, status in ((hoard, "memory_limit"), ({"command": ["true"]}, "ok")):
            with urllib.request.urlopen("http://127.0.0.1:8080/v1/run",
                                        json.dumps(request).encode()) as reply:
                self.assertEqual(json.load(reply)["status"], status)
        self.assertNotEqual(self.sh("ps -o uid= -p $(systemctl show --value -p MainPID stockade-serve)"), "0")

    def test_5_ordinary_user_has_every_limit_after_one_step(self):
        def as_judge(line, service=""):
            return self.sh(f"systemd-run --quiet --pipe --wait --uid judge {service} {line} 2>&1")

        self.sh("useradd --create-home judge")
        self.assertIn("enable-linger", as_judge("sh -c 'isolate --init; ! isolate --cg --run -- /bin/true'"))
        self.sh("loginctl enable-linger judge;"
                "until test -S /run/user/$(id -u judge)/bus; do sleep 0.2; done")
        checks = json.loads(as_judge("stockade doctor --json"))["checks"]
        self.assertEqual([check for check in checks if check["status"] == "failed"], [])
        tests = "env STOCKADE_TEST_ALL=1 /usr/libexec/stockade/stockade-isolate-tests"
        as_judge(f"{tests} Limits.test_memory Cms.test_modes_restrict_writing")
        self.sh("loginctl disable-linger judge")
        names = "neither_peak_nor_oom_is_carried_over processes quota time_is_that_of_all_processes rlimits"
        limits = (f"Limits.test_{name}" for name in names.split())
        as_judge(f"stockade delegate -- {tests} {' '.join(limits)}", "-p Delegate=yes -p OOMPolicy=continue")

    def test_6_removal_stops_the_units(self):
        self.sh(f"{DPKG} --purge stockade")
        self.assertEqual(self.sh("systemctl is-active stockade-{cgroup,serve} || :").split(),
                         ["inactive"] * 2)
        self.assertFalse(os.path.lexists("/usr/bin/stockade"))
