"""Puts the server together: intake, the console, the API, acknowledgements and monitoring."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import click
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from fortnight.casework.cases import CaseDesk
from fortnight.casework.monitoring.routes import monitoring_routes
from fortnight.casework.paging.acknowledgements import acknowledgement_routes
from fortnight.commands.background import BackgroundSettings, background_work
from fortnight.commands.following import following
from fortnight.dashboards.api.app import api_routes
from fortnight.dashboards.console.accounts import setup_link
from fortnight.dashboards.console.app import ConsoleSettings, create_console
from fortnight.schemas.errors import FortnightError
from fortnight.streams.runtime.data_folder import DataFolder
from fortnight.streams.runtime.installation import Installation
from fortnight.streams.sources.http.intake import Intake, IntakeSettings
from fortnight.streams.sources.http.webhooks import WebhookSettings, webhooks

_BACKLOG = 2048


class ServerSettings(ConsoleSettings, BackgroundSettings, IntakeSettings, WebhookSettings):
    pass


class _QuietServer(uvicorn.Server):
    async def main_loop(self) -> None:
        """Uvicorn's own looks for a signal ten times a second, a tenth of an idle server's CPU."""
        while not await self.on_tick(0):
            await asyncio.sleep(0.5)


class Server:
    """Takes its port on creation, so that a clash is reported before anything else is opened."""

    def __init__(self, settings: ServerSettings) -> None:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        self._socket = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self._socket.bind((settings.host, settings.port))
        except OSError as error:
            self._socket.close()
            raise FortnightError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}); "
                "choose another with --host or --port."
            ) from None
        self.settings = settings.model_copy(update={"port": self._socket.getsockname()[1]})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def run(self, installation: Installation, on_ready: Callable[[], None] | None = None) -> None:
        """Blocks until interrupted. `on_ready` takes the place of the usual greeting."""
        settings, desk = self.settings, CaseDesk(installation.store)
        token, token_source = _api_token(settings, installation)
        hooks = webhooks(settings, installation.store)
        sources = [source for hook in hooks for source in (hook, *hook.polls)]
        readers = {hook.platform: hook.read for hook in hooks}
        console = create_console(installation, desk, settings)
        app = Starlette(
            routes=[
                *acknowledgement_routes(settings, installation, desk),
                *Intake(installation, settings, token).routes(readers),
                *monitoring_routes(installation),
                *api_routes(console.state.services),
                Mount("/", console),
            ]
        )
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # Addresses carry one-time tokens.
            proxy_headers=False,  # The console decides which proxy to trust.
            server_header=False,
            backlog=_BACKLOG,
            timeout_graceful_shutdown=10,
        )
        # Tagging gives up Python's lock many times a post, and by default waits 5 ms for it back.
        sys.setswitchinterval(0.0005)
        # Uvicorn raises the signal again once it has stopped; the store must still be closed.
        signal.signal(signal.SIGTERM, lambda *_: None)
        with background_work(installation, settings, server=True), following(installation, sources):
            self._socket.listen(_BACKLOG)
            if on_ready:
                on_ready()
            else:
                click.echo(f"Fortnight is at {settings.base_url}", err=True)
                click.echo(f"POST /posts takes the bearer token in {token_source}", err=True)
                if link := setup_link(installation, settings):
                    click.echo(f"Create the first account, once, at {link}", err=True)
            with suppress(KeyboardInterrupt):
                _QuietServer(config).run([self._socket])
        console.state.services.wait_until_idle()


def _api_token(settings: IntakeSettings, installation: Installation) -> tuple[str, str]:
    if settings.api_token:
        return settings.api_token.get_secret_value(), "FORTNIGHT_API_TOKEN"
    folder = DataFolder(installation.settings.data_dir)
    if not folder.path.is_dir():
        raise FortnightError("Set FORTNIGHT_API_TOKEN to a long random value.")
    return folder.secret("api-token"), str(folder.path / "api-token")
