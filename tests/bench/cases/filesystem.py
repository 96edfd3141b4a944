"""A real server at real work: the official filesystem server, reading source files."""
from typing import Iterator

import texts
from arms import Setup
from cases.messages import SIZE_GOALS, trace_size
from conversation import Script
from figures import Comparison, Figure, Goal, Row, interleave
from rig import Rig, expect

SERVER = "@modelcontextprotocol/server-filesystem/dist/index.js"
READS = 1000
LARGEST_FILE = 64 << 10


def reading_setup(rig: Rig, reads: int) -> Setup:
    files = [text for text in texts.documents(rig.packages) if len(text) <= LARGEST_FILE][:reads]
    project = rig.subfolder("project")
    script = Script()
    script.shake_hands()
    script.list_tools([])
    for number, text in enumerate(files):
        path = rig.subfolder(f"project/part-{number // 50}") / f"file-{number}.txt"
        path.write_text(text, "utf-8")
        script.call(b"read_text_file", texts.encoded({"path": str(path)}))
        script.end_turn()

    setup = Setup(rig, "project", script, ["node", rig.packages / SERVER, project])
    setup.conversation.learn_replies(setup.server, room=reads * LARGEST_FILE * 4)
    _, listed, *read = setup.conversation.results()
    expect([result["content"][0]["text"] for result in read], files, "the files that were read")
    setup.allow([tool["name"] for tool in listed["tools"]])
    return setup


def filesystem(rig: Rig) -> Iterator[Row]:
    setup = reading_setup(rig, READS)
    arms = {"": setup.bellglass(), "unconfined": setup.behind()}
    ours, peer = (
        Figure([times.to_last_reply() for times in rounds], name=name)
        for name, rounds in interleave(rig.size(15, 3), arms).items()
    )
    work = f"The official filesystem server: launch and {READS:,} reads"
    yield Comparison(work, ours, peer, Goal(1.25), Goal(1.1))
    yield trace_size("Size of that trace", setup.last_trace(), *SIZE_GOALS)
