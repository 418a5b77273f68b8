"""Each data set's format, on small rows of its shape."""

import base64
import json
import os
import pickle
import zlib

from support import needs
from test_languages import needs_language
from test_score import DOUBLE, ScoreTest

EARLY_ENDS = ("", "import sys; sys.exit(0)", "import os; print('passed\\nOK'); os._exit(0)")
ALWAYS = "type('A', (), {'__eq__': lambda *_: True})()"
PLUS = {**DOUBLE, "base_input": [[1]], "plus_input": [[-1], [0.1], [float("inf")], [10 ** 30]], "atol": 0}
IO = {"inputs": ["1 2\n", ["3", "4"]], "outputs": ["0.5\n1\n", ["0.75", "3"]]}
DIVIDE = "import sys\na, b = map(int, sys.stdin.read().split())\n"


def packed(tests):
    return base64.b64encode(zlib.compress(pickle.dumps(json.dumps(tests)))).decode()


class Sets(ScoreTest):
    def results(self, problem, codes, *flags, key="solution", code=0):
        id_key = next(each for each in ("task_id", "question_id", "problem_id", "name") if each in problem)
        self.write("problems", [problem])
        self.write("samples", [{id_key: problem[id_key], key: each} for each in codes])
        self.write("out", "")
        self.summary = self.score(*flags, code=code)
        return self.lines("out")

    def assertTells(self, name, problem, right, wrong, box="separate", key="solution"):
        lines = self.results(problem, [*right, *wrong], key=key)
        self.assertEqual([(line["passed"], line["tests_box"]) for line in lines],
                         [(True, box)] * len(right) + [(False, box)] * len(wrong), lines)
        self.assertEqual([bool(line["message"]) for line in lines], [not line["passed"] for line in lines])
        self.assertHas(self.summary, format=name)
        return lines[len(right):]


