"""From a post to its crisis page, through `serve` and a signed webhook, under steady load."""

import asyncio
import re
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import quantiles

import msgspec
import psutil
from spacy.lang.en.stop_words import STOP_WORDS

from fortnight.bench.services import running, scratch_topic
from fortnight.processors.pseudonyms import Pseudonyms
from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event

POSTS_A_SECOND = 500
_POSTS_A_CRISIS = 50
_MEMBERS = 5_000
_CONNECTIONS = 500
_WARM_UP_SECONDS = 3
_LAST_PAGE_SECONDS = 60
_PLAIN_WORDS = sorted(word for word in STOP_WORDS if word.isalpha() and len(word) > 3)
_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")


def crisis_in_own_words(seed: int | str, crisis: str = "I am going to kill myself tonight.") -> str:
    """Posts that differ in 20 words or fewer may be taken for a raid, and share one page."""
    words = Random(seed).sample(_PLAIN_WORDS, 30)
    return f"{crisis} {' '.join(words).capitalize()}."


def post_to_page(
    texts: Sequence[str],
    long_texts: Sequence[str],
    brokers: str | None,
    folder: Path,
    seconds: int = 60,
) -> dict[str, float]:
    """Embedded, or through `brokers` and a worker that holds the store. Each post is a request.

    Every tenth is one of `long_texts`, if there are any.
    A post is timed from when it was due to be sent, so a server that falls behind hides nothing.
    """
    secret, texts = secrets.token_urlsafe(), list(texts)
    for place, text in zip(range(5, len(texts), 10), cycle(long_texts), strict=False):
        texts[place] = text
    with ExitStack() as stack:
        receiver = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings: dict[str, object] = {
            **dict.fromkeys(("secret", "api_token", "page_webhook_secret"), secret),
            "port": port,
            "page_on_call": f"http://127.0.0.1:{receiver.getsockname()[1]}/",
        }
        if brokers:
            _, names = stack.enter_context(scratch_topic(brokers))
            pages, _ = stack.enter_context(scratch_topic(brokers))
            settings |= names | {"page_topic": pages.settings.kafka_topic}
        processes = {
            name: psutil.Process(stack.enter_context(running(name, settings, folder)).pid)
            for name in (("worker", "serve") if brokers else ("serve",))
        }
        for process in processes.values():
            process.cpu_percent()
        figures = asyncio.run(_Load(port, secret, texts).measure(receiver, seconds))
        return figures | {f"{n}_cores": p.cpu_percent() / 100 for n, p in processes.items()}


class _Load:
    """HTTP on bare streams: a full client at this rate would take the CPU from what it measures."""

    def __init__(self, port: int, secret: str, texts: Sequence[str]) -> None:
        self._port, self._secret, self._texts = port, secret, texts
        self._pseudonyms = Pseudonyms(secret)
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self._room = asyncio.Semaphore(_CONNECTIONS)
        self._due: dict[str, float] = {}
        self._accepted: dict[str, float] = {}
        self._paged: dict[str, float] = {}

    async def measure(self, receiver: socket.socket, seconds: int) -> dict[str, float]:
        server = await asyncio.start_server(self._receive_pages, sock=receiver)
        started, posts = time.monotonic(), (_WARM_UP_SECONDS + seconds) * POSTS_A_SECOND
        async with asyncio.TaskGroup() as requests:
            for number in range(posts):
                due = started + number / POSTS_A_SECOND
                if number % 5 == 0:
                    await asyncio.sleep(due + 5 / POSTS_A_SECOND - time.monotonic())
                requests.create_task(self._post(number, due))
        rate = posts / (time.monotonic() - started)
        deadline = time.monotonic() + _LAST_PAGE_SECONDS
        while unpaged := self._due.keys() - self._paged.keys():
            if time.monotonic() > deadline:
                raise FortnightError(f"{len(unpaged)} of {len(self._due)} crises were not paged.")
            await asyncio.sleep(0.1)
        server.close()
        waits = [self._paged[member] - due for member, due in self._due.items()]
        after = [self._paged[member] - self._accepted[member] for member in self._due]
        return {
            "posts_a_second": rate,
            "crises": len(waits),
            "p50_seconds": quantiles(waits, n=100)[49],
            "p99_seconds": quantiles(waits, n=100)[98],
            "longest_seconds": max(waits),
            "p99_seconds_from_acceptance": quantiles(after, n=100)[98],
        }

    async def _post(self, number: int, due: float) -> None:
        author, text = f"member-{number % _MEMBERS}", self._texts[number % len(self._texts)]
        if is_crisis := number % _POSTS_A_CRISIS == 0:
            author, text = f"in-crisis-{number}", crisis_in_own_words(number)
        event = Event(id=str(number), author=author, created_at=datetime.now(UTC), text=text)
        await self._request(msgspec.json.encode(event))
        if is_crisis and number >= _WARM_UP_SECONDS * POSTS_A_SECOND:
            member = self._pseudonyms.member(author)
            self._due[member], self._accepted[member] = due, time.monotonic()

    async def _request(self, body: bytes) -> None:
        head = (
            f"POST /posts HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self._secret}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        async with self._room:
            while True:
                reader, writer = (
                    self._idle.pop()
                    if self._idle
                    else await asyncio.open_connection("127.0.0.1", self._port)
                )
                # The server closes connections that have been idle.
                with suppress(ConnectionError, asyncio.IncompleteReadError):
                    writer.write(head.encode() + body)
                    answer, _ = await _read_message(reader)
                    self._idle.append((reader, writer))
                    if answer.startswith(b"HTTP/1.1 200"):
                        return
                    await asyncio.sleep(0.1)

    async def _receive_pages(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                page = msgspec.json.decode((await _read_message(reader))[1])
                if page["kind"] == "crisis":
                    self._paged.setdefault(page["member"], time.monotonic())
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        writer.close()


async def _read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    length = _LENGTH.search(head)
    return head, await reader.readexactly(int(length[1]) if length else 0)
