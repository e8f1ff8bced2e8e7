"""Runs one frontier match with 100 bots on a lossy link, and prints its figures.

Usage: frontier.py FOLDER_OF_PROGRAMS [SECONDS]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from hosting import arena


def children_cpu() -> float:
    """The CPU seconds of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(programs: Path, seconds: int = 30) -> None:
    flags = f"--match=frontier --clients=100 --rtt=100ms --loss=5% --duration={seconds}s".split()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "report.json"
        with arena(programs, Path(folder)) as port:
            command = [programs / "matchwood-load", f"--url=http://127.0.0.1:{port}", f"--json={file}"]
            subprocess.run(command + flags, check=True, stderr=subprocess.DEVNULL)
            bots_cpu = children_cpu()
        server_cpu = children_cpu() - bots_cpu
        report = json.loads(file.read_text())
    print(f"Entities in a bot's view: {report['entities_per_client']:.0f}")
    print(f"Desyncs: {report['desyncs']} in {report['snapshots']['verified']} checksums")
    print(f"Down per client: {report['down_bytes_per_client_second']:.0f} B/s")
    print(f"Server CPU, start-up included: {server_cpu / seconds:.0%} of a core")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
