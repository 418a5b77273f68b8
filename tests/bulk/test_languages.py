"""Each built-in language earns each verdict, and an operator can adjust its profile."""

import json
import os
import shutil
import subprocess
import tomllib
import unittest
from pathlib import Path

from support import PROJECT, Test, needs

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text())
PROFILES = tomllib.loads((PROJECT / "src/languages/builtin.toml").read_text())


def needs_language(name):
    """Only the full matrix has time for the languages that the other tests do not use."""
    needs(os.environ.get("STOCKADE_TEST_ALL") or name in ("c", "bash", "perl"), "the full matrix")
    if name == "dotnet" and not os.path.exists("/usr/bin/dotnet"):
        raise unittest.SkipTest("needs .NET, which Debian does not have")


class Languages(Test):
    def judge(self, language, source, *cases, **more):
        cases = [{"stdin": f"{stdin}\n", "expected": str(expected)} for stdin, expected in cases or [("", 3)]]
        self.write("request", json.dumps({"language": language, "source": source, "cases": cases, **more}))
        return json.loads(self.stockade("judge", "--json", "--request", "request").stdout)

    def judge_files(self, files):
        shutil.rmtree(self.folder / "files", ignore_errors=True)
        for folder in ("problem", "files"):
            (self.folder / folder).mkdir(exist_ok=True)
        for name, text in {"../problem/1.in": "", "../problem/1.out": "3", **files}.items():
            self.write(f"files/{name}", text)
        return json.loads(self.stockade("judge", "--json", "problem", "files").stdout)

    def listed(self, name):
        return json.loads(self.stockade("languages", "--json", name).stdout)["languages"][0]


class Verdicts(Languages):
    def check(self, name):
        needs_language(name)
        self.assertHas(self.listed(name), installed=True)
        program = PROGRAMS[PROGRAMS[name].get("like", name)]
        wanted = {(1, 1): "accepted", (1, 0): "wrong_answer", (2, 2): "runtime_error", (4, 4): "accepted",
                  (5, 5): "memory_limit"} | ({} if program.get("shallow") else {(6, 6): "accepted"})
        report = self.judge(name, program["source"], *wanted, stop_on_failure=False,
                            limits={"memory": "256M"})
        self.assertEqual([case["verdict"] for case in report["cases"]], list(wanted.values()), report)

        # A start that took all the time would reach the limit too.
        report = self.judge(name, program["source"], (1, 1), (3, 3), limits={"cpu_time": 1})
        self.assertEqual([case["verdict"] for case in report["cases"]], ["accepted", "time_limit"], report)
        if nonsense := program.get("nonsense", "if ( {"):
            self.assertHas(self.judge(name, nonsense), verdict="compile_error", blame="program")

    def test_unlimited_stack_is_as_large_as_the_host_allows(self):
        self.configure("languages.bash.unlimited_stack = true")
        self.assertHas(self.judge("bash", "ulimit -s", ("", "unlimited")), verdict="accepted")
        self.write("request", json.dumps({"language": "bash", "source": "ulimit -s",
                                          "cases": [{"stdin": "", "expected": "1000000"}]}))
        command = self.command("judge", "--request", "request")
        subprocess.run(["sh", "-c", 'ulimit -s 1000000 && exec "$@"', "sh", *command], cwd=self.folder,
                       check=True, capture_output=True)

    def test_every_language_has_a_program(self):
        self.assertEqual({name for name in PROFILES if "judge0_ids" in PROFILES[name]}, set(PROGRAMS))


for language in PROGRAMS:
    setattr(Verdicts, f"test_{language}", lambda self, name=language: self.check(name))


