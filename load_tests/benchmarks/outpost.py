"""Runs a full outpost with 40 bots that predict, on a lossy link, and prints its figures.

Usage: outpost.py FOLDER_OF_PROGRAMS [SECONDS]
"""

import json
import subprocess
import sys
from pathlib import Path

from durability import compare, serve  # type: ignore[attr-defined]

SCENARIO = Path(__file__).resolve().parents[2] / "examples/outpost/load.toml"


def main(programs: Path, seconds: int = 60) -> None:
    with serve(programs, "outpost") as server:
        file = server.log.with_name("report.json")
        flags = [f"--url={server.url}", f"--duration={seconds}s", f"--json={file}"]
        bots = subprocess.run([programs / "outpost-load", SCENARIO, *flags], stderr=subprocess.DEVNULL)
        server_cpu = compare.cpu_seconds(server.process.pid)
        report = json.loads(file.read_text())
    print(f"Desyncs: {report['desyncs']} in {report['snapshots']['verified']} checksums")
    print(f"Down per client: {report['down_bytes_per_client_second']:.0f} B/s")
    print(f"Server CPU, start-up included: {server_cpu / seconds:.1%} of a core")
    sys.exit(bots.returncode)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
