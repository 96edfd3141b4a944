"""How cost grows: each kind of work at its usual size, and at ten times that."""
import contextlib
import json
import statistics
import time
from pathlib import Path
from typing import Callable, Iterator, Mapping

import folders
import traces
from arms import ALLOWED, TOOLS, Setup, opened_script
from cases.scoring import score_seconds, tracker_setup
from figures import Figure, Growth, Row, interleave
from rig import Rig, expect, one_core, running, timed
from texts import encoded

REPEATS = 5
CALLS_A_TRACE = 21

# Work that is ready to be timed, by the name of its row.
Costs = Mapping[str, Callable[[], float]]


def grown(rig: Rig, size: int, prepare: Callable[[int], Costs], rounds: int = 5) -> Iterator[Row]:
    usual, tenfold = prepare(size), prepare(10 * size)
    for work in usual:
        costs = interleave(rig.size(rounds, 2), {"usual": usual[work], "tenfold": tenfold[work]})
        yield Growth(work, size, Figure(costs["usual"]), Figure(costs["tenfold"]))


def reading_costs(rig: Rig, grows: str, folder: Path, count: int, calls: int) -> Costs:
    """For `count` traces, each with `calls` of tracker_setup's calls."""

    def search() -> float:
        seconds, output = timed([rig.bellglass, "calls", "--json", folder])
        expect(output.count(b"\n"), count * calls, "the calls that were listed")
        return seconds

    def verify() -> float:
        seconds, output = timed([rig.bellglass, "verify", "--json", "--all", folder])
        reports = [json.loads(line) for line in output.splitlines()]
        expect(sum("trace" in report for report in reports), count, "the traces that were verified")
        return seconds

    return {
        f"{grows}: `score`": lambda: score_seconds(rig, folder, count),
        f"{grows}: `calls`": search,
        f"{grows}: `verify`": verify,
    }


def calls(rig: Rig) -> Iterator[Row]:
    def prepare(count: int) -> Costs:
        setup = tracker_setup(rig, f"calls-{count}", count)

        @one_core()
        def record() -> float:
            """Leaves the one trace that the later rows read."""
            setup.forget_traces()
            return setup.bellglass()().to_exit()

        reading = reading_costs(rig, "Calls in a trace", setup.traces, 1, count)
        return {"Calls in a trace: `run`, on one core": record, **reading}

    return grown(rig, rig.size(5_000, 2_000), prepare, rounds=3)


def folder(rig: Rig) -> Iterator[Row]:
    setup = tracker_setup(rig, "template", CALLS_A_TRACE)
    setup.bellglass()()

    def prepare(count: int) -> Costs:
        filled = folders.fill(rig.subfolder(f"traces-{count}"), setup.last_trace(), count)
        return reading_costs(rig, "Traces in a folder", filled, count, CALLS_A_TRACE)

    return grown(rig, rig.size(1_000, 300), prepare, rounds=3)


def round_trip(setup: Setup) -> Callable[[], float]:
    return lambda: statistics.median(setup.bellglass()().round_trips())


def tools(rig: Rig) -> Iterator[Row]:
    def prepare(count: int) -> Costs:
        names = [f"tool_{number}" for number in range(count)]
        script = opened_script()
        for _ in range(REPEATS):
            script.list_tools([TOOLS[0] | {"name": name} for name in names])
        setup = Setup(rig, f"tools-{count}", script)
        setup.allow(ALLOWED + [*names])
        return {"Tools in a list, each named in the policy: `tools/list`": round_trip(setup)}

    return grown(rig, 400, prepare)  # A policy can name 4,096.


def flight(rig: Rig) -> Iterator[Row]:
    def prepare(count: int) -> Costs:
        script = opened_script()
        for number in range(count):
            script.call(b"get_item", b'{"item":%d}' % number)
            script.give_result(b'{"content":[{"type":"text","text":"Item %d"}]}' % number)
        script.shuffle_replies(count)
        script.end_turn(replies=count)
        setup = Setup(rig, f"flight-{count}", script)
        setup.server.append(str(count))
        return {"Calls in flight, answered in any order": round_trip(setup)}

    return grown(rig, 1_000, prepare)


def keys(rig: Rig) -> Iterator[Row]:
    def prepare(count: int) -> Costs:
        members = encoded({"item": 1} | {f"key-{number}": number for number in range(count - 1)})
        script = opened_script()
        for _ in range(REPEATS):
            script.call(b"get_item", members)
            script.give_result(b'{"content":[],"structuredContent":%s}' % members)
            script.end_turn()
        setup = Setup(rig, f"keys-{count}", script)
        return {"Keys in one object, of a call and of its result": round_trip(setup)}

    return grown(rig, 10_000, prepare, rounds=3)


def workspace(rig: Rig) -> Iterator[Row]:
    def prepare(count: int) -> Costs:
        name = f"files-{count}"
        setup = Setup(rig, name, opened_script())
        for part in range(count // 20):
            place = rig.subfolder(f"{name}/part-{part // 50}/unit-{part}")
            for number in range(20):
                (place / f"file-{number}.c").touch()
        return {"Files in the workspace: launch to exit": lambda: setup.bellglass()().to_exit()}

    return grown(rig, 10_000, prepare)


def sandboxes(rig: Rig) -> Iterator[Row]:
    script = opened_script()
    setup = Setup(rig, "sandboxes", script)
    replies = setup.conversation.replies

    def together(count: int) -> float:
        """None is told to end until all have answered."""
        setup.forget_traces()
        began = time.perf_counter()
        with contextlib.ExitStack() as ending:
            runs = [ending.enter_context(running(setup.bellglass_command())) for _ in range(count)]
            for stdin, _ in runs:
                stdin.write(b"".join(script.requests))
                stdin.flush()
            for _, stdout in runs:
                expect(stdout.read(len(replies)), replies, "the replies")
            for stdin, _ in runs:
                stdin.close()
        seconds = time.perf_counter() - began
        recorded = list(setup.traces.glob("*.jsonl.zst"))
        expect(len(recorded), count, "the number of traces")
        for trace in recorded:
            traces.check(rig, trace, setup.counts)
        return seconds

    work = "Sandboxes at once: all launch, answer and end"
    return grown(rig, 10, lambda count: {work: lambda: together(count)}, rounds=3)
