"""The routes that take posts. Each answers only once what it took is safely stored."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial

import msgspec
from pydantic import BaseModel, Field, SecretStr
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fortnight.schemas.errors import FortnightError
from fortnight.schemas.events import Event, Reading, Rejected, Skipped, event_json_schema
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.sources.http.group_commit import GroupCommit
from fortnight.streams.sources.http.webhooks import BadSignature
from fortnight.streams.sources.live.source import Dropped
from fortnight.streams.sources.records import read_body

logger = logging.getLogger(__name__)

BodyReader = Callable[[Mapping[str, str], bytes], list[Reading]]

_SMALL_BODY = 20_000
_BODIES_HELD = 8  # Of the largest size: past this much in flight, senders are told to wait.
_BODY_SECONDS = 60
_REJECTED_LISTED = 100


class IntakeSettings(BaseModel):
    api_token: SecretStr | None = Field(default=None, min_length=8)
    max_body_bytes: int = Field(default=10_000_000, gt=0)
    max_requests_per_second: int = Field(default=2_000, gt=0)


class Fault(msgspec.Struct):
    place: str
    reason: str


class Receipt(msgspec.Struct):
    """What became of a body's records. `errors` lists the first hundred that were rejected."""

    accepted: int
    skipped: int
    rejected: int
    errors: list[Fault]


class _Refusal(Exception):
    def __init__(self, status: int, reason: str, **headers: str) -> None:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.response = JSONResponse({"error": reason}, status, headers)


class Intake:
    def __init__(self, installation: Installation, settings: IntakeSettings, token: str) -> None:
        self._installation = installation
        self._settings = settings
        self._token = token.encode()
        self._commits = GroupCommit(installation)
        # Not `limits`, whose in-memory store starts a thread every 10 ms and stalls the loop.
        self._second = 0
        self._requests: Counter[tuple[str, str]] = Counter()
        # By route, so that unsigned bodies sent to a webhook cannot crowd out the rest.
        self._bytes_held: Counter[str] = Counter()

    def routes(self, webhooks: Mapping[str, BodyReader]) -> list[Route]:
        schema = event_json_schema()
        return [
            Route("/posts", partial(self._handle, self._read_posts, True), methods=["POST"]),
            Route("/schema/event.json", lambda _: JSONResponse(schema)),
            *(
                Route(f"/webhooks/{name}", partial(self._handle, read, False), methods=["POST"])
                for name, read in webhooks.items()
            ),
            Route("/webhooks/{name}", _webhook_is_off, methods=["POST"]),
        ]

    async def _handle(self, read: BodyReader, needs_token: bool, request: Request) -> Response:
        body, route = bytearray(), request.scope["path"]
        try:
            self._admit(request, needs_token)
            await self._receive(request, route, body)
            # A webhook may ask its platform whether the post is public.
            readings = await self._read(read, request.headers, bytes(body), not needs_token)
            return await self._store(readings)
        except _Refusal as refusal:
            return refusal.response
        finally:
            self._bytes_held[route] -= len(body)

    def _admit(self, request: Request, needs_token: bool) -> None:
        if needs_token:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not (
                token and secrets.compare_digest(token.encode(), self._token)
            ):
                reason = "Send the API token as `Authorization: Bearer TOKEN`."
                raise _Refusal(401, reason, www_authenticate="Bearer")
        if (second := int(time.monotonic())) != self._second:
            self._second, self._requests = second, Counter()
        sender = request.scope["path"], request.client.host if request.client else ""
        self._requests[sender] += 1
        if self._requests[sender] > (most := self._settings.max_requests_per_second):
            reason = f"Over {most:,} requests a second; send several posts in each."
            raise _Refusal(429, reason, retry_after="1")

    async def _receive(self, request: Request, route: str, body: bytearray) -> None:
        limit = self._settings.max_body_bytes
        too_large = _Refusal(413, f"The body is over {limit:,} bytes; send it in parts.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        if request.headers.get("content-encoding", "identity") != "identity":
            raise _Refusal(415, "Send the body uncompressed.")
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._bytes_held[route] += len(chunk)
                    if len(body) > limit:
                        raise too_large
                    if self._bytes_held[route] > limit * _BODIES_HELD and len(body) > _SMALL_BODY:
                        raise _Refusal(429, "There is a backlog; send it again.", retry_after="5")
        except (TimeoutError, ClientDisconnect):
            raise _Refusal(408, "The body did not arrive in time.") from None

    def _read_posts(self, _: Mapping[str, str], body: bytes) -> list[Reading]:
        if readings := read_body(body, "POST /posts", self._installation.settings.timezone):
            return readings
        raise FortnightError("The body is empty; send a post, an array of posts or JSON Lines.")

    @staticmethod
    async def _read(
        read: BodyReader, headers: Mapping[str, str], body: bytes, may_block: bool
    ) -> list[Reading]:
        try:
            if len(body) <= _SMALL_BODY and not may_block:
                return read(headers, body)
            # Not asyncio's own few threads, on which posts are stored.
            return await run_in_threadpool(read, headers, body)
        except Dropped as error:
            raise _Refusal(503, str(error), retry_after="60") from None
        except BadSignature as error:
            raise _Refusal(401, str(error)) from None
        except FortnightError as error:
            raise _Refusal(400, str(error)) from None

    async def _store(self, readings: list[Reading]) -> Response:
        events = [reading for reading in readings if isinstance(reading, Event)]
        rejected = [reading for reading in readings if isinstance(reading, Rejected)]
        now = datetime.now(UTC)
        for event in events:
            event.history, event.received_at = False, now
        try:
            set_aside = await self._commits.submit(events)
            if rejected:
                await asyncio.to_thread(self._installation.reject, rejected)
        except FortnightError as error:
            logger.warning("%s", error)
            raise _Refusal(503, "Not stored; send it again.", retry_after="2") from None
        rejected += set_aside
        receipt = Receipt(
            accepted=len(events) - len(set_aside),
            skipped=sum(isinstance(reading, Skipped) for reading in readings),
            rejected=len(rejected),
            errors=[Fault(r.place, r.reason) for r in rejected[:_REJECTED_LISTED]],
        )
        status = 422 if rejected and len(rejected) == len(readings) else 200
        return JSONResponse(msgspec.to_builtins(receipt), status)


def _webhook_is_off(_: Request) -> Response:
    return JSONResponse({"error": "This webhook is off; set its secret to turn it on."}, 404)
