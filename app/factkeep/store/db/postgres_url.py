"""Reads a PostgreSQL URL as libpq would. Each option is honoured, or refused by its name; none is dropped."""

import configparser
import os
import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from factkeep.errors import StartupError

# A password may hold any character but "@" unescaped, and a user's name may hold that too.
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?"
    r"(?P<hosts>[^/?]*)(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?",
    re.S,
)
_HOST = re.compile(r"(?:\[(?P<v6>[^]]+)\]|(?P<name>[^:]*))(?::(?P<port>.*))?")
_DEFAULT_TIMEOUT_S = 5
_VERIFIED = "sslmode=verify-full&sslrootcert=system"

# What the driver cannot do, and the values that do not ask for it.
_ONLY: dict[str, tuple[str, ...]] = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "gssdelegation": ("0",),
    "sslcompression": ("0",),
    "sslsni": ("1",),
    "sslcertmode": ("allow",),
    "client_encoding": ("utf8", "utf-8", "unicode", "auto"),
    "replication": ("0", "false", "off", "no"),
    "min_protocol_version": ("3.0",),
    "max_protocol_version": ("3.0", "3.2", "latest"),
    **dict.fromkeys(
        """hostaddr require_auth requirepeer sslcrldir sslkeylogfile scram_client_key scram_server_key oauth_issuer
        oauth_client_id oauth_client_secret oauth_scope""".split(),
        (),
    ),
}
_VARIABLES = {
    "channel_binding": "PGCHANNELBINDING",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "gssencmode": "PGGSSENCMODE",
    "host": "PGHOST",
    "port": "PGPORT",
    "require_auth": "PGREQUIREAUTH",
    "requirepeer": "PGREQUIREPEER",
    "requiressl": "PGREQUIRESSL",
    "sslcertmode": "PGSSLCERTMODE",
    "sslcrldir": "PGSSLCRLDIR",
    "sslmode": "PGSSLMODE",
    "sslrootcert": "PGSSLROOTCERT",
    "target_session_attrs": "PGTARGETSESSIONATTRS",
}
# Systems differ in which of these they have, and in their names for them.
_TCP = {
    "keepalives_idle": ("TCP_KEEPIDLE", "TCP_KEEPALIVE"),
    "keepalives_interval": ("TCP_KEEPINTVL",),
    "keepalives_count": ("TCP_KEEPCNT",),
    "tcp_user_timeout": ("TCP_USER_TIMEOUT",),
}
_SYSTEM_ROOTS = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")

Host = tuple[str, int]


@dataclass(frozen=True)
class PostgresUrl:
    # An empty name stands for the local socket.
    hosts: tuple[Host, ...]
    shuffles_hosts: bool
    # For each host. None waits for ever.
    timeout_s: int | None
    socket_options: tuple[tuple[int, int, int], ...]
    # The driver honours these, and hands any that it does not know to the server, which refuses it by name.
    options: Mapping[str, str] = field(repr=False)


def read_url(url: str) -> PostgresUrl:
    options = _given(url)
    defaults = {name: os.environ.get(variable, "") for name, variable in _VARIABLES.items()} | _service(options)
    options = {name: value for name, value in (defaults | options).items() if value}
    for name, allowed in _ONLY.items():
        if name in options and options.pop(name).lower() not in allowed:
            way_out = f"Set it to {' or '.join(allowed)}" if allowed else "Take it out"
            instead = f", and have the server verified with {_VERIFIED}" if name == "channel_binding" else ""
            raise _refused(name, f"asks for something that Factkeep's driver cannot do. {way_out}{instead}")
    _settle_tls(options)
    if fallback := options.pop("fallback_application_name", ""):
        options.setdefault("application_name", fallback)
    if (balance := options.pop("load_balance_hosts", "disable")) not in ("disable", "random"):
        raise _refused("load_balance_hosts", "must be disable or random")
    timeout_s = _number("connect_timeout", options.pop("connect_timeout", str(_DEFAULT_TIMEOUT_S)))
    hosts, socket_options = _hosts(options), tuple(_socket_options(options))
    return PostgresUrl(hosts, balance == "random", timeout_s if timeout_s > 0 else None, socket_options, options)


