"""Every way to run generated code, by the executors that `treegen verify` uses."""

from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.support import marks_for, unavailable
from treegen.backends.generate import emit
from treegen.backends.program import CodeOptions, program_for
from treegen.verify.checks import check_probes
from treegen.verify.comparison import Comparison
from treegen.verify.executors.base import Unavailable
from treegen.verify.rows import Rows
from treegen.verify.starting import executor_for

STRICT_FLAGS = {
    "csharp": (
        "-langversion:10",
        "-nullable",
        "-warn:9999",
        "-warnaserror",
        "-doc:doc.xml",
    ),
    "java": ("--release", "8", "-encoding", "ascii", "-Xlint:all,-options", "-Werror"),
    "c": (
        *("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow"),
        *("-Wcast-qual", "-Wwrite-strings", "-Wstrict-prototypes", "-Werror"),
    ),
}
# Each must succeed and print nothing.
LINTERS = {
    "go": [("gofmt", "-d", "generated.go"), ("go", "vet", "generated.go")],
    "rust": [
        ("rustfmt", "--edition=2021", "--check", "generated.rs"),
        (
            "clippy-driver",
            "--edition=2021",
            "--crate-type=lib",
            "--emit=metadata",
            "-Dwarnings",
            "generated.rs",
        ),
    ],
}


@dataclass(frozen=True)
class Runner:
    target: str
    dialect: str | None = None
    # The fixture that gives the SQL engine.
    engine: str | None = None
    # The number of random trees that it is tested on. The slow tests add more.
    examples: int = 25
    # A code option that is switched on.
    form: str | None = None

    def __str__(self):
        return "-".join(
            filter(None, (self.target, self.dialect, self.engine, self.form))
        )

    def bound(self, request):
        engine = self.engine and request.getfixturevalue(f"{self.engine}_engine")
        return BoundRunner(self, engine)


RUNNERS = (
    Runner("python"),
    Runner("sql", "portable", "sqlite", 40),
    Runner("sql", "portable", "duckdb"),
    Runner("sql", "portable", "postgres"),
    Runner("sql", "sqlite", "sqlite"),
    Runner("sql", "duckdb", "duckdb"),
    Runner("sql", "postgres", "postgres"),
    Runner("sql", "mysql", "mariadb"),
    Runner("sql", "mysql", "mysql"),
    Runner("sql", "clickhouse", "clickhouse", 10),
    Runner("sql", "spark", "spark", 4),
    Runner("sql", "trino", "trino", 5),
    Runner("sql", "bigquery", "googlesql", 10),
    Runner("dbt", "portable", "sqlite"),
    Runner("javascript", examples=10),
    Runner("java", examples=2),
    Runner("c", examples=10),
    Runner("c", examples=10, form="enums"),
    *(Runner(target, examples=2) for target in ("typescript", "csharp")),
    *(Runner(target, examples=5) for target in ("go", "rust")),
    Runner("excel", examples=1),
)
RUNNER_PARAMS = [
    pytest.param(
        runner, id=str(runner), marks=marks_for(runner.engine or runner.target)
    )
    for runner in RUNNERS
]


@dataclass(frozen=True)
class BoundRunner:
    spec: Runner
    engine: object

    @contextmanager
    def executor(self, tree, **options):
        target = self.spec.target
        if target == "sql" and (options.get("proba") or options.get("explain")):
            options.setdefault("select_from", "scored")
        if self.spec.form:
            options[self.spec.form] = True
        program = program_for(tree, CodeOptions(self.spec.dialect, **options))
        engine = [self.engine] if self.engine else []
        executor = executor_for(target)(program, emit(program, target), *engine)
        if target in STRICT_FLAGS:
            executor.flags = STRICT_FLAGS[target]
        try:
            with executor:
                for tool, *arguments in LINTERS.get(target, ()):
                    said = executor.call([executor.tool(tool), *arguments]).decode()
                    assert not said, said
                yield executor
        except Unavailable as error:
            unavailable(str(error))

    def answers(self, tree, rows, **options):
        with self.executor(tree, **options) as executor:
            return executor.run(Rows.of(tree.columns, rows))

    def assert_agrees(self, tree, rows=(), probes=True, **options):
        """On `rows`, which are dicts, and on the tree's probes."""
        with self.executor(tree, **options) as executor:
            tally = Comparison(executor)
            if rows:
                given = executor.expressible(Rows.of(tree.columns, rows))
                tally.add(given, executor.run(given))
            for checked in (tally, check_probes(executor) if probes else tally):
                assert not checked.first, f"{checked.first[0]}\n{executor.code[:5000]}"
            assert checked.rows
