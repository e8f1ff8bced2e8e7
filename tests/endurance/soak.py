"""Churns players and matches in one server, and checks that nothing desyncs or grows.

Usage: soak.py FOLDER_OF_PROGRAMS [MINUTES]
"""

import statistics
import sys
import time
from pathlib import Path

import rig

ALLOWED_GROWTH = 1.05


def main(programs: Path, minutes: float) -> None:
    verdicts = rig.Verdicts()
    scenario = Path(__file__).with_name("soak.toml")
    memory: list[float] = []
    # A bot that is refused is not replaced, so a busy moment on the machine would lighten the rest of the run.
    with rig.arena(programs, "--max-load=1000") as server:
        idle = server.descriptors()
        with rig.bots(programs, server.url, scenario, f"--duration={minutes * 60:.0f}s") as bots:
            while bots.process.poll() is None:
                memory.append(server.memory())
                if len(memory) % 60 == 0:
                    held = f"{memory[-1]:.1f} MiB, {server.descriptors()} descriptors"
                    print(f"{len(memory) // 60:3} min: {server.metric('players'):.0f} players, {held}", flush=True)
                time.sleep(1)
            report = bots.finish(verdicts)

        closed, clients = server.metric("matches_closed_total"), report["clients"]
        verdicts.check(
            min(closed, clients["rejoins"], clients["resumes"]) > 10 * minutes,
            f"the churn was {closed:.0f} matches, {clients['rejoins']} rejoins and {clients['resumes']} resumes",
        )
        verdicts.check(not server.metric("matches_closed_total", "error"), "no match ended in an error")
        # The first third is for pools and the allocator to reach their working size.
        third = len(memory) // 3
        middle, last = statistics.median(memory[third : 2 * third]), statistics.median(memory[2 * third :])
        verdicts.check(last <= middle * ALLOWED_GROWTH, f"{middle:.1f} MiB in the second third, {last:.1f} in the last")
        rig.wait_for(lambda: server.descriptors() <= idle, 30)
        left = server.descriptors()
        verdicts.check(left <= idle, f"{idle} descriptors before, {left} after")
        verdicts.check(rig.wait_for(lambda: not server.metric("matches"), 60), "no match outlived its players' grace")
        server.stop(verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 30)
