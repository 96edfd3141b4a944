"""Real text: the sources and manuals of the pinned npm packages, so the same on every machine."""
import functools
import json
import random
from pathlib import Path
from typing import Iterator

SUFFIXES = {".js", ".mjs", ".ts", ".md"}
MINIFIED_LINE = 200
# No frame of a trace, and no window of `zstd -3`, holds more.
COMPRESSOR_REACH = 16 << 20


@functools.cache
def documents(packages: Path) -> list[str]:
    """Each text once, and shuffled, since a package often has near copies side by side."""
    paths = sorted(path for path in packages.rglob("*") if path.suffix in SUFFIXES)
    texts = dict.fromkeys(path.read_text("utf-8", "replace") for path in paths if path.is_file())
    kept = [text for text in texts if len(text) < MINIFIED_LINE * text.count("\n")]
    random.Random(1).shuffle(kept)
    return kept


def passages(packages: Path, size: int) -> Iterator[str]:
    """Endless texts of `size` bytes. What comes round again is out of the compressor's reach."""
    corpus = "".join(documents(packages)).encode()
    if len(corpus) < COMPRESSOR_REACH + size:
        raise ValueError(f"{packages} has too little text")
    ring, start = corpus + corpus[:size], 0
    while True:
        yield ring[start : start + size].decode(errors="ignore")
        start = (start + size) % len(corpus)


@functools.cache
def phrases(packages: Path) -> list[str]:
    """Lines of 20 to 80 characters, each once."""
    lines = (line.strip() for text in documents(packages) for line in text.split("\n"))
    return list(dict.fromkeys(line for line in lines if 20 <= len(line) <= 80))


def encoded(value: object) -> bytes:
    """As JavaScript's JSON.stringify would write it."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()
