"""Runs several workers on one socket."""

import uvicorn
from uvicorn.supervisors import Multiprocess


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While this copy of the socket is open, the system takes connections that no worker will ever answer.
        for each in self.sockets:
            each.close()
        super().terminate_all()


def run_workers(config: uvicorn.Config) -> None:
    _Supervisor(config, sockets=[config.bind_socket()]).run()