def _given(url: str) -> dict[str, str]:
    found = _URL.fullmatch(url)
    hosts = [_HOST.fullmatch(each) for each in found["hosts"].split(",")] if found else []
    if found is None or None in hosts:
        raise StartupError("FACTKEEP_DATABASE_URL must look like postgresql://user:password@host/database.")
    options = {name: unquote(found[name] or "") for name in ("user", "password", "dbname")}
    options["host"] = ",".join(unquote(each["v6"] or each["name"]) for each in hosts if each)
    ports = [each["port"] or "" for each in hosts if each]
    options["port"] = ",".join(ports) if any(ports) else ""
    return {name: value for name, value in options.items() if value} | dict(parse_qsl(found["query"] or ""))


def _service(options: dict[str, str]) -> dict[str, str]:
    """The driver would read the service file too, and skip the options that it does not know."""
    if not (name := options.pop("service", "") or os.environ.get("PGSERVICE")):
        return {}
    services = configparser.ConfigParser(interpolation=None)
    try:
        services.read(os.environ.get("PGSERVICEFILE") or Path.home() / ".pg_service.conf")
        return dict(services[name])
    except (configparser.Error, KeyError):
        raise _refused("service", "names no service in a readable service file") from None


def _settle_tls(options: dict[str, str]) -> None:
    # JDBC's and asyncpg's spelling, and libpq's old one.
    if given := options.pop("ssl", ""):
        options["sslmode"] = _stricter(options, {"true": "require", "false": "disable"}.get(given.lower(), given))
    if options.pop("requiressl", "0") != "0":
        options["sslmode"] = _stricter(options, "require")
    if options.get("sslrootcert") == "system":
        # Anyone can get a certificate from a public authority, so only the name in it proves anything.
        if options.setdefault("sslmode", "verify-full") != "verify-full":
            raise _refused("sslrootcert", "can be system only with sslmode=verify-full")
        bundles = (ssl.get_default_verify_paths().cafile, *_SYSTEM_ROOTS)
        options["sslrootcert"] = next((each for each in bundles if each and Path(each).is_file()), "system")
    for name in ("sslrootcert", "sslcrl", "sslcert", "sslkey"):
        is_used = options.get("sslmode") in ("require", "verify-ca", "verify-full")
        if is_used and name in options and not Path(options[name]).is_file():
            raise _refused(name, "names a file that is not there")


def _stricter(options: dict[str, str], mode: str) -> str:
    modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]
    # One that is misspelt wins, and the driver refuses it.
    return max(mode, options.get("sslmode", mode), key=lambda each: [*modes, each].index(each))


def _hosts(options: dict[str, str]) -> tuple[Host, ...]:
    names = options.pop("host", "").split(",")
    ports = [_number("port", each or "5432") for each in options.pop("port", "").split(",")]
    if len(ports) not in (1, len(names)) or not all(0 < port < 65536 for port in ports):
        raise _refused("port", "must be one port number, or one for each host")
    return tuple(map(_host, names, ports * len(names)))


def _host(written: str, port: int) -> Host:
    """asyncpg and SQLAlchemy let `?host=` hold a port."""
    is_bare = written.startswith("/") or (written.count(":") > 1 and "[" not in written)
    found = None if is_bare else _HOST.fullmatch(written)
    return (found["v6"] or found["name"], _number("port", found["port"] or str(port))) if found else (written, port)


def _socket_options(options: dict[str, str]) -> Iterator[tuple[int, int, int]]:
    yield socket.SOL_SOCKET, socket.SO_KEEPALIVE, int(_number("keepalives", options.pop("keepalives", "1")) != 0)
    for name, constants in _TCP.items():
        if (value := _number(name, options.pop(name, "0"))) > 0:
            constant = next((getattr(socket, each) for each in constants if hasattr(socket, each)), -1)
            try:
                with socket.socket() as trial:
                    trial.setsockopt(socket.IPPROTO_TCP, constant, value)
            except (OSError, TypeError):
                raise _refused(name, "is unknown to this system, or too large for it") from None
            yield socket.IPPROTO_TCP, constant, value


def _number(name: str, written: str) -> int:
    try:
        return int(written)
    except ValueError:
        raise _refused(name, "must be a whole number") from None


def _refused(name: str, reason: str) -> StartupError:
    variable = _VARIABLES.get(name, "")
    where = f"FACTKEEP_DATABASE_URL (or {variable})" if os.environ.get(variable) else "FACTKEEP_DATABASE_URL"
    return StartupError(f"In {where}, {name} {reason}.")
