"""SQL on a CSV file as engines load it: right, or else no answer or a named error."""

import csv
import io
import itertools
import re
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import treegen
from tests.engines.servers import library, program
from tests.support import on_engines, run, shared, shared_files
from tests.trees import leaf, tree_of
from treegen.columns.schema import BOOLEAN_VALUES, Column, Kind
from treegen.tree.draft import Draft


class EngineError(Exception):
    pass


def in_sqlite(path, case, separator=","):
    database = path.with_suffix(".db")
    database.unlink(missing_ok=True)
    commands = [".mode csv", f".separator {separator}", f".import '{path}' t"]
    subprocess.run([program("sqlite3"), database, *commands], capture_output=True)
    with closing(sqlite3.connect(database)) as connection:
        try:
            return [str(x) for (x,) in connection.execute(f"SELECT {case} FROM t")]
        except sqlite3.Error as error:
            raise EngineError(error) from None


def in_duckdb(path, case, separator=None):
    duckdb = library("duckdb")
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'America/Los_Angeles'")
        try:
            rows = connection.execute(
                f"SELECT {case} FROM read_csv('{path}')"
            ).fetchall()
        except duckdb.Error as error:
            raise EngineError(error) from None
    return [str(x) for (x,) in rows]


def by_pandas(path, case, separator=","):
    with closing(sqlite3.connect(":memory:")) as connection:
        frame = pd.read_csv(path, sep=separator, encoding_errors="replace")
        frame.to_sql("t", connection)
        return [str(x) for (x,) in connection.execute(f"SELECT {case} FROM t")]


LOADERS = [
    ("portable", by_pandas),
    ("sqlite", by_pandas),
    ("portable", in_sqlite),
    ("sqlite", in_sqlite),
    ("portable", in_duckdb),
    ("duckdb", in_duckdb),
]
each_loader = pytest.mark.parametrize(
    ("dialect", "load"), LOADERS, ids=lambda x: getattr(x, "__name__", x)
)


# A workbook, and a file whose every line is one cell, which treegen refuses too.
_NOT_LOADABLE = ("abalone.xlsx", "adult.data", "adult.test", "somerville-utf16.csv")


def learn(tmp_path, cells, **options):
    """A tree for which the first half of `cells` is low, and the rest is high."""
    labels = ["low" if 2 * at < len(cells) else "high" for at in range(len(cells))]
    path = tmp_path / "rows.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(
            [("x", "y"), *[*zip(cells, labels, strict=True)] * 4]
        )
    return path, treegen.train(path, keep="x", **options), labels * 4


HOURS = [f"2024-03-0{1 + hour // 24}T{hour % 24:02}:00:00Z" for hour in range(48)]
NUMBERS = [str(n) for n in range(10, 70)]
READ_RIGHTLY = {
    "NA": ["NA", *NUMBERS[1:]],
    "a space for a blank": [" ", *NUMBERS[1:]],
    "a question mark": ["?", *NUMBERS[1:]],
    "an odd cell": ["60-70", *NUMBERS[1:]],
    "units": [f"{n} CC" for n in NUMBERS],
    "a unit and an odd cell": ["bhp", *(f"{n} bhp" for n in NUMBERS[1:])],
    "money": [f"${n:,}" for n in range(900, 1900, 50)],
    "debts": [*(f"({n:,}.50)" for n in range(990, 1010)), *NUMBERS[:20]],
    "decimal commas": [f"{n},5" for n in range(20)],
    "percentages": [f"{n}.3%" for n in range(20)],
    "booleans and NA": ["NA", "false", "true", "true"],
    "long codes": ["123456789012345678901", "a"],
    "padded": ["a", " a", "b ", "b"],
    "yes and no": ["Yes", "No"],
    "one letter": ["t", "f"],
    "zones, cut at midnight": HOURS,
    "zones, cut at noon": HOURS[:24],
    "times": [f"{hour:02}:30" for hour in range(6, 18)],
    "times, cut at a second": [f"08:00:{second:02}" for second in range(12)],
    "days": ["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"],
}


