"""PostgreSQL and MariaDB, started in a private folder and reached by a socket in it."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tests.support import unavailable

_SECONDS_TO_START = 90


@dataclass(frozen=True)
class Server:
    # For treegen, which only reads.
    url: str
    # The driver's connection, for setting tables up. It commits each statement.
    connection: object

    def execute(self, sql, rows=None):
        """Run a statement, once for each of `rows` if given. Returns any result."""
        with self.connection.cursor() as cursor:
            if rows is not None:
                return cursor.executemany(sql, rows)
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else None


def library(name):
    try:
        return import_module(name)
    except ImportError:
        return unavailable(f"{name} is not installed")


def program(*names, folders=()):
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return unavailable(f"{names[0]} is not installed")


@contextmanager
def postgres_server():
    psycopg = library("psycopg")
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(program("initdb", folders=versions)).resolve()
    with _home() as (home, launch):
        setup = [initdb, "-D", "data", "-U", "treegen", "-A", "trust", "-E", "UTF8"]
        start = [initdb.with_name("postgres"), "-D", "data", "-F", "-k", home, "-h", ""]
        url = f"postgresql://treegen@/postgres?host={home}&port=5432"
        with launch(
            [*setup, "--locale=C", "--no-sync"],
            [*start, "-p", "5432", "-c", "jit=off", "-c", "timezone=UTC"],
            lambda: psycopg.connect(url, autocommit=True),
        ) as connection:
            yield Server(url, connection)


@contextmanager
def mariadb_server():
    pymysql = library("pymysql")
    daemon = program("mariadbd", folders=["/usr/sbin"])
    installer = program("mariadb-install-db")
    with _home() as (home, launch):
        socket = f"{home}/socket"
        shared = [
            "--no-defaults",
            f"--datadir={home}/data",
            "--innodb-log-file-size=8M",
        ]
        with launch(
            [installer, *shared, "--auth-root-authentication-method=normal"],
            [daemon, *shared, f"--socket={socket}", "--skip-networking"],
            lambda: pymysql.connect(unix_socket=socket, user="root", autocommit=True),
        ) as connection:
            server = Server(f"mysql://root@/treegen?unix_socket={socket}", connection)
            server.execute("CREATE DATABASE treegen CHARACTER SET utf8mb4")
            server.execute("USE treegen")
            yield server


@contextmanager
def _home():
    """A short path, as a socket needs, and a way to run a server there."""
    # Neither server runs as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="treegen-", dir="/tmp") as home:
        if user:
            shutil.chown(home, user)
        log = Path(home) / "log"

        @contextmanager
        def launch(setup, start, connect):
            with log.open("w") as output:
                settings = {"cwd": home, "user": user, "stdout": output}
                settings |= {"stderr": output, "env": os.environ | {"TMPDIR": home}}
                done = subprocess.run(setup, check=False, **settings)
                assert done.returncode == 0, log.read_text()
                process = subprocess.Popen(start, **settings)
            try:
                with closing(_await(process, connect, log)) as connection:
                    yield connection
            finally:
                process.terminate()
                process.wait()

        yield home, launch


def _await(process, connect, log):
    deadline = time.monotonic() + _SECONDS_TO_START
    while True:
        try:
            return connect()
        except Exception:
            waiting = process.poll() is None and time.monotonic() < deadline
            assert waiting, log.read_text()
            time.sleep(0.05)
