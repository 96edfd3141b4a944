"""Evaluations of the example grader: with mutants of its files, and of its recorded answers."""
import json
import shutil
from collections import Counter
from pathlib import Path
from typing import Any, Iterator

from cases.scoring import score_afresh
from conversation import Conversation, Script
from figures import Comparison, Figure, Goal, Row, interleave
from rig import REPOSITORY, Rig, expect, output_of, timed, write_json

TRIALS = 3
LONG_PLAN = 1000
# Of the six alterations of one answer, the example's oracle misses the two of `mode`.
ANSWER_STATES = {"caught": 4, "missed": 2}


def copy_example(source: Path, project: Path) -> Any:
    shutil.copytree(source, project, ignore=shutil.ignore_patterns("runs", "history.jsonl"))
    return json.loads((project / "evaluation.json").read_text())


def eval_seconds(rig: Rig, project: Path, mutants: int) -> float:
    seconds, output = timed([rig.bellglass, "eval", "--json", "--no-scouts", project])
    score = json.loads(output)
    states = Counter(probe["state"] for probe in score["probes"])
    expect(states, {"passed-clean-control": 1, "caught": mutants}, "the probes' states")
    expect(score["traces"], (mutants + 1) * TRIALS, "the number of trials")
    return seconds


def evaluation(rig: Rig) -> Iterator[Row]:
    """The peer makes as many launches of the clean project, and sends what a trial sends."""
    mutants = rig.size(20, 6)
    project = rig.folder / "grader"
    example = copy_example(REPOSITORY / "contrib/examples/grader", project)
    edit = {"file": "rules/policy.txt", "find": "answer: forty-two"}
    edits = [{"id": f"M-{n}", **edit, "replace": f"answer: {n}"} for n in range(mutants)]
    write_json(project / "evaluation.json", example | {"mutants": edits, "trials": TRIALS})

    script = Script()
    script.shake_hands()
    script.list_tools([])
    script.call(b"grade_answer", b'{"answer":"forty-two"}')
    script.end_turn()
    trial = Conversation(rig, "trial", script, project)
    server = ["node", "server/grader.js", "--policy=rules/policy.txt"]
    trial.learn_replies(server, room=1 << 16)
    expect(trial.results()[-1]["structuredContent"]["verdict"], "accepted", "the grader's verdict")

    launches = range((mutants + 1) * TRIALS)
    arms = {
        "": lambda: eval_seconds(rig, project, mutants),
        "unconfined, in turn": lambda: sum(trial.play(server).to_exit() for _ in launches),
    }
    rounds = interleave(rig.size(7, 3), arms)
    ours, peer = (Figure(values, name=name) for name, values in rounds.items())
    work = f"`eval` of a Node server, {mutants} mutants and the control × {TRIALS} trials"
    yield Comparison(work, ours, peer, Goal(0.75), Goal(0.6))


def example_run(rig: Rig, steps: int) -> Path:
    """A run of the example, with its one step and that step's oracle so many times over."""
    project = rig.folder / f"grader-{steps}"
    example = copy_example(rig.build / "examples/grader", project)

    def copies(item: object) -> list[Any]:
        text = json.dumps(item)
        named = (text.replace("grade-run", f"grade-{n}") for n in range(steps))
        return [json.loads(copy.replace("O-001", f"O-{n}")) for n, copy in enumerate(named)]

    longer = {"plan": copies(*example["plan"]), "oracles": copies(*example["oracles"])}
    write_json(project / "evaluation.json", example | longer)
    output = output_of([rig.bellglass, "eval", "--json", "--no-scouts", project])
    return Path(json.loads(output)["run"])


def mutants_a_second(rig: Rig, run: Path, steps: int) -> float:
    """The mutants of answers, over the time of the whole command."""
    seconds, score = score_afresh(rig, run, "--mutate")
    states = Counter(probe["state"] for probe in score["probes"] if probe["kind"] == "answer")
    expect(states, {state: n * steps for state, n in ANSWER_STATES.items()}, "the mutants' states")
    return states.total() / seconds


def mutate(rig: Rig) -> Iterator[Row]:
    short, long = example_run(rig, 1), example_run(rig, LONG_PLAN)
    arms = {
        "short": lambda: mutants_a_second(rig, short, 1),
        "long": lambda: mutants_a_second(rig, long, LONG_PLAN),
    }
    rates = interleave(rig.size(5, 3), arms)
    work = f"`score --mutate`, whole command, on the example's step and oracle × {LONG_PLAN:,}"
    goals = Goal(10_000, at_least=True), Goal(100_000, at_least=True)
    yield Comparison(work, Figure(rates["long"], "mutants a second"), None, *goals)
    work = "The same on the example as it is, which has six mutants"
    yield Comparison(work, Figure(rates["short"], "mutants a second"))
