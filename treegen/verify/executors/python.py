"""Generated Python, in a process of its own, on raw values."""

import pickle
import sys
from collections.abc import Sequence

from treegen.backends.python.module import function_name
from treegen.verify.executors.process import ProcessExecutor
from treegen.verify.rows import Reply, Rows

_DRIVER = """
import pickle, sys

name, classes, explains, has_scores, count, raw = pickle.load(sys.stdin.buffer)
output, sys.stdout = sys.stdout.buffer, sys.stderr
module = {"__name__": "generated"}
with open("generated.py", "rb") as source:
    exec(compile(source.read(), "generated.py", "exec"), module)
predict, proba = module[name], classes and module[name + "_proba"]

answers = []
for values in zip(*raw.values()) if raw else [()] * count:
    row = dict(zip(raw, values))
    try:
        shares = proba and proba(row)
        shares = shares and tuple([shares[label] for label in classes])
        why = module["explain"](row) if explains else None
        why = why and (why["segment"], why["rule"])
        scores = tuple(module[name + "_raw"](row)) if has_scores else None
        others = (*(shares or ()), *(why or ()), *(scores or ()))
        answers.append((predict(row), others, ""))
    except Exception as error:
        answers.append((None, (), repr(error)))
pickle.dump(answers, output, protocol=4)
"""


class PythonExecutor(ProcessExecutor):
    interpreter: Sequence[str] = (sys.executable, "-I")

    def prepare(self) -> None:
        self.write("generated.py", self.code)
        self.write("driver.py", _DRIVER)

    def run(self, rows: Rows) -> list[Reply]:
        program = self.program
        classes = program.original.classes if program.options.proba else None
        name, explains = function_name(program), program.options.explain
        raw = {rows.headings.get(key, key): cells for key, cells in rows.raw.items()}
        given = (
            name,
            classes,
            explains,
            self.program.learned.n_scores,
            rows.count,
            raw,
        )
        command = [*self.interpreter, "driver.py"]
        output = self.call(command, pickle.dumps(given, protocol=4))
        return list(map(Reply._make, pickle.loads(output)))


EXECUTOR = PythonExecutor
