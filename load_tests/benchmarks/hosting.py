"""Runs the arena on loopback under matchwood-load, and prints its figures.

Usage: hosting.py FOLDER_OF_PROGRAMS
"""

import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

JOINS_PER_SECOND = 1000
JOINS = 12_000
CONNECTIONS = 16
STALLED = 50


@contextlib.contextmanager
def arena(programs: Path, folder: Path) -> Iterator[int]:
    """Gives the public port of a fresh server."""
    log = folder / "arena.log"
    command = [programs / "arena", "--udp-port=0", "--http-port=0", "--admin-port=0", f"--state={folder / 'state'}"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not (serving := re.search(r"http=\S+:(\d+) ", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            yield int(serving[1])
        finally:
            server.send_signal(signal.SIGINT)


def rush(port: int) -> None:
    """Asks for seats on a schedule, while other connections stall in the middle of a request."""
    start = time.monotonic()

    def ask(first: int) -> int:
        seated = 0
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for index in range(first, JOINS, CONNECTIONS):
                time.sleep(max(0, start + index / JOINS_PER_SECOND - time.monotonic()))
                connection.request("POST", "/v1/join", b'{"match": "arena"}')
                seated += "ticket" in json.load(connection.getresponse())
        return seated

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(CONNECTIONS) as pool:
        for _ in range(STALLED):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            stalled.sendall(b"POST /v1/join HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{")
        seated = sum(pool.map(ask, range(CONNECTIONS)))
    print(f"{seated} of {JOINS} joins got a ticket, in {time.monotonic() - start:.1f} s")


def load(programs: Path, flags: str, meanwhile: Callable[[int], None] | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, arena(programs, Path(folder)) as port:
        report = Path(folder) / "report.json"
        command = [programs / "matchwood-load", f"--url=http://127.0.0.1:{port}", f"--json={report}"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command + flags.split(), stdout=quiet, stderr=quiet):
            if meanwhile:
                time.sleep(0.5)
                meanwhile(port)
        return json.loads(report.read_text())


def main(programs: Path) -> None:
    bad = load(programs, "--clients=256 --duration=30s --rtt=100ms --jitter=20ms --loss=5%")
    print(f"Bad network: {bad['clients']['joined']} of 256 joined, {bad['desyncs']} desyncs")
    for rtt in ("0ms", "100ms"):
        down = load(programs, f"--clients=64 --duration=15s --rtt={rtt}")["down_bytes_per_client_second"]
        print(f"Down per client at {rtt}: {down:.0f} B/s")
    late = load(programs, "--clients=64 --duration=13s", rush)["tick_lateness_ms"]
    print(f"Tick lateness meanwhile: p99 {late['p99']} ms, max {late['max']} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
