"""Writes seeded random cases and outputs into the current folder, and prints the figures
that scikit-learn and SciPy give for them."""

import json
import random

from scipy.stats import binomtest
from sklearn import metrics

NO_CALL, UNKNOWN = "no call", "unknown tool"
MEASURES = ("precision", "recall", "f1")


def write(path, records):
    with open(path, "w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def answer(rng, expected, tools, skill):
    return expected if rng.random() < skill else rng.choice([*tools, NO_CALL, UNKNOWN])


def output(case, chosen):
    calls = [] if chosen == NO_CALL else [{"tool": "made_up" if chosen == UNKNOWN else chosen}]
    return {"id": f"c{case}", "model": "m", "calls": calls}


def figures(expected, answers):
    """Each answer is a sample, and a case's answers weigh 1 together."""
    true = [expected[case] for case, chosen in enumerate(answers) for _ in chosen]
    predicted = [each for chosen in answers for each in chosen]
    weight = [1 / len(chosen) for chosen in answers for _ in chosen]
    labels = sorted({*true, *predicted})
    tools = [label for label in labels if label not in (NO_CALL, UNKNOWN)]

    def measure(names, average):
        found = metrics.precision_recall_fscore_support(
            true, predicted, labels=names, average=average, sample_weight=weight, zero_division=0
        )
        return dict(zip(MEASURES, map(float, found[:3])))

    matrix = metrics.confusion_matrix(true, predicted, labels=labels, sample_weight=weight)
    return {
        "accuracy": metrics.accuracy_score(true, predicted, sample_weight=weight),
        "tools": {tool: measure([tool], "macro") for tool in tools},
        "noCall": measure([NO_CALL], "macro"),
        "macro": measure(tools, "macro"),
        "weighted": measure(tools, "weighted"),
        "confusion": {
            name: {chosen: float(cases) for chosen, cases in zip(labels, row) if cases}
            for name, row in zip(labels, matrix)
            if row.any()
        },
    }


def exact_tests(expected, before, after):
    was, now = ([each == [tool] for each, tool in zip(side, expected)] for side in (before, after))
    gained = sum(b and not a for a, b in zip(was, now))
    moved = sum(a != b for a, b in zip(was, now))
    return {
        "interval": list(binomtest(sum(now), len(now)).proportion_ci(method="wilson")),
        "p": binomtest(gained, moved).pvalue if moved else 1,
    }


def trial(seed):
    rng = random.Random(seed)
    tools = [f"tool_{number}" for number in range(rng.randint(2, 12))]
    # No case expects the last tool, and small trials leave others unchosen.
    expected = [tools[0], *rng.choices([*tools[:-1], NO_CALL], k=rng.choice([4, 30, 300]))]
    most_repeats = 1 if seed % 2 else 5
    write(f"{seed}-tools.jsonl", ({"name": tool, "inputSchema": {}} for tool in tools))
    write(
        f"{seed}-cases.jsonl",
        (
            {"id": f"c{case}", "prompt": "?", "expect": {"tool": None if tool == NO_CALL else tool}}
            for case, tool in enumerate(expected)
        ),
    )
    sides = {}
    for side in ("before", "after"):
        skill = rng.random()
        sides[side] = [
            [answer(rng, tool, tools, skill) for _ in range(rng.randint(1, most_repeats))]
            for tool in expected
        ]
        lines = [output(case, each) for case, chosen in enumerate(sides[side]) for each in chosen]
        rng.shuffle(lines)
        write(f"{seed}-{side}.jsonl", lines)
    return {
        "seed": seed,
        "figures": figures(expected, sides["after"]),
        "exact": exact_tests(expected, **sides) if most_repeats == 1 else None,
    }


print(json.dumps([trial(seed) for seed in range(20)]))
