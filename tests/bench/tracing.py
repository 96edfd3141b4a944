#!/usr/bin/env python3
"""Measures what each tracer costs, and how often it interrupts a call: tracing.py BUILD

It needs BUILD/fixtures/tracee. docs/tracing.md has the figures.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 7
OPENS = 50_000
CALLS = 5_000

# Python installs its handlers without SA_RESTART, and does not retry mkdir.
PYTHON = f"""
import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
interrupted = 0
for _ in range({OPENS}):
    try:
        os.mkdir("/tmp")
    except FileExistsError:
        pass
    except InterruptedError:
        interrupted += 1
signal.setitimer(signal.ITIMER_REAL, 0)
print(interrupted)
"""

# A trapped signal comes about once a millisecond while the shell opens a file.
SHELL = f"""
trap : USR1
/usr/bin/python3 -c "
import os, signal, time
open('/tmp/ready', 'w')
while True: os.kill($$, signal.SIGUSR1); time.sleep(0.001)" &
until test -e /tmp/ready; do :; done
i=0 failed=0
while [ $i -lt {OPENS} ]; do true </dev/null || failed=$((failed + 1)); i=$((i + 1)); done 2>&-
echo $failed
"""

# No trap: the only signals are those of its own children ending.
CHILDREN = f"""
i=0 failed=0
while [ $i -lt {CALLS} ]; do
    : &
    true </dev/null || failed=$((failed + 1))
    i=$((i + 1))
    [ $((i % 50)) != 0 ] || wait
done 2>&-
echo $failed
"""

REQUEST = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
SERVER = """while read -r _; do echo '{"jsonrpc":"2.0","id":1,"result":{}}'; done"""


def start(build, mode, tracer, command):
    options = ["--quiet", "--no-workspace", "--trace-dir", "traces", "--tracer", tracer]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        [f"{build}/bellglass", mode, *options, "--", *command], text=True, **pipes
    )


def exchange(child, line, stream):
    """Sends a line, and returns the microseconds until one comes back."""
    began = time.perf_counter()
    child.stdin.write(line)
    child.stdin.flush()
    if not stream.readline():
        sys.exit("bellglass ended early")
    return (time.perf_counter() - began) * 1e6


def open_microseconds(build, tracer):
    steps = f"getpid , await , repeat {OPENS} openat -100 =/usr/bin/env 0".split()
    child = start(build, "exec", tracer, [f"{build}/fixtures/tracee", *steps])
    child.stderr.readline()
    elapsed = exchange(child, "\n", child.stderr) + exchange(child, "", child.stderr)
    child.communicate()
    return elapsed / OPENS


def call_microseconds(build, tracer):
    child = start(build, "run", tracer, ["/bin/sh", "-c", SERVER])
    times = [exchange(child, REQUEST, child.stdout) for _ in range(CALLS)]
    child.communicate()
    return statistics.median(times)


def run_milliseconds(build, tracer):
    began = time.perf_counter()
    start(build, "exec", tracer, ["/bin/true"]).communicate()
    return (time.perf_counter() - began) * 1e3


def count_of(*command):
    return lambda build, tracer: int(start(build, "exec", tracer, command).communicate()[0])


MEASURES = {
    "open and close, µs": open_microseconds,
    "request and reply, µs": call_microseconds,
    "start and exit, ms": run_milliseconds,
    f"EINTR in {OPENS}, Python": count_of("/usr/bin/python3", "-c", PYTHON),
    f"EINTR in {OPENS}, dash with a trap": count_of("/bin/dash", "-c", SHELL),
    f"EINTR in {OPENS}, bash with a trap": count_of("/bin/bash", "-c", SHELL),
    f"EINTR in {CALLS}, dash with children": count_of("/bin/dash", "-c", CHILDREN),
}


def main():
    build = os.path.abspath(sys.argv[1])
    report = subprocess.run([f"{build}/bellglass", "doctor", "--json"], stdout=subprocess.PIPE)
    held = [check["name"] for check in json.loads(report.stdout)["checks"] if check["ok"]]
    tracers = ["none", "seccomp"] + (["bpf"] if "bpf-tracer" in held else [])
    print(f"{'median (least to most)':38}" + "".join(f"{tracer:26}" for tracer in tracers))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, measure in MEASURES.items():
            rounds = [[measure(build, tracer) for tracer in tracers] for _ in range(ROUNDS)]
            cells = [
                f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"
                for values in zip(*rounds)
            ]
            print(f"{name:38}" + "".join(f"{cell:26}" for cell in cells), flush=True)


main()
