"""Measures bellglass beside its peers, and prints tables in Markdown. `make bench` runs it."""
import argparse
import contextlib
import os
import platform
import re
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import Callable, Iterator

import tables
from cases import archive, evaluating, filesystem, growth, messages, opens, peers, scoring, tracers
from figures import Row
from rig import Rig, Skipped, Wrong

Cases = dict[str, Callable[[Rig], Iterator[Row]]]

USUAL: Cases = {
    "small": messages.small,
    "large": messages.large,
    "launch": messages.launch,
    "opens": opens.opens,
    "filesystem": filesystem.filesystem,
    "score": scoring.score,
    "replies": scoring.replies,
    "eval": evaluating.evaluation,
    "mutate": evaluating.mutate,
    "sandbox-runtime": peers.sandbox_runtime,
    "mcpjail": peers.mcpjail,
    "calls": growth.calls,
    "folder": growth.folder,
    "tools": growth.tools,
    "flight": growth.flight,
    "keys": growth.keys,
    "workspace": growth.workspace,
    "sandboxes": growth.sandboxes,
}
# These give the figures of docs/tracing.md and docs/archive.md, and run only when they are named.
CASES = USUAL | {"tracers": tracers.tracers, "archive": archive.archive}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench", description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that `make bench-ready` filled")
    parser.add_argument("cases", nargs="*", help=f"some of: {' '.join(CASES)}")
    parser.add_argument("--measure", type=Path, help="the folder of another bellglass")
    parser.add_argument("--quick", action="store_true", help="fewer rounds of less work")
    parser.add_argument("--keep", type=Path, help="a new folder to leave scripts and traces in")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}: choose from {' '.join(CASES)}")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists: name a new folder")
    return arguments


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    user = "root" if os.getuid() == 0 else "an ordinary user"
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}, Linux {platform.release()}, {system}, as {user}"


@contextlib.contextmanager
def case_folder(kept: Path | None, name: str) -> Iterator[Path]:
    """A new folder, with the empty home in it."""
    folder = kept.resolve() / name if kept else Path(tempfile.mkdtemp(prefix="bellglass-bench-"))
    os.makedirs(folder / "home")
    os.environ["HOME"] = str(folder / "home")
    try:
        yield folder
    finally:
        if not kept:
            shutil.rmtree(folder)


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    bellglass = (arguments.measure or build).resolve() / "bellglass"
    rows: list[Row] = []
    notes = []
    status = 0
    for name in arguments.cases or USUAL:
        began = time.monotonic()
        try:
            with case_folder(arguments.keep, name) as folder:
                for row in CASES[name](Rig(build, bellglass, folder, arguments.quick)):
                    rows.append(row)
        except Skipped as reason:
            notes.append(f"Skipped in `{name}`: {reason}.")
        except Wrong as reason:
            notes.append(f"**Wrong** in `{name}`: {reason}")
            status = 1
        except Exception:  # The rows of the other cases have taken minutes, so they are kept.
            notes.append(f"**Failed** in `{name}`:\n\n```\n{traceback.format_exc()}```")
            status = 1
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)

    method = f"Medians of interleaved rounds, with the least and the most, on {machine()}."
    caveat = " These are quick runs, with less work than the goals are for." * arguments.quick
    print(*tables.tables(rows), *notes, method + caveat, sep="\n\n")
    return status


sys.exit(main())
