"""Runs the SQL on a PostgreSQL and a Spark that it starts itself, on this machine only.

It is opt-in: set MINRISK_TEST_SERVERS=1. It needs the `databases` extra, Java, and PostgreSQL.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import pytest

from tests.engine.cases.shipping.policies import (
    EXAMPLES,
    GROWTH,
    HELD,
    SOUND,
    STRICT,
    UNSOUND,
    Example,
    decided_and_shipped,
    limited,
    queried,
    queue_of,
    shared_out,
    typed,
    with_decisions,
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("MINRISK_TEST_SERVERS"), reason="set MINRISK_TEST_SERVERS=1 to start them"
)
LOOPBACK = "127.0.0.1"


def postgres_program(name):
    """Debian keeps them off the path."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    program = found[-1] if found else shutil.which(name)
    assert program, f"PostgreSQL's {name} is not installed."
    return program


@pytest.fixture(scope="module")
def postgres():
    import psycopg

    # The server refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    password = secrets.token_hex()
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(name, *words):
            command = [postgres_program(name), "-D", "data", *words]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        def query(rows, sql, quote='"'):
            with connection.transaction(force_rollback=True):
                return queried(connection, rows, sql, "%s", quote)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "test", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N")
        options = f"-h {LOOPBACK} -p {port} -c unix_socket_directories="
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            with psycopg.connect(
                host=LOOPBACK, port=port, user="test", password=password, dbname="postgres"
            ) as connection:
                yield query
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    def query(rows, sql):
        frame = session.createDataFrame([(*row.values(),) for row in rows], [*rows[0]])
        frame.createOrReplaceTempView("cases")
        return [row.asDict() for row in session.sql(sql).collect()]

    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield query


@pytest.fixture(params=["postgres", "spark"])
def server(request, run, tmp_path):
    """Returns how to ship a policy in the server's dialect, and how to query the server."""

    def ship(example):
        return decided_and_shipped(
            run, tmp_path, example, "--as", "sql", "--dialect", request.param
        )

    return ship, request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_server_gives_the_same_decisions(server, name):
    ship, query = server
    rows, decisions, sql = ship(EXAMPLES[name])
    assert query(typed(rows), sql) == with_decisions(typed(rows), decisions)


def test_a_bad_row_gets_null(server):
    ship, query = server
    found = query([SOUND, *UNSOUND], ship(Example(STRICT, [SOUND]))[2])
    assert [row["decision"] for row in found] == ["B"] + [None] * len(UNSOUND)


@pytest.mark.parametrize("name", HELD)
def test_awkward_values_do_not_abort_the_query(server, name):
    (ship, query), (rows, decisions) = server, HELD[name]
    assert [row["decision"] for row in query(rows, ship(GROWTH)[2])] == decisions


@pytest.mark.parametrize(
    "limit", [("14", "", ""), ("3", "w", "day"), ("10%", "", "day"), ("10%", "w", "")], ids="-".join
)
def test_a_limit_is_kept_on_the_next_file(server, limit):
    (ship, query), rows = server, queue_of(Random(2), 300)
    sql = ship(limited(*limit, queue_of(Random(1), 60)))[2]
    assert query(rows, sql) == with_decisions(rows, shared_out(*limit, rows))


@pytest.mark.parametrize("name", ["costs by case", "a capacity"])
def test_postgres_finds_names_that_it_has_folded(postgres, run, tmp_path, name):
    form = "--as", "sql", "--dialect", "postgres"
    rows, decisions, sql = decided_and_shipped(run, tmp_path, EXAMPLES[name], *form)
    found = postgres(typed(rows), sql, quote="")
    assert "p_fraud" in found[0]
    assert [row["decision"] for row in found] == decisions