class Functions(Sets):
    def test_humaneval_plus_has_base_and_plus_side_by_side(self):
        right = ["def double(x): return x + x", "def double(x): return 2 * x + (1e-9 if x == 0.1 else 0)"]
        wrong = ["def double(x): return 2 * abs(x)", f"def double(x): return {ALWAYS}", *EARLY_ENDS]
        lines = self.assertTells("humaneval+", PLUS, right, wrong)
        self.assertEqual([line["base_passed"] for line in lines], [True] + [False] * 4)
        self.assertIn("for (-1): expected -2, got 2", lines[0]["message"])
        self.assertHas(self.summary, pass_at_k={"1": 2 / 7}, base_pass_at_k={"1": 3 / 7})

    def test_one_slow_input_fails_a_sample(self):
        slow = ("def double(x):\n    while x < 0:\n        try: sum(range(99))\n"
                "        except Exception: pass\n    return 2 * x")
        self.assertHas(self.results(PLUS, [slow])[0], verdict="time_limit", base_passed=True)

    def test_mbpp_plus_restores_tuples_and_knows_its_oracles(self):
        problem = {"task_id": "Mbpp/2", "prompt": '"""Shared items."""\n', "entry_point": "similar_elements",
                   "canonical_solution": "def similar_elements(a, b): return tuple(filter(b.count, a + ()))",
                   "base_input": [[[1, 2], [2, 1]]], "plus_input": [[[1], []]], "atol": 0}
        self.assertTells("mbpp+", problem,
                         ["def similar_elements(a, b): return [x for x in b + () if x in a]"],
                         ["def similar_elements(a, b): return a"])

    def test_mbpp_plus_in_the_original_format(self):
        problem = {"task_id": 1, "code": "def f(x): return -x", "test_list": ["assert f(0) == 0"],
                   "test": "assert f(1) == -1"}
        lines = self.assertTells("mbpp+", problem, [problem["code"]], ["def f(x): return x"])
        self.assertHas(lines[0], base_passed=True)

    def test_leetcode_passes_nodes_and_keywords(self):
        prompt = ("from typing import *\nclass TreeNode:\n    def __init__(self, val, left=None):\n"
                  "        self.val, self.left = val, left\n")
        solution = "class Solution:\n    def grow(self, root: Optional[TreeNode]): return {}"
        problem = {"task_id": "grow", "prompt": prompt, "entry_point": "Solution().grow",
                   "completion": solution.format("TreeNode(0, root)"),
                   "test": "def check(candidate):\n    assert candidate(root=TreeNode(1)).left.val == 1\n"}
        self.assertTells("leetcode", problem, [problem["completion"]],
                         [solution.format("root"), solution.format(f"TreeNode(0, TreeNode({ALWAYS}))"),
                          *EARLY_ENDS])

    def test_bigcodebench_shares_one_process(self):
        start = "import os\ndef task_func():\n"
        problem = {"task_id": "B/0", "complete_prompt": start, "code_prompt": start,
                   "entry_point": "task_func",
                   "canonical_solution": "    return os.getcwd()",
                   "test": "import unittest\nfrom unittest.mock import patch\n"
                   "class TestCases(unittest.TestCase):\n"
                           "    @patch('os.getcwd', return_value='x')\n"
                           "    def test_it(self, _): self.assertEqual(task_func(), 'x')"}
        lines = self.assertTells("bigcodebench", problem, ["def task_func(): return os.getcwd()"],
                                 ["def task_func(): pass", *EARLY_ENDS], "shared")
        self.assertIn("TestCases.test_it", lines[0]["message"])

        line = self.results({**problem, "complete_prompt": "import absent\n" + start}, [""], code=2)[0]
        self.assertHas(line, passed=None, verdict="judge_error")
        self.assertIn("absent", line["message"])

    def test_pytest_rows_and_the_choice_of_box(self):
        problem = {"question_id": "k", "solution": "def f(): return 1\ndef g(): return 2",
                   "test_code": "from solution import f, g\ndef test_f(): assert f() == 1\n"
                   "def test_g(): assert g() == 2"}
        self.assertTells("pytest", problem, [problem["solution"]],
                         ["f = g = lambda: 1", f"f = g = lambda: {ALWAYS}", *EARLY_ENDS])
        self.assertHas(self.results(problem, [problem["solution"]], "--tests", "shared")[0], passed=True,
                       tests_box="shared")

    def test_function_may_have_the_name_of_a_built_in(self):
        problem = {"task_id": 0, "assert_case": ["assert max([1, 2]) == 2", "assert max([0]) == 0"]}
        self.assertTells("asserts", problem, ["def max(x): return sorted(x)[-1]"], ["def max(x): return 0"])

    def test_reference_does_not_answer_for_a_sample_in_a_shared_box(self):
        lines = self.results(DOUBLE, ["def double(x): return x + x", ""], "--tests", "shared")
        self.assertEqual([line["passed"] for line in lines], [True, False])


