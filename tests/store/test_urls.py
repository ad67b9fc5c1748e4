"""Database URLs as hosting services hand them out, against real servers on loopback."""

import asyncio
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from factkeep.errors import StartupError, StoreUnavailable
from factkeep.store.db.database import Database, cause_of
from factkeep.store.db.hosts import Hosts
from factkeep.store.db.postgres_url import read_url
from factkeep.store.db.signals import Signals
from tests.support.server import free_port
from tests.support.services import run_sql, running_postgres

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


def ask(url, question="SELECT 1"):
    async def asked():
        database = Database(read_url(url))
        try:
            async with database.reading() as connection:
                return (await connection.exec_driver_sql(question)).scalar()
        finally:
            await database.close()

    return asyncio.run(asked())


@pytest.fixture
def url(postgres):
    return f"postgres://factkeep@127.0.0.1:{postgres.port}/postgres"


@pytest.mark.parametrize(
    ("query", "setting", "value"),
    [
        ("channel_binding=prefer&gssencmode=disable&connect_timeout=10&application_name=a", "application_name", "a"),
        ("keepalives=0&sslcompression=0&sslsni=1&fallback_application_name=b", "application_name", "b"),
        ("options=-c%20work_mem%3D5MB&target_session_attrs=read-write&client_encoding=UTF8", "work_mem", "5MB"),
        ("search_path=mine&load_balance_hosts=random&target_session_attrs=prefer-standby", "search_path", "mine"),
    ],
)
def test_options_are_honoured(url, query, setting, value):
    assert ask(f"{url}?{query}", f"SHOW {setting}") == value


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="reads Linux's socket options")
async def test_keepalives_reach_the_socket(url):
    connection = await Hosts(read_url(f"{url}?keepalives=1&keepalives_idle=31&keepalives_count=4")).connect()
    link = connection._transport.get_extra_info("socket")
    found = [link.getsockopt(socket.IPPROTO_TCP, each) for each in (socket.TCP_KEEPIDLE, socket.TCP_KEEPCNT)]
    assert (link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE), found) == (1, [31, 4])
    await connection.close()


@pytest.mark.parametrize(
    "query",
    """channel_binding=require gssencmode=require require_auth=scram-sha-256 requirepeer=postgres sslcrldir=crls
    connect_timeout=soon keepalives_idle=99999999999 port=70000 sslrootcert=system&sslmode=require service=none
    sslcert=missing.pem&sslmode=require hostaddr=127.0.0.1""".split(),
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(query):
    with pytest.raises(StartupError, match=f"URL, {query.partition('=')[0]} ") as refusal:
        read_url(f"postgresql://me:hunter2@127.0.0.1/db?{query}")
    assert "hunter2" not in refusal.value.message


def test_protection_that_a_variable_or_a_service_asks_for_is_not_dropped(monkeypatch, tmp_path):
    (tmp_path / "services").write_text("[mine]\ngssencmode=require\n")
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    with pytest.raises(StartupError, match="gssencmode"):
        read_url("postgresql://127.0.0.1/db?service=mine")
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with pytest.raises(StartupError, match="PGCHANNELBINDING"):
        read_url("postgresql://127.0.0.1/db")


@pytest.mark.parametrize(
    ("query", "named"), [("pgbouncer=true", "pgbouncer"), ("ssl=true", "SSL"), ("requiressl=1", "SSL")]
)
def test_what_the_server_cannot_give_is_named(url, query, named):
    with pytest.raises(StoreUnavailable) as refusal:
        ask(f"{url}?{query}")
    assert named in cause_of(refusal.value)


@pytest.mark.parametrize(
    ("written", "hosts"),
    [
        ("[::1]:6543,b/db", (("::1", 6543), ("b", 5432))),
        ("/db?host=a,b&port=6543", (("a", 6543), ("b", 6543))),
        ("/db?host=a:6543", (("a", 6543),)),
        ("%2Frun%2Fpg/db", (("/run/pg", 5432),)),
    ],
)
def test_hosts_are_read_in_each_spelling(written, hosts):
    found = read_url(f"postgresql+asyncpg://me@corp:p%40/?#@{written}")
    assert (found.hosts, found.options["user"], found.options["password"]) == (hosts, "me@corp", "p@/?#")


async def test_a_host_that_refuses_or_hangs_is_passed_over_and_one_that_hung_is_tried_last(postgres):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = (free_port(), silent.getsockname()[1], postgres.port)
        listed = ",".join(f"127.0.0.1:{port}" for port in ports)
        hosts = Hosts(read_url(f"postgresql://factkeep@{listed}/postgres?connect_timeout=2"))
        for _ in range(2):
            connection = await hosts.connect()
            assert await connection.fetchval("SHOW port") == str(postgres.port)
            await connection.close()
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_the_systems_roots_verify_the_server_and_its_name(monkeypatch):
    with running_postgres() as server:
        address = f"postgresql://factkeep@127.0.0.1:{server.port}/postgres"
        data = Path(run_sql(address, "SHOW data_directory")[0]["data_directory"])
        made = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout server.key -out server.crt -addext"
        subprocess.run([*made.split(), "subjectAltName=IP:127.0.0.1"], cwd=data, check=True, capture_output=True)
        shutil.chown(data / "server.key", data.owner())
        run_sql(address, "ALTER SYSTEM SET ssl = on")
        server.stop()
        server.start()
        with pytest.raises(StoreUnavailable) as unknown:
            ask(f"{address}?sslrootcert=system")
        monkeypatch.setenv("SSL_CERT_FILE", str(data / "server.crt"))
        assert ask(f"{address}?sslrootcert=system", IS_ENCRYPTED) is True
        with pytest.raises(StoreUnavailable) as misnamed:
            ask(f"{address}?sslrootcert=system&host=localhost")
    assert "CERTIFICATE_VERIFY_FAILED" in cause_of(unknown.value)
    assert "mismatch" in cause_of(misnamed.value)


@pytest.mark.parametrize(
    ("scheme", "option"),
    [
        *(("redis", each) for each in "family=6 ssl_cert_reqs=none timeout=3 socket_timeout=soon db=-1".split()),
        *(("redis", each) for each in "decode_responses=true encoding=none protocol=4 retry=3".split()),
        *(("rediss", each) for each in "ssl_cert_reqs=CERT_NONE ssl_ca_certs=missing.pem ssl_ciphers=x".split()),
    ],
)
def test_a_bad_redis_option_is_refused_by_name(scheme, option):
    with pytest.raises(StartupError, match=rf"\b{option.partition('=')[0]}\b") as refusal:
        Signals(f"{scheme}://:hunter2@127.0.0.1:1/0?{option}")
    assert "hunter2" not in refusal.value.message


async def test_good_redis_options_reach_the_server(redis):
    await Signals(f"rediss://127.0.0.1:{redis.port}?ssl_cert_reqs=none&ssl_check_hostname=false").close()
    signals = Signals(f"{redis.url}?client_name=factkeep&socket_timeout=3&health_check_interval=9&protocol=3")
    assert await signals._redis.client_getname() in ("factkeep", b"factkeep")
    await signals.close()
