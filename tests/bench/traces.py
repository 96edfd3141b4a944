"""Checks that a trace is whole, and holds what happened."""
from pathlib import Path
from typing import Iterator, Mapping

from rig import SECRET, SECRET_NAME, Rig, expect, output_of, running

CALL = b'"method":"tools/call"'
REPLY = b'"from":"server","to":"client"'
GAP = b'"type":"gap"'
MASKED = f"The token is [masked:{SECRET_NAME}].".encode()


def pieces(trace: Path) -> Iterator[bytes]:
    """The trace's text, as `zstd` reads it, in pieces of whole lines."""
    with running(["zstd", "-dc", trace]) as (_, text):
        while piece := text.read(1 << 20):
            yield piece + text.readline()


def check(rig: Rig, trace: Path, counts: Mapping[bytes, int]) -> None:
    """Each text must occur as often as `counts` says. No event is lost, and no secret stored."""
    output_of([rig.bellglass, "verify", trace])
    wanted = {**counts, GAP: 0, SECRET.encode(): 0}
    found = dict.fromkeys(wanted, 0)
    for piece in pieces(trace):
        for text in found:
            found[text] += piece.count(text)
    expect(found, wanted, f"the counts in {trace}")
