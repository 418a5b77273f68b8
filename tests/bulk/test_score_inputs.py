"""`stockade score` never gives a number for less than it was asked to score, and loses no file."""

import gzip
import json
import shutil

from support import PROJECT
from test_score import DOUBLE, RIGHT, ScoreTest, samples


class Inputs(ScoreTest):
    def setUp(self):
        super().setUp()
        self.write("samples", samples(RIGHT))

    def test_entry_point_that_the_prompt_lacks_is_the_problems_fault(self):
        prompt = f"'''\ntwice(2)\n'''\n{DOUBLE['prompt']}"
        self.write("problems", [{**DOUBLE, "prompt": prompt, "entry_point": "twice"}])
        self.assertHas(self.score(code=2), unscored=1, verdicts={"judge_error": 1}, pass_at_k={})
        self.assertIn("twice", self.lines("out")[0]["error"]["message"])

    def test_both_boxes_of_a_python_test_start_warm(self):
        self.assertEqual(self.stockade(*self.ARGUMENTS).stderr, "")

    def test_headline_says_how_many_problems_had_samples(self):
        self.write("problems", [DOUBLE, {**DOUBLE, "task_id": "Set/1"}])
        self.assertRegex(self.stockade(*self.ARGUMENTS).stdout, r"pass@1 +1\.0000 .*1 of 2 problems")
        self.assertHas(self.score(), tasks=1, problems=2)

    def test_syntax_error_has_its_line_and_column_in_every_layout(self):
        good = json.dumps(samples(RIGHT)[0])
        for text, place in ((f'{good}\n\n{{"é": NaN, ?}}\n', "line 3, column 12"),
                            (f'[{good},\n {{"a":\n  ?}}]', "line 3, column 3"),
                            ('{\n  "a": 1\n  "b": 2\n}\n', "line 3, column 3")):
            self.write("samples", text)
            self.assertIn(f"samples: {place}", self.refusal())
        self.write("samples", json.dumps(samples(RIGHT)[0], indent=2) + "\n" + good)
        self.assertHas(self.score(), samples=2, passed=2)

    def test_no_file_of_the_users_is_written_over(self):
        for name in ("out.partial", "out.inputs"):
            for source in (name, "samples"):
                self.write(name, samples(RIGHT))
                done = self.stockade("score", source, "--problems", "problems", "--out", "out")
                self.assertEqual((done.returncode, self.lines(name)), (2, samples(RIGHT)))
                self.assertIn(name, done.stderr)
            (self.folder / name).unlink()

    def test_every_member_of_a_gzip_is_read_or_reported(self):
        member = gzip.compress(json.dumps(samples(RIGHT)[0]).encode() + b"\n")
        for damaged in (b"x" + member[1:], member[:-9], member[:1]):
            self.write("samples", member + damaged)
            self.assertIn("damaged", self.refusal())
        self.write("samples", member + member + bytes(100))
        self.assertHas(self.score(), samples=2, passed=2)

    def test_results_of_the_first_release_go_on_and_are_kept(self):
        shutil.copytree(PROJECT / "tests/bulk/version-1/results", self.folder, dirs_exist_ok=True)
        stored = self.lines("out")
        first, second = self.stockade(*self.ARGUMENTS), self.stockade(*self.ARGUMENTS)
        self.assertEqual((first.returncode, second.returncode), (0, 0), first.stderr)
        self.assertEqual([done.stderr.count("earlier release") for done in (first, second)], [1, 0])
        self.assertEqual(self.lines("out")[:len(stored)], stored)
        self.assertEqual(len(self.lines("out")), len(self.lines("samples")))