class Files(Languages):
    def test_program_of_several_files(self):
        for name, files in {
            "kotlin": {"a.kt": "fun three() = 3",
                       "1-b.kt": "package z\nimport three\nfun main() = print(three())"},
            "csharp": {"A.cs": "class A { public const int N = 3; }",
                       "B.cs": "class B { static void Main() => System.Console.Write(A.N); }"},
            "pascal": {"three.pas": "unit three; interface const n = 3; implementation end.",
                       "main.pas": "uses three; begin write(n) end."},
            "haskell": {"Three.hs": "module Three where\nn = 3", "Main.hs": "import Three\nmain = print n"},
            "ocaml": {"a.ml": "let () = print_int B.n", "b.ml": "let n = 3", "b.mli": "val n : int"},
            "ruby": {"a.rb": "N = 3", "main.rb": "require_relative 'a'\nputs N"},
            "php": {"a.php": "<?php const N = 3;", "main.php": "<?php require 'a.php'; echo N;"},
            "typescript": {"a.ts": "export const n = 3;",
                           "main.ts": "import { n } from './a'; console.log(n);"},
            "lua": {"a.lua": "return 3", "main.lua": "print((require 'a'))"},
            "perl": {"Three.pm": "sub n { 3 } 1;", "any name.pl": "use Three; print n;"},
            "sqlite": {"any name.sql": "select 3;"},
            "bash": {"a.sql": "", "main.sh": "echo 3", "z.sql": ""},
        }.items():
            with self.subTest(name):
                needs_language(name)
                self.assertHas(self.judge_files(files), verdict="accepted", language=name)

    def test_text_is_utf8(self):
        for name, source in {
            "kotlin": 'fun main() = print("é" + readLine()!!.length)',
            "csharp": 'using static System.Console;\n'
                      'class P { static void Main() => Write("é" + ReadLine().Length); }',
            "haskell": 'main = getLine >>= putStr . ("é" ++) . show . length',
            "ruby": 'print "é", gets.chomp.size',
            "r": 'cat("é", nchar(readLines(file("stdin"))), sep = "")',
        }.items():
            with self.subTest(name):
                needs_language(name)
                self.assertHas(self.judge(name, f"\ufeff{source}\r\n", ("ñ€", "é2")), verdict="accepted")

    def test_typescript_knows_the_usual_parts_of_node(self):
        needs_language("typescript")
        source = """import { readFileSync } from 'node:fs';
            import readline, { Interface } from 'readline';
            declare const require: any;
            const words = readFileSync('/dev/null').toString().split(' ');
            const name = [...new Set(words.map(Number))].map((n) => n + 1);
            const lines: Interface = readline.createInterface({ input: process.stdin });
            lines.on('line', (line) => console.log(line.length + name[0]));"""
        self.assertHas(self.judge("typescript", source, ("ab", 3)), verdict="accepted")

    def test_sqlite_can_take_its_tables_from_the_case(self):
        needs_language("sqlite")
        case = ("create table t(n); insert into t values (1), (2);", 3)
        report = self.judge("sqlite", "select sum(n) from t;", case, case, prelude=".read /dev/stdin")
        self.assertHas(report, verdict="accepted")

    def test_prolog_is_not_taken_for_perl(self):
        self.assertIn("Prolog", self.judge_files({"a.pl": "main :-\n  write(3).\n"})["error"]["message"])
        self.assertHas(self.judge_files({"a.pl": "print 3; # :-\n"}), verdict="accepted")


class MissingFeatures(Languages):
    def test_source_that_may_be_too_new_is_not_scored(self):
        profile = "[languages.c]\nmissing_features = { lambdas = 'undeclared.*in: $' }"
        source = "int main() { return lambda; }"
        self.assertHas(self.judge("c", source), verdict="compile_error")
        self.configure(profile)
        report = self.judge("c", source)
        self.assertHas(report, verdict="rejected", score=None)
        self.assertIn("does not know lambdas", report["error"]["message"])
        self.assertRefused(self.serve().ask("/run_code", {"language": "c", "code": source}), 422, "lambdas")
        self.assertHas(self.judge("c", f"int;;(;\n{source}"), verdict="compile_error")
        self.configure(profile.replace("undeclared", "("))
        self.assertIn("regular expression", self.judge("c", source)["error"]["message"])

    def test_mono_names_what_it_does_not_know(self):
        needs_language("csharp")
        server = self.serve()
        for feature, statement in {
            "local functions": "int F(int x) => x;", "switch expressions": "a[0] = a[1] switch { _ => 1 };",
            "indices": "a[^1] = 0;", "tuples": "(a[0], a[1]) = (1, 2);", "nullable": "string? text = null;",
            "patterns": "if (a is not null) {}", "library": "new PriorityQueue<int, int>();",
        }.items():
            source = "class P { static void Main() {\n  var a = new int[2];\n  %s\n} }" % statement
            with self.subTest(feature):
                self.assertIn(feature, self.judge("csharp", source, prelude="//\n//")["error"]["message"])
                reply = server.ask("/run_code", {"language": "csharp", "code": source})
                self.assertRefused(reply, 422, feature)
        self.assertIn("top-level", self.judge("csharp", "System.Console.Write(1);")["error"]["message"])
        for typo in ("class P {\nstatic void Main() {\nint n = 1\nSystem.Console.Write(n);\n}\n}",
                     "class P {\n  static void Main() {\n  static int F() { return 1; }\n}", "#include <a>"):
            self.assertHas(self.judge("csharp", typo), verdict="compile_error")
        wrong = self.judge("csharp", "class P {\n  int n = m; // a[^1]\n}", prelude="//\n//")
        self.assertHas(wrong, verdict="compile_error")
        self.assertIn("Main.cs(2,", wrong["compile"]["stderr"])

    def test_old_kotlin_never_blames_a_right_source(self):
        needs_language("kotlin")
        report = self.judge("kotlin", "fun main() = print(readln().length)", ("abc", 3))
        self.assertIn(report["verdict"], ("accepted", "rejected"), report)


