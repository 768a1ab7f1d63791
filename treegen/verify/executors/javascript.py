"""Generated JavaScript, on node."""

import json

from treegen.backends.braces.javascript import function_name
from treegen.verify.executors.process import ProcessExecutor

_DRIVER = """
import { readFileSync } from "node:fs";
import * as generated from "./generated.mjs";

const job = JSON.parse(readFileSync("job.json", "utf8"));
const { name, columns, classes, explains, scores } = job;
const readers = {
  "-": () => null,
  n: Number,
  s: (hex) => Buffer.from(hex, "hex").toString(),
  b: (digit) => digit === "1",
  d: (seconds) => new Date(seconds * 1000),
};
const writers = {
  string: (text) => "s" + Buffer.from(text).toString("hex"),
  number: (number) => "n" + number,
  boolean: (truth) => "b" + Number(truth),
};
const answers = readFileSync(0, "utf8").split("\\n").slice(0, -1).map((line) => {
  const values = line ? line.split(" ").map((c) => readers[c[0]](c.slice(1))) : [];
  const row = Object.fromEntries(columns.map((column, at) => [column, values[at]]));
  const label = generated[name](row);
  const shares = classes && generated[name + "Proba"](row);
  const cells = shares ? classes.map((each) => shares[each]) : [];
  const why = explains && generated.explain(row);
  if (why) cells.push("|", why.segment, writers.string(why.rule));
  if (scores) cells.push("=", ...generated[name + "Raw"](row));
  const first = label === null ? "-" : writers[typeof label](label);
  return [first, ...cells].join(" ") + "\\n";
});
process.stdout.write(answers.join(""));
"""


class JavaScriptExecutor(ProcessExecutor):
    def prepare(self) -> None:
        tree = self.program.original
        job = {
            "name": function_name(self.program),
            "columns": [column.name for column in tree.columns],
            "classes": tree.classes if self.program.options.proba else None,
            "scores": self.program.learned.n_scores,
            "explains": self.program.options.explain,
        }
        self.command = (self.tool("node"), "driver.mjs")
        self.write_module()
        self.write("driver.mjs", _DRIVER)
        self.write("job.json", json.dumps(job))

    def write_module(self) -> None:
        self.write("generated.mjs", self.code)


EXECUTOR = JavaScriptExecutor
