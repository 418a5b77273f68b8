"""clients/python, against a real server."""

import asyncio
import inspect
import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy
from stockade import Client, Rejected, Unavailable, Unscored
from stockade.rewards import compute_score, compute_score_async, trl_reward, trl_reward_async
from support import Test

ECHO = {"inputs": ["1\n", "2\n"], "outputs": ["1\n", "2\n"]}


class Requests(Test):
    def test_run_and_judge_with_a_token_on_either_kind_of_socket(self):
        self.write("token", "s3/cret")
        url = self.serve("--token-file", "token").url
        unix = self.serve("--token-file", "token", "--listen", f"unix:{self.folder}/socket").url
        for client in (Client(url, "s3/cret"), Client(url.replace("//", "//x:s3%2Fcret@")),
                       Client(unix, "s3/cret")):
            outcome = client.run(["sh", "-c", "cat - a >b"], stdin="é", files={"a": b"!"}, fetch=["b"])
            self.assertEqual(outcome["files"]["b"]["text"], "é!")
            self.assertHas(client.judge(language="bash", source="exit 1", cases=[{"expected": ""}]), score=0)
        self.assertIn("python", [language["name"] for language in client.languages()])
        with self.assertRaisesRegex(Rejected, "token"):
            Client(url, "wrong").run(["true"])

    def test_submission_is_fetched_later(self):
        client = Client(self.serve("--store", "store.db").url)
        submission = client.submit(language="bash", source="sleep 1", cases=[{"expected": ""}])
        with self.assertRaises(TimeoutError):
            client.report(submission, timeout=0)
        self.assertHas(client.report(submission), verdict="accepted")
        client.remove_submission(submission)
        with self.assertRaises(Rejected):
            client.submission(submission)

    def test_full_queue_is_tried_again(self):
        server = self.serve("--jobs", "1", "--queue", "0")
        with ThreadPoolExecutor(4) as pool:
            outcomes = list(pool.map(Client(server.url).run, [["sleep", "0.3"]] * 4))
        self.assertEqual([outcome["status"] for outcome in outcomes], ["ok"] * 4)
        self.assertIn(429, [event["code"] for event in server.events("request")])

    def test_fault_raises(self):
        with self.assertRaises(Unavailable) as caught:
            Client(f"unix://{self.folder}/absent", patience=0.2).run(["true"])
        self.assertTrue(caught.exception.retryable)


