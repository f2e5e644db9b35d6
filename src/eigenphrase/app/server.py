"""The HTTP side: who may ask, and what they may ask for."""

import asyncio
import json
import logging
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eigenphrase.app.actions import Download, templates
from eigenphrase.app.jobs import Cancelled, Jobs
from eigenphrase.app.workspace import Workspace
from eigenphrase.errors import InputError
from eigenphrase.report.templating import script_digest
from eigenphrase.report.terminal import printable

_LOOPBACK = "127.0.0.1"
_SIZES = {"small": 320, "large": 1600}
_MOST_BYTES = 1 << 20
_SCRIPTS = ("dialog.js", "app.js", "grid.js", "explore.js", "teach.js")
_NO_PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 120 120"><text x="60" y="64" fill="#888" '
    'font-family="sans-serif" font-size="12" text-anchor="middle">no picture</text></svg>'
)


class Server(uvicorn.Server):
    """Listens from the moment that it is made. `serve_until_stopped` answers."""

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
            raise InputError(f"cannot listen on port {port}: {reason}; choose another `port`") from None
        # Connections inherit this. asyncio sets it only on sockets of its own, and without it the body of
        # every answer waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._workspace, self._jobs = workspace, Jobs()
        self._root = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/"
        self._token, self._tickets = secrets.token_urlsafe(24), set[str]()
        self.address = f"{self._root}?token={self._token}"
        self._script = templates.verbatim(*_SCRIPTS)
        routes = [
            Route("/", self._page),
            Route("/progress", self._progress),
            Route("/cancel", self._cancel, methods=["POST"]),
            Route("/{tab}/picture/{number:int}", self._picture),
            Route("/{tab}/{name}", self._act, methods=["POST"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(self._guarded)], max_body_size=_MOST_BYTES)
        # No access log, since every address holds the token.
        super().__init__(
            uvicorn.Config(
                app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False
            )
        )

    def open_browser(self) -> None:
        """Other users can read a browser's command line, so it gets a ticket that works once."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        threading.Thread(target=webbrowser.open, args=[f"{self._root}?ticket={ticket}"], daemon=True).start()

    def serve_until_stopped(self) -> None:
        with suppress(KeyboardInterrupt), self._socket:
            self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._jobs.cancel()
        await super().shutdown(sockets)
        await asyncio.to_thread(self._jobs.wait, 3)
        self._workspace.close()

    def _guarded(self, app: ASGIApp) -> ASGIApp:
        policy = (
            f"default-src 'none'; img-src 'self' data:; connect-src 'self'; style-src 'unsafe-inline'; "
            f"script-src '{script_digest(self._script)}'; base-uri 'none'; "
            "form-action 'none'; frame-ancestors 'none'"
        )
        headers = [
            (b"content-security-policy", policy.encode()),
            (b"cross-origin-resource-policy", b"same-origin"),
            (b"referrer-policy", b"same-origin"),
            (b"x-content-type-options", b"nosniff"),
        ]

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                await send({**message, "headers": [*message.get("headers", ()), *headers]})

            await (self._turn_away(Request(scope)) or app)(scope, receive, send_with_headers)

        return guarded

    def _turn_away(self, request: Request) -> Response | None:
        """The answer to a request that may go no further."""
        # Any port will do, so that the app works through a forwarded one.
        host = request.headers.get("host", "")
        if host.rsplit(":", 1)[0].lower() not in (_LOOPBACK, "localhost"):
            return PlainTextResponse("This app answers only at 127.0.0.1 and localhost.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This app answers only its own page.", 403)
        if (ticket := request.query_params.get("ticket", "")) in self._tickets:
            self._tickets.remove(ticket)
            return RedirectResponse(f"/?token={self._token}", 303)
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return PlainTextResponse("Use the whole address that eigenphrase open printed last.", 403)
        return None

    async def _page(self, request: Request) -> Response:
        page = templates.render(
            "app.html",
            workspace=self._workspace,
            stylesheet=templates.verbatim("report.css", "app.css"),
            script=self._script,
        )
        return HTMLResponse(str(page), headers={"cache-control": "no-store"})

    async def _progress(self, request: Request) -> Response:
        return _json(self._jobs.progress())

    async def _cancel(self, request: Request) -> Response:
        self._jobs.cancel()
        return _json(None)

    def _picture(self, request: Request) -> Response:
        query, tab = request.query_params, self._workspace.tabs.get(request.path_params["tab"])
        try:
            if tab:
                size = _SIZES[query.get("size", "small")]
                file = tab.picture(request.path_params["number"], size, query.get("region"))
                return Response(
                    file, headers={"cache-control": "private, max-age=3600"}, media_type="image/jpeg"
                )
        except InputError:  # the photo has gone, or is damaged
            return Response(_NO_PICTURE, media_type="image/svg+xml")
        except LookupError:
            pass
        return PlainTextResponse("There is no such photo.", 404)

    async def _act(self, request: Request) -> Response:
        action = self._workspace.actions.get((request.path_params["tab"], request.path_params["name"]))
        if not action:
            return PlainTextResponse("There is no such action.", 404)
        try:
            work: Callable[[], object] = action.bind(await request.json())
        except (msgspec.ValidationError, ValueError) as error:
            return PlainTextResponse(_sentence(f"that cannot be used: {error}"), 400)
        try:
            result = await self._jobs.run(action.title, work)
        except Cancelled:
            return PlainTextResponse("Cancelled.", 409)
        except (InputError, OSError) as error:
            return PlainTextResponse(_sentence(str(error)), 400)
        except Exception:
            logging.getLogger("uvicorn.error").exception("a request failed")
            return PlainTextResponse(
                "Something went wrong in eigenphrase. The terminal has the details.", 500
            )
        if isinstance(result, Download):
            disposition = {"content-disposition": f'attachment; filename="{result.name}"'}
            return Response(result.content, headers=disposition, media_type="text/csv")
        return _json(result)


def _json(value: object) -> Response:
    """In ASCII, since a file's name may hold what UTF-8 cannot."""
    return Response(json.dumps(value), headers={"cache-control": "no-store"}, media_type="application/json")


def _sentence(message: str) -> str:
    first, space, rest = printable(message).replace("`", "").partition(" ")
    return (
        f"{first.capitalize() if first.isalpha() and first.islower() else first}{space}{rest}".rstrip(".")
        + "."
    )