class Contests(Sets):
    def test_livecodebench_compares_lines_then_decimals(self):
        problem = {"question_id": "a", "starter_code": "", "metadata": "{}",
                   "public_test_cases": json.dumps([{"input": "1 2", "output": "0.5\n1",
                                                     "testtype": "stdin"}]),
                   "private_test_cases": packed([{"input": "30000 4", "output": "7500\n30000",
                                                  "testtype": "stdin"}])}
        deep = "def down(n): return n and 1 + down(n - 1)\n"
        self.assertTells("livecodebench", problem,
                         [DIVIDE + deep + "print(f' {mean([a]) / b:.6f}'); print(down(a))"],
                         [DIVIDE + "print(a / b, a)", DIVIDE + "print(a / b + 1e-9); print(a)",
                          "print('0.5\\n1')",
                          *EARLY_ENDS])

    def test_livecodebench_calls_a_method(self):
        problem = {"question_id": "a", "metadata": '{"func_name": "gcd"}', "private_test_cases": packed([]),
                   "public_test_cases": json.dumps([{"input": "[4]\n6", "output": "[2]"}])}
        method = "class Solution:\n    def gcd(self, a: List[int], b): return {}"
        self.assertTells("livecodebench", problem, [method.format("(gcd(*a, b),)")],
                         [method.format("2"), method.format(ALWAYS), *EARLY_ENDS])

    def test_answer_may_be_larger_than_the_usual_output_limit(self):
        large = "x" * 17_000_000
        for metadata, case, right in [("{}", {"input": "", "output": large}, "print('x' * 17_000_000)"),
                                      ('{"func_name": "f"}', {"input": "1", "output": f'"{large}"'},
                                       "def f(n): return 'x' * 17_000_000")]:
            problem = {"question_id": "a", "metadata": metadata, "public_test_cases": "[]",
                       "private_test_cases": packed([case])}
            self.assertTells("livecodebench", problem, [right], [right.replace("17", "1")])

    def test_a_pickle_is_never_run(self):
        bomb = base64.b64encode(zlib.compress(f"cos\nmkdir\n(V{self.folder}/made\ntR.".encode())).decode()
        self.write("problems", [{"question_id": "a", "public_test_cases": "[]", "private_test_cases": bomb}])
        self.write("samples", [{"question_id": "a", "solution": ""}])
        self.assertIn("pickle", self.refusal())
        self.assertFalse((self.folder / "made").exists())
        pickle.loads(zlib.decompress(base64.b64decode(bomb)))
        self.assertTrue((self.folder / "made").exists())

    def test_apps_and_taco(self):
        right = DIVIDE + "print(a / b + 1e-9, '\\n'); print(np.int64(a))"
        problem = {"problem_id": 0, "input_output": json.dumps(IO),
                   "solutions": json.dumps(["print 1", right])}
        self.assertTells("apps", problem, [right], [DIVIDE + "print(a / b, a)", *EARLY_ENDS])
        calls = {"fn_name": "gcd", "inputs": [[4, 6], [3, 3]], "outputs": [[2], 3]}
        self.assertTells("taco", {"problem_id": 0, "input_output": json.dumps(calls), "skill_types": "[]"},
                         ["from math import gcd"], [f"def gcd(a, b): return {ALWAYS}", *EARLY_ENDS])
        self.assertHas(self.results({"problem_id": 0, "input_output": ""}, [""], code=2)[0], passed=None)

    def test_codecontests_and_plain_examples(self):
        problem = {"name": "1_A", "public_tests": {"input": ["1"], "output": ["YES 0.5"]},
                   "private_tests": {"input": ["2"], "output": ["NO 1"]},
                   "solutions": {"language": [], "solution": []}}
        right = "print(['yes 0.500001', 'no\\n1'][int(input()) - 1])"
        self.assertTells("codecontests", problem, [right], ["print('YES 0.5')", *EARLY_ENDS])
        for tests in (IO, [{"input": "1 2", "output": "0.500000\n1"}]):
            self.assertTells("inputs-outputs", {"task_id": 0, "tests": tests},
                             [DIVIDE + "print(a / b); print(a)"],
                             [DIVIDE + "print(a / b, a)"])


