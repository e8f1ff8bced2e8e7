"""Compares a bot's CPU with the server's for the same client, in the arena over UDP, with a core for each.

Usage: bots.py FOLDER_OF_PROGRAMS [CLIENTS]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from durability import compare, serve  # type: ignore[attr-defined]

JOINS_A_SECOND = 500  # the default
SETTLE_SECONDS = 2
SECONDS = 5


def main(programs: Path, clients: int) -> None:
    os.sched_setaffinity(0, {0})
    os.environ["MATCHWOOD_WORKERS"] = "1"
    with serve(programs) as server:
        report = server.log.with_name("report.json")
        command = [programs / "matchwood-load", f"--url={server.url}", "--match=arena", f"--json={report}"]
        command += [f"--clients={clients}", "--verify=10%", f"--duration={SETTLE_SECONDS + SECONDS + 2}s"]
        with compare.pinned(1, command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as bots:
            time.sleep(clients / JOINS_A_SECOND + SETTLE_SECONDS)
            before = {pid: compare.cpu_seconds(pid) for pid in (server.process.pid, bots.pid)}
            time.sleep(SECONDS)
            served, played = (1000 * (compare.cpu_seconds(pid) - cpu) for pid, cpu in before.items())
            bots.wait(60)
        figures = json.loads(report.read_text())
    spent = SECONDS * clients
    print(f"CPU for a client-second: server {served / spent:.3f} ms, bots {played / spent:.3f} ms")
    print(f"Bots against the server: {played / served:.2f} (target: at most 1)")
    if not figures["passed"] or figures["degraded_matches"] or figures["bots"]["saturated"]:
        print("The server or the bots fell behind, so this is no fair figure.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1024)
