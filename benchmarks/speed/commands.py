"""Each command on a small and a large input: as a process, and as a call in Python."""

import json
import subprocess
import sys
import time
from contextlib import chdir

from benchmarks.speed.timing import whole_process

ROWS = {"small": 5_000, "large": 1_000_000}
TARGETS = (
    "python",
    "sql",
    "javascript",
    "typescript",
    "java",
    "csharp",
    "go",
    "rust",
    "c",
)
# What is timed: the command's words, and the same in Python.
WORK = [
    ("train rows.csv -o tree.json", "train(frame)"),
    ("train prices.csv -o price.json", "train(prices)"),
    ("train rows.jsonl -o tree.json", None),
    ("evaluate rows.csv --train-ratio 0.8", "evaluate(frame, train_ratio=0.8)"),
    ("evaluate tree.json rows.csv", "evaluate(tree, frame)"),
    ("rank rows.csv", "rank(frame)"),
    ("predict tree.json rows.csv --proba", "tree.predict_proba(frame)"),
    ("predict tree.json rows.jsonl", None),
    ("drift tree.json rows.csv", "drift(tree, frame)"),
    ("diff tree.json other.json", "diff(tree, other)"),
    ("diff tree.json other.json rows.csv", "diff(tree, other, frame)"),
    ("show tree.json -o tree.html", "show(tree, format='html')"),
    (
        "show tree.json --test rows.csv -o r.html",
        "show(tree, test=frame, format='html')",
    ),
    ("refit tree.json rows.csv -o new.json", "refit(tree, frame)"),
    ("verify tree.json rows.csv", None),
    (
        "train rows.csv --algorithm scorecard -o card.json",
        "train(frame, algorithm='scorecard')",
    ),
    ("predict card.json rows.csv --explain", "card.contributions(frame)"),
    ("refit card.json rows.csv -o new.json", "refit(card, frame)"),
    ("drift card.json rows.csv", "drift(card, frame)"),
    (
        "show card.json --test rows.csv -o r.html",
        "show(card, test=frame, format='html')",
    ),
    ("import boosted.txt -o boosted.json", "import_model('boosted.txt')"),
    ("predict boosted.json rows.csv", "boosted.predict(frame)"),
    ("predict boosted.json rows.csv --explain", "boosted.contributions(frame)"),
    (
        "compile boosted.json --explain --target c",
        "generate(boosted, 'c', explain=True)",
    ),
    *((f"compile tree.json --target {t}", f"generate(tree, {t!r})") for t in TARGETS),
    *(
        (f"compile boosted.json --target {t}", f"generate(boosted, {t!r})")
        for t in TARGETS
    ),
]


def timed(scratch, adult):
    """Lines of a Markdown table."""
    times = {words: [] for words, _ in WORK}
    for size in ROWS:
        (folder := scratch / size).mkdir()
        _helper("prepare", folder, size)
        in_python = json.loads(_helper("call", folder))
        for words, call in WORK:
            command = [
                "env",
                "-C",
                folder,
                sys.executable,
                "-m",
                "treegen",
                *words.split(),
            ]
            # `diff` exits with 1 where the trees differ.
            result = whole_process("", command, 2, statuses=(0, int("diff" in words)))
            times[words] += [result.seconds, call and in_python[call]]
    yield "| Command | Small | In Python | Large | In Python |"
    for words, seconds in times.items():
        cells = (f"{own:.2g}" if own else "" for own in seconds)
        yield f"| `{words}` | {' | '.join(cells)} |"
    many = scratch / "small" / "classes.csv"
    others = [["train", many, "--algorithm", "id3", "-o", scratch / "many.json"]]
    others += [
        ["compile", scratch / "many.json"],
        ["evaluate", scratch / "many.json", many],
    ]
    others += [["evaluate", adult], ["evaluate", adult, "--sizes"]] if adult else []
    for words in others:
        command = [sys.executable, "-m", "treegen", *words]
        name = " ".join(getattr(word, "name", word) for word in words)
        yield f"| {whole_process(name, command, 1)} |"


def _helper(*arguments):
    """In a process of its own, whose memory the commands then do not inherit."""
    command = [sys.executable, "-m", "benchmarks.speed.commands", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def prepare(size):
    import lightgbm
    import numpy as np

    import treegen
    from benchmarks.speed.tables import made_up

    frame = made_up(f"mixed-{ROWS[size]}", seed=2).round(5)
    frame.to_csv("rows.csv", index=False)
    frame.to_json("rows.jsonl", orient="records", lines=True)
    price = (100 * np.exp(frame["class"] + frame.x0 / 3 + frame.x4 / 5)).round()
    frame.assign(**{"class": price}).to_csv("prices.csv", index=False)
    treegen.save(treegen.train("rows.csv"), "tree.json")
    treegen.save(treegen.train(frame[: len(frame) // 10]), "other.json")
    treegen.save(treegen.train("rows.csv", algorithm="scorecard"), "card.json")
    numbers, labels = frame.select_dtypes(float)[:100_000], frame["class"][:100_000]
    settings = {"objective": "binary", "verbose": -1}
    rounds = 10 if size == "small" else 300
    lightgbm.train(settings, lightgbm.Dataset(numbers, labels), rounds).save_model(
        "boosted.txt"
    )
    classes = np.random.default_rng(0).integers(1000, size=14_000)
    many = (
        made_up("numbers-14000-6")
        .round(4)
        .assign(**{"class": [f"c{n}" for n in classes]})
    )
    many.to_csv("classes.csv", index=False)


def call():
    import pandas as pd

    import treegen

    names = {name: getattr(treegen, name) for name in dir(treegen)}
    names |= {"frame": pd.read_csv("rows.csv"), "prices": pd.read_csv("prices.csv")}
    names["boosted"] = treegen.import_model("boosted.txt")

    def seconds(call):
        # Fresh trees, as a tree remembers some of what is computed from it.
        trees = {
            name: treegen.load(f"{name}.json") for name in ("tree", "other", "card")
        }
        start = time.perf_counter()
        eval(call, names | trees)
        return time.perf_counter() - start

    print(json.dumps({c: min(seconds(c), seconds(c)) for _, c in WORK if c}))


if __name__ == "__main__":
    step, folder, *rest = sys.argv[1:]
    with chdir(folder):
        {"prepare": prepare, "call": call}[step](*rest)
