"""`treegen verify`, on files and on databases."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import treegen
from tests.backends import shapes
from tests.backends.test_ensembles import imported
from tests.engines.servers import library, program
from tests.support import DATA, on_engines, run
from tests.trees import leaf, tree_of
from treegen.backends.program import CodeOptions, TreeProgram
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft
from treegen.verify.checks import check_probes
from treegen.verify.executors.sql import SqlExecutor

FILES = {
    "python": "model.py",
    "sql": "model.sql",
    "dbt": "macro.sql",
    "javascript": "model.mjs",
    "java": "Scorer.java",
    "c": "model.h",
}
TOOLS = {"javascript": "node", "java": "javac", "c": "gcc"}


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """tree.json: no up to 0.1 or for code a, else yes."""
    monkeypatch.chdir(tmp_path)
    columns = [Column("x", Kind.NUMBER), Column("code", Kind.CATEGORY, ("a", "b"))]
    code = Draft(column=1, groups=[(0,), (1,)], children=[leaf(0), leaf(1)], fallback=1)
    root = Draft(column=0, threshold=0.1, children=[leaf(0), code], missing=1)
    treegen.save(tree_of(root, columns), "tree.json")


def test_the_rows_of_a_table_are_checked_and_counted():
    run("train", DATA / "mushrooms.csv", "--algorithm", "c45", "-o", "tree.json")
    result = run(
        "verify", "tree.json", DATA / "mushrooms.csv", "--target", "sql", "--proba"
    )
    assert result.exit_code == 0
    assert re.fullmatch(
        r"8,124 rows of .*: 0 differ.\n\d+ probe rows: 0 differ.\nPassed.*\n",
        result.stdout,
    )


@pytest.mark.parametrize("target", FILES)
def test_a_changed_threshold_or_label_fails(tmp_path, target):
    if target in TOOLS:
        program(TOOLS[target])
    path = tmp_path / FILES[target]
    run("compile", "tree.json", "--target", target, "-o", path)
    code = path.read_text("utf-8")
    for old, new, status in [
        ("", "", 0),
        ("0.1", "0.10000000000000002", 1),
        ("yes", "yep", 1),
    ]:
        # In SQL the guard has the threshold too.
        count = 2 if (old, target) in (("0.1", "sql"), ("0.1", "dbt")) else 1
        path.write_text(code.replace(old, new, count), "utf-8")
        result = run("verify", "tree.json", "--code", path, "--target", target)
        assert result.exit_code == status, result.output
        assert ("    tree: 'yes'\n    code: " in result.stdout) == bool(status)


@pytest.mark.parametrize("target", ["python", "javascript", "java", "c"])
def test_a_changed_probability_rule_or_raw_score_fails(tmp_path, target):
    if target in TOOLS:
        program(TOOLS[target])
    path = tmp_path / FILES[target]
    treegen.save(replace(imported("binary")[0], start=(0.125,)), "ensemble.json")
    for model, option, old, new, name in [
        ("tree.json", ["--proba"], "1.0", "0.75", "proba_no="),
        ("tree.json", ["--explain"], "code = b", "code = c", "rule="),
        ("ensemble.json", [], "0.125", "0.1250001", "score="),
    ]:
        run("compile", model, *option, "-o", path)
        code = path.read_text("utf-8")
        path.write_text(code.replace(old, new), "utf-8")
        result = run("verify", model, *option, "--code", path)
        assert result.exit_code == 1, result.output
        assert re.search(f"    code: .*{name}", result.stdout), result.output


def test_probes_notice_any_one_threshold_that_moves():
    tree = shapes.bushy(60)
    code = treegen.generate(tree, "sql")
    for number in re.finditer(r"(?<=[=>] CAST\()-?0\.\d+", code):
        moved = f"{code[: number.end()]}00001{code[number.end() :]}"
        with SqlExecutor(TreeProgram(tree, CodeOptions()), moved) as executor:
            assert check_probes(executor).differing, number


@pytest.mark.parametrize(
    ("name", "code"),
    [("a.py", "def predict(:"), ("a.py", ""), ("a.sql", "CASE"), ("a.sql", "SELECT 1")],
)
def test_code_that_does_not_run_fails(tmp_path, name, code):
    (tmp_path / name).write_text(code)
    result = run("verify", "tree.json", "--code", name)
    assert (result.exit_code, result.stdout[:30]) == (
        1,
        "Failed: the code does not run.",
    )


def test_a_file_names_its_own_dialect_and_table():
    library("duckdb")
    options = ["--dialect", "duckdb", "--select-from", "sales.orders", "--proba"]
    run("compile", "tree.json", *options, "-o", "model.sql")
    assert run("verify", "tree.json", "--code", "model.sql", "--proba").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--code", "absent.py"], "Cannot read absent.py"),
        (["--table", "t"], "--table names a table of --db"),
        (["--dialect", "postgres"], "Give a server of yours with --db"),
        (["--dialect", "trino"], "cannot start Trino"),
        (["--db", "sqlite:///absent.db"], "no database file absent.db"),
        (["--db", "sqlite:///a.db", "--target", "c"], "does not suit --target c"),
        (["sqlite:///a.db"], "Give a database as --db"),
        ([DATA / "tennis.csv"], "no column 'x'"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = run("verify", "tree.json", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_missing_toolchain_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run("verify", "tree.json", "--target", "javascript")
    assert (result.exit_code, "needs node" in result.stderr) == (2, True)


def in_database(url, table, *options):
    return run("verify", "tree.json", "--db", url, "--table", table, *options)


def test_a_sqlite_table_is_checked_in_place(tmp_path):
    with closing(sqlite3.connect("shop.db")) as connection, connection:
        connection.execute("CREATE TABLE t (X TEXT, code TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO t VALUES ('9', 'A'), ('', 'b'), ('0.1', NULL)")
    before = (tmp_path / "shop.db").read_bytes()
    assert in_database("sqlite:///shop.db", "t", "--dialect", "portable").exit_code == 0
    (tmp_path / "own.sql").write_text(
        "CASE WHEN x + 0 <= 0.1 AND x <> '' OR code = 'a' THEN 'no' ELSE 'yes' END"
    )
    careless = in_database("sqlite:///shop.db", "t", "--code", "own.sql")
    assert "3 rows of t: 1 differ.\n  Row 1: x='9', code='A'" in careless.stdout
    assert in_database("sqlite:///shop.db", "t").exit_code == 0
    assert (tmp_path / "shop.db").read_bytes() == before
    assert "no such table" in in_database("sqlite:///shop.db", "absent").stderr


def test_a_duckdb_file_with_decimals_and_an_enum():
    with library("duckdb").connect("shop.duckdb") as connection:
        connection.execute("CREATE TABLE t (x DECIMAL(9, 3), code ENUM('a', 'A'))")
        connection.execute("INSERT INTO t VALUES (0.1, 'A'), (5, 'a'), (NULL, NULL)")
    for dialect in ("portable", "duckdb"):
        result = in_database("duckdb:///shop.duckdb", "t", "--dialect", dialect)
        assert (result.exit_code, result.stdout[:21]) == (0, "3 rows of t: 0 differ")


@pytest.mark.parametrize("engine", on_engines("postgres", "mariadb", "mysql"))
def test_a_32_bit_float_is_caught_on_a_server(request, engine):
    server = request.getfixturevalue(engine)
    for table, kind, status in [("wide", "DECIMAL(9, 3)", 0), ("narrow", "FLOAT4", 1)]:
        server.execute(f"CREATE TABLE verify_{table} (x {kind}, code VARCHAR(9))")
        server.execute(
            f"INSERT INTO verify_{table} VALUES (0.1, 'b'), (7, 'A'), (NULL, '')"
        )
        result = in_database(server.url, f"verify_{table}", "--proba")
        assert result.exit_code == status, result.output
        assert f"3 rows of verify_{table}: {status} differ" in result.stdout


def test_code_that_does_not_trim_fails_on_a_padded_file(tmp_path):
    (tmp_path / "rows.csv").write_text("x,code\n5,a \n5,b\n")
    run("compile", "tree.json", "-o", "model.py")
    assert run("verify", "tree.json", "rows.csv", "--code", "model.py").exit_code == 0
    path = tmp_path / "model.py"
    path.write_text(path.read_text().replace('.strip(" ")', ""))
    result = run("verify", "tree.json", "rows.csv", "--code", "model.py")
    assert "2 rows of rows.csv: 1 differ" in result.stdout


@pytest.mark.parametrize("dialect", ["portable", "duckdb"])
def test_sql_gets_a_file_as_its_engine_would_load_it(tmp_path, dialect):
    library("duckdb")
    rows = ["<1,low", *(f"{n},{'low' if n < 20 else 'high'}" for n in range(1, 40))]
    (tmp_path / "pay.csv").write_text("\n".join(["pay,band", *rows]))
    run("train", "pay.csv", "-o", "tree.json")
    assert run("verify", "tree.json", "pay.csv").exit_code == 0
    result = run("verify", "tree.json", "pay.csv", "--dialect", dialect)
    assert result.exit_code == 1
    assert ("pay='<1'" if dialect == "portable" else "VARCHAR") in result.stdout


@pytest.mark.parametrize("ending", ["", ";\n"])
def test_a_users_query_is_run_on_the_checked_rows(tmp_path, ending):
    path, options = tmp_path / "tree.sql", ["--proba", "--explain"]
    run("compile", "tree.json", *options, "--select-from", "shop.Orders", "-o", path)
    code = path.read_text("utf-8") + ending
    for text, status in [(code, 0), (code.replace("'yes'", "'yep'"), 1)]:
        path.write_text(text, "utf-8")
        assert run("verify", "tree.json", "--code", path, *options).exit_code == status


@pytest.mark.parametrize("target", ["python", "sql"])
def test_renamed_code_is_checked_on_a_file_with_the_old_names(tmp_path, target):
    (tmp_path / "rows.csv").write_text("x,code\n5,a\n5,b\n")
    names = ["--column-names", "upper", "--rename", "x=size"]
    run("compile", "tree.json", *names, "-o", FILES[target])
    check = ["verify", "tree.json", "rows.csv", "--code", FILES[target]]
    assert run(*check, *names).exit_code == 0
    assert run(*check).exit_code == 1


def test_a_database_column_with_no_known_value_is_an_error():
    with closing(sqlite3.connect("shop.db")) as connection, connection:
        connection.execute("CREATE TABLE t (x, code)")
        connection.executemany("INSERT INTO t VALUES (9, ?)", "pqrpqr")
    result = in_database("sqlite:///shop.db", "t")
    assert result.exit_code == 2
    assert "'p'" in result.stderr and "knows 'a', 'b'" in result.stderr