class Rewards(Test):
    def setUp(self):
        super().setUp()
        self.configure("languages.gone = { run = ['gone'], extensions = ['.gone'] }")
        self.url = self.serve().url

    def test_verl_with_each_form_of_ground_truth(self):
        add = "Thus:\n```python\ndef add(a, b): return a + b\n```\nIt prints:\n```\n3\n```"
        for solution, truth in (
                ("```\nprint(input())\n```", json.dumps(ECHO)),
                (add, {"fn_name": "add", "inputs": ['"a"\n"b"'], "outputs": ['"ab"']}),
                (add, {"fn_name": "add", "inputs": [[1, 2]], "outputs": [[3]], "assert_case": None}),
                (add, {"fn_name": "add", "assert_case": ["assert add(1, 2) == 3"]}),
                (add, {"inputs": [""], "outputs": [None], "assert_case": ["assert abs(add(1, 2)) == 3"]}),
                ("cat", {"language": "bash", "cases": [{"stdin": "1", "expected": "1"}]})):
            with mock.patch.dict(os.environ, STOCKADE_URL=self.url):
                scores = [compute_score(data_source="d", solution_str=each, ground_truth=truth, extra_info={})
                          for each in (solution, "", "I give up \ud83d\0")]
            self.assertEqual(scores, [1, 0, 0], truth)
        self.assertEqual(compute_score("d", "print(1)", ECHO, url=self.url, continuous=True), 0.5)

    def test_verl_row_without_ground_truth_gets_only_the_reward_that_was_chosen(self):
        for missing in None, float("nan"):
            with self.assertRaisesRegex(Rejected, "without_truth"):
                compute_score("d", "print(1)", missing, url=self.url)
            self.assertEqual(compute_score("d", "print(1)", missing, url=self.url, without_truth=0.5), 0.5)

    def test_shared_box_and_misspelt_argument_are_not_passed_over(self):
        arguments = ("d", "def f(): open('a', 'w').write('1')", ["f(); assert open('a').read()"])
        with self.assertWarnsRegex(UserWarning, "own process"):
            self.assertEqual(compute_score(*arguments, url=self.url, reward_router_address=None), 1)
        with self.assertRaises(Unscored):
            compute_score(*arguments, url=self.url, tests_box="separate")
        with self.assertRaisesRegex(TypeError, "continuous"):
            compute_score(*arguments, url=self.url, continous=True)

    def test_trl_with_texts_and_conversations(self):
        reward = trl_reward(Client(self.url))
        completions = ["print(1)", [{"role": "assistant", "content": "print(input())"}]]
        self.assertEqual(reward(prompts=["", ""], completions=completions, ground_truth=[ECHO] * 2), [0, 1])

    def test_unscored_sample_is_never_a_zero(self):
        for truth in ({**ECHO, "language": "gone"}, "not JSON", {"inputs": ["1"], "outputs": []}, {}):
            with self.assertRaises(Unscored):
                compute_score("d", "print(1)", truth, url=self.url)
            with self.assertRaises(Unscored):
                trl_reward(Client(self.url))(["print(1)"], ground_truth=[truth])
            with self.assertWarns(RuntimeWarning):
                self.assertEqual(trl_reward(Client(self.url),
                                            on_unscored="none")(["1"], ground_truth=[truth]), [None])

    def test_right_answers_get_1_as_from_the_graders_that_these_replace(self):
        method = "class Solution:\n    def f(self, x): return x"
        same = "def f(x): return x"
        for solution, truth in (
                (method, {"fn_name": "f", "assert_case": ["assert Solution().f(1) == 1"]}),
                ("f = abs\ndef g(): return -1", {"assert_case": ["assert f(g()) == 1"]}),
                (same, {"assert_case": ["def check(g): assert g(1) == 1\ncheck(f)"]}),
                ("import math\n" + same, ["assert math.isclose(f(1), 1)"]),
                ("print(0.5)", [{"input": "", "output": "0.500000"}]),
                ("def d(n): return n and d(n - 1)\nprint(d(5000) + floor(1.5))",
                 {"inputs": [""], "outputs": [1]}),
                ("def f(x): return [x]", {"fn_name": "f", "inputs": [[7]], "outputs": [[7]]}),
                (same,
                 {"fn_name": "f", "inputs": numpy.array([[numpy.inf]]), "outputs": numpy.array([numpy.inf])}),
                ("print(1)", {"cases": [{"stdin": "", "args": None, "expected": "1"}], "tests": None,
                              "limits": {"cpu_time": None, "memory": "99M"}, "function": None,
                              "inputs": None}),
                (method,
                 [{"input": "1", "output": "1", "testtype": "functional", "metadata": {"func_name": "f"}}]),
                (same, {"test_cases": json.dumps(["import math", "assert f(math.pi) > 3"])}),
                ("print(1)", {"inputs": [""], "outputs": ["1"], "assert_case": [""]}),
                (same, {"functional": "assert f(1) == 1"}),
                (same, {"pytest": "from solution import f\ndef test_f(): assert f(1) == 1"}),
                (same, json.dumps({"test_cases": ["assert f(1) == 1"]}))):
            self.assertEqual([compute_score("d", each, truth, url=self.url)
                              for each in (solution, "f = print")],
                             [1, 0], truth)

    def test_limits_and_a_cap_on_cases(self):
        self.assertEqual(compute_score("d", "print(1)", ECHO, url=self.url, max_cases=1), 1)
        large = "x = b'x' * (99 << 20); print(input())"
        self.assertEqual([compute_score("d", large, ECHO, url=self.url, limits=limits)
                          for limits in (None, {"memory": "64M"})], [1, 0])

    def test_pickled_and_asynchronous_in_a_mixed_set(self):
        parts = [{"role": "assistant",
                  "content": [{"type": "text", "text": "print(input())"}, {"type": "image"}]}]
        batch = {"completions": [parts, "print(1)", ""], "ground_truth": [ECHO, ECHO, None]}
        plain, waiting = (pickle.loads(pickle.dumps(make(Client(self.url))))
                          for make in (trl_reward, trl_reward_async))
        self.assertEqual((plain.__name__, inspect.iscoroutinefunction(waiting)), ("stockade_reward", True))
        self.assertEqual([plain(**batch), asyncio.run(waiting(**batch))], [[1, 0, None]] * 2)
        self.assertEqual(asyncio.run(compute_score_async("d", "print(input())", ECHO, url=self.url)), 1)

    def test_unscored_sample_can_get_its_groups_mean(self):
        reward = trl_reward(Client(self.url), on_unscored="mean")
        with self.assertWarns(RuntimeWarning):
            self.assertEqual(reward(["print(input())", "", "", ""], prompts=["a", "a", "a", "b"],
                                    ground_truth=[ECHO, ECHO, {}, {}]), [1, 0, 0.5, None])
