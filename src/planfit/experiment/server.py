"""The web server: the pages, and four routes. None of them names a participant, so none can reach another's data."""

import gc
import socket
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from planfit.errors import PlanfitError
from planfit.experiment.database import GroupCommit, for_writing
from planfit.experiment.guards import FloodLimit, SafeHeaders, read_body, token_of
from planfit.experiment.replay import Batch, Enrolment, RefusalError
from planfit.experiment.settings import Settings, read_settings
from planfit.experiment.store import Store, look_of
from planfit.experiment.tasks import prepare_tasks
from planfit.experiment.template import STATIC
from planfit.files import PathLike
from planfit.progress import note

# Not from `mimetypes`: Windows can call a script text/plain, which browsers will not run.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def serve_experiment(
    folder: PathLike, port: int = 8000, host: str = "127.0.0.1", on_ready: Callable[[str], object] = print
) -> None:
    """Run the experiment until interrupted.

    A page gets all its tasks at consent, as ground actions with their conditions and effects, and holds no rules of a
    puzzle. Events are numbered, and stay in the browser's storage until the server has replayed them and synced them to
    disk. One that is sent twice is stored once. The server and `delete_participant` take turns through
    `data.sqlite-lock`.

    Args:
        folder: The experiment's folder.
        port: The port to listen on; 0 takes any free one.
        host: The address to listen on. The default is reachable from this machine alone.
        on_ready: Is called with the experiment's address.

    Refusals:
        401: An unknown token, or data before consent.
        409: An event out of order or unlike the stored one; consent under settings that have since changed.
        413: A body over 256 kB.
        422: An illegal move, a false outcome, a malformed body, or more than 50,000 events.
        429: Over 10 requests a second from one participant, after the first 60; the page tries again. Or over 5
            newcomers a second from one address, after the first 1,000.
        503: The disk is full; the page tries again.
    """
    with experiment_app(folder) as app, _listen(host, port) as listener:
        # No access log: the address that a participant opens holds their platform id.
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", server_header=False, timeout_keep_alive=75,
            timeout_graceful_shutdown=5, ws="none",
        )  # fmt: skip
        gc.freeze()  # a collection over all that is loaded by now would stall every participant
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


@contextmanager
def experiment_app(folder: PathLike) -> Iterator[FastAPI]:
    """The ASGI application. Every mistake in the settings is raised before the database is touched."""
    settings = read_settings(folder)
    tasks = prepare_tasks(settings, folder)
    if not settings.platform.completion_url and not settings.platform.completion_code:
        note("completion_url is empty in experiment.toml, so participants get no link back to their platform.")
    with for_writing(folder, create=True) as (connection, lock):
        with lock:
            store = Store(connection, settings, tasks)
        yield _app(settings, store, GroupCommit(connection, lock))


def _app(settings: Settings, store: Store, commits: GroupCommit) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        commits.checkpoint()  # a supervisor's SIGTERM ends the process before the database is closed

    app = FastAPI(openapi_url=None, docs_url=None, redoc_url=None, lifespan=lifespan)
    # By token, not by address: a classroom, or everyone behind a proxy, shares one address.
    requests = FloodLimit(per_second=10, burst=60)
    # A newcomer has only an address to go by. This limit never touches anyone who has begun.
    newcomers = FloodLimit(per_second=5, burst=1000)
    before_consent = {"id": store.experiment_id, "version": store.version, "consent": settings.consent.text}
    before_consent |= look_of(settings.model_dump()) | settings.platform.model_dump(include={"url_parameters"})

    def admitted(request: Request) -> str:
        requests.admit(token := token_of(request))
        return token

    @app.get("/api/experiment")
    async def experiment() -> Response:
        return JSONResponse(before_consent)

    @app.post("/api/consent")
    async def consent(request: Request) -> Response:
        token = admitted(request)
        enrolment = await read_body(request, Enrolment)

        def enrol() -> str:
            if not store.knows(token):
                newcomers.admit(request.client.host if request.client else "")
                store.enrol(token, enrolment)
            return store.session(token)

        return Response(await commits.run(enrol), media_type="application/json")

    @app.get("/api/session")
    async def session(request: Request) -> Response:
        token = admitted(request)
        return Response(await commits.run(lambda: store.session(token)), media_type="application/json")

    @app.post("/api/events")
    async def events(request: Request) -> Response:
        token = admitted(request)
        batch = await read_body(request, Batch)
        return JSONResponse(await commits.run(lambda: store.append(token, batch.events)))

    @app.exception_handler(RefusalError)
    async def refuse(_request: Request, error: RefusalError) -> Response:
        return JSONResponse({"error": str(error)}, error.status, {"retry-after": "1"} if error.status == 429 else {})

    @app.exception_handler(sqlite3.Error)
    async def postpone(_request: Request, error: sqlite3.Error) -> Response:
        note(f"Cannot store data: {error}. Check the disk. Open pages keep their data and try again.")
        return JSONResponse({"error": "The server cannot store data just now. Send this again."}, 503)

    # From memory, which spares the disk when everyone arrives at once.
    files = {f"/{file.name}": file for file in STATIC.iterdir() if file.suffix in _MEDIA_TYPES}
    for path, file in (files | {"/": STATIC / "index.html"}).items():
        app.add_route(path, _always(file.read_bytes(), _MEDIA_TYPES[file.suffix]))
    app.add_middleware(SafeHeaders)
    return app


def _always(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def answer(_request: Request) -> Response:
        return Response(content, media_type=media_type)

    return answer


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise PlanfitError(f"Cannot listen on {host}, port {port}: {error}. Choose another `port` or `host`.") from None
    # Connections inherit this. Without it, a body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
