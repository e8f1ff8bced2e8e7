"""Compares the tick of a 10,000-entity match with and without dashboards open on it.

A dashboard here is the page's requests at the page's pace: a browser would compete with the server for cores.

Usage: dashboard.py FOLDER_OF_PROGRAMS
"""

import http.client
import json
import math
import os
import re
import secrets
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any

from hosting import arena

ADMIN_TOKEN = secrets.token_hex()
BOTS = 32
ROUNDS = 6
SECONDS = 3
DASHBOARDS = (0, 1, 10)
# Every other tick sends snapshots, so a median would fall between the two kinds.
SHARES = (0.25, 0.75, 0.99)
TIMES = ("tick_time", "tick_lateness", "request_time")


class Admin:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)

    def read(self, path: str) -> bytes:
        self.connection.request("GET", f"/v1/{path}", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            sys.exit(f"{path}: {body.decode()}")
        return body

    def get(self, path: str) -> Any:
        return json.loads(self.read(path))


def watch(port: int, match: str, until: float) -> None:
    """What a page asks twice a second while it follows an entity. The first three it asks half as often."""
    admin = Admin(port)
    paths = ["stats", "matches?limit=20", match, f"{match}/entities?limit=10", f"{match}/entities?id=9999"]
    paths += [f"{match}/map?offset={offset}" for offset in range(0, 10_000, 2048)]
    while (started := time.monotonic()) < until:
        for path in paths:
            admin.read(path)
        time.sleep(max(0, started + 0.5 - time.monotonic()))


def profile(port: int, match: str, until: float) -> None:
    """Beside those, a page always has the match measured."""
    admin = Admin(port)
    while time.monotonic() < until - 0.5:
        admin.read(f"{match}/profile")


def percentile(buckets: Counter[float], share: float) -> float:
    wanted = math.ceil(buckets.total() * share)
    for bound in sorted(+buckets):
        wanted -= buckets[bound]
        if wanted <= 0:
            return bound
    return 0


def compare(port: int) -> None:
    admin = Admin(port)
    deadline = time.monotonic() + 30
    while admin.get("stats")["players"] < BOTS:
        if time.monotonic() > deadline:
            sys.exit("the bots did not join")
        time.sleep(0.1)
    match = "matches/" + admin.get("matches")["matches"][0]["id"]

    # Turns alternate, so that a busy moment of the machine weighs on each case alike.
    times: dict[tuple[int, str], Counter[float]] = defaultdict(Counter)
    for dashboards in DASHBOARDS * ROUNDS:
        before, until = admin.get("stats"), time.monotonic() + SECONDS
        with ThreadPoolExecutor(2 * max(DASHBOARDS)) as pool:
            watchers = [pool.submit(ask, port, match, until) for ask in (watch, profile) * dashboards]
            time.sleep(SECONDS + 0.2)
            for watcher in watchers:
                watcher.result()
        after = admin.get("stats")
        for name in TIMES:
            times[dashboards, name].update(dict(after[name]["buckets"]))
            times[dashboards, name].subtract(dict(before[name]["buckets"]))

    print(f"{admin.get(match)['entities']} entities and {BOTS} bots; milliseconds as 25th / 75th / 99th percentile")
    print(f"{'dashboards':>10}", *(f"{name:>20}" for name in TIMES), "requests' share of the tick's thread")
    for dashboards in DASHBOARDS:
        measured = [times[dashboards, name] for name in TIMES]
        cells = [" / ".join(f"{percentile(each, share):.2f}" for share in SHARES) for each in measured]
        spent = sum(bound * count for bound, count in times[dashboards, "request_time"].items()) / 1000
        print(f"{dashboards:>10}", *(f"{cell:>20}" for cell in cells), f"{spent / (ROUNDS * SECONDS):.2%}")


def main() -> None:
    programs = Path(sys.argv[1])
    os.environ["MATCHWOOD_ADMIN_TOKEN"] = ADMIN_TOKEN
    with tempfile.TemporaryDirectory() as folder, arena(programs, Path(folder)) as port:
        admin_port = int(re.findall(r"admin=\S+:(\d+) ", Path(folder, "arena.log").read_text())[0])
        bots = [programs / "matchwood-load", f"--url=http://127.0.0.1:{port}", "--match=frontier"]
        bots += [f"--clients={BOTS}", "--duration=3m", "--verify=10%"]
        with Popen(bots, stdout=DEVNULL, stderr=DEVNULL) as load:
            try:
                compare(admin_port)
            finally:
                load.kill()


if __name__ == "__main__":
    main()
