"""A container's health check: `healthcheck.py server` or `healthcheck.py worker`.

It imports nothing of Fortnight's, which would take seconds each time.
"""

import os
import socket
import sys
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

_IS_RUNNING = "SELECT count() > 0 FROM running_workers WHERE startsWith(instance, {host:String})"


def fetch(request: Request) -> bytes:
    with build_opener(ProxyHandler({})).open(request, timeout=5) as response:
        return bytes(response.read())


def server_is_well() -> bool:
    return bool(fetch(Request(f"http://127.0.0.1:{os.environ['FORTNIGHT_PORT']}/healthz")))


def worker_is_well() -> bool:
    """A worker has no port, so this looks for its heartbeat in the store."""
    options = {
        "query": _IS_RUNNING,
        "param_host": f"{socket.gethostname()}-",
        "database": os.environ["FORTNIGHT_CLICKHOUSE_DATABASE"],
    }
    login = {
        "X-ClickHouse-User": os.environ["FORTNIGHT_CLICKHOUSE_USER"],
        "X-ClickHouse-Key": os.environ["FORTNIGHT_CLICKHOUSE_PASSWORD"],
    }
    url = f"{os.environ['FORTNIGHT_CLICKHOUSE_URL']}/?{urlencode(options)}"
    return fetch(Request(url, headers=login)).strip() == b"1"


if __name__ == "__main__":
    try:
        sys.exit(not {"server": server_is_well, "worker": worker_is_well}[sys.argv[1]]())
    except OSError as error:
        sys.exit(str(error))