class Profiles(Languages):
    def test_language_is_installed_only_if_its_sample_runs(self):
        self.assertHas(self.listed("bash"), installed=True)
        for profile, reason in (("run = ['sh', '-c', 'echo no runtime >&2; exit 1']", "no runtime"),
                                ("run = ['no-such-runtime']", "no-such-runtime"),
                                ("sample = 'if ( {'", "syntax error")):
            self.configure(f"[languages.bash]\n{profile}")
            entry = self.listed("bash")
            self.assertHas(entry, installed=False, version=None)
            self.assertIn(reason, entry["reason"])
            self.assertIn(reason, self.stockade("languages", "bash").stdout)

    def test_listing_sees_at_once_that_a_toolchain_has_broken(self):
        (self.folder / "tools/share").mkdir(parents=True)
        self.write("tools/share/library", "")
        self.configure(f"[languages.bash]\nro = ['{self.folder}/tools']\n"
                       f"sample = '. {self.folder}/tools/share/library'")
        self.assertHas(self.listed("bash"), installed=True)
        (self.folder / "tools/share/library").unlink()
        self.assertHas(self.listed("bash"), installed=False)

    def test_flags_are_added_to_the_commands(self):
        source = '#include <stdio.h>\nint main(void) { printf("%d", N); }'
        self.assertHas(self.judge("c", source), verdict="compile_error")
        self.configure("[languages.c]\ncompile_flags = ['-DN=3']\n[languages.python]\nrun_flags = ['-O']\n"
                       "[languages.c99]\nlike = 'c'\ncompile_flags = ['-std=c99']")
        self.assertHas(self.judge("c", source), verdict="accepted")
        self.assertHas(self.judge("c99", source.replace("N)", "N * (__STDC_VERSION__ == 199901))")),
                       verdict="accepted")
        self.assertHas(self.judge("python", "assert False\nprint(3)"), verdict="accepted")
        reply = self.serve().ask("/run_code", {"language": "c", "code": source}).body
        self.assertEqual(reply["run_result"]["stdout"], "3")

    def test_wrong_flag_of_the_operator_is_not_the_programs_fault(self):
        self.configure("[languages.c]\ncompile_flags = ['--no-such-flag']")
        self.assertHas(self.judge("c", "int main(void) {}"), verdict="sandbox_error")

    def test_files_are_put_beside_the_sources(self):
        self.configure("[languages.c]\nfiles.'three.h' = '#define N 3'")
        source = '#include <stdio.h>\n#include "three.h"\nint main(void) { printf("%d", N); }'
        self.assertHas(self.judge("c", source), verdict="accepted")

    def test_whole_profile_needs_nothing_of_the_built_in_toolchain(self):
        self.configure("[languages.kotlin]\nextensions = ['.k']\nrun = ['sh', '{program}/{entry}']\n"
                       "sample = 'true'")
        self.assertHas(self.judge("kotlin", "echo 3"), verdict="accepted", compile=None)
        self.assertHas(self.listed("kotlin"), version="/usr/bin/sh")

    def test_bad_keys_are_refused_by_name(self):
        for line in ("judge0_ids = [0]", "compile_flags = '-O3'", "files.'../x' = ''", "files = 3"):
            self.configure(f"[languages.c]\n{line}")
            ended = self.stockade("languages", "c")
            self.assertEqual(ended.returncode, 2)
            self.assertIn(f"languages.c: {line.split()[0].split('.')[0]}", ended.stderr)


class RunCode(Languages):
    def test_sandboxfusions_names_run_and_a_failed_assertion_fails(self):
        server = self.serve()
        for name, code in {
            "csharp": "class P { static void Main() { System.Diagnostics.Debug.Assert(1 == %d); "
                      "Console.Write(3); } }",
            "kotlin_script": "check(1 == %d); print(3)",
            "lua": "assert(1 == %d); io.write(3)",
            "perl": "die unless 1 == %d; print 3",
            "php": "\n  assert(1 == %d); echo 3;",
            "R": "stopifnot(1 == %d); cat(3)",
            "ruby": "raise unless 1 == %d; print 3",
            "sql": "select json(iif(1 = %d, 3, '{'));",
            "typescript": "import assert from 'assert'; const n: string = 3; "
                          "assert(1 == %d); console.log(n);",
        }.items():
            with self.subTest(name):
                needs_language(name)
                right, wrong = (server.ask("/run_code", {"language": name, "code": code % number,
                                                         "compile_timeout": 100, "run_timeout": 100}).body
                                for number in (1, 2))
                self.assertEqual((right["status"], wrong["status"]), ("Success", "Failed"), (right, wrong))
                self.assertEqual(right["run_result"]["stdout"].strip(), "3")
                self.assertNotEqual(wrong["run_result"]["return_code"], 0)