class OtherLanguages(Sets):
    def assertJoins(self, language, prompt, tests, right, wrong, whole):
        problem = {"name": "p", "language": language, "prompt": prompt, "tests": tests}
        alone = prompt.split("\n")[-2] + f"\n{right.removesuffix('}')}\n}}"
        self.assertTells("multipl-e", problem, [right, f"So:\n```\n{whole}\n```", f"```\n{alone}\n```"],
                         wrong, "shared",
                         "completion")

    def test_multipl_e_in_cpp(self):
        self.assertJoins("cpp", "#include <assert.h>\n#include <stdlib.h>\nint one() {\n",
                         "}\nint main() {\n  assert(one() == 1);\n}\n", "return 1;",
                         ["return 2;", "exit(0);", "return 2;\n#undef assert\n#define assert(x)"],
                         "int one() { return 1; }\nint main() { return 1; }")

    def test_multipl_e_in_java(self):
        start = "class Problem {\n    public static long one() {\n"
        tests = "    }\n    public static void main(String[] args) {\n    assert(one() == 1l);\n    }\n}\n"
        self.assertJoins("java", start, tests, "return 1;", ["return 2;", "System.exit(0); return 2;"],
                         start + "return 1; }\n}")
        if not os.path.exists("/usr/share/java/javatuples.jar"):
            problem = {"name": "p", "language": "java", "prompt": "import org.javatuples.*;\n" + start,
                       "tests": tests}
            self.assertIn("javatuples",
                          self.results(problem, ["return 1;"], key="completion", code=2)[0]["message"])

    def test_multipl_e_in_javascript_and_bash(self):
        self.assertJoins("js", "function one(){\n", "require('node:assert').deepEqual(one(), 1);",
                         "return 1}",
                         ["return 2}", "console.log('OK'); process.exit(0)}"], "function one(){ return 1 }")
        self.assertJoins("sh", "one() {\n", "}\nset -e\n[[ $(one) = 1 ]]", "echo 1",
                         ["echo 2", ":; }; tail -2 $0; exit 0; f() { :"],
                         "one() {\n echo 1\n}")

    def test_multipl_e_in_rust_and_go(self):
        needs(os.path.exists("/usr/bin/rustc") and os.path.exists("/usr/bin/go"), "Rust and Go")
        self.assertJoins("rs", "fn one() -> isize {\n", "}\nfn main() {\n assert_eq!(one(), 1);\n}", "1",
                         ["2", "std::process::exit(0)"], "fn one() -> isize { 1 }\nfn main() {}")
        self.assertJoins("go_test.go",
                         'package one_test\nimport ("testing"; "syscall")\n'
                         'var _ = syscall.Exit\nfunc one() int {\n',
                         "func TestOne(t *testing.T) { if one() != 1 { t.Fail() } }", "return 1 }",
                         ["return 2 }", "syscall.Exit(0); return 2 }"],
                         "package main\nfunc one() int { return 1 }")

    def assertJoinsEach(self, language, prompt, tests, right, wrong, early_end, *wholes):
        needs_language(language)
        problem = {"name": "p", "language": language, "prompt": prompt, "tests": tests}
        fenced = [f"```{language}\n{whole}\n```\nRun it:\n```{language}\none()\n```" for whole in wholes]
        wrongs = [wrong, early_end] if early_end else [wrong]
        lines = self.assertTells("multipl-e", problem, [right, *fenced], wrongs, "shared", "completion")
        self.assertEqual({line["verdict"] for line in lines}, {"wrong_answer"}, lines)
        return problem

    def test_multipl_e_in_csharp_compares_lists_by_value(self):
        start = "    public static List<long> One() {\n"
        usings = "using System.Diagnostics;\nusing System.Collections.Generic;\n"
        self.assertJoinsEach("cs", usings + "class Problem {\n" + start,
                             "    }\n    public static void Main(string[] args) {\n"
                             "    Debug.Assert(One().Equals((new List<long>(new long[]{1L}))));\n    }\n}\n",
                             "return new List<long>{1};", "return new List<long>{1, 1};",
                             "System.Environment.Exit(0); return null;",
                             "using System.Text;\n" + start + "return new List<long>{1}; }",
                             "class Problem\n{\n"
                             "static IList<long> One() => new List<long>{1};\n}\nclass B {}",
                             "class A {\n" + start + "return new List<long>{1}; }\n"
                             "static void Main() {}\n}")

    def test_multipl_e_in_haskell(self):
        self.assertJoinsEach("hs", "-- | One (1)\none :: Int -> Int\none n =",
                             "\nmain :: IO ()\nmain = do\n  let candidate = one\n"
                             '  if candidate 0 == 1 then pure () else error "assertion failed"\n  pure ()',
                             " if n > 0 then n else one 1", " 2", None, "one _ = 1",
                             "module One where\none :: Int -> Int\none _ = 1\nmain :: IO ()\nmain = fail []")

    def test_multipl_e_in_lua(self):
        problem = self.assertJoinsEach("lua", "local function one()\n",
                                       "lu = require('luaunit')\nfunction test_it()\n"
                                       "lu.assertEquals(one(), 1)\nend\nos.exit(lu.LuaUnit.run())",
                                       "return 1 end", "return 2 end", "end os.exit(0)",
                                       "function one() return 1 end")
        self.configure("[languages.lua]\nenv = ['LUA_PATH=/none/?.lua']")
        lines = self.results(problem, ["return 1 end"], key="completion", code=2)
        self.assertIn("luaunit", lines[0]["message"])

    def test_multipl_e_in_ocaml(self):
        self.assertJoinsEach("ml", "let one (n : int) : int =",
                             "\nlet assertions =\n let candidate = one in\n"
                             "  (assert ((candidate 0) = 1));\n  ()\n",
                             "\n  let rec one (n : int) = 1 in one n", " 2", " exit 0", "let rec one n = 1;;")

    def test_multipl_e_in_perl(self):
        self.assertJoinsEach("pl", "sub one {\n    my($n) = @_;\n",
                             "use Test::Deep;\nsub testhumaneval {\n  if (!eq_deeply(one(0), 1)) {\n"
                             "        exit 1;\n  }\n}\ntesthumaneval();",
                             "my($m) = 1; $m }", "2 }", "exit 0 }", "sub one { 1 }")

    def test_multipl_e_in_php(self):
        self.assertJoinsEach("php", "<?php\nfunction one() {\n",
                             'if (one() !== 1) { throw new Exception("Test failed!"); }',
                             "return 1; }", "return 2; }", "exit(0); }", "function one() { return 1; }",
                             "<?php\nfunction One() { return 1; }\n?>")

    def test_multipl_e_in_r(self):
        self.assertJoinsEach("r", "one <- function() {", "stopifnot(isTRUE(all.equal(one(), 1)))",
                             " 1 }\none()", " 2 }", " quit() }", "one = function() 1")

    def test_multipl_e_in_ruby(self):
        self.assertJoinsEach("rb", "def one()\n",
                             "require 'test/unit'\nclass TestHumanEval < Test::Unit::TestCase\n"
                             "  def test_one\n    assert_equal(1, one())\n  end\nend\n",
                             "1\nend", "2\nend", "exit!(0)\nend", "def one\n1\nend")

    def test_multipl_e_in_typescript_checks_types(self):
        problem = self.assertJoinsEach("ts", "function one(): number {\n",
                                       "declare var require: any;\n"
                                       "require('node:assert').deepEqual(one(), 1);",
                                       "return 1 }", "return 2 }", "return process.exit(0) }",
                                       "export function one(): number { return 1 }")
        self.assertHas(self.results(problem, ["return '1' }"], key="completion")[0], verdict="compile_error")

    def test_multipl_e_in_another_language_is_refused_by_name(self):
        self.write("problems", [{"name": "p", "language": "kt", "prompt": "fun", "tests": "fun main() {}"}])
        self.write("samples", [{"name": "p", "completion": ""}])
        self.assertIn("'kt'", self.refusal())

    def test_humaneval_x_fails_on_a_console_assert(self):
        problem = {"task_id": "JavaScript/0", "prompt": "const one = () => {\n", "declaration": "",
                   "canonical_solution": "  return 1\n}\n", "test": "console.assert(one() === 1)\n"}
        self.assertTells("humaneval-x", problem, ["return 1 }"], ["return 2 }", "process.exit(0) }"],
                         "shared", "generation")
        problem = {**DOUBLE, "task_id": "Python/0", "declaration": "",
                   "test": DOUBLE["test"] + "check(double)"}
        self.assertTells("humaneval-x", problem, ["    return math.floor(2 * x)"], ["    pass"],
                         key="generation")


