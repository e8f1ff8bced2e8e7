"""Two network namespaces with a veth pair between them. Nothing in them reaches the machine's network."""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator

INTERFACE = "wire"
SERVER, PLAYERS = "192.0.2.1", "192.0.2.2"
# Joins come as if from a proxy, in plain HTTP as on loopback, and that one address has no limits.
SERVER_FLAGS = [f"--bind={SERVER}", f"--trusted-proxies={PLAYERS}", "--source-connections=0"]
CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextlib.contextmanager
def this_namespace() -> Iterator[int]:
    with open("/proc/self/ns/net") as space:
        yield space.fileno()


@contextlib.contextmanager
def pair() -> Iterator[list[str]]:
    """Puts this process on the server's side, and gives the words that run a command on the players'."""
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(this_namespace())
        check(LIBC.unshare(CLONE_NEWNET))
        stack.callback(lambda: check(LIBC.setns(home, CLONE_NEWNET)))
        players = f"/proc/{os.getpid()}/fd/{stack.enter_context(this_namespace())}"
        check(LIBC.unshare(CLONE_NEWNET))
        script = f"""
            ip link set lo up
            ip link add {INTERFACE} type veth peer name {INTERFACE} netns {players}
            ip address add {SERVER}/24 dev {INTERFACE}
            ip link set {INTERFACE} up
            nsenter --net={players} ip address add {PLAYERS}/24 dev {INTERFACE}
            nsenter --net={players} ip link set {INTERFACE} up
        """
        subprocess.run(["sh", "-ec", script], check=True)
        yield ["nsenter", f"--net={players}"]


def is_allowed() -> bool:
    with contextlib.suppress(PermissionError), pair():
        return True
    return False
