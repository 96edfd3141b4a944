"""Shows that the benchmark runs, and that its checks catch wrong answers: selftest.py BUILD"""
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import tables
import traces
from arms import Setup, opened_script
from figures import Comparison, Figure, Goal, Growth
from rig import SECRET_NAME, Rig, Wrong

BUILD = Path(sys.argv.pop(1)).resolve()


class Answers(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix="bellglass-bench-"))
        self.addCleanup(shutil.rmtree, folder)
        rig = Rig(BUILD, BUILD / "bellglass", folder, quick=True)
        os.environ["HOME"] = str(rig.subfolder("home"))
        script = opened_script()
        script.echo("right")
        self.setup = Setup(rig, "echo", script)

    def test_right_answers_pass_in_every_arm(self) -> None:
        for arm in [self.setup.bellglass(), *self.setup.relays("narrow").values()]:
            self.assertEqual(len(arm().round_trips()), 1)

    def test_changed_reply_is_wrong(self) -> None:
        with self.assertRaisesRegex(Wrong, "a reply: found .*wrong"):
            self.setup.behind("sh", "-c", '"$@" | sed -u s/right/wrong/', "sh")()

    def test_trace_that_lacks_a_call_is_wrong(self) -> None:
        with self.assertRaisesRegex(Wrong, "the counts"):
            self.setup.bellglass(counts={traces.CALL: 3})()

    def test_trace_with_the_secret_is_wrong(self) -> None:
        os.environ[SECRET_NAME] = "not-the-one-that-is-sent"
        with self.assertRaisesRegex(Wrong, "the counts"):
            self.setup.bellglass(counts={traces.MASKED: 0})()

    def test_trace_that_is_cut_short_is_wrong(self) -> None:
        self.setup.bellglass()()
        trace = self.setup.last_trace()
        os.truncate(trace, trace.stat().st_size - 1)
        with self.assertRaisesRegex(Wrong, "verify"):
            self.setup.check_trace()


class Figures(unittest.TestCase):
    def test_goals_are_held_against_the_ratio_of_medians(self) -> None:
        ours, peer = Figure([0.003, 0.002, 0.009]), Figure([0.002, 0.002, 0.001], name="peer")
        self.assertEqual(
            tables.cells(Comparison("", ours, peer, Goal(2), Goal(1)))[1:],
            ["3 ms (2 to 9)", "peer: 2 ms (1 to 2)", "1.5× (1 to 9)", "2×: met", "1×: **missed**"],
        )

    def test_rate_must_reach_its_goal(self) -> None:
        row = Comparison("", Figure([50], "a second"), None, Goal(10, True), Goal(100, True))
        self.assertEqual(tables.cells(row)[-2:], ["10 a second: met", "100 a second: **missed**"])

    def test_quadratic_growth_is_not_linear(self) -> None:
        verdicts = [tables.cells(Growth("", 1, Figure([1]), Figure([n])))[-1] for n in (10, 100)]
        self.assertEqual(verdicts, ["yes", "**no**"])


unittest.main()