@each_loader
@pytest.mark.parametrize("name", READ_RIGHTLY)
def test_cells_that_sql_reads(tmp_path, name, dialect, load):
    path, tree, labels = learn(tmp_path, READ_RIGHTLY[name])
    assert load(path, treegen.generate(tree, "sql", dialect=dialect)) == labels


NO_ANSWER, RIGHT = "no answer", "right"
NOT_DATES = "Cannot (mix|combine) values of type"
# The cells and options. Then what comes of them in SQLite, and in DuckDB by portable
# SQL and by its own. Any other text is part of the engine's error.
SPELLED = {
    "points for thousands": (
        (["800", "950", "1.200", "7.000"], {"decimal": ","}),
        (NO_ANSWER, "lost its thousands", "lost its thousands"),
    ),
    "day first": (
        ([f"{day:02}/12/2024" for day in range(1, 31)], {}),
        (NO_ANSWER, RIGHT, RIGHT),
    ),
    "dates with short times": (
        ([f"1/{day}/13 8:01" for day in range(1, 31)], {}),
        (NO_ANSWER, NOT_DATES, RIGHT),
    ),
    "dates and NA": (
        (["NA", *(f"2024-01-{day:02}" for day in range(1, 30))], {}),
        (RIGHT, NOT_DATES, RIGHT),
    ),
    "digits for dates": (
        ([f"202401{d}" for d in range(10, 30)], {"date_format": "%Y%m%d"}),
        (NO_ANSWER, NOT_DATES, RIGHT),
    ),
    "months in letters": (
        ([f"{day:02}JAN2020" for day in range(1, 21)], {}),
        (NO_ANSWER, NOT_DATES, RIGHT),
    ),
    "two-digit years": (
        ([f"01/15/{year}" for year in range(60, 80)], {}),
        (NO_ANSWER, NO_ANSWER, "wrong century"),
    ),
    "unpadded times": (
        ([f"{hour}:30" for hour in range(6, 18)], {}),
        (NO_ANSWER, NO_ANSWER, "no time such as"),
    ),
    "afternoons": (
        ([f"{h:02}:00 {m}M" for m in "AP" for h in range(1, 9)], {}),
        (NO_ANSWER, NO_ANSWER, "no time such as"),
    ),
    "limits": (
        (["<0.5", *(f"{n}.5" for n in range(1, 9)), ">10"], {}),
        (NO_ANSWER, "VARCHAR", "VARCHAR"),
    ),
    "versions": (
        (["1.1", "2.1", "1.10", "2.10"], {"categorical": "x"}),
        (RIGHT, NO_ANSWER, "are one category"),
    ),
    "times as categories": (
        (["08:00", "09:00"], {"categorical": "x"}),
        (RIGHT, NO_ANSWER, "holds times or dates"),
    ),
}


def expect(outcome, labels, load, *arguments):
    if outcome == RIGHT:
        assert load(*arguments) == labels
    elif outcome == NO_ANSWER:
        found = load(*arguments)
        assert "None" in found
        assert all(x in (y, "None") for x, y in zip(found, labels, strict=True))
    else:
        with pytest.raises(EngineError, match=outcome):
            load(*arguments)


@pytest.mark.parametrize("name", SPELLED)
def test_cells_that_sql_reads_or_refuses(tmp_path, name):
    (cells, options), (on_sqlite, *on_duckdb) = SPELLED[name]
    path, tree, labels = learn(tmp_path, cells, **options)
    assert list(tree.predict({"x": cells * 4})) == labels
    outcomes = [on_sqlite, on_sqlite, *on_duckdb]
    for (dialect, load), outcome in zip(LOADERS[2:], outcomes, strict=True):
        expect(
            outcome, labels, load, path, treegen.generate(tree, "sql", dialect=dialect)
        )


