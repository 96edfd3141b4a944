"""What each tracer costs, and how often it interrupts a call."""
import functools
import statistics
from typing import Callable, Iterator

from arms import Setup, opened_script
from cases.messages import small_setup
from cases.opens import SYSTEM_FILE, Opener, open_seconds
from figures import Detail, Figure, Row, interleave
from rig import Rig, output_of

OPENS = 50_000
CALLS = 5_000

# Python installs its handlers without SA_RESTART, and does not retry mkdir.
PYTHON = f"""
import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
interrupted = 0
for _ in range({OPENS}):
    try:
        os.mkdir("/tmp")
    except FileExistsError:
        pass
    except InterruptedError:
        interrupted += 1
signal.setitimer(signal.ITIMER_REAL, 0)
print(interrupted)
"""

# A trapped signal comes about once a millisecond while the shell opens a file.
SHELL = f"""
trap : USR1
/usr/bin/python3 -c "
import os, signal, time
open('/tmp/ready', 'w')
while True: os.kill($$, signal.SIGUSR1); time.sleep(0.001)" &
until test -e /tmp/ready; do :; done
i=0 failed=0
while [ $i -lt {OPENS} ]; do true </dev/null || failed=$((failed + 1)); i=$((i + 1)); done 2>&-
echo $failed
"""

# No trap: the only signals are those of its own children ending.
CHILDREN = f"""
i=0 failed=0
while [ $i -lt {CALLS} ]; do
    : &
    true </dev/null || failed=$((failed + 1))
    i=$((i + 1))
    [ $((i % 50)) != 0 ] || wait
done 2>&-
echo $failed
"""

INTERRUPTED = {
    f"EINTR in {OPENS:,}, Python": ["/usr/bin/python3", "-c", PYTHON],
    f"EINTR in {OPENS:,}, dash with a trap": ["/bin/dash", "-c", SHELL],
    f"EINTR in {OPENS:,}, bash with a trap": ["/bin/bash", "-c", SHELL],
    f"EINTR in {CALLS:,}, dash with children": ["/bin/dash", "-c", CHILDREN],
}


def tracers(rig: Rig) -> Iterator[Row]:
    names = ["none", *rig.tracers()]

    def rows(work: str, measure: Callable[[str], float], unit: str = "s") -> Iterator[Row]:
        arms = {name: functools.partial(measure, name) for name in names}
        for name, values in interleave(rig.size(7, 1), arms).items():
            yield Detail(f"{work}, `{name}`", Figure(values, unit))

    def opens(opener: Opener, tracer: str) -> float:
        return open_seconds(opener.bellglass(tracer)())

    def failures(command: list[str], tracer: str) -> float:
        options = ["--quiet", "--no-workspace", f"--tracer={tracer}"]
        return int(output_of([rig.bellglass, "exec", *options, "--", *command]))

    system = Opener(rig, "system", SYSTEM_FILE, 20)
    yield from rows("An open and close of a system file", functools.partial(opens, system))
    notes = rig.subfolder("project") / "notes.txt"
    notes.touch()
    project = Opener(rig, "project", str(notes), 20)
    yield from rows("An open and close in the workspace", functools.partial(opens, project))

    small, launch = small_setup(rig, CALLS), Setup(rig, "launch", opened_script())
    yield from rows(
        "A request and its reply, with no traced call",
        lambda tracer: statistics.median(small.bellglass(f"--tracer={tracer}")().round_trips()),
    )
    yield from rows(
        "Launch to exit", lambda tracer: launch.bellglass(f"--tracer={tracer}")().to_exit()
    )
    for work, command in INTERRUPTED.items():
        yield from rows(work, functools.partial(failures, command), "calls")
