"""What a message and a launch cost, around the minimal server."""
import itertools
import os
from pathlib import Path
from typing import Iterator

import texts
from arms import Setup, opened_script
from figures import Comparison, Figure, Goal, Row, fastest, interleave, percentile
from rig import Rig, one_core, output_of

SIZE_GOALS = Goal(1.3), Goal(1)


def small_setup(rig: Rig, calls: int) -> Setup:
    script = opened_script()
    for phrase in texts.phrases(rig.packages)[:calls]:
        script.echo(phrase)
    return Setup(rig, "small", script)


def round_trips(setup: Setup) -> Iterator[tuple[Figure, Figure]]:
    """The median, and then the 99th percentile: of bellglass, and of the faster relay."""
    arms = {"": setup.bellglass(), **setup.relays("narrow")}
    rounds = interleave(setup.rig.size(15, 5), arms)
    trips = {name: [times.round_trips() for times in rounds[name]] for name in arms}
    for percent in [50, 99]:
        ours, *relays = (
            Figure([percentile(values, percent) for values in trips[name]], name=name)
            for name in arms
        )
        yield ours, fastest(relays)


def small(rig: Rig) -> Iterator[Row]:
    """Left to the scheduler, a round is one of these two cases by chance, so each is set up."""
    setup = small_setup(rig, 2_000)
    cores = sorted(os.sched_getaffinity(0))
    with one_core():
        together = list(round_trips(setup))
        setup.server[:0] = ["taskset", "-c", str(cores[0])]
        setup.launcher = ["taskset", "-c", str(cores[-1])]
        apart = list(round_trips(setup))
    for placing, (median, tail) in [("each hop between cores", apart), ("on one core", together)]:
        work = f"Small call, median round trip, {placing}"
        yield Comparison(work, *median, Goal(1.25), Goal(1.05))
        yield Comparison("The same, 99th percentile", *tail, Goal(2), Goal(1.3))


def trace_size(work: str, trace: Path, *goals: Goal) -> Row:
    again = output_of(["sh", "-c", 'zstd -dc "$0" | zstd -3 | wc -c', trace])
    peer = Figure([int(again)], "B", "`zstd -3`")
    return Comparison(work, Figure([trace.stat().st_size], "B"), peer, *goals)


def large(rig: Rig) -> Iterator[Row]:
    count = rig.size(200, 50)
    script = opened_script()
    for passage in itertools.islice(texts.passages(rig.packages, 1 << 20), count):
        script.echo(passage)
    setup = Setup(rig, "large", script)
    arms = {"": setup.bellglass(), **setup.relays("narrow", "wide")}
    ours, *relays = (
        Figure([times.after_opening() / count for times in rounds], name=name)
        for name, rounds in interleave(rig.size(5, 3), arms).items()
    )
    work = f"1 MiB of real text echoed, mean of {count} until the trace is closed"
    yield Comparison(work, ours, fastest(relays), Goal(4), Goal(2.5))
    yield trace_size("Size of that trace", setup.last_trace())


def launch(rig: Rig) -> Iterator[Row]:
    setup = Setup(rig, "launch", opened_script())
    arms = {"": setup.bellglass(), "bubblewrap": setup.bubblewrap()}
    ours, peer = (
        Figure([times.to_first_reply() for times in rounds], name=name)
        for name, rounds in interleave(rig.size(61, 31), arms).items()
    )
    yield Comparison("Launch to first reply, minimal C server", ours, peer, Goal(2), Goal(1))
