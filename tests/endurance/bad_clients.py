"""Clients that misbehave, a bounded number of times, towards the server that the run started.

Each function returns whether the server did what docs/hosting.md says, and what was seen.
"""

import base64
import collections
import contextlib
import http.client
import json
import random
import socket
import time
from collections.abc import Iterator

from rig import Arena, Seen

JOIN_HEAD = b"POST /v1/join HTTP/1.1\r\nHost: a\r\n"


def connect(server: Arena) -> socket.socket:
    return socket.create_connection(("127.0.0.1", server.http_port), timeout=10)


def connect_as_stranger(server: Arena) -> socket.socket:
    return socket.create_connection(("127.0.0.1", server.http_port), 10, (server.stranger or "127.0.0.1", 0))


def joins(
    server: Arena, count: int, headers: dict[str, str] | None = None, **fields: object
) -> Iterator[tuple[int, str]]:
    """Gives the status and the ticket of each. Without `headers` they are the stranger's, through the proxy."""
    if headers is None:
        headers = {"X-Forwarded-For": server.stranger} if server.stranger else {}
    body = json.dumps({"match": "arena", "options": {"table": "apart from the bots"}} | fields).encode()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=10)) as connection:
        for _ in range(count):
            connection.request("POST", "/v1/join", body, headers)
            answer = connection.getresponse()
            yield answer.status, json.load(answer).get("ticket", "")


def connection_request(ticket: str) -> bytes:
    """The first datagram of a handshake."""
    token = base64.b64decode(ticket)
    return b"\0" + token[:21] + token[29:1085] + b"any salt"


def outlasting(feeds: dict[socket.socket, bytes], seconds: float) -> int:
    """Sends each socket its bytes twice a second, and counts those still open after that long."""
    deadline = time.monotonic() + seconds
    for each in feeds:
        each.setblocking(False)
    while feeds and time.monotonic() < deadline:
        time.sleep(0.5)
        for each, feed in list(feeds.items()):
            with contextlib.suppress(ConnectionError):
                each.send(feed)
                if each.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\1":  # established
                    continue
            del feeds[each]
            each.close()
    for each in feeds:
        each.close()
    return len(feeds)


def garbage(server: Arena) -> Seen:
    noise = random.Random(1)
    request = connection_request(next(joins(server, 1))[1])
    kinds = [noise.randbytes(noise.randrange(1500)) for _ in range(50)]
    kinds += [request[:60] + noise.randbytes(len(request) - 60) for _ in range(50)]  # each costs a decryption
    before, sent = server.metric("datagrams_dropped_total"), 300_000
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for _ in range(sent // len(kinds)):
            for datagram in kinds:
                udp.sendto(datagram, ("127.0.0.1", server.udp_port))
            time.sleep(0.002)
    for _ in range(2000):
        with connect_as_stranger(server) as tcp, contextlib.suppress(ConnectionError):
            tcp.sendall(noise.randbytes(2000))
    time.sleep(1)
    dropped = server.metric("datagrams_dropped_total") - before
    return dropped >= sent, f"{sent} datagrams and 2000 streams sent, {dropped:.0f} datagrams dropped"


def half_finished_handshakes(server: Arena) -> Seen:
    challenged = 0
    for _, ticket in joins(server, 5000):
        with socket.socket(type=socket.SOCK_DGRAM) as udp, contextlib.suppress(TimeoutError):
            if ticket:
                udp.settimeout(1)
                udp.sendto(connection_request(ticket), ("127.0.0.1", server.udp_port))
                challenged += udp.recv(1500)[0] % 16 == 2
    return (0 < challenged < 200 if server.stranger else challenged > 1000), f"{challenged} challenges left unanswered"


def joins_that_never_connect(server: Arena) -> Seen:
    statuses = collections.Counter(status for status, _ in joins(server, 20_000))
    if server.stranger:
        return statuses.keys() == {200, 429} and statuses[200] < 200, f"statuses {dict(statuses)}"
    return statuses[200] > 1000 and statuses.keys() <= {200, 503}, f"statuses {dict(statuses)}"


def large_matches_that_nobody_enters(server: Arena) -> Seen:
    statuses = collections.Counter(status for status, _ in joins(server, 2000, match="frontier", mode="create"))
    return statuses.keys() == {200, 429 if server.stranger else 503}, f"statuses {dict(statuses)}"


def idle_and_slow_http(server: Arena) -> Seen:
    beginnings = [
        (b"", b""),
        (JOIN_HEAD + b"X-Slow: ", b"a"),
        (JOIN_HEAD + b"Content-Length: 65000\r\n\r\n" + b" " * 60_000, b" "),
        (b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" * 20, b""),  # and reads no answer
    ]
    feeds = {}
    for index in range(5000):
        beginning, feed = beginnings[index % len(beginnings)]
        feeds[each := connect_as_stranger(server)] = feed
        with contextlib.suppress(ConnectionError):
            each.sendall(beginning)
    left = outlasting(feeds, 25)
    return left == 0, f"{left} of 5000 connections open after 25 s"


def idle_and_slow_websockets(server: Arena) -> Seen:
    mask = bytes(4)
    beginnings = [
        (b"", b""),
        (b"\x82\xfe\x04\x00" + mask, b"a"),  # a frame, byte by byte
        (b"\x02\x80" + mask, b"\x00\x80" + mask),  # a message of empty fragments, without end
        (b"", b"\x82\x80" + mask),  # keep-alives, from a client that never reads
    ]
    feeds = {}
    tickets = [ticket for status, ticket in joins(server, 600, transport="ws") if status == 200]
    for index, ticket in enumerate(tickets):
        beginning, feed = beginnings[index % len(beginnings)]
        each = connect(server)
        each.sendall(
            b"GET /v1/socket HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + base64.b64encode(bytes(16)) + b"\r\n"
            b"Sec-WebSocket-Protocol: matchwood, ticket." + ticket.encode() + b"\r\n\r\n"
        )
        if each.recv(12) == b"HTTP/1.1 101":
            each.sendall(beginning)
            feeds[each] = feed
    opened, left = len(feeds), outlasting(feeds, 15)
    return opened > (30 if server.stranger else 300) and left == 0, f"{left} of {opened} WebSockets open after 15 s"


def huge_and_deep_json(server: Arena) -> Seen:
    deep = b"[" * 30_000 + b"]" * 30_000
    bodies = [
        deep,
        b'{"match": "arena", "options": {"a": ' + deep + b"}}",
        b'{"a":' * 10_000 + b"1" + b"}" * 10_000,
        b'{"match": "arena", "party_size": 1' + b"0" * 60_000 + b"}",
        json.dumps({"match": "arena", "options": dict.fromkeys(map(str, range(5000)), 0)}).encode(),
    ]
    statuses: collections.Counter[int] = collections.Counter()
    key = {"Authorization": f"Bearer {server.api_key}"}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=10)) as connection:

        def post(path: str, body: bytes | Iterator[bytes], headers: dict[str, str]) -> None:
            connection.request("POST", path, body, key | headers)
            statuses[connection.getresponse().status] += 1
            connection.close()

        for path in ("/v1/join", "/v1/matches", "/v1/tickets"):
            for body in bodies * 40:
                post(path, body, {})
            post(path, b"", {"Content-Length": str(1 << 40)})
            post(path, (b"[" * 65_536 for _ in range(8192)), {})  # 512 MiB in chunks, of no stated length
    return statuses == {400: 600, 413: 6}, f"statuses {dict(statuses)}"
