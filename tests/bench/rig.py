"""What every case works with: the programs under test, and a folder of its own."""
import contextlib
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Iterator, Sequence, TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
SECRET_NAME = "BENCH_TOKEN"
SECRET = "tok-5f2c9a71d0b84e36a1c7e9b3"

Command = Sequence[str | Path]
T = TypeVar("T")


class Wrong(Exception):
    """An answer is wrong, so its time means nothing."""


class Skipped(Exception):
    """A case cannot run here."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise Wrong(f"{what}: found {found!r:.300}, and wanted {wanted!r:.300}")


def output_of(command: Command, status: int = 0, cwd: Path | None = None) -> bytes:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=cwd)
    if result.returncode != status:
        said = (result.stderr or result.stdout)[-2000:].decode(errors="replace")
        raise Wrong(f"{' '.join(map(str, command))} exited with {result.returncode}: {said}")
    return result.stdout


def timed(command: Command, status: int = 0, cwd: Path | None = None) -> tuple[float, bytes]:
    """The seconds from a command's start to its exit, and what it printed."""
    began = time.perf_counter()
    output = output_of(command, status, cwd)
    return time.perf_counter() - began, output


@contextlib.contextmanager
def running(command: Command) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Gives a command's stdin and stdout. Afterwards it must end well."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        yield process.stdin, process.stdout
    expect(process.returncode, 0, f"the status of {command[0]}")


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Keeps what is started meanwhile on one core. It can also decorate a function.

    In a VM, waking an idle core can take far longer than the work that it is woken for.
    """
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def write_json(path: Path, value: Any) -> Path:
    path.write_text(json.dumps(value, indent=1))
    return path


@dataclass(frozen=True)
class Rig:
    build: Path
    bellglass: Path
    folder: Path
    quick: bool

    @property
    def packages(self) -> Path:
        return self.build / "npm/node_modules"

    def tool(self, name: str) -> Path:
        return self.build / "bench" / name

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def subfolder(self, name: str) -> Path:
        os.makedirs(self.folder / name, exist_ok=True)
        return self.folder / name

    def tracers(self) -> list[str]:
        """Those that can run here."""
        report = subprocess.run([self.bellglass, "doctor", "--json"], capture_output=True).stdout
        held = [check["name"] for check in json.loads(report)["checks"] if check["ok"]]
        return ["seccomp", "bpf"] if "bpf-tracer" in held else ["seccomp"]
