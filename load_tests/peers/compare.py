"""Runs the arena on Matchwood, on Colyseus and on the bare floor, with the server on core 0 and the bots on core 1.

Usage: compare.py FOLDER_OF_PROGRAMS [FOLDER_OF_COLYSEUS]

A server's CPU and memory are read from /proc, in the same way for both, once all bots have joined and settled.
"""

import contextlib
import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETTLE_SECONDS = 3
SECONDS = 6
MAJORITY = 2  # of three runs
SEATS = 16
TICK_MS = 1000 / 60


@dataclass
class Run:
    clients: int
    cpu_ms: float  # for one client, in one second
    lateness_p99_ms: float
    ticks_per_second: float = 60
    match_bytes: float = 0  # resident
    down: float = 0  # bytes a second to one client
    up: float = 0
    complete: bool = True  # every client joined, stayed and was heard
    degraded: bool = False  # a match sent fewer snapshots or ran slower

    @property
    def holds(self) -> bool:
        return self.complete and not self.degraded and self.ticks_per_second >= 59 and self.lateness_p99_ms < TICK_MS


@contextlib.contextmanager
def pinned(core: int, command: list[Any], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(["taskset", "-c", str(core), *map(str, command)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()


def watch(pid: int, clients: int, idle_bytes: int, sample: Callable[[], dict[str, float]]) -> tuple[Run, list[dict[str, float]]]:
    """Measures a loaded server, with a sample from before and after. "ticks" must count those since the start."""
    time.sleep(SETTLE_SECONDS)
    before, cpu, start = sample(), cpu_seconds(pid), time.monotonic()
    time.sleep(SECONDS)
    after, cpu, seconds = sample(), cpu_seconds(pid) - cpu, time.monotonic() - start
    run = Run(clients, 1000 * cpu / seconds / clients, 0, (after["ticks"] - before["ticks"]) / seconds)
    run.match_bytes = (resident_bytes(pid) - idle_bytes) / (clients / SEATS)
    return run, [before, after]


def metrics(admin: str) -> dict[str, float]:
    with urllib.request.urlopen(f"{admin}/metrics", timeout=30) as reply:
        found = re.findall(r"^matchwood_(players|ticks)(?:_total)? (\S+)$", reply.read().decode(), re.MULTILINE)
    return {name: float(value) for name, value in found}


def matchwood(programs: Path, clients: int, transport: str, journals: bool = True) -> Run:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        log, report = Path(folder) / "log", Path(folder) / "report.json"
        output = stack.enter_context(log.open("w"))
        command = [programs / "arena", "--workers=1", "--udp-port=0", "--http-port=0", "--admin-port=0"]
        command.append(f"--state={Path(folder) / 'state' if journals else 'off'}")
        server = stack.enter_context(pinned(0, command, stdout=output, stderr=output))
        while not (urls := re.search(r"http=(\S+) .* admin=(\S+) ", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        idle = resident_bytes(server.pid)
        command = [programs / "matchwood-load", f"--url={urls[1]}", "--match=arena", f"--clients={clients}"]
        command += [f"--duration={SETTLE_SECONDS + SECONDS + 1}s", "--verify=10%", f"--transport={transport}"]
        bots = stack.enter_context(pinned(1, [*command, f"--json={report}"], stdout=output, stderr=output))
        # A full server refuses joins, and then the count stops short.
        players, patience = 0.0, time.monotonic() + 10
        while players < clients and time.monotonic() < patience and bots.poll() is None:
            time.sleep(0.25)
            if (now := metrics(urls[2])["players"]) > players:
                players, patience = now, time.monotonic() + 2
        run, samples = watch(server.pid, max(1, int(players)), idle, lambda: metrics(urls[2]))
        run.complete = bots.wait(120) == 0 and all(sample["players"] == clients for sample in samples)
        figures = json.loads(report.read_text())
    run.lateness_p99_ms = figures["tick_lateness_ms"]["p99"]
    run.degraded = figures["degraded_matches"] != 0
    run.down, run.up = figures["down_bytes_per_client_second"], figures["up_bytes_per_client_second"]
    return run


def ask(process: "subprocess.Popen[str]") -> dict[str, float]:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def colyseus(folder: Path, clients: int) -> Run:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    node = folder / "node/bin/node"
    options = {"cwd": folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with pinned(0, [node, "server.js", port], env={**os.environ, "NODE_ENV": "production"}, **options) as server:
        ask(server)
        idle = resident_bytes(server.pid)
        with pinned(1, [node, "bots.js", port, clients], **options) as bots:
            ask(bots)
            ticks = 0.0

            def sample() -> dict[str, float]:
                nonlocal ticks
                answer = ask(server)
                ticks += answer["ticks"]
                return {**answer, **ask(bots), "ticks": ticks}

            run, (_, after) = watch(server.pid, clients, idle, sample)
            server.kill()
    run.lateness_p99_ms, run.down = after["lateness_p99_ms"], after["bytes"] / SECONDS / clients
    return run


def floor(programs: Path, clients: int, like: Run) -> Run:
    command = [programs / "floor-bench", clients, SECONDS, round(like.up / 30), round(like.down / 30)]
    figures = json.loads(subprocess.check_output(list(map(str, command))))
    return Run(clients, figures["cpu_ms"], figures["lateness_p99_ms"], complete=figures["inputs_per_client_second"] > 29)


def judge(name: str, clients: int, measure: Callable[[int], Run]) -> Run:
    """A size holds if most of its runs do. Gives the run that decided it."""
    verdicts: list[bool] = []
    while True:
        run = measure(clients)
        memory = f"{run.match_bytes / 1000:6.0f} kB a match {run.down:6.0f} B/s down" if run.down else ""
        print(
            f"{name:22} {run.clients:5} clients {run.cpu_ms:6.3f} ms CPU {run.ticks_per_second:5.1f} ticks/s "
            f"p99 {run.lateness_p99_ms:6.1f} ms late {'holds' if run.holds else 'DEGRADES' if run.degraded else 'FAILS'} {memory}",
            flush=True,
        )
        verdicts.append(run.holds)
        if verdicts.count(run.holds) == MAJORITY:
            return run


def climb(name: str, sizes: list[int], measure: Callable[[int], Run]) -> list[Run]:
    """Tries each size until one does not hold. Gives the runs that held, or else the first size's."""
    runs: list[Run] = []
    for clients in sizes:
        run = judge(name, clients, measure)
        if not run.holds:
            return runs or [run]
        runs.append(run)
    return runs


def main(programs: Path, peer: Path | None) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    udp = climb("Matchwood, UDP", [400, 1024, 1536, 2048, 2560, 3072, 3584, 4096, 4608, 5120, 6144], lambda n: matchwood(programs, n, "udp"))
    best = udp[-1]
    bare = climb("Floor", sorted({best.clients, 3072, 4096, 5120, 6144, 8192}), lambda n: floor(programs, n, best))
    same = next((run for run in bare if run.clients == best.clients), bare[-1])
    sockets = climb("Matchwood, WebSocket", [256, 512, 1024, 1536, 2048], lambda n: matchwood(programs, n, "ws"))[-1]

    print(f"\nClients on one core: {best.clients} (target: 4096 or more; the floor holds {bare[-1].clients})")
    print(f"CPU against the floor: {best.cpu_ms / same.cpu_ms:.2f} (target: at most 1.7)")
    print(f"CPU against {udp[0].clients} clients: {best.cpu_ms / udp[0].cpu_ms:.2f} (target: at most 1)")
    print(f"Down per client: {best.down:.0f} B/s (target: at most 5200)\n")
    if peer:
        # Its cost for each client falls as it fills, so 512 counts even if it does not hold.
        runs = climb("Colyseus", [256, 384], lambda n: colyseus(peer, n))
        runs += climb("Colyseus", [512, 768, 1024, 1536], lambda n: colyseus(peer, n))
        theirs = min(runs, key=lambda run: run.cpu_ms)
        print(f"\nCPU against Colyseus: {best.cpu_ms / theirs.cpu_ms:.2f} (target: at most 0.25)")
        print(f"The same over WebSocket: {sockets.cpu_ms / theirs.cpu_ms:.2f}")
        print(f"Memory against Colyseus: {best.match_bytes / theirs.match_bytes:.2f} (target: at most 0.25)")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve() if len(sys.argv) > 2 else None)
