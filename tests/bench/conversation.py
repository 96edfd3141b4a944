"""Scripts of requests, played by client.c, with every reply compared."""
import itertools
import json
import random
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import SECRET, Command, Rig, expect, output_of
from texts import encoded

VERSION = "2025-11-25"
HELLO = {
    "protocolVersion": VERSION,
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1.0.0"},
}
WELCOME = {
    "protocolVersion": VERSION,
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "minimal", "version": "1.0.0"},
}
INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n'
SPARE_ROOM = 1 << 16


class Script:
    """Requests in turns. For server.c, also the replies, and those that it keeps on file."""

    def __init__(self) -> None:
        self.requests: list[bytes] = []
        self.turns = array("Q")
        self.on_file: list[bytes] = []
        self.replies: list[bytes] = []
        self.calls = 0
        self.opening_turns = 0
        self._last_id = 0
        self._unsent = 0

    def _send(self, line: bytes) -> None:
        self.requests.append(line)
        self._unsent += len(line)

    def request(self, method: bytes, params: bytes) -> None:
        self._last_id += 1
        form = b'{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}\n'
        self._send(form % (self._last_id, method, params))

    def call(self, tool: bytes, arguments: bytes) -> None:
        self.calls += 1
        self.request(b"tools/call", b'{"name":"%s","arguments":%s}' % (tool, arguments))

    def await_result(self, result: bytes) -> None:
        self.replies.append(b'{"jsonrpc":"2.0","id":%d,"result":%s}\n' % (self._last_id, result))

    def give_result(self, result: bytes) -> None:
        self.await_result(result)
        self.on_file.append(self.replies[-1])

    def shuffle_replies(self, count: int) -> None:
        """Has the last ones come in another order than their requests."""
        shuffled = random.Random(1).sample(self.replies[-count:], count)
        self.replies[-count:] = self.on_file[-count:] = shuffled

    def end_turn(self, replies: int = 1) -> None:
        self.turns.extend([self._unsent, replies])
        self._unsent = 0

    def echo(self, message: str) -> None:
        string = encoded(message)
        self.call(b"echo", b'{"message":%s}' % string)
        self.await_result(b'{"content":[{"type":"text","text":%s}]}' % string)
        self.end_turn()

    def shake_hands(self) -> None:
        self.request(b"initialize", encoded(HELLO))
        self.give_result(encoded(WELCOME))
        self.end_turn()
        self._send(INITIALIZED)

    def list_tools(self, tools: list[dict[str, object]]) -> None:
        self.request(b"tools/list", b"{}")
        self.give_result(encoded({"tools": tools}))
        self.end_turn()

    def begin(self, tools: list[dict[str, object]]) -> None:
        """Opens as a client does, and sends the secret, so that its masking can be checked."""
        self.shake_hands()
        self.list_tools(tools)
        self.echo(f"The token is {SECRET}.")
        self.opening_turns = len(self.turns) // 2


@dataclass(frozen=True)
class Times:
    """Nanoseconds: of the start, of the end of each turn, and of the exit."""

    stamps: "array[int]"
    opening_turns: int

    def between(self, first: int, last: int) -> float:
        return (self.stamps[last] - self.stamps[first]) / 1e9

    def to_first_reply(self) -> float:
        return self.between(0, 1)

    def to_last_reply(self) -> float:
        return self.between(0, -2)

    def to_exit(self) -> float:
        return self.between(0, -1)

    def after_opening(self) -> float:
        """Up to the exit, so that work that was put off counts too."""
        return self.between(self.opening_turns, -1)

    def round_trips(self) -> list[float]:
        ends = self.stamps[self.opening_turns : -1]
        return [(end - start) / 1e9 for start, end in itertools.pairwise(ends)]


class Conversation:
    """A script that is on disk, ready to be played in a workspace."""

    def __init__(self, rig: Rig, name: str, script: Script, workspace: Path) -> None:
        files = [rig.folder / f"{name}.requests", rig.folder / f"{name}.turns"]
        files[0].write_bytes(b"".join(script.requests))
        files[1].write_bytes(script.turns.tobytes())
        self.workspace = workspace
        self.replies = b"".join(script.replies)
        self._client = [rig.tool("client"), *files]
        self._opening_turns = script.opening_turns
        self._stamps_size = 8 * (len(script.turns) // 2 + 2)

    def command(self, server: Command, room: int = SPARE_ROOM) -> Command:
        return [*self._client, str(len(self.replies) + room), *server]

    def learn_replies(self, server: Command, room: int) -> None:
        """For a server other than server.c: what it says now is what it must say from now on."""
        output = output_of(self.command(server, room), cwd=self.workspace)
        self.replies = output[self._stamps_size :]

    def results(self) -> list[Any]:
        return [json.loads(line)["result"] for line in self.replies.splitlines()]

    def checked(self, output: bytes) -> Times:
        """Takes what the client printed."""
        replies = output[self._stamps_size :]
        if replies != self.replies:
            for pair in itertools.zip_longest(replies.split(b"\n"), self.replies.split(b"\n")):
                expect(*pair, "a reply")
        return Times(array("q", output[: self._stamps_size]), self._opening_turns)

    def play(self, server: Command) -> Times:
        return self.checked(output_of(self.command(server), cwd=self.workspace))
