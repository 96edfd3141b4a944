"""Two tools that each do a part of the work: a sandbox and a recorder. Both are optional."""
import shutil
import statistics
from pathlib import Path
from typing import Iterator

from arms import SCHEMAS, Arm, Setup
from cases.messages import small_setup
from conversation import Times
from figures import Comparison, Figure, Row, interleave
from rig import Rig, Skipped, Wrong, expect, one_core, write_json

CALLS = 1000


def installed(rig: Rig, name: str, program: str) -> Path:
    folder = rig.tool("peers") / name
    if not (folder / "installed").exists():
        raise Skipped(f"it did not install, and {folder}.log says why")
    return folder / program


def beside(setup: Setup, name: str, peer: Arm) -> Iterator[Row]:
    try:
        peer()
    except Wrong as failure:
        raise Skipped(f"it does not work here: {failure}") from failure
    arms = {"": setup.bellglass(), name: peer}
    rounds = interleave(setup.rig.size(5, 2), arms)
    launches = (Figure([t.to_first_reply() for t in rounds[arm]], name=arm) for arm in rounds)
    yield Comparison("Launch to first reply", next(launches), next(launches))
    with one_core():
        rounds = interleave(setup.rig.size(3, 1), arms)
    trips = (
        Figure([statistics.median(times.round_trips()) for times in rounds[arm]], name=arm)
        for arm in rounds
    )
    yield Comparison("Small call, median round trip, on one core", next(trips), next(trips))


def sandbox_runtime(rig: Rig) -> Iterator[Row]:
    """It confines a command, and neither reads nor records its messages."""
    program = installed(rig, "sandbox-runtime", "node_modules/.bin/srt")
    setup = small_setup(rig, CALLS)
    settings = {
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": [str(setup.workspace)], "denyWrite": []},
    }
    file = write_json(rig.folder / "settings.json", settings)
    return beside(setup, "sandbox-runtime", setup.behind(program, "--settings", file, "--"))


def mcpjail(rig: Rig) -> Iterator[Row]:
    """It judges and records requests. It has no sandbox, and records no reply."""
    program = installed(rig, "mcpjail", "bin/mcpjail")
    setup = small_setup(rig, CALLS)
    rule = {"id": "tools", "match": {"tool": list(SCHEMAS)}, "action": "allow"}
    rules = {"version": 1, "mode": "enforce", "rules": [rule]}
    policy = write_json(rig.folder / "jail.yaml", rules)
    audit = Path.home() / ".mcpjail/audit"

    def arm() -> Times:
        times = setup.behind(program, "wrap", "--policy", policy, "--")()
        log = b"".join(file.read_bytes() for file in audit.glob("*.jsonl"))
        expect(log.count(b'"tools/call"'), CALLS + 1, "the calls that mcpjail recorded")
        shutil.rmtree(audit)
        return times

    return beside(setup, "mcpjail", arm)
