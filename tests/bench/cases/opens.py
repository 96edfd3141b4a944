"""What tracing adds to an open."""
import statistics
from typing import Iterator

from arms import Arm, Setup, opened_script
from conversation import Times
from figures import Comparison, Figure, Goal, Row, interleave
from rig import Rig, Skipped, expect, one_core
from texts import encoded

SYSTEM_FILE = "/usr/bin/env"
OPENS_A_CALL = 1000
STRACE = "`strace -f -y --seccomp-bpf`"
GOALS = {"seccomp": (Goal(0.33), Goal(0.2)), "bpf": (Goal(0.05), Goal(0.02))}


class Opener:
    """A server that opens and closes one file again and again."""

    def __init__(self, rig: Rig, name: str, path: str, calls: int) -> None:
        script = opened_script()
        for _ in range(calls):
            script.call(b"open", encoded({"path": path, "times": OPENS_A_CALL}))
            script.await_result(b'{"content":[]}')
            script.end_turn()
        self.setup = Setup(rig, name, script)
        self.path = path
        self.opens = calls * OPENS_A_CALL

    def bellglass(self, tracer: str) -> Arm:
        records = {b'"target":%s' % encoded(self.path): 0 if tracer == "none" else self.opens}
        return self.setup.bellglass(f"--tracer={tracer}", counts=records)

    def strace(self) -> Times:
        log = self.setup.rig.folder / "strace.log"
        options = ["-f", "-y", "--seccomp-bpf", "--trace=%file,%network", f"--output={log}"]
        times = self.setup.behind("strace", *options)()
        expect(log.read_text().count(f'"{self.path}"'), self.opens, "the opens that strace saw")
        return times


def open_seconds(times: Times) -> float:
    return statistics.mean(times.round_trips()) / OPENS_A_CALL


def added_rows(opener: Opener, work: str) -> Iterator[Row]:
    """Both are held against the unconfined server, so the sandbox counts against bellglass."""
    rig = opener.setup.rig
    arms = {tracer: opener.bellglass(tracer) for tracer in rig.tracers()}
    arms |= {STRACE: opener.strace, "unconfined": opener.setup.behind()}
    rounds = interleave(rig.size(5, 3), arms)

    def added(arm: str, name: str = "") -> Figure:
        pairs = zip(rounds[arm], rounds["unconfined"])
        return Figure([open_seconds(slow) - open_seconds(bare) for slow, bare in pairs], name=name)

    for tracer in rig.tracers():
        peer = added(STRACE, STRACE)
        yield Comparison(f"{work}, `{tracer}`", added(tracer), peer, *GOALS[tracer])


def opens(rig: Rig) -> Iterator[Row]:
    """strace wakes another core at each stop. On one core it does not, and nothing overlaps."""
    opener = Opener(rig, "opens", SYSTEM_FILE, rig.size(8, 3))
    yield from added_rows(opener, "Time added to an open of an absolute path")
    with one_core():
        yield from added_rows(opener, "The same with every process on one core")
    if "bpf" not in rig.tracers():
        raise Skipped("the `bpf` tracer cannot run here, and `bellglass doctor` says why")
