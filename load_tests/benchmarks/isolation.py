"""Times the snapshots of four arena matches, with and without a fifth that stalls for 100 ms once a second.

Usage: isolation.py BUILD_FOLDER
"""

import contextlib
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

SECONDS = 10
TARGET_MS = 50


@contextlib.contextmanager
def serve(build: Path, folder: Path, workers: int) -> Iterator[str]:
    """Gives the URL of a fresh server."""
    log = folder / "server.log"
    flags = f"--udp-port=0 --http-port=0 --admin-port=0 --workers={workers}".split()
    command = [str(build / "tests/bin/fragile-server"), *flags, f"--state={folder / 'state'}"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not (serving := re.search(r"http=(\S+) ", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            yield serving[1]
        finally:
            server.send_signal(signal.SIGINT)


def gaps(build: Path, workers: int, fifth: str) -> tuple[float, float]:
    """The p99 snapshot gap of the four matches, and that of the fifth, which is of the type given."""
    with tempfile.TemporaryDirectory() as name, serve(build, Path(name), workers) as url:
        scenario, report = Path(name) / "scenario.toml", Path(name) / "report.json"
        scenario.write_text(f"""format = 1
            [[groups]]
            name = "four"
            match = "arena"
            weight = 32
            [[groups]]
            name = "fifth"
            match = "{fifth}"
            weight = 1""")
        flags = [f"--url={url}", f"--json={report}", "--clients=66", f"--duration={SECONDS}s"]
        run = subprocess.run([build / "bin/matchwood-load", scenario, *flags], capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(run.stdout + run.stderr)
        groups = json.loads(report.read_text())["groups"]
        return groups["four"]["snapshot_gap_ms"]["p99"], groups["fifth"]["snapshot_gap_ms"]["p99"]


def main(build: Path) -> None:
    for workers in (1, 2):
        calm, _ = gaps(build, workers, "fragile")
        beside, own = gaps(build, workers, "hitching")
        print(f"Workers: {workers}. The others' p99 snapshot gap is {calm} ms without the stall")
        print(f"  and {beside} ms with it (target: at most {TARGET_MS}). The stalling match's is {own} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
