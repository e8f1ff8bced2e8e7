"""Runs the arena on Matchwood, on Colyseus and on the bare floor, with the server on core 0 and the bots on core 1.

Usage: compare.py FOLDER_OF_PROGRAMS [FOLDER_OF_COLYSEUS] [udp] [xdp] [ws]

A server's CPU and memory are read from /proc, in the same way for both, once all bots have joined and settled.
"""

import contextlib
import json
import os
import re
import resource
import secrets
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

import veth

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
    core_ms: float = 0  # as cpu_ms, but all the time that the server's core was not idle
    bots_ms: float = 0  # as cpu_ms, for the bots
    inputs: float = 30  # that the server got from one client in a second
    direct: float = 0  # the share of datagrams that went through AF_XDP

    @property
    def did_all_work(self) -> bool:
        return self.complete and self.inputs > 29 and not self.degraded and self.ticks_per_second >= 59

    @property
    def holds(self) -> bool:
        return self.did_all_work and self.lateness_p99_ms < TICK_MS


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


def idle_seconds() -> float:
    fields = Path("/proc/stat").read_text().splitlines()[1].split()
    return (int(fields[4]) + int(fields[5])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()


def watch(pid: int, clients: int, idle_bytes: int, sample: Callable[[], dict[str, float]]) -> tuple[Run, list[dict[str, float]]]:
    """Measures a loaded server, with a sample from before and after. "ticks" must count those since the start."""
    time.sleep(SETTLE_SECONDS)
    before, cpu, idle, start = sample(), cpu_seconds(pid), idle_seconds(), time.monotonic()
    time.sleep(SECONDS)
    after, cpu, idle, seconds = sample(), cpu_seconds(pid) - cpu, idle_seconds() - idle, time.monotonic() - start
    run = Run(clients, 1000 * cpu / seconds / clients, 0, (after["ticks"] - before["ticks"]) / seconds)
    run.core_ms = 1000 * (1 - idle / seconds) / clients
    run.match_bytes = (resident_bytes(pid) - idle_bytes) / (clients / SEATS)
    return run, [before, after]


def metrics(admin: str) -> dict[str, float]:
    with urllib.request.urlopen(f"{admin}/metrics", timeout=30) as reply:
        found = re.findall(r'^matchwood_(\w+?)(?:_total)?(?:{direction="(\w+)"})? (\S+)$', reply.read().decode(), re.MULTILINE)
    return {f"{name} {direction}".strip(): float(value) for name, direction, value in found}


def matchwood(programs: Path, clients: int, transport: str, journals: bool = True) -> Run:
    """Besides udp and ws on loopback, the transport can be UDP over a veth pair: veth with sockets, or xdp."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        log, report = Path(folder) / "log", Path(folder) / "report.json"
        output = stack.enter_context(log.open("w"))
        command = [programs / "arena", "--workers=1", "--udp-port=0", "--http-port=0", "--admin-port=0"]
        command.append(f"--state={Path(folder) / 'state' if journals else 'off'}")
        options, within = {"stdout": output, "stderr": output}, []
        if transport in ("veth", "xdp"):
            within = stack.enter_context(veth.pair())
            command += veth.SERVER_FLAGS + [f"--xdp-interface={veth.INTERFACE}"] * (transport == "xdp")
            # The key lifts the limits on one source, which loopback does not have.
            options["env"] = {**os.environ, "MATCHWOOD_API_KEY": secrets.token_hex(16)}
        server = stack.enter_context(pinned(0, command, **options))
        while not (urls := re.search(r"http=(\S+) .* admin=(\S+) ", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        idle = resident_bytes(server.pid)
        command = [*within, programs / "matchwood-load", f"--url={urls[1]}", "--match=arena", f"--clients={clients}"]
        command += [f"--duration={SETTLE_SECONDS + SECONDS + 1}s", "--verify=10%", f"--transport={'ws' if transport == 'ws' else 'udp'}"]
        bots = stack.enter_context(pinned(1, [*command, f"--json={report}"], **options))
        # A full server refuses joins, and then the count stops short.
        players, patience = 0.0, time.monotonic() + 10
        while players < clients and time.monotonic() < patience and bots.poll() is None:
            time.sleep(0.25)
            if (now := metrics(urls[2])["players"]) > players:
                players, patience = now, time.monotonic() + 2
        run, samples = watch(server.pid, max(1, int(players)), idle, lambda: {**metrics(urls[2]), "bots": cpu_seconds(bots.pid), "time": time.monotonic()})
        run.complete = bots.wait(120) == 0 and all(sample["players"] == clients for sample in samples)
        figures = json.loads(report.read_text())
    gained = {name: samples[1][name] - samples[0][name] for name in samples[0]}
    run.bots_ms = 1000 * gained["bots"] / gained["time"] / run.clients
    if transport != "ws":
        run.inputs = gained["udp_datagrams received"] / gained["time"] / run.clients
    if transport == "xdp":
        run.direct = min(gained[f"xdp_datagrams {way}"] / gained[f"udp_datagrams {way}"] for way in ("sent", "received"))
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


def show(name: str, run: Run) -> None:
    notes = f"{run.match_bytes / 1000:6.0f} kB a match {run.down:6.0f} B/s down, core {run.core_ms:.3f} ms" if run.down else ""
    notes += f", bots {run.bots_ms:.3f} ms" if run.bots_ms else ""
    notes += f", {run.direct:.0%} by AF_XDP" if run.direct else ""
    notes += f", only {run.inputs:.1f} inputs a second" if run.inputs <= 29 else ""
    print(
        f"{name:22} {run.clients:5} clients {run.cpu_ms:6.3f} ms CPU {run.ticks_per_second:5.1f} ticks/s "
        f"p99 {run.lateness_p99_ms:6.1f} ms late {'holds' if run.holds else 'DEGRADES' if run.degraded else 'FAILS'} {notes}",
        flush=True,
    )


def judge(name: str, clients: int, measure: Callable[[int], Run]) -> Run:
    """A size holds if most of its runs do. Gives the run that decided it."""
    verdicts: list[bool] = []
    while True:
        run = measure(clients)
        show(name, run)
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


def prepare() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    os.sched_setaffinity(0, {1})


def main(programs: Path, peer: Path | None, transports: list[str]) -> None:
    prepare()
    held = {}
    if "udp" in transports:
        udp = climb("Matchwood, UDP", [1024, 1536, 2048, 2560, 3072, 3584, 4096, 4608, 5120, 6144], lambda n: matchwood(programs, n, "udp"))
        held["Matchwood, UDP"] = udp[-1]
        held["The floor"] = climb("Floor", [2048, 3072, 4096, 5120, 6144, 8192], lambda n: floor(programs, n, udp[-1]))[-1]
    if "xdp" in transports and veth.is_allowed():
        held["Matchwood, AF_XDP"] = climb("Matchwood, AF_XDP", [2048, 2560, 3072, 3584, 4096, 4608, 5120, 6144], lambda n: matchwood(programs, n, "xdp"))[-1]
    elif "xdp" in transports:
        print("AF_XDP is left out: it takes root.")
    if "ws" in transports:
        held["Matchwood, WebSocket"] = climb("Matchwood, WebSocket", [1024, 1536, 2048, 2560], lambda n: matchwood(programs, n, "ws"))[-1]
    if "ws" in transports and peer:
        held["Colyseus"] = climb("Colyseus", [256, 384, 512, 768, 1024, 1536], lambda n: colyseus(peer, n))[-1]
    print("\nClients on one core")
    for name, run in held.items():
        print(f"{name:22} {run.clients if run.holds else 'not even the first size'}")


if __name__ == "__main__":
    known = ["udp", "xdp", "ws"]
    folders = [Path(word).resolve() for word in sys.argv[1:] if word not in known]
    main(folders[0], folders[1] if len(folders) > 1 else None, [word for word in sys.argv if word in known] or known)
