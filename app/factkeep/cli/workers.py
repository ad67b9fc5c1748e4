"""Runs one worker, or several on one socket."""

import contextlib
import socket
import sys
from collections.abc import Callable

import uvicorn
from uvicorn.supervisors import Multiprocess

# The status that uvicorn itself exits with.
_STARTUP_FAILURE = 3


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While this copy of the socket is open, the system takes connections that no worker will ever answer.
        for each in self.sockets:
            each.close()
        super().terminate_all()


def run_worker(config: uvicorn.Config, when_listening: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                when_listening()

    server = Server(config)
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        sys.exit(_STARTUP_FAILURE)


def run_workers(config: uvicorn.Config) -> None:
    _Supervisor(config, sockets=[config.bind_socket()]).run()
