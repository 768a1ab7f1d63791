"""Time compiled ensembles beside their peers: python -m benchmarks.ensembles"""

import argparse
import contextlib
import sys
import tempfile
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.ensembles import entrants
from benchmarks.ensembles.models import cases

SHARED = Path(__file__).parents[3] / "shared" / "data" / "uci"


def contests(case):
    """Each has what is timed, our entrant, and the peer's name and entrant."""
    if case.name == "small forest":
        for engine, name in (("duckdb", "DuckDB"), ("sqlite", "SQLite")):
            ours = partial(entrants.sql_treegen, engine=engine)
            yield name, ours, "orbital", partial(entrants.sql_orbital, engine=engine)
            yield name, ours, "`--plain`", partial(ours, plain=True)
        return
    quickest = "lleaves" if case.name.startswith("LightGBM") else "tl2cgen"
    for name, peer in (
        ("C", quickest),
        *((language, "m2cgen") for language in ("Java", "JavaScript", "Python")),
        ("Frame", "library"),
    ):
        ours, theirs = (
            getattr(entrants, f"{name.lower()}_{who}") for who in ("treegen", peer)
        )
        yield name, ours, peer, theirs
    for name in ("C", "Python"):
        ours = getattr(entrants, f"{name.lower()}_treegen")
        yield f"{name} reasons", partial(ours, explain=True), "`predict`", ours


def timed(entrant, case, model, rows):
    """A time counts only if the labels are the model's, give or take a tie."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            with contextlib.redirect_stdout(sys.stderr):
                timing = entrant(case)
        except Exception as error:
            print(f"{error!r:.300}", file=sys.stderr)
            return "not installed" if isinstance(error, ImportError) else "fails"
    return timing if abs(timing.count - model.predict(rows).sum()) <= 4 else "wrong"


def line(cells, ours, theirs, figure):
    both = [t if isinstance(t, str) else f"{figure(t):.3g}" for t in (ours, theirs)]
    ran = not isinstance(ours, str) and not isinstance(theirs, str)
    ratio = f"{figure(theirs) / figure(ours):.1f}×" if ran else ""
    return f"| {' | '.join([*cells, *both, ratio])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    tables = [SHARED / "adult.arff", SHARED / "magic.arff"]
    parser.add_argument(
        "tables", nargs="*", type=Path, default=tables, help="of two classes"
    )
    parser.add_argument("--only", nargs="+", help="such as C Python DuckDB")
    parser.add_argument("--models", nargs="+", help="parts of names, such as 2000")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    print("| Table | Model | Timed | Peer | treegen | The peer | Ratio |")
    print("| --- | --- | --- | --- | ---: | ---: | ---: |")
    for path in options.tables:
        for row in measure(options, path):
            print(row, flush=True)


def measure(options, path):
    with threadpool_limits(1):
        for title, train in cases(path):
            if options.models and not any(word in title for word in options.models):
                continue
            case = train()
            for name, entrant, peer, rival in contests(case):
                if options.only and name not in options.only:
                    continue
                own = (case.model, case.rows)
                ours, theirs = timed(entrant, case, *own), "not run"
                if not options.no_peers:
                    codes = (case.on_codes, case.codes)
                    theirs = timed(rival, case, *(codes if peer == "m2cgen" else own))
                cells, n_rows = [path.stem, case.name], len(case.rows)
                per_row = partial(microseconds, n_rows)
                yield line([*cells, f"{name}, µs a row", peer], ours, theirs, per_row)
                if name == "C":
                    cells += ["Generate and compile, s", peer]
                    yield line(cells, ours, theirs, lambda timing: timing.build)


def microseconds(n_rows, timing):
    return 1e6 * timing.seconds / n_rows


if __name__ == "__main__":
    main()
