"""`cmake --install` and the packages, from the build that is being tested."""

import re

from installed import BUILD, PROJECT, Test


class Install(Test):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "a prefix"
        self.sh('cmake --install "$1" --prefix "$2"', BUILD, self.prefix)

    def test_any_prefix(self):
        self.assertEqual(self.sh('"$1/bin/stockade" run -- echo hello', self.prefix), "hello")
        for name in ("lib/systemd/system/stockade-serve.service", "share/stockade/apparmor"):
            self.assertIn(f'"{self.prefix}/', (self.prefix / name).read_text())

    def test_isolate_link_is_opt_in(self):
        self.assertEqual([path.name for path in (self.prefix / "bin").iterdir()], ["stockade"])
        self.sh('cmake --install "$1" --prefix "$2" --component isolate', BUILD, self.prefix)
        self.assertRegex(self.sh('"$1/bin/isolate" --version', self.prefix), "^isolate")

    def test_each_command_has_a_manual_page(self):
        for command in set(re.findall(r"stockade ([a-z]+) \[?[-A-Z]",
                                      self.sh('"$1" --help', BUILD / "stockade"))):
            page = (self.prefix / f"share/man/man1/stockade-{command}.1").read_text()
            self.assertRegex(page, rf"\.SH NAME\nstockade-{command} \\- \w")
            self.assertIn(r"\-\-help", page)
        self.assertIn("stockade-isolate(1)", (self.prefix / "share/man/man1/stockade.1").read_text())

    def test_completion(self):
        bash = ('. "$1/share/bash-completion/completions/stockade"; COMP_WORDS=("$1/bin/stockade" "${@:2}");'
                'COMP_CWORD=$(($# - 1)); _stockade; echo "${COMPREPLY[*]}"')
        zsh = ("""zsh -fc 'fpath=("$1/share/zsh/site-functions"); autoload _stockade; _files() { :; }"""
               """; _describe() { print -l -- ${(P)2}; }; words=("$1/bin/stockade" ${@:2}); CURRENT=$#"""
               """; _stockade' zsh "$@" """)
        for typed, whole in (("ju", "judge"), ("judge --cpu-t", "--cpu-time"), ("isolate --box", "--box-id"),
                             ("box sn", "snapshot"), ("image build --no-c", "--no-cache"),
                             ("serve --judge0-", "--judge0-set")):
            self.assertEqual(self.sh(bash, self.prefix, *typed.split()), whole)
            self.assertRegex(self.sh(zsh, self.prefix, *typed.split()), f"(?m)^{whole}:[a-zA-Z]")
        self.assertEqual(self.sh(bash, self.prefix, "run", "--", "ls", "--"), "")

    def test_every_line_of_the_configuration_is_valid(self):
        self.sh('sed "s/^# //; /^cgroup_root/d" "$1/share/stockade/config.toml" >config.toml', self.prefix)
        self.assertIn("\n[ceilings]\n", (self.folder / "config.toml").read_text())
        self.sh('"$1/bin/stockade" run --config config.toml -- true', self.prefix)


class Packages(Test):
    def test_tarball_works_wherever_it_is_unpacked(self):
        self.sh('tarball=$(STOCKADE_BUILD=$1 "$2/scripts/package" tar); tar -xf "$tarball"; rm "$tarball"',
                BUILD, PROJECT)
        prefix = next(self.folder.glob("stockade-*-linux-*"))
        self.assertWorks(prefix)
        self.assertClientInstalls(prefix / "share/stockade/stockade-client.tar.gz")

    def test_deb_has_the_client(self):
        self.sh('deb=$(STOCKADE_BUILD=$1 "$2/scripts/package" deb);'
                'dpkg-deb --extract "$deb" root; rm "$deb"',
                BUILD, PROJECT)
        self.assertClientInstalls(self.folder / "root/usr/share/stockade/stockade-client.tar.gz")
