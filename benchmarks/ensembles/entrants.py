"""Each entrant scores a case's rows on one thread, and is timed in CPU seconds."""

import json
import pickle
import resource
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import treegen

_SECONDS = 0.4
# Each driver passes over the rows until it has warmed up, and prints the best time of
# a pass and the rows of the second class.
_C = """
#include <stdio.h>
#include <time.h>
#include "model.h"
static const predict_row rows[] = {%s};
%s
int main(void) {
    double best = 1e9;
    long count = 0;
    for (int pass = 0; pass < 30; pass++) {
        const clock_t start = clock();
        count = 0;
        for (size_t at = 0; at < sizeof rows / sizeof *rows; at++) {
            count += %s;
        }
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("%%g %%ld", best, count);
}
"""
# The label follows from an explanation, as the raw score is the sum of its parts.
_FAVOURS = """
static int favours(predict_explanation why) {
    double score = why.base;
    for (int at = 0; at < PREDICT_COLUMN_COUNT; at++) score += why.contributions[at];
    return score > (PREDICT_SCORE_COUNT - 1) / 2.0;
}
"""
_JAVASCRIPT = """
const rows = %s;
let best = Infinity, count = 0;
for (let pass = 0; pass < 12; pass++) {
  const start = process.cpuUsage();
  count = 0;
  for (const row of rows) count += %s;
  const { user, system } = process.cpuUsage(start);
  best = Math.min(best, (user + system) / 1e6);
}
console.log(best, count);
"""
_JAVA = """
import java.nio.file.*;
import java.util.*;
public class Timer {
    public static void main(String[] arguments) throws Exception {
        List<Map<String, Object>> maps = new ArrayList<>();
        List<double[]> arrays = new ArrayList<>();
        for (String line : Files.readAllLines(Paths.get("rows.txt"))) {
            String[] cells = line.split("\\t");
            maps.add(new HashMap<>());
            arrays.add(new double[cells.length]);
            for (int at = 0; at < cells.length; at++) {
                Object cell = cells[at].substring(1);
                if (cells[at].charAt(0) != 's') {
                    double number = Double.parseDouble(cells[at]);
                    cell = arrays.get(maps.size() - 1)[at] = number;
                }
                maps.get(maps.size() - 1).put(("x" + at).intern(), cell);
            }
        }
        java.lang.management.ThreadMXBean clock =
            java.lang.management.ManagementFactory.getThreadMXBean();
        long best = Long.MAX_VALUE, count = 0, first = clock.getCurrentThreadCpuTime();
        while (clock.getCurrentThreadCpuTime() - first < 1e9) {
            long start = clock.getCurrentThreadCpuTime();
            count = 0;
            for (int at = 0; at < maps.size(); at++) count += %s;
            best = Math.min(best, clock.getCurrentThreadCpuTime() - start);
        }
        System.out.println(best / 1e9 + " " + count);
    }
}
"""


class Timing(NamedTuple):
    # Of one pass over the rows.
    seconds: float
    # The rows that got the second class.
    count: int
    # To generate and compile.
    build: float = 0.0


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_of(work, build=0.0):
    times = []
    while len(times) < 2 or sum(times) < _SECONDS:
        start = time.process_time()
        labels = work()
        times.append(time.process_time() - start)
    return Timing(min(times), int(np.sum(labels)), build)


def run(*command, build=0.0):
    words = subprocess.run(command, check=True, capture_output=True).stdout.split()
    return Timing(float(words[0]), int(words[1]), build) if words else None


def compiled(case, target, **options):
    return treegen.generate(case.ensemble, target, **options)


def by_m2cgen(case, language):
    import m2cgen

    sys.setrecursionlimit(10_000)
    return getattr(m2cgen, f"export_to_{language}")(case.on_codes)


def c_treegen(case, explain=False):
    start = cpu()
    ensemble = treegen.import_model(case.model)
    Path("model.h").write_text(treegen.generate(ensemble, "c", explain=explain))
    Path("model.c").write_text('#include "model.h"\nlong long (*entry)() = predict;\n')
    run("gcc", "-O2", "-w", "-std=c99", "-c", "model.c")
    build = cpu() - start
    names = [column.name for column in ensemble.columns]
    rows = (json.dumps(row)[1:-1] for row in case.rows[names].to_numpy().tolist())
    call = "favours(predict_explain(&rows[at]))" if explain else "predict(&rows[at])"
    listed = ",\n".join(f"{{{row}}}" for row in rows)
    Path("timer.c").write_text(_C % (listed, _FAVOURS * explain, call))
    run("gcc", "-O2", "timer.c", "-o", "timer", "-lm")
    return run("./timer", build=build)


