#!/usr/bin/env python3
"""Measures `calls`, `verify` and a start in a large folder: archive.py BUILD [TRACES]

It records the official filesystem server once, and spreads copies of that trace over 100 days, each
with its own id, user and files. It needs BUILD/npm, from `make e2e`. docs/archive.md has figures.
"""
import ctypes
import datetime
import hashlib
import json
import os
import pathlib
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 3
STARTS = 100
DAYS = 100
CALLS = 20
FILES = 500
ZSTD = ctypes.CDLL("libzstd.so.1")


def record(build, root):
    project = root / "project"
    project.mkdir()
    sources = sorted(pathlib.Path(__file__).parents[2].glob("common/*/*.c"))
    calls = []
    for number, source in enumerate(sources[:CALLS]):
        name = f"template-{number:02}.c"
        (project / name).write_text(source.read_text())
        tool = "write_file" if number % 4 == 3 else "read_text_file"
        values = {"path": name} | ({"content": source.read_text()} if number % 4 == 3 else {})
        calls.append(f"{tool}={json.dumps(values)}")
    server = build / "npm/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
    trace = root / "template.jsonl.zst"
    command = [build / "bellglass", "call", "--allow-tool=*", f"--trace={trace}", *calls]
    subprocess.check_output([*command, "--quiet", "--", "node", server, "."], cwd=project)
    return subprocess.check_output(["zstd", "-dc", trace]).splitlines(keepends=True)


def stamp(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def chained(contents):
    data, digest = b"", bytes(32)
    for content in contents:
        room = ctypes.create_string_buffer(2 * len(content))
        sizes = [ctypes.c_size_t(len(room)), ctypes.c_size_t(len(content))]
        size = ZSTD.ZSTD_compress(room, sizes[0], content, sizes[1], 3)
        digest = hashlib.blake2b(digest + room.raw[:size], digest_size=32).digest()
        data += room.raw[:size] + bytes.fromhex("502A4D1820000000") + digest
    return data


def copies(folder, lines, count):
    """Writes the traces, and yields their ledger's entries."""
    chance = random.Random(1)
    now = datetime.datetime.now(datetime.timezone.utc)
    length = datetime.timedelta(milliseconds=json.loads(lines[-1])["ns"] // 10**6)
    yield {"type": "start", "format": 1}
    for number in range(count):
        start = now - datetime.timedelta(days=DAYS * (1 - number / count))
        name = stamp(start).translate(dict.fromkeys(b"-:.")) + f"-{chance.getrandbits(32):08x}"
        user = chance.choice(["ann", "bob", "eve"])
        header = json.loads(lines[0]) | {"id": name, "time": stamp(start), "user": user}
        body = b"".join(lines[1:])
        for call in range(CALLS):
            body = body.replace(b"template-%02d" % call, b"file-%d" % chance.randrange(FILES))
        data = chained([json.dumps(header).encode() + b"\n", body])
        (folder / f"{name}.jsonl.zst").write_bytes(data)
        entry = {"time": stamp(start), "trace": f"{name}.jsonl.zst", "id": name}
        yield {"type": "open"} | entry
        seal = {"digest": f"blake2b256:{data[-32:].hex()}", "bytes": len(data)}
        times = {"first": stamp(start), "last": stamp(start + length)}
        yield {"type": "close"} | entry | seal | times


def write_ledger(folder, entries):
    head = bytes(32)
    with open(folder / "bellglass-ledger.jsonl", "wb") as ledger:
        for entry in entries:
            text = json.dumps(entry, separators=(",", ":")).encode()[:-1]
            head = hashlib.blake2b(head + text, digest_size=32).digest()
            ledger.write(text + b',"hash":"blake2b256:%s"}\n' % head.hex().encode())


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label, command, rounds=ROUNDS, status=0):
    seconds = []
    before = processor_seconds()
    for _ in range(rounds):
        start = time.perf_counter()
        result = subprocess.run(command, capture_output=True, check=False)
        seconds.append(time.perf_counter() - start)
        assert result.returncode == status, result.stderr
    lines = result.stdout.count(b"\n")
    wall, used = statistics.median(seconds), (processor_seconds() - before) / rounds
    print(f"{wall * 1000:8.1f} ms, {used * 1000:8.1f} of CPU, {lines:3} lines: {label}", flush=True)
    return result.stdout.decode()


def main(build, count="5000"):
    build = pathlib.Path(build).resolve()
    bellglass = build / "bellglass"
    with tempfile.TemporaryDirectory() as scratch:
        root = pathlib.Path(scratch)
        os.environ["HOME"] = scratch
        folder = root / "traces"
        folder.mkdir()
        lines = record(build, root)
        write_ledger(folder, copies(folder, lines, int(count)))
        stored = sum(path.stat().st_size for path in folder.iterdir()) >> 20
        plain = sum(map(len, lines)) * int(count) >> 20
        print(f"{count} traces of {len(lines)} records: {stored} MiB, from {plain} MiB")
        os.sync()

        question = ["calls", folder, "--path", "file-7.c"]
        measure("one file, one day", [bellglass, *question, "--on", "last tuesday"])
        measure("one file, any time", [bellglass, *question], rounds=1)
        measure("a server that never ran", [bellglass, "calls", folder, "--server=none"])
        victim = random.Random(2).choice(sorted(folder.glob("*.zst")))
        victim.unlink()
        found = measure("verify, one deleted", [bellglass, "verify", folder], rounds=1, status=3)
        assert f"missing: {victim}\n" in found

        start = [bellglass, "exec", "--no-workspace"]
        for label, place in [
            ("no ledger", f"--trace={root}/plain/t.jsonl.zst"),
            ("a new folder", f"--trace-dir={root}/new"),
            ("the large folder", f"--trace-dir={folder}"),
        ]:
            measure(f"exec true, {label}", [*start, place, "--", "true"], rounds=STARTS)


if __name__ == "__main__":
    main(*sys.argv[1:])
