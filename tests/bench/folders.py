"""A large folder of traces with its ledger, from copies of one that was really recorded."""
import ctypes
import hashlib
import json
import random
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Callable, Iterable, Iterator

import traces
from texts import encoded

DAYS = 100
USERS = ["ann", "bob", "eve"]
LINK = bytes.fromhex("502A4D1820000000")
ZSTD = ctypes.CDLL("libzstd.so.1")

Entry = dict[str, object]
Vary = Callable[[bytes], bytes]


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def chained(contents: Iterable[bytes]) -> bytes:
    data, digest = b"", bytes(32)
    for content in contents:
        room = ctypes.create_string_buffer(2 * len(content))
        sizes = [ctypes.c_size_t(len(room)), ctypes.c_size_t(len(content))]
        size = ZSTD.ZSTD_compress(room, sizes[0], content, sizes[1], 3)
        frame = ctypes.string_at(room, size)
        digest = hashlib.blake2b(digest + frame, digest_size=32).digest()
        data += frame + LINK + digest
    return data


def copies(folder: Path, template: Path, count: int, vary: Vary) -> Iterator[Entry]:
    """Writes the traces, and yields their ledger's entries."""
    first_line, body = b"".join(traces.pieces(template)).split(b"\n", 1)
    length = timedelta(milliseconds=json.loads(body.splitlines()[-1])["ns"] // 10**6)
    chance = random.Random(1)
    now = datetime.now(timezone.utc)
    yield {"type": "start", "format": 1}
    for number in range(count):
        start = now - timedelta(days=DAYS * (1 - number / count))
        name = stamp(start).translate(dict.fromkeys(b"-:.")) + f"-{chance.getrandbits(32):08x}"
        own = {"id": name, "time": stamp(start), "user": chance.choice(USERS)}
        data = chained([encoded(json.loads(first_line) | own) + b"\n", vary(body)])
        (folder / f"{name}.jsonl.zst").write_bytes(data)
        entry: Entry = {"time": stamp(start), "trace": f"{name}.jsonl.zst", "id": name}
        yield {"type": "open", **entry}
        seal = {"digest": f"blake2b256:{data[-32:].hex()}", "bytes": len(data)}
        times = {"first": stamp(start), "last": stamp(start + length)}
        yield {"type": "close", **entry, **seal, **times}


def fill(folder: Path, template: Path, count: int, vary: Vary = bytes) -> Path:
    """Spreads the copies over 100 days. Each has its own id and user, and what `vary` changes."""
    head = bytes(32)
    with open(folder / "bellglass-ledger.jsonl", "wb") as ledger:
        for entry in copies(folder, template, count, vary):
            text = encoded(entry)[:-1]
            head = hashlib.blake2b(head + text, digest_size=32).digest()
            ledger.write(text + b',"hash":"blake2b256:%s"}\n' % head.hex().encode())
    return folder
