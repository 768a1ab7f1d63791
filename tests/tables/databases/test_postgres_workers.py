"""PostgreSQL's parallel workers do the passes, and change no sample."""

from urllib.parse import quote

import pytest

from treegen.tables.databases.lookup import open_relation
from treegen.tables.options import ReadingOptions

SETUP = """
CREATE SCHEMA workers;
CREATE TABLE workers.plain AS SELECT id FROM generate_series(1, 40000) AS id;
CREATE TABLE workers.parted (id int) PARTITION BY RANGE (id);
CREATE TABLE workers.low PARTITION OF workers.parted FOR VALUES FROM (1) TO (20001);
CREATE TABLE workers.high PARTITION OF workers.parted DEFAULT;
INSERT INTO workers.parted SELECT * FROM workers.plain;
CREATE VIEW workers.seen AS SELECT * FROM workers.plain;
CREATE FUNCTION workers.process(int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE
    AS 'BEGIN RETURN pg_backend_pid(); END';
"""
FREE = ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size")


@pytest.fixture(scope="module")
def table(postgres):
    def opened(name, workers):
        settings = [f"{setting}=0" for setting in FREE]
        settings += [f"max_parallel_workers_per_gather={workers}"]
        settings += ["parallel_leader_participation=off"]
        options = quote(" ".join(f"-c {setting}" for setting in settings))
        url = f"{postgres.url}&options={options}"
        return open_relation(url, ReadingOptions(table=f"workers.{name}"))

    postgres.execute(SETUP)
    yield opened
    postgres.execute("DROP SCHEMA workers CASCADE")


def sampled(relation, chance, seed=1):
    jobs = relation.sample(chance, seed, ()).jobs()
    return [cell for job in jobs for cell in job().columns[0].to_pylist()]


def test_workers_count_and_sample(table):
    with table("plain", 2) as relation:
        own = relation.database.connection.info.backend_pid
        [(processes, counts)] = relation.grouped(["workers.process(t.id)"])
        assert own not in processes.to_pylist()
        assert sum(counts.to_pylist()) == 40000
        in_a_worker = f"(workers.process(t.id) <> {own})::int"
        assert len(sampled(relation, in_a_worker)) == 40000


@pytest.mark.parametrize("name", ["plain", "parted", "seen"])
def test_a_sample_is_fair_and_the_same_with_any_workers(table, name):
    with table(name, 0) as alone, table(name, 2) as shared:
        ids = sampled(alone, "0.1")
        assert sampled(shared, "0.1") == ids
        others = sampled(alone, "0.1", seed=2)
    assert 3750 < len(ids) < 4250
    # Neither two seeds nor the same places in two partitions are drawn together.
    assert 300 < len({*ids} & {*others}) < 500
    assert len({*ids} & {id + 20000 for id in ids}) < 300


def test_a_pass_that_is_given_up_leaves_the_connection_usable(table):
    with table("plain", 2) as relation:
        endless = "SELECT generate_series(1, 3000000)"
        first, second = (relation.parallel_batches(endless) for _ in range(2))
        next(first)
        assert relation.has_more_rows_than(39999)
        # This one is still open when the connection closes.
        next(second)
