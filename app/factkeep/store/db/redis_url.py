"""Finds the faults of a Redis URL at the start. The client would meet them only as it connects, in each request."""

from typing import Any

from redis import RedisError
from redis.asyncio.connection import ConnectionPool, SSLConnection, parse_url

from factkeep.errors import StartupError

# The client takes others too, but as objects, which a URL cannot give; or they change what its answers look like.
_OPTIONS = frozenset(
    """connection_class host port path db username password client_name lib_name lib_version protocol encoding
    encoding_errors legacy_responses max_connections health_check_interval retry_on_timeout retry_on_error
    socket_timeout socket_connect_timeout socket_keepalive socket_read_size ssl_cert_reqs ssl_check_hostname
    ssl_ca_certs ssl_ca_data ssl_ca_path ssl_certfile ssl_keyfile ssl_password ssl_ciphers ssl_min_version
    ssl_include_verify_flags ssl_exclude_verify_flags""".split()
)
_NEEDED_BY = {"ssl_certfile": ("ssl_keyfile", "ssl_password")}


def checked(url: str) -> str:
    try:
        options: dict[str, Any] = dict(parse_url(url))
    except ValueError as error:
        # The client's other messages may quote the URL, and its password with it.
        cause = f" {error}" if str(error).startswith("Invalid value for") else ""
        raise StartupError(f"FACTKEEP_REDIS_URL must look like redis://host:6379/0.{cause}") from None
    for name, value in options.items():
        together = {each: options[each] for each in ("connection_class", *_NEEDED_BY.get(name, ())) if each in options}
        if name not in _OPTIONS or not _works({**together, name: value}):
            hint = " Options for TLS need rediss://." if name.startswith("ssl") and "rediss:" not in url else ""
            raise StartupError(f"In FACTKEEP_REDIS_URL, {name} is not an option here, or has a bad value.{hint}")
    return url


def _works(options: dict[str, Any]) -> bool:
    if any(isinstance(value, int | float) and value < 0 for value in options.values()):
        return False
    try:
        connection = ConnectionPool(**options).make_connection()  # type: ignore[no-untyped-call]
        connection.pack_command("ECHO", "text")
        if isinstance(connection, SSLConnection) and ("ssl_certfile" in options or "ssl_keyfile" not in options):
            connection.ssl_context.get()
    except (TypeError, ValueError, LookupError, OSError, RedisError):
        return False
    return True
