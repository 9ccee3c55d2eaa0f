"""The harness's side of `--database oceanbase`.

seekdb, OceanBase's embedded engine, plays the cluster. PowerContext refuses to migrate it as one, so the migration
commands are run for real on SQLite instead.
"""

from contextlib import closing

import pytest
from sqlalchemy import URL, create_engine, make_url, text

from harness.config import Config
from harness.plumbing.processes import Supervisor
from harness.system.databases import database as databases
from harness.system.databases.oceanbase import URL_SETTING, DisposableDatabases
from harness.system.databases.seekdb import install_seekdb, running_seekdb

PASSWORD = "p@ss/word-of-the-tester"


@pytest.fixture(scope="module")
def cluster(executor):
    folder = executor.supervisor.folder("cluster")
    socket = folder / "run/sql.sock"
    install_seekdb(executor.runtime(), executor.supervisor, print)
    with running_seekdb(folder, executor.runtime(), executor.supervisor):
        engine = create_engine(URL.create("mysql+pymysql", "root", query={"unix_socket": str(socket)}))
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for statement in (
                f"CREATE USER tester IDENTIFIED BY '{PASSWORD}'",
                "GRANT ALL ON *.* TO tester",
                "CREATE DATABASE precious",
            ):
                connection.execute(text(statement))
            connection.socket = socket
            yield connection


def url(socket, password=PASSWORD):
    given = URL.create(
        "mysql", "tester", password, "localhost", database="precious", query={"unix_socket": str(socket)}
    )
    return given.render_as_string(hide_password=False)


def names(cluster):
    return set(cluster.scalars(text("SHOW DATABASES")))


def test_it_waits_then_creates_one_database_and_drops_only_that(cluster, executor):
    before = names(cluster)
    late = executor.supervisor.folder("late") / "sql.sock"
    with (
        Supervisor(Config({URL_SETTING: url(late)})) as supervisor,
        closing(DisposableDatabases(supervisor, announce=lambda _: late.symlink_to(cluster.socket))) as disposable,
        disposable.lend(late.parent, "any", migrate=lambda _: None) as database,
    ):
        given = make_url(database.settings["DATABASE_URL"])
        assert names(cluster) - before == {given.database}
        assert (given.drivername, given.port, given.password) == ("mysql+aoceanbase", 2881, PASSWORD)
        assert database.identity == cluster.scalar(text("SELECT VERSION()"))
    assert names(cluster) == before >= {"precious"}


def test_a_database_is_lent_to_one_run_at_a_time_and_comes_back_as_it_was_migrated(cluster, tmp_path):
    migrated = []

    def name_of(database):
        return make_url(database.settings["DATABASE_URL"]).database

    def run(database, *statements):
        for statement in statements:
            cluster.execute(text(statement.replace("db.", f"{name_of(database)}.")))

    def migrate(database):
        migrated.append(name_of(database))
        run(
            database,
            "CREATE TABLE db.scope (id INT PRIMARY KEY)",
            "CREATE TABLE db.fact (x INT, said TEXT, FULLTEXT (said), FOREIGN KEY (x) REFERENCES db.scope (id))",
            "INSERT INTO db.scope VALUES (1)",
        )

    with (
        Supervisor(Config({URL_SETTING: url(cluster.socket)})) as supervisor,
        closing(DisposableDatabases(supervisor, print)) as disposable,
    ):
        with disposable.lend(tmp_path, "same", migrate) as first:
            run(first, "INSERT INTO db.scope VALUES (2)", "INSERT INTO db.fact VALUES (2, 'harbour')")
            run(first, "CREATE TABLE db.vectors (id INT)")
        with disposable.lend(tmp_path, "same", migrate) as again, disposable.lend(tmp_path, "same", migrate) as other:
            assert migrated == [name_of(again), name_of(other)]
            assert name_of(first) == name_of(again) != name_of(other)
            assert cluster.scalars(text(f"SHOW TABLES FROM {name_of(again)}")).all() == ["fact", "scope"]
            assert cluster.scalars(text(f"SELECT id FROM {name_of(again)}.scope")).all() == [1]
            assert not cluster.scalar(text(f"SELECT count(*) FROM {name_of(again)}.fact"))


@pytest.mark.long
def test_a_refused_migration_is_an_error_that_leaves_no_database_or_password(cluster, project):
    before = names(cluster)
    project.scenario("any", ",true")
    finished = project.acceptance("--database", "oceanbase", env={URL_SETTING: url(cluster.socket)}).expect(3)
    # PowerContext says this only once it has accepted our URL and logged in.
    assert "requires a MySQL user tenant" in finished.text
    assert names(cluster) == before
    written = [path.read_text() for path in project.output.rglob("*") if path.is_file()]
    assert not any("word-of-the-tester" in each for each in (finished.text, *written))


@pytest.mark.long
def test_an_interrupt_during_the_migration_drops_the_database(cluster, project):
    before = names(cluster)
    project.scenario("any", ",true")
    options = ("--manifest", project.catalog, "--database", "oceanbase")
    with project.start("acceptance", *options, env={URL_SETTING: url(cluster.socket)}) as harness:
        next(line for line in harness.stdout if line.startswith("Migrating"))
        assert names(cluster) > before
        harness.terminate()
        harness.communicate()
    assert harness.returncode == 143
    assert names(cluster) == before


def test_a_wrong_password_is_not_waited_for(cluster, project):
    project.scenario("any", ",true")
    env = {URL_SETTING: url(cluster.socket, "not-the-password")}
    finished = project.acceptance("--database", "oceanbase", env=env).expect(3)
    assert "Access denied" in finished.text
    assert "Waiting" not in finished.text


@pytest.mark.parametrize(
    "given", ["", "localhost:2881", "postgresql://a:hunter2-secret@localhost", "mysql://localhost"]
)
def test_a_missing_or_unusable_url_is_bad_input(project, given):
    project.scenario("any", ",true")
    finished = project.acceptance("--database", "oceanbase", env={URL_SETTING: given}).expect(2)
    assert URL_SETTING in finished.text
    assert "hunter2" not in finished.text


@pytest.mark.long
def test_the_migration_commands_give_an_empty_database_its_schema(executor, tmp_path):
    executor.servers.private().migrate(databases.sqlite(tmp_path), {})
    file = URL.create("sqlite", database=str(tmp_path / "powercontext.db"))
    assert int(databases.scalar(file, "SELECT count(*) FROM sqlite_master WHERE type = 'table'")) > 10