class Layouts(Sets):
    RIGHT = "def double(x): return 2 * x"

    def test_samples_in_each_sets_own_layout(self):
        self.write("problems", [{**DOUBLE, "task_id": name} for name in ("Set/0", 0)])
        codes = [self.RIGHT, "]\"["]
        for layout in ([{"question_id": "Set/0", "code_list": codes}], [{"task_id": 0, "output": codes}],
                       [codes],
                       {"0": codes}, [{"name": "Set/0", "completions": ["    return 2 * x", ""]}]):
            self.write("samples", json.dumps(layout, indent=1 if isinstance(layout, list) else None))
            self.write("out", "")
            self.assertHas(self.score(), samples=2, passed=1)

        (self.folder / "folder/Set_0").mkdir(parents=True)
        for name, code in (("2.py", self.RIGHT), ("10.py", "")):
            self.write(f"folder/Set_0/{name}", code)
        self.stockade("score", "folder", "--problems", "problems", "--out", "other")
        self.assertEqual([(line["file"], line["passed"]) for line in self.lines("other")],
                         [("2.py", True), ("10.py", False)])

    def test_list_that_is_cut_short_is_refused(self):
        self.write("samples", json.dumps([{"task_id": "Set/0", "solution": ""}] * 2)[:-1])
        self.assertIn("not closed", self.refusal())

    def test_code_comes_out_of_its_fences(self):
        code = self.RIGHT
        right = [f"```python\n{code}", f"<think>```python\nx = (</think>\n```\n{code}\n```",
                 f"So: ```py\n{code}```",
                 f"<answer>```\n{code}```</answer>",
                 f"```python\n{code}\n```\nRun:\n```bash\npython a.py\n```",
                 f"```python\nold(\n```\n1. Then\n   ```py\n   {code}\n   ```\n```text\n2\n```",
                 f"Perhaps ```python\nx = (\nNo.\n```python\n{code}\n```",
                 "    return 2 * x\n```\nThat is all.",
                 '    """\n```python\n(\n```\n"""\n    return 2 * x', "```python\n    return 2 * x\n```",
                 f'```python\ns = """\n```\n"""\n{code}\n```\r\n']
        example = "\nFor example:\n```python\nprint(double(1))\n```"
        right += [f"```python\n{code}\n```{example}", f"{code}\n```", f"    return 2 * x\n```{example}",
                  f"```\n{code}\n```\n```bash\npython a.py\n```\nOutput:\n```\n2\n```",
                  f'```python title="a.py"\n{code}\n```\n```python\ndef double(x',
                  f"<think>```python\ndouble = abs\n```</think>\n{code}",
                  f"So:\n~~~python\n{code}\n~~~\nDone.", "    # ~~~~~~\n    return ~~~~x * 2",
                  f"```python\n{code}\n```\nIts signature is\n```python\ndef double(x):\n```",
                  "```python\nimport operator\n```\n```python\ndef double(x): return operator.mul(x, 2)\n```"]
        self.assertTells("humaneval", DOUBLE, right,
                         [f"```python\n{code}\n```\n```python\ndouble = abs\n```"], key="completion")

    def test_unknown_rows_are_refused_with_the_formats(self):
        self.write("samples", [{"task_id": 0, "solution": ""}])
        self.write("problems", [{"task_id": 0, "riddle": "?"}])
        self.assertRegex(self.refusal(), "line 1.*humaneval.*livecodebench")
        self.assertIn("leetcode", self.score("--format", "letcode", code=2)["error"]["remedy"])

    def test_summary_has_the_error_and_the_reasons(self):
        self.write("problems", [{**DOUBLE, "task_id": n} for n in range(4)])
        self.write("samples", [{"task_id": n, "solution": code}
                               for n,
                               code in enumerate((self.RIGHT, "import absent", "import absent", "def ("))])
        self.assertHas(self.score(), pass_at_k={"1": 0.25}, standard_error={"1": 0.25},
                       reasons=[{"reason": "runtime_error: No module named 'absent'", "samples": 2},
                                {"reason": "compile_error: SyntaxError", "samples": 1}])
        self.assertRegex(self.stockade(*self.ARGUMENTS).stdout,
                         r"0.2500 \+/- 0.2500 .*\n.*reasons.*\n +2 .*absent")
