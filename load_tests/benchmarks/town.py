"""Plays the town as a real server on one core, with its bots on another, at a round trip of 80 ms.

Usage: town.py FOLDER_OF_PROGRAMS [CLIENTS]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from durability import compare, serve  # type: ignore[attr-defined]

SETTLE_SECONDS = 10
SECONDS = 20


def main(programs: Path, clients: int) -> None:
    os.sched_setaffinity(0, {0})
    os.environ["MATCHWOOD_WORKERS"] = "1"
    with serve(programs, "town") as server:
        report = server.log.with_name("report.json")
        command = [programs / "matchwood-load", f"--url={server.url}", "--match=town", f"--json={report}"]
        command += [f"--clients={clients}", "--verify=10%", "--rtt=80ms"]
        command += [f"--duration={SETTLE_SECONDS + SECONDS + 2}s"]
        with compare.pinned(1, command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as bots:
            server.await_count("connects_total", clients)
            time.sleep(SETTLE_SECONDS)
            before = compare.cpu_seconds(server.process.pid)
            time.sleep(SECONDS)
            share = (compare.cpu_seconds(server.process.pid) - before) / SECONDS
            interval = json.loads(server.ask("/v1/matches"))["matches"][0]["snapshot_interval"]
            bots.wait(60)
        figures = json.loads(report.read_text())
    print(f"{clients} players: {share:.0%} of the core, {60 / interval:.0f} snapshots a second,", end=" ")
    print(f"p99 gap {figures['snapshot_gap_ms']['p99']} ms, desyncs {figures['desyncs']}")
    if figures["degraded_matches"] or figures["bots"]["saturated"]:
        print("The server or the bots fell behind at times.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
