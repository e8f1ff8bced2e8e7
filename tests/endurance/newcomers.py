"""Honest players who go on joining, from one address that has the default limits."""

import json
import threading
from collections.abc import Callable

import rig
from rig import Arena, Seen

PLAYERS = 2


def play_briefly(server: Arena) -> str | None:
    """Gives what went wrong, if anything."""
    with rig.bots(server.programs, server.url, f"--clients={PLAYERS}", "--duration=1s") as bots:
        bots.process.wait()
        if not (bots.folder / "report.json").exists():
            return (bots.folder / "output").read_text()
        report = json.loads((bots.folder / "report.json").read_text())
    return None if report["clients"]["joined"] == PLAYERS else f"not joined: {report['join_failures']}"


def throughout(hardship: Callable[[Arena], Seen], server: Arena) -> Seen:
    """The hardship's own verdict, which now also needs every newcomer to get in."""
    outcomes: list[str | None] = []
    over = threading.Event()

    def keep_joining() -> None:
        while not over.is_set():
            outcomes.append("did not finish")
            outcomes[-1] = play_briefly(server)

    thread = threading.Thread(target=keep_joining)
    thread.start()
    try:
        held, seen = hardship(server)
    finally:
        over.set()
        thread.join()
    faults = [outcome for outcome in outcomes if outcome is not None]
    joined = PLAYERS * (len(outcomes) - len(faults))
    return held and joined > 0 and not faults, "; ".join([seen, f"{joined} newcomers joined", *faults])
