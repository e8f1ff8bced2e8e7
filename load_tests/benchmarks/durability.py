"""Kills, restarts and relieves a real arena under load, and prices its journal.

Usage: durability.py FOLDER_OF_PROGRAMS [SECONDS_OF_PLAY_BEFORE_THE_OLD_RUNS]
"""

import contextlib
import json
import os
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "peers"))
import compare  # noqa: E402

TOKEN = "the-benchmark's-own-token"
YOUNG_SECONDS = 10
RUNS = 7


class Server:
    """A game that comes back on the same ports and state folder."""

    def __init__(self, programs: Path, folder: Path, game: str = "arena") -> None:
        self.command = [str(programs / game), f"--state={folder / 'state'}"]
        self.log = folder / "log"
        self.ports = ["--http-port=0", "--udp-port=0", "--admin-port=0"]
        self.start()

    def start(self) -> None:
        keys = {"MATCHWOOD_ADMIN_TOKEN": TOKEN, "MATCHWOOD_API_KEY": TOKEN + "-as-key"}
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                self.command + self.ports, stdout=output, stderr=output, env=os.environ | keys
            )
        while not (found := re.search(r"http=\S+:(\d+) udp=\S+:(\d+) admin=\S+:(\d+)", self.log.read_text())):
            if self.process.poll() is not None:
                sys.exit(self.log.read_text())
            time.sleep(0.005)
        self.ports = [f"--http-port={found[1]}", f"--udp-port={found[2]}", f"--admin-port={found[3]}"]
        self.url, self.admin = (f"http://127.0.0.1:{port}" for port in (found[1], found[3]))

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.wait(60)

    def ask(self, path: str, body: object = None) -> str:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.admin + path, data, {"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.urlopen(request, timeout=120) as reply:
            return str(reply.read().decode())

    def matches(self) -> set[str]:
        return {match["id"] for match in json.loads(self.ask("/v1/matches?limit=1000"))["matches"]}

    def await_count(self, name: str, count: int) -> None:
        deadline = time.monotonic() + 60
        while float(re.findall(rf"^matchwood_{name} (\S+)$", self.ask("/metrics"), re.MULTILINE)[0]) < count:
            if time.monotonic() > deadline:
                sys.exit(f"{name} never reached {count}:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)


@contextlib.contextmanager
def serve(programs: Path, game: str = "arena") -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(programs, Path(folder), game)
        try:
            yield server
        finally:
            server.stop(signal.SIGKILL)


def play(programs: Path, match: str, clients: int, age: float, upset: Callable[[Server], str]) -> None:
    """Calls `upset` once the bots have played for `age` seconds. They must keep their matches."""
    with serve(programs) as server:
        report = server.log.with_name("report.json")
        command = [str(programs / "matchwood-load"), f"--url={server.url}", f"--match={match}"]
        command += [f"--clients={clients}", f"--duration={age + 15}s", f"--json={report}", "--verify=10%"]
        command += [f"--threshold={name}>=0" for name in ("clients.lost", "stalls", "server.unanswered")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as bots:
            server.await_count("connects_total", clients)
            time.sleep(age)
            outcome = upset(server)
            output, _ = bots.communicate()
        if bots.returncode != 0:
            sys.exit(f"{outcome}\n{output[-4000:]}")
        figures: dict[str, Any] = json.loads(report.read_text())
    print(f"{clients} bots in {match}, after {age:.0f} s: {outcome}.", end=" ")
    print(f"Longest gap {figures['snapshot_gap_ms']['max']} ms, desyncs {figures['desyncs']}", flush=True)


def restart(how: signal.Signals, clients: int) -> Callable[[Server], str]:
    def upset(server: Server) -> str:
        before, began = server.matches(), time.monotonic()
        server.stop(how)
        server.start()
        server.await_count("matches_restored_total", len(before))
        restored = time.monotonic() - began
        server.await_count("resumes_total", clients)
        back = time.monotonic() - began
        if server.matches() != before:
            sys.exit("The matches are not those from before")
        return f"{how.name}, {len(before)} matches back in {restored:.2f} s and all players in {back:.2f} s"

    return upset


def move_to(other: Server) -> Callable[[Server], str]:
    def upset(server: Server) -> str:
        moves = [server.ask(f"/v1/matches/{match}/move", {"to": other.url}) for match in server.matches()]
        longest = max(json.loads(move)["paused_ms"] for move in moves)
        return f"{len(moves)} moved, and stood still for at most {longest} ms"

    return upset


def price_journal(programs: Path) -> None:
    def cpu_ms(journals: bool) -> float:
        return float(compare.matchwood(programs, 1024, "udp", journals).cpu_ms)

    pairs = [(cpu_ms(False), cpu_ms(True)) for _ in range(RUNS)]
    off, on = (statistics.median(side) for side in zip(*pairs))
    extras = sorted(100 * (kept / bare - 1) for bare, kept in pairs)
    print(f"CPU for a client-second: {off:.3f} ms without the journal, {on:.3f} ms with it.", end=" ")
    print(f"Pair by pair it adds {statistics.median(extras):.1f}% ({extras[0]:.1f} to {extras[-1]:.1f})")


def main(programs: Path, old: float) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for how, age in ((signal.SIGKILL, YOUNG_SECONDS), (signal.SIGUSR2, YOUNG_SECONDS), (signal.SIGKILL, old)):
        play(programs, "arena", 1000, age, restart(how, 1000))
    play(programs, "duel", 100, old, restart(signal.SIGKILL, 100))
    for match, clients in (("arena", 64), ("frontier", 100), ("duel", 8)):
        with serve(programs) as other:
            play(programs, match, clients, YOUNG_SECONDS, move_to(other))
    price_journal(programs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 300)
