"""The ways to put something between the client and a server."""
import os
import shutil
from pathlib import Path
from typing import Callable, Mapping, Sequence

import traces
from conversation import Conversation, Script, Times
from rig import SECRET, SECRET_NAME, Command, Rig, write_json

Arm = Callable[[], Times]


def schema(**properties: str) -> dict[str, object]:
    types = {name: {"type": kind} for name, kind in properties.items()}
    return {"type": "object", "properties": types, "required": list(properties)}


SCHEMAS = {
    "echo": schema(message="string"),
    "open": schema(path="string", times="integer"),
    "search": schema(query="string", limit="integer"),
    "get_item": schema(item="integer"),
}
TOOLS: list[dict[str, object]] = [
    {"name": name, "description": f"The benchmark's {name} tool.", "inputSchema": arguments}
    for name, arguments in SCHEMAS.items()
]
# Each tool is allowed by name, and its arguments are held to a rule.
ALLOWED: list[object] = [{"name": name, "arguments": rule} for name, rule in SCHEMAS.items()]


class Setup:
    """A script, the server that answers it, and their workspace."""

    def __init__(self, rig: Rig, name: str, script: Script, server: Command = ()) -> None:
        """The server is server.c, unless another is named."""
        self.rig = rig
        self.workspace = rig.subfolder(name)
        self.conversation = Conversation(rig, name, script, self.workspace)
        self.counts = {traces.CALL: script.calls, traces.REPLY: sum(script.turns[1::2])}
        self.traces = rig.subfolder(f"{name}.traces")
        self.policy = rig.folder / f"{name}.policy.json"
        self.allow(ALLOWED)
        self.server = list(server or [self.workspace / "server", self.workspace / "replies"])
        self.launcher: Command = []  # It starts whatever stands between client and server.
        if not server:
            shutil.copy(rig.tool("server"), self.workspace)
            (self.workspace / "replies").write_bytes(b"".join(script.on_file))
            self.counts[traces.MASKED] = 2
        os.environ[SECRET_NAME] = SECRET

    def allow(self, tools: Sequence[object]) -> None:
        write_json(self.policy, {"tools": tools, "workspace": str(self.workspace)})

    def behind(self, *wrapper: str | Path) -> Arm:
        return lambda: self.conversation.play([*self.launcher, *wrapper, *self.server])

    def relays(self, *pipes: str) -> dict[str, Arm]:
        relay = self.rig.tool("relay")
        return {
            f"relay ({loop}, {width} pipes)": self.behind(relay, loop, width)
            for loop in ["poll", "threads"]
            for width in pipes
        }

    def bubblewrap(self) -> Arm:
        """With bellglass's namespaces and like mounts, but no overlay, filter or Landlock."""
        words: list[str | Path] = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
        for path in map(Path, ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"]):
            if path.is_symlink():
                words += ["--symlink", path.readlink(), path]
            elif path.exists():
                words += ["--ro-bind", path, path]
        words += "--cap-drop ALL --proc /proc --dev /dev --tmpfs /tmp --dir /tmp/home".split()
        return self.behind(*words, "--bind", self.workspace, self.workspace, "--")

    def bellglass_command(self, *flags: str) -> Command:
        """With all that a user has: the sandbox, the tracer, a policy, a secret, and a trace."""
        options = [f"--policy={self.policy}", f"--secret={SECRET_NAME}", *flags]
        place = f"--trace-dir={self.traces}"
        return [self.rig.bellglass, "run", "--quiet", *options, place, "--", *self.server]

    def last_trace(self) -> Path:
        return max(self.traces.glob("*.jsonl.zst"))

    def forget_traces(self) -> None:
        shutil.rmtree(self.traces)
        self.traces.mkdir()

    def check_trace(self, counts: Mapping[bytes, int] = {}) -> None:
        traces.check(self.rig, self.last_trace(), {**self.counts, **counts})

    def bellglass(self, *flags: str, counts: Mapping[bytes, int] = {}) -> Arm:
        """`counts` says what else its trace must hold."""

        def arm() -> Times:
            times = self.conversation.play([*self.launcher, *self.bellglass_command(*flags)])
            self.check_trace(counts)
            return times

        return arm


def opened_script() -> Script:
    script = Script()
    script.begin(TOOLS)
    return script
