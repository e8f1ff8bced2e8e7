"""Compares the CPU for an arena client: over sockets, AF_XDP and WebSocket, on the floor and on Colyseus.

They take turns, and each ratio is within one round, so a machine whose speed drifts is fair to all.
"""

import argparse
import contextlib
import statistics
from collections.abc import Callable
from pathlib import Path

import compare
import veth
from compare import Run

Round = dict[str, Run]
# Its cost for each client falls as it fills, so the cheaper of these counts, even if it does not hold.
COLYSEUS_SIZES = (384, 512)


def play_round(options: argparse.Namespace, with_xdp: bool) -> Round:
    runs: Round = {}

    def keep(name: str, run: Run) -> None:
        compare.show(name, run)
        if name not in runs or run.cpu_ms < runs[name].cpu_ms:
            runs[name] = run

    keep("UDP", compare.matchwood(options.programs, options.udp, "udp"))
    keep("Floor", compare.floor(options.programs, options.udp, runs["UDP"]))
    if with_xdp:
        keep("AF_XDP", compare.matchwood(options.programs, options.xdp, "xdp"))
    for clients in COLYSEUS_SIZES if options.colyseus else ():
        keep("Colyseus", compare.colyseus(options.colyseus.resolve(), clients))
    keep("WebSocket", compare.matchwood(options.programs, options.ws, "ws"))
    return runs


def summarize(rounds: list[Round]) -> None:
    def line(title: str, figure: Callable[[Round], float]) -> None:
        with contextlib.suppress(KeyError):  # a server that was left out
            figures = [figure(runs) for runs in rounds]
            spread = f"({min(figures):.3f} to {max(figures):.3f})"
            print(f"{title:48} {statistics.median(figures):8.3f} {spread}")

    def cpu(ours: str, theirs: str) -> Callable[[Round], float]:
        return lambda runs: runs[ours].cpu_ms / runs[theirs].cpu_ms

    print()
    for name in rounds[0]:
        line(f"{name}: ms of CPU for a client-second", lambda runs: runs[name].cpu_ms)
        if name != "Floor":
            line(f"{name}: ms of its core's busy time", lambda runs: runs[name].core_ms)
            line(f"{name}: kB for a match", lambda runs: runs[name].match_bytes / 1000)
            line(f"{name}: kB/s down", lambda runs: runs[name].down / 1000)
    print()
    line("UDP against the floor", cpu("UDP", "Floor"))
    line("UDP against Colyseus", cpu("UDP", "Colyseus"))
    line(
        "AF_XDP against Colyseus, by the core's busy time",
        lambda runs: runs["AF_XDP"].core_ms / runs["Colyseus"].core_ms,
    )
    line("WebSocket against Colyseus", cpu("WebSocket", "Colyseus"))
    line("Bots against the server", lambda runs: runs["UDP"].bots_ms / runs["UDP"].cpu_ms)
    for name in ("UDP", "AF_XDP", "WebSocket"):
        if any(name in runs and not runs[name].did_all_work for runs in rounds):
            print(f"{name} or its bots fell behind, so those are no fair figures. Try fewer clients.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=lambda text: Path(text).resolve())
    parser.add_argument("colyseus", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=3)
    for name, clients in (("udp", 2048), ("xdp", 2048), ("ws", 1024)):
        parser.add_argument(f"--{name}", type=int, default=clients, metavar="CLIENTS")
    options = parser.parse_args()
    compare.prepare()
    with_xdp = veth.is_allowed()
    if not with_xdp:
        print("AF_XDP is left out: it takes root.")
    summarize([play_round(options, with_xdp) for _ in range(options.rounds)])


if __name__ == "__main__":
    main()