@pytest.mark.parametrize("hours", [24, 48])
def test_a_time_zone_needs_sqlites_own_dialect_within_a_day(tmp_path, hours):
    cells = [hour.replace("Z", "+05:30") for hour in HOURS[:hours]]
    path, tree, labels = learn(tmp_path, cells)
    expect(NO_ANSWER, labels, in_sqlite, path, treegen.generate(tree, "sql"))
    assert in_sqlite(path, treegen.generate(tree, "sql", dialect="sqlite")) == labels


@pytest.mark.parametrize(("dialect", "load"), LOADERS[2:])
@pytest.mark.parametrize("cell", ["$1,5", "$0,500", "$1234,567", "5 kg", "$", "1.2.3"])
def test_text_in_another_form_than_trainings_gets_no_label(
    tmp_path, cell, dialect, load
):
    path, tree, labels = learn(tmp_path, READ_RIGHTLY["money"])
    with path.open("a") as stream:
        stream.write(f'"{cell}",low\r\n')
    outcome = NO_ANSWER
    if load is in_duckdb and "," not in cell:
        outcome = "Could not convert"
    elif dialect == "duckdb":
        outcome = "separator out of place"
    case = treegen.generate(tree, "sql", dialect=dialect)
    expect(outcome, [*labels, "None"], load, path, case)


def test_compile_says_how_to_load_what_sql_cannot_read(tmp_path):
    (cells, _), _ = SPELLED["dates with short times"]
    path, _, labels = learn(tmp_path, cells)
    result = run("compile", path, "--keep", "x", "--target", "sql")
    (settings,) = re.findall(r"read_csv does with (.*)\. The SQL of", result.stderr)
    frame = eval(f"pd.read_csv(path, {settings})")
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("t", connection)
        found = connection.execute(f"SELECT {result.stdout} FROM t").fetchall()
    assert [label for (label,) in found] == labels
    own = run("compile", path, "--keep", "x", "--target", "sql", "--dialect", "duckdb")
    assert "cannot read" not in own.stderr


def stump(column, **test):
    return tree_of(Draft(column=0, children=[leaf(0), leaf(1)], **test), [column])


@each_loader
def test_text_that_is_no_boolean_gets_no_label(tmp_path, dialect, load):
    tree = stump(Column("x", Kind.BOOLEAN, BOOLEAN_VALUES), groups=[(0,), (1,)])
    path, case = tmp_path / "rows.csv", treegen.generate(tree, "sql", dialect=dialect)
    path.write_text("x,y\ntrue,1\nperhaps,2\n")
    outcome = "Could not convert" if dialect == "duckdb" else NO_ANSWER
    expect(outcome, ["yes", "None"], load, path, case)


@pytest.mark.parametrize("dialect", ["portable", "duckdb"])
@pytest.mark.parametrize("numbers", [(1.0, 2.0), (-2.0, -1.0), (0.0, 0.0)], ids=str)
def test_duckdb_never_misroutes_nan_that_parquet_hides(tmp_path, dialect, numbers):
    duckdb, path = library("duckdb"), tmp_path / "rows.parquet"
    pyarrow.parquet.write_table(pa.table({"x": [*numbers, float("nan")]}), path)

    def ask(query):
        try:
            return duckdb.sql(query).fetchall()
        except duckdb.Error as error:
            assert dialect == "duckdb" and "can_have_nan" in str(error)
            return []

    for threshold, missing in itertools.product([-5.0, -1.5, 0.5, 1.5, 5.0], [0, 1]):
        tree = stump(Column("x", Kind.NUMBER), threshold=threshold, missing=missing)
        case = treegen.generate(tree, "sql", dialect=dialect)
        found = ask(f"SELECT {case} FROM '{path}'")[2:]
        assert found == [(tree.classes[missing],)] or (
            found in ([], [(None,)]) and missing and threshold > numbers[1]
        )
        other = tree.classes[1 - missing]
        where = treegen.generate(tree, "sql", dialect=dialect, where=other)
        found = ask(f"SELECT file_row_number FROM '{path}' WHERE {where}")
        assert (2,) not in found


