"""Plays across a veth pair between two network namespaces, while nftables loses packets and then cuts the link.

Usage: network.py FOLDER_OF_PROGRAMS

It makes both namespaces itself, and they end with it. No rule or address reaches the machine's own network.
"""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rig

SERVER, PLAYERS = "192.0.2.1", "192.0.2.2"
BOTS = 256


def shell(script: str) -> str:
    return subprocess.run(["sh", "-ec", script], check=True, text=True, stdout=subprocess.PIPE).stdout


@contextlib.contextmanager
def players_namespace() -> Iterator[list[str]]:
    """Gives the words that run a command in it."""
    with rig.running(["unshare", "--net", "sh", "-c", "echo; exec sleep infinity"], stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        holder.stdout.readline()
        enter = f"nsenter --target={holder.pid} --net"
        shell(f"""
            ip link set lo up
            ip link add wire type veth peer name wire netns {holder.pid}
            ip address add {SERVER}/24 dev wire
            ip link set wire up
            {enter} ip address add {PLAYERS}/24 dev wire
            {enter} ip link set wire up
        """)
        yield enter.split()


@contextlib.contextmanager
def dropping(percent: int, sides: list[list[str]], counts: list[int]) -> Iterator[None]:
    """Each side loses what arrives, so that a sender cannot tell. How many packets that was goes into `counts`."""
    rules = f"""table inet wire {{
        chain arriving {{
            type filter hook input priority 0
            iifname "wire" numgen random mod 100 <= {percent - 1} counter drop
        }}
    }}"""
    for side in sides:
        subprocess.run([*side, "nft", "-f", "-"], input=rules, text=True, check=True)
    yield
    for side in sides:
        listed = shell(f"{' '.join(side)} nft list table inet wire; {' '.join(side)} nft delete table inet wire")
        counts += map(int, re.findall(r"packets (\d+)", listed))


def main(programs: Path, folder: Path) -> None:
    verdicts = rig.Verdicts()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    shell(f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=arena \
        -addext subjectAltName=IP:{SERVER} -keyout '{key}' -out '{certificate}' 2>/dev/null""")
    # All the bots have one address, and a partition leaves their old connections open for a while.
    flags = [f"--bind={SERVER}", f"--tls-cert={certificate}", f"--tls-key={key}", "--source-connections=0"]
    with players_namespace() as players, rig.arena(programs, *flags) as server:
        idle = server.descriptors()

        def play(title: str, percent: int, sides: list[list[str]], seconds: int) -> dict[str, Any]:
            print(f"== {title}", flush=True)
            url, scenario = f"https://{SERVER}:{server.http_port}", Path(__file__).with_name("players.toml")
            with_key = {"MATCHWOOD_API_KEY": server.api_key}
            with rig.bots(programs, url, scenario, f"--ca-file={certificate}", within=players, env=with_key) as bots:

                def all_play() -> bool:
                    return server.metric("players") == BOTS

                verdicts.check(rig.wait_for(all_play, 30), f"{BOTS} bots are playing")
                time.sleep(2)
                counts: list[int] = []
                with dropping(percent, sides, counts):
                    time.sleep(seconds)
                healed = time.monotonic()
                verdicts.check(min(counts) > BOTS, f"nftables dropped {sum(counts)} packets")
                verdicts.check(rig.wait_for(all_play, 25), f"all play {time.monotonic() - healed:.1f} s after its end")
                time.sleep(6)
                report = bots.finish(verdicts, interrupt=True)
            verdicts.check(rig.wait_for(lambda: not server.metric("matches"), 45), "every seat was freed")
            return report

        both = [[], players]
        for title, percent, seconds in (("10% loss each way for 30 s", 10, 30), ("A partition of 2 s", 100, 2)):
            groups = play(title, percent, both, seconds)["groups"]
            lost = {name: group["clients"]["lost"] for name, group in groups.items()}
            verdicts.check(lost["native"] == 0, f"connections lost: {lost}")
        for title, sides in (
            ("A partition of 12 s", both),
            ("12 s in which only the server hears nothing", [[]]),
            ("12 s in which only the players hear nothing", [players]),
        ):
            clients = play(title, 100, sides, 12)["clients"]
            verdicts.check(clients["resumes"] >= BOTS and not clients["rejoins"], f"{clients['resumes']} seats resumed")

        rig.wait_for(lambda: server.descriptors() <= idle, 30)
        verdicts.check(server.descriptors() <= idle, f"{idle} descriptors before, {server.descriptors()} after")
        server.stop(verdicts)
    verdicts.exit()


if __name__ == "__main__":
    rig.enter_own_network()
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
