"""Puts one server through bad input and a bad environment, while 256 honest bots play in it.

Usage: hardships.py FOLDER_OF_PROGRAMS [limited|unlimited] [NAME...]

It runs twice unless told which: with no limits on the bad clients, and with the default limits on their address,
while newcomers go on joining. For that address it makes a network namespace, which ends with it.
"""

import contextlib
import email.utils
import functools
import glob
import http.client
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bad_clients
import newcomers
import rig
from rig import Arena, Seen

BOTS = 256
STRANGER = "192.0.2.1"
SLACK_MIB = 16  # hash tables keep their largest size, and a page that is partly in use stays


def admits_a_newcomer(server: Arena) -> bool:
    return next(bad_clients.joins(server, 1, {}))[0] == 200


def no_descriptors_left(server: Arena) -> Seen:
    pid, limit = server.process.pid, server.descriptors() + 100
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    usual = server.cpu_share(3)
    with contextlib.ExitStack() as stack:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, before[1]))
        for _ in range(500):
            stack.enter_context(bad_clients.connect(server))
        time.sleep(1)
        answers = server.metric("players") == BOTS

        resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, before[1]))  # as if the game had taken the rest
        stack.enter_context(bad_clients.connect(server))
        stack.enter_context(socket.create_connection(("127.0.0.1", server.admin_port)))
        share = server.cpu_share(3)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, before)
    spins = share > usual + 0.25
    return answers and not spins, f"with none at all, {share:.0%} of a core against {usual:.0%}"


def blocked_log(server: Arena) -> Seen:
    server.reading.clear()
    unlimited = {"Authorization": f"Bearer {server.api_key}"}
    for _ in bad_clients.joins(server, 8000, unlimited):  # each is a line when its seat expires
        pass
    overflowed = rig.wait_for(lambda: server.metric("log_lines_dropped_total"), 20)
    lines = len(server.log)
    server.reading.set()
    resumed = rig.wait_for(lambda: len(server.log) > lines + 1000, 5)
    return overflowed and resumed, f"{server.metric('log_lines_dropped_total'):.0f} lines dropped"


def wall_clock_jumps(offset_file: Path, server: Arena) -> Seen:
    def offset_in_days() -> int:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=10)) as connection:
            connection.request("GET", "/v1/status")
            date = email.utils.parsedate_to_datetime(connection.getresponse().headers["Date"])
        return round((date.timestamp() - time.time()) / 86_400)

    held = True
    for days in (400, -400, 0):
        offset_file.with_suffix(".new").write_text(f"{days:+}d\n")
        offset_file.with_suffix(".new").replace(offset_file)
        held &= rig.wait_for(lambda: offset_in_days() == days, 5)
        with rig.bots(server.programs, server.url, "--clients=2", "--duration=3s") as later:
            held &= later.process.wait() == 0
    return held, "400 days ahead, 400 behind and back, with new bots playing after each"


def stopped_for_two_seconds(server: Arena) -> Seen:
    before = server.metric("ticks_skipped_total")
    server.process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    server.process.send_signal(signal.SIGCONT)
    time.sleep(6)  # longer than a connection's timeout
    skipped = server.metric("ticks_skipped_total") - before
    return skipped > 100, f"{skipped:.0f} ticks skipped"


def own_wall_clock(offset_file: Path) -> dict[str, str]:
    """The environment in which a process, and no other, has its date moved by what the file says."""
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not libraries:
        sys.exit("libfaketime is not installed.")
    offset_file.write_text("+0d\n")
    return {
        "LD_PRELOAD": libraries[0],
        "FAKETIME_TIMESTAMP_FILE": str(offset_file),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    }


def endure(server: Arena, name: str, hardship: Callable[[Arena], Seen], level: float, verdicts: rig.Verdicts) -> None:
    descriptors = server.descriptors()
    server.forget_peak()
    # Without a descriptor, no server can take a connection.
    joinable = server.stranger and hardship is not no_descriptors_left
    held, seen = newcomers.throughout(hardship, server) if joinable else hardship(server)
    verdicts.check(held, f"{name}: {seen}")

    def settled() -> bool:
        return not server.metric("held_seats") and server.memory() <= level + SLACK_MIB

    back = rig.wait_for(lambda: settled() and server.descriptors() <= descriptors, 60)
    players = server.metric("players")
    verdicts.check(
        back and players == BOTS and admits_a_newcomer(server),
        f"  then {players:.0f} players, {server.descriptors()} descriptors, "
        f"{server.memory():.0f} MiB after a peak of {server.memory('VmHWM'):.0f}",
    )


def run(programs: Path, names: list[str], offset_file: Path, limited: bool, verdicts: rig.Verdicts) -> None:
    hardships: dict[str, Callable[[Arena], Seen]] = {
        "garbage": bad_clients.garbage,
        "handshakes": bad_clients.half_finished_handshakes,
        "joins": bad_clients.joins_that_never_connect,
        "matches": bad_clients.large_matches_that_nobody_enters,
        "http": bad_clients.idle_and_slow_http,
        "websockets": bad_clients.idle_and_slow_websockets,
        "json": bad_clients.huge_and_deep_json,
        "descriptors": no_descriptors_left,
        "log": blocked_log,
        "clock": functools.partial(wall_clock_jumps, offset_file),
        "stop": stopped_for_two_seconds,
    }
    if unknown := set(names) - hardships.keys():
        sys.exit(f"No hardship is called '{unknown.pop()}'. There are: {' '.join(hardships)}")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("With the default limits on a source:" if limited else "With no limits on a source:", flush=True)
    flags = ["--log-level=debug", *(["--trusted-proxies=127.0.0.1"] if limited else [])]
    scenario = Path(__file__).with_name("players.toml")
    with (
        rig.arena(programs, *flags, env=own_wall_clock(offset_file)) as server,
        rig.bots(programs, server.url, scenario, env={"MATCHWOOD_API_KEY": server.api_key}) as bots,
    ):
        server.stranger = STRANGER if limited else None
        verdicts.check(rig.wait_for(lambda: server.metric("players") == BOTS, 20), f"{BOTS} bots are playing")
        time.sleep(5)
        level = server.memory()
        print(f"       The server has {level:.0f} MiB and {server.descriptors()} descriptors.")
        for name in names or hardships:
            endure(server, name, hardships[name], level, verdicts)
        report = bots.finish(verdicts, interrupt=True)
        lost, gap = report["clients"]["lost"], report["snapshot_gap_ms"]["max"]
        verdicts.check(lost == 0, f"{lost} bots lost a connection; the longest wait for a snapshot was {gap} ms")
        server.stop(verdicts)


def main(programs: Path, words: list[str], offset_file: Path) -> None:
    subprocess.run(["sh", "-ec", f"ip link set lo up; ip address add {STRANGER}/32 dev lo"], check=True)
    both = ["unlimited", "limited"]
    verdicts = rig.Verdicts()
    for which in [word for word in both if word in words] or both:
        run(programs, [word for word in words if word not in both], offset_file, which == "limited", verdicts)
    verdicts.exit()


if __name__ == "__main__":
    rig.enter_own_network()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:], Path(folder) / "clock")
