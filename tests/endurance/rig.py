"""What the endurance runs share: an arena of their own, bots in it, and a list of verdicts."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB

Seen = tuple[bool, str]

# So that the blocks below end what they started.
signal.signal(signal.SIGTERM, signal.default_int_handler)


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def enter_own_network() -> None:
    """Starts this program again in a network namespace that ends with it, unless it is in that one."""
    # exec keeps the process id, so no inherited variable can pass for having been through unshare.
    if os.environ.get("UNSHARED_PROCESS") != str(os.getpid()):
        os.environ.update(UNSHARED_PROCESS=str(os.getpid()), PATH=os.environ["PATH"] + ":/usr/sbin")
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", *sys.orig_argv])


class Verdicts:
    def __init__(self) -> None:
        self.failed = 0

    def check(self, held: object, claim: str) -> None:
        print(f"{'ok    ' if held else 'FAILED'} {claim}", flush=True)
        self.failed += not held

    def exit(self) -> None:
        sys.exit(f"Checks that failed: {self.failed}" if self.failed else 0)


class Arena:
    """A running server. Its log is a pipe, which is read only while `reading` is set."""

    def __init__(self, programs: Path, process: "subprocess.Popen[str]", api_key: str) -> None:
        self.programs = programs
        self.process = process
        self.api_key = api_key
        self.stranger: str | None = None  # the bad clients' address, where the limits on a source apply
        self.log: list[str] = []
        self.reading = threading.Event()
        self.reading.set()
        assert process.stderr
        for line in process.stderr:
            self.log.append(line)
            if serving := re.search(r"http=\S+:(\d+) udp=\S+:(\d+) admin=\S+:(\d+) ", line):
                break
        else:
            sys.exit("The server did not start:\n" + "".join(self.log))
        self.http_port, self.udp_port, self.admin_port = map(int, serving.groups())
        self.url = f"http://127.0.0.1:{self.http_port}"
        threading.Thread(target=self._read_log, daemon=True).start()

    def _read_log(self) -> None:
        assert self.process.stderr
        for line in self.process.stderr:
            self.log.append(line)
            self.reading.wait()

    def memory(self, measure: str = "VmRSS") -> float:
        """In MiB."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{measure}:")[1].split()[0]) / 1024

    def forget_peak(self) -> None:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def cpu_share(self, seconds: float) -> float:
        """Of one core, over the next seconds."""

        def used() -> float:
            fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def metric(self, name: str, label: str = "") -> float:
        """The sum of a metric's series whose labels contain `label`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.admin_port}/metrics", timeout=10) as answer:
            series = re.findall(rf"^matchwood_{name}(\{{.*\}})? (\S+)$", answer.read().decode(), re.MULTILINE)
        if not series:
            sys.exit(f"The server has no metric matchwood_{name}")
        return sum(float(value) for labels, value in series if label in labels)

    def stop(self, verdicts: Verdicts) -> None:
        self.process.send_signal(signal.SIGINT)
        code = self.process.wait(30)
        verdicts.check(code == 0, f"the server stopped with exit code {code}")


@contextlib.contextmanager
def running(command: Sequence[object], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """A process that does not outlive the block, and that no MATCHWOOD_ variable of the caller's reaches."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MATCHWOOD_")}
    environment = inherited | {"no_proxy": "*"} | options.pop("env", {})
    process = subprocess.Popen(list(map(str, command)), text=True, env=environment, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def arena(programs: Path, *flags: str, env: dict[str, str] | None = None) -> Iterator[Arena]:
    """A fresh server on free ports, whose allocations fail past MEMORY_CAP."""
    ports = ["--udp-port=0", "--http-port=0", "--admin-port=0"]
    command = ["prlimit", f"--data={MEMORY_CAP}", programs / "arena", *ports, *flags]
    secrets = {name: os.urandom(16).hex() for name in ("MATCHWOOD_ADMIN_TOKEN", "MATCHWOOD_API_KEY")}
    with running(command, stderr=subprocess.PIPE, env=secrets | (env or {})) as process:
        server = Arena(programs, process, secrets["MATCHWOOD_API_KEY"])
        try:
            yield server
        finally:
            if process.poll():
                print("The server's last words:\n" + "".join(server.log[-30:]), file=sys.stderr)


class Bots:
    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        self.process = process
        self.folder = folder

    def finish(self, verdicts: Verdicts, interrupt: bool = False) -> dict[str, Any]:
        """Waits for the report, and checks what every run asks of it."""
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        self.process.wait()
        if not (self.folder / "report.json").exists():
            sys.exit("The bots did not run:\n" + (self.folder / "output").read_text())
        report: dict[str, Any] = json.loads((self.folder / "report.json").read_text())
        clients, verified = report["clients"], report["snapshots"]["verified"]
        verdicts.check(verified and not report["desyncs"], f"{report['desyncs']} desyncs in {verified} checksums")
        verdicts.check(
            clients["joined"] and not clients["failed"] and not clients["dropped"],
            f"{clients['joined']} bots joined, {clients['failed']} failed to, {clients['dropped']} lost their match",
        )
        if clients["failed"] or clients["dropped"]:
            print("       causes:", report["join_failures"], report["disconnects"])
        if (lag := report["bots"]["lag_ms"]["max"]) > 1000:
            print(f"       The bots themselves ran up to {lag} ms late: the machine is too busy for this run.")
        return report


@contextlib.contextmanager
def bots(
    programs: Path, url: str, *flags: object, within: Sequence[str] = (), env: dict[str, str] | None = None
) -> Iterator[Bots]:
    with tempfile.TemporaryDirectory() as name, open(f"{name}/output", "w") as output:
        command = [*within, programs / "matchwood-load", f"--url={url}", f"--json={name}/report.json", *flags]
        with running(command, stdout=output, stderr=output, env=env or {}) as process:
            yield Bots(process, Path(name))
