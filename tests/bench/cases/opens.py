"""What tracing adds to an open."""
import statistics
from typing import Iterator

from arms import Arm, Setup, opened_script
from conversation import Times
from figures import Comparison, Detail, Figure, Goal, Row, fastest, interleave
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


def opens(rig: Rig) -> Iterator[Row]:
    """Both are held against the unconfined server, so the sandbox counts against bellglass."""
    opener = Opener(rig, "opens", SYSTEM_FILE, rig.size(8, 3))
    tracers = rig.tracers()
    arms = {tracer: opener.bellglass(tracer) for tracer in tracers}
    peers = {STRACE: opener.strace, f"{STRACE} on one core": one_core()(opener.strace)}
    arms |= peers | {"unconfined": opener.setup.behind()}
    rounds = interleave(rig.size(5, 3), arms)

    def added(arm: str, name: str = "") -> Figure:
        pairs = zip(rounds[arm], rounds["unconfined"])
        return Figure([open_seconds(slow) - open_seconds(bare) for slow, bare in pairs], name=name)

    peer = fastest([added(name, name) for name in peers])
    for tracer in tracers:
        work = f"Time added to an open of an absolute path, `{tracer}`"
        yield Comparison(work, added(tracer), peer, *GOALS[tracer])
    for name in peers.keys() - {peer.name}:
        yield Detail(f"Time added to that open by {name}, the slower way", added(name))
    if "bpf" not in tracers:
        raise Skipped("the `bpf` tracer cannot run here, and `bellglass doctor` says why")
