"""Throwaway database servers, from the programs that `make test-engines` installs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

INSTALLED = Path(os.environ.get("NBSQL_SERVERS") or Path(__file__).parents[2] / ".venv" / "servers")


def installed(name):
    assert (INSTALLED / name).is_dir(), f"{name} is not installed. Run: make servers"
    return INSTALLED / name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


@contextmanager
def postgres(version):
    """The socket folder of a server in the C locale, whose user `analyst` is no superuser."""
    programs = installed(f"postgresql-{version}") / "bin"
    with tempfile.TemporaryDirectory(prefix="nbsql-pg-") as folder:
        owner = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        if owner:
            shutil.chown(folder, owner)

        def run(program, *args):
            subprocess.run([programs / program, *args], user=owner, cwd=folder, check=True, capture_output=True)

        run("initdb", "-D", "data", "-U", "boss", "-E", "UTF8", "--locale=C", "--auth=trust", "--no-sync")
        run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", f"-k {folder} -h '' -F", "start")
        try:
            run("createuser", "-h", folder, "-U", "boss", "analyst")
            run("createdb", "-h", folder, "-U", "boss", "-O", "analyst", "analyst")
            yield folder
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@contextmanager
def trino():
    """The port of a server with Trino's default limits, a catalog `memory`, and an Iceberg one, `lake`."""
    import trino

    home, port = installed("trino-server-434"), free_port()
    program = home / "opt" / "trino-server"
    settings = {
        "node.environment": "test",
        "node.internal-address": "127.0.0.1",
        "node.bind-ip": "127.0.0.1",
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": f"http://127.0.0.1:{port}",
        "memory.heap-headroom-per-node": "1GB",
        "query.max-memory-per-node": "3GB",
        "query.max-history": 10,
        "query.min-expire-age": "30s",
    }
    with tempfile.TemporaryDirectory(prefix="nbsql-trino-") as name:
        folder = Path(name)
        (folder / "etc" / "catalog").mkdir(parents=True)
        (folder / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory\n")
        (folder / "etc" / "catalog" / "lake.properties").write_text(
            "connector.name=iceberg\niceberg.catalog.type=TESTING_FILE_METASTORE\n"
            f"hive.metastore.catalog.dir={(folder / 'lake').as_uri()}\n"
        )
        (folder / "config").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        (folder / "plugin").mkdir()
        for plugin in ("memory", "iceberg"):
            (folder / "plugin" / plugin).symlink_to(program / "plugin" / plugin)
        java = [home / "bin" / "java", "-Xmx5G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"]
        java += ["-XX:ReservedCodeCacheSize=512m", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=config"]
        with open(folder / "log", "w") as log:
            command = [*java, "-cp", f"{program}/lib/*", "io.trino.server.TrinoServer"]
            server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            deadline, probe = time.monotonic() + 300, trino.dbapi.connect("127.0.0.1", port, "analyst", max_attempts=1)
            while True:
                try:
                    # A new server writes tables some seconds before it has a node that can read them.
                    probe.cursor().execute("CREATE TABLE IF NOT EXISTS memory.default.ready AS SELECT 1 one").fetchall()
                    probe.cursor().execute("SELECT one FROM memory.default.ready").fetchall()
                    break
                except trino.exceptions.Error:
                    assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-3000:]
                    time.sleep(1)
            yield port
        finally:
            server.kill()
            server.wait()