def c_lleaves(case):
    case.model.booster_.save_model("model.txt")
    return _compiler("lleaves", case)


def c_tl2cgen(case):
    Path("model.pickle").write_bytes(pickle.dumps(case.on_codes))
    return _compiler("tl2cgen", case)


def _compiler(name, case):
    np.save("rows.npy", np.ascontiguousarray(case.codes))
    script = Path(__file__).with_name("compilers.py")
    command = ["uv", "run", "-q", "--script", script, name]
    *_, seconds, count, build = subprocess.check_output(command).split()
    return Timing(float(seconds), int(count), float(build))


def python_treegen(case, explain=False):
    exec(compiled(case, "python", explain=explain), module := {})

    def favours(row):
        why = module["explain"](row)
        return why["base"] + sum(why["contributions"].values()) > cutoff

    cutoff, rows = (case.ensemble.n_scores - 1) / 2, case.rows.to_dict("records")
    predict = favours if explain else module["predict"]
    return best_of(lambda: [predict(row) for row in rows])


def python_m2cgen(case):
    exec(by_m2cgen(case, "python"), module := {})
    score, rows = module["score"], case.codes.tolist()
    return best_of(lambda: [score(row)[1] > 0.5 for row in rows])


def _node(code, rows, call):
    Path("timer.mjs").write_text(code + _JAVASCRIPT % (json.dumps(rows), call))
    return run("node", "timer.mjs")


def javascript_treegen(case):
    rows = case.rows.to_dict("records")
    return _node(compiled(case, "javascript"), rows, "predict(row)")


def javascript_m2cgen(case):
    code = by_m2cgen(case, "javascript")
    return _node(code, case.codes.tolist(), "score(row)[1] > 0.5")


def _java(code, rows, call):
    lines = ("\t".join("s" * isinstance(c, str) + str(c) for c in r) for r in rows)
    Path("rows.txt").write_text("\n".join(lines))
    Path("Model.java").write_text(code)
    Path("Timer.java").write_text(_JAVA % call)
    run("javac", "-J-XX:TieredStopAtLevel=1", "Model.java", "Timer.java")
    return run("java", "-XX:+UseSerialGC", "Timer")


def java_treegen(case):
    rows = case.rows.to_numpy().tolist()
    return _java(compiled(case, "java"), rows, "Model.predict(maps.get(at))")


def java_m2cgen(case):
    call = "Model.score(arrays.get(at))[1] > 0.5 ? 1 : 0"
    return _java(by_m2cgen(case, "java"), case.codes.tolist(), call)


def frame_treegen(case):
    return best_of(lambda: case.ensemble.predict(case.rows))


def frame_library(case):
    return best_of(lambda: case.model.predict(case.rows))


def _query(case, engine, sql):
    """DuckDB gets the rows 20 times, or its planning would be all that is timed."""
    texts = dict.fromkeys(case.rows.select_dtypes("category"), object)
    rows, copies = case.rows.astype(texts), 1
    if engine == "sqlite":
        database = sqlite3.connect(":memory:")
        rows.to_sql("data", database, index=False)
    else:
        import duckdb

        database, copies = duckdb.connect(config={"threads": 1}), 20
        database.from_df(rows.iloc[np.tile(np.arange(len(rows)), copies)]).create(
            "data"
        )
    timing = best_of(lambda: database.execute(sql).fetchall())
    return Timing(timing.seconds / copies, timing.count // copies)


def sql_treegen(case, engine, plain=False):
    sql = compiled(case, "sql", dialect=engine, select_from="data", plain=plain)
    return _query(case, engine, f"SELECT prediction FROM ({sql})")


def sql_orbital(case, engine):
    import orbital

    text, number = orbital.types.StringColumnType, orbital.types.DoubleColumnType
    kinds = {n: (number if c.dtype == float else text)() for n, c in case.rows.items()}
    parsed = orbital.parse_pipeline(case.model, kinds)
    sql = orbital.export_sql("data", parsed, dialect=engine)
    return _query(case, engine, f"SELECT output_label FROM ({sql})")
