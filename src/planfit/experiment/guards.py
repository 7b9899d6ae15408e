"""Limits on requests, and the headers that every answer carries."""

import asyncio
import re
import time
from collections import OrderedDict

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from planfit.experiment.replay import RefusalError

MAX_BODY_BYTES = 256 * 1024

_BODY_SECONDS = 30
_REMEMBERED = 50_000
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"no-referrer"),  # the address holds the platform's ids
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class FloodLimit:
    """A token bucket for each key."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second, self._burst = per_second, burst
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def admit(self, key: str) -> None:
        now = time.monotonic()
        left, then = self._buckets.pop(key, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._buckets[key] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        if left < 1:
            raise RefusalError(429, "Too many requests. Wait a second, and send this one again.")


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_HEADERS]
            await send(message)

        await self._app(scope, receive, send_with_headers)


def token_of(request: Request) -> str:
    """The secret that the page made up at consent. It travels in a header, so that no proxy logs it."""
    if found := re.fullmatch(r"Bearer ([0-9a-f]{32,64})", request.headers.get("authorization", "")):
        return found[1]
    raise RefusalError(401, "The request needs the header 'Authorization: Bearer TOKEN', with 32 to 64 hex digits.")


async def read_body[Body: BaseModel](request: Request, model: type[Body]) -> Body:
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise RefusalError(413, f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes.")
        return model.model_validate_json(body)
    except TimeoutError, ClientDisconnect:
        raise RefusalError(408, "The request did not arrive whole. Send it again.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:100] or "the body"
        raise RefusalError(422, f"The request is malformed at {place}: {first['msg']}.") from None
