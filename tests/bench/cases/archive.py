"""`calls`, `verify` and a start, in a large folder of the official filesystem server's traces."""
import random
import resource
from pathlib import Path
from typing import Iterator

import folders
from cases.filesystem import SERVER
from figures import Detail, Figure, Row, interleave
from rig import REPOSITORY, Command, Rig, expect, output_of, timed
from texts import encoded

CALLS = 20
FILES = 500
WANTED = "file-7.c"


def record(rig: Rig) -> Path:
    """Every fourth call writes a C file, and the others read one."""
    project = rig.subfolder("project")
    calls = []
    for number, source in enumerate(sorted(REPOSITORY.glob("common/*/*.c"))[:CALLS]):
        values = {"path": f"template-{number:02}.c"}
        (project / values["path"]).write_bytes(source.read_bytes())
        if number % 4 == 3:
            calls.append("write_file=" + encoded(values | {"content": source.read_text()}).decode())
        else:
            calls.append("read_text_file=" + encoded(values).decode())
    trace = rig.folder / "template.jsonl.zst"
    command: Command = [rig.bellglass, "call", "--allow-tool=*", f"--trace={trace}", *calls]
    output_of([*command, "--quiet", "--", "node", rig.packages / SERVER, "."], cwd=project)
    return trace


class Renamer:
    """Gives each copy files of its own, and counts the calls that get the wanted one."""

    def __init__(self) -> None:
        self.chance = random.Random(1)
        self.wanted = 0

    def __call__(self, body: bytes) -> bytes:
        for call, number in enumerate(self.chance.sample(range(FILES), CALLS)):
            body = body.replace(b"template-%02d.c" % call, b"file-%d.c" % number)
            self.wanted += f"file-{number}.c" == WANTED
        return body


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measured(command: Command, status: int = 0) -> tuple[float, float, bytes]:
    before = processor_seconds()
    seconds, output = timed(command, status)
    return seconds, processor_seconds() - before, output


def cost_rows(work: str, rounds: list[tuple[float, float, bytes]]) -> Iterator[Row]:
    elapsed, used, _ = zip(*rounds)
    yield Detail(f"{work}: elapsed", Figure(elapsed))
    yield Detail("The same: CPU", Figure(used))


def search_rows(rig: Rig, folder: Path, matches: int) -> Iterator[Row]:
    def search(*flags: str) -> list[tuple[float, float, bytes]]:
        return [measured([rig.bellglass, "calls", "--json", folder, *flags]) for _ in range(3)]

    ever = search("--path", WANTED)
    expect([output.count(b"\n") for *_, output in ever], [matches] * 3, "the calls that were found")
    yield from cost_rows("`calls DIR --path FILE`", ever)

    question = ["--path", WANTED, "--on", "last tuesday"]
    thorough = output_of([rig.bellglass, "calls", "--json", "--read-all", folder, *question])
    that_day = search(*question)
    expect({output for *_, output in that_day}, {thorough}, "that day's calls")
    yield from cost_rows("`calls DIR --path FILE --on 'last tuesday'`", that_day)

    none = search("--server=none")
    expect({output for *_, output in none}, {b""}, "the calls of a server that never ran")
    yield from cost_rows("`calls DIR --server none`", none)


def start_rows(rig: Rig, folder: Path) -> Iterator[Row]:
    def start(place: str) -> tuple[float, float, bytes]:
        return measured([rig.bellglass, "exec", "--no-workspace", place, "--", "true"])

    arms = {
        "without a ledger": lambda: start(f"--trace={rig.folder}/plain/t.jsonl.zst"),
        "in a new folder": lambda: start(f"--trace-dir={rig.folder}/new"),
        "in the large folder": lambda: start(f"--trace-dir={folder}"),
    }
    for name, rounds in interleave(rig.size(100, 10), arms).items():
        yield from cost_rows(f"`exec -- true` {name}", rounds)


def archive(rig: Rig) -> Iterator[Row]:
    count, renamer = rig.size(5_000, 500), Renamer()
    folder = folders.fill(rig.subfolder("traces"), record(rig), count, renamer)
    stored = sum(path.stat().st_size for path in folder.iterdir())
    yield Detail(f"A folder of {count:,} traces", Figure([stored], "B"))
    yield from search_rows(rig, folder, renamer.wanted)

    victim = random.Random(2).choice(sorted(folder.glob("*.zst")))
    victim.unlink()
    rounds = [measured([rig.bellglass, "verify", folder], status=3) for _ in range(3)]
    expect({f"missing: {victim}\n".encode() in output for *_, output in rounds}, {True}, "the loss")
    yield from cost_rows("`verify DIR` with one trace deleted", rounds)
    yield from start_rows(rig, folder)
