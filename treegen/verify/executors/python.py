"""Generated Python, in a process of its own, on raw values."""

import pickle
import sys
from collections.abc import Sequence

from treegen.backends.lowering.outputs import public_functions
from treegen.backends.python.module import function_name
from treegen.verify.executors.process import ProcessExecutor
from treegen.verify.rows import Reply, Rows

_DRIVER = """
import pickle, sys

calls, classes, count, raw = pickle.load(sys.stdin.buffer)
output, sys.stdout = sys.stdout.buffer, sys.stderr
module = {"__name__": "generated"}
with open("generated.py", "rb") as source:
    exec(compile(source.read(), "generated.py", "exec"), module)
shapes = {
    "label": lambda label: [label],
    "shares": lambda shares: [shares[label] for label in classes],
    "explanation": lambda why: [why["segment"], why["rule"]],
    "attribution": lambda why: [
        why["base"], *why["contributions"].values(), *(why["reasons"] + [None] * 3)[:3]
    ],
    "numbers": list,
}
calls = [(module[name], shapes[shape]) for name, shape in calls]

replies = []
for cells in zip(*raw.values()) if raw else [()] * count:
    row, values = dict(zip(raw, cells)), []
    try:
        for function, listed in calls:
            answer = function(row)
            values += [None] if answer is None else listed(answer)
        replies.append(values)
    except Exception as error:
        replies.append(repr(error))
pickle.dump(replies, output, protocol=4)
"""


class PythonExecutor(ProcessExecutor):
    interpreter: Sequence[str] = (sys.executable, "-I")

    def prepare(self) -> None:
        self.write("generated.py", self.code)
        self.write("driver.py", _DRIVER)

    def run(self, rows: Rows) -> list[Reply]:
        program, name = self.program, function_name(self.program)
        calls = [(f.snake_name(name), f.returns) for f in public_functions(program)]
        raw = {rows.headings.get(key, key): cells for key, cells in rows.raw.items()}
        job = pickle.dumps((calls, program.model.classes, rows.count, raw), protocol=4)
        return [
            Reply(None, error=reply) if isinstance(reply, str) else Reply.of(reply)
            for reply in pickle.loads(self.call([*self.interpreter, "driver.py"], job))
        ]


EXECUTOR = PythonExecutor