@pytest.mark.parametrize("dialect", ["portable", "postgres"])
@pytest.mark.parametrize("hours", [48, 24])
def test_postgres_in_another_time_zone(postgres, tmp_path, dialect, hours):
    _, tree, labels = learn(tmp_path, HOURS[:hours])
    case = treegen.generate(tree, "sql", dialect=dialect)
    with postgres.connection.transaction():
        postgres.execute("SET LOCAL TimeZone = 'America/Los_Angeles'")
        for type_ in ("timestamptz", "timestamp"):
            rows = f"unnest(ARRAY{HOURS[:hours]}::{type_}[]) AS x"
            found = postgres.execute(f"SELECT {case} FROM {rows}")
            assert [label for (label,) in found] == labels[:hours]


def test_postgres_with_a_collation_that_merges_two_categories(postgres):
    postgres.execute(
        "CREATE COLLATION IF NOT EXISTS careless "
        "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
    )
    tree = stump(
        Column("x", Kind.CATEGORY, ("a", "A")), groups=[(0,), (1,)], fallback=1
    )
    postgres.execute("CREATE TABLE careless AS SELECT 'A' COLLATE careless AS x")
    query = "SELECT {} FROM careless"
    exact = query.format(treegen.generate(tree, "sql", dialect="postgres"))
    assert postgres.execute(exact) == [("yes",)]
    assert postgres.execute(query.format(treegen.generate(tree, "sql"))) == [(None,)]


@pytest.mark.parametrize("engine", on_engines("mariadb", "mysql"))
def test_mysql_reads_bits_and_does_not_answer_for_text(request, engine):
    server = request.getfixturevalue(engine)
    server.execute("CREATE TABLE bits_and_text (b BIT(1), n VARCHAR(9), d VARCHAR(10))")
    server.execute(
        "INSERT INTO bits_and_text VALUES (0, '1', '2024-01-01'), (1, '', '1/2/24')"
    )

    def answers(column, **test):
        case = treegen.generate(stump(column, **test), "sql", dialect="mysql")
        rows = server.execute(f"SELECT {case} FROM bits_and_text")
        return [label for (label,) in rows]

    for kind, values in [("category", ("No", "Yes")), ("boolean", BOOLEAN_VALUES)]:
        column = Column("b", Kind(kind), values)
        assert answers(column, groups=[(0,), (1,)]) == ["no", "yes"]
    for column in (Column("n", Kind.NUMBER), Column("d", Kind.DATE)):
        assert answers(column, threshold=0.5) == ["yes", None]


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [
        p
        for folder in ("wild", "business")
        for p in shared_files(f"data/{folder}/*")
        if p.id not in _NOT_LOADABLE
    ],
)
def test_public_files(tmp_path, path):
    manifest = shared("data/MANIFEST.tsv").read_text("utf-8").splitlines()
    (label,) = (row.split("\t")[3] for row in manifest if f"/{path.name}\t" in row)
    label = [] if "no header" in label else ["--label", label]
    saved, copy = tmp_path / "tree.json", tmp_path / "rows.csv"
    options = ["--algorithm", "c45", "--max-leaves", 60, "--task", "classification"]
    learning = run("train", path, *options, *label, "-o", saved)
    assert learning.exit_code == 0, learning.stderr
    scored = run("predict", saved, path, "--output-column", "treegen")
    expected = [row["treegen"] for row in csv.DictReader(io.StringIO(scored.stdout))]
    copy.write_bytes(path.read_bytes())
    first_line = copy.read_bytes().splitlines()[0]
    separator = ";" if first_line.count(b";") > first_line.count(b",") else ","
    for dialect, load in LOADERS:
        case = treegen.generate(treegen.load(saved), "sql", dialect=dialect)
        # This file's header ends in a comma, so DuckDB finds only one column in it.
        is_ragged = load is in_duckdb and path.name == "breast-cancer-wisconsin.csv"
        outcome = "not found in FROM" if is_ragged else RIGHT
        expect(outcome, expected, load, copy, case, separator)
