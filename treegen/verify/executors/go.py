"""Generated Go, on the go command."""

import re
from string import Template

from treegen.backends.braces.go import field_names, function_name, type_prefix
from treegen.verify.executors.process import ProcessExecutor

_DRIVER = Template("""package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

func treegen_number(cell string) float64 {
	if cell == "-" {
		return math.NaN()
	}
	number, _ := strconv.ParseFloat(cell[1:], 64)
	return number
}

func treegen_unless_missing[T any](cell string, value T) *T {
	if cell == "-" {
		return nil
	}
	return &value
}

func treegen_category(cell string) *string {
	text, _ := hex.DecodeString(cell[1:])
	return treegen_unless_missing(cell, string(text))
}

func treegen_boolean(cell string) *bool {
	return treegen_unless_missing(cell, cell == "b1")
}

func treegen_date(cell string) *time.Time {
	return treegen_unless_missing(cell, time.Unix(int64(treegen_number(cell)), 0))
}

func treegen_write(answer any, answered ...bool) string {
	if len(answered) > 0 && !answered[0] {
		return "-"
	}
	switch value := answer.(type) {
	case string:
		return fmt.Sprintf("s%x", value)
	case bool:
		return map[bool]string{false: "b0", true: "b1"}[value]
	case float64:
		return fmt.Sprint("n", value)
	}
	return fmt.Sprint("i", answer)
}

func treegen_only[T any](answer T, _ ...bool) T {
	return answer
}

func main() {
	input, output := bufio.NewScanner(os.Stdin), bufio.NewWriter(os.Stdout)
	input.Buffer(nil, 1<<30)
	for input.Scan() {
		cells := strings.Split(input.Text(), " ")
		_ = cells
		row := ${prefix}Row{$fields}
		answer := treegen_write($name(row))
		if answer != "-" {
			$proba
			$explain
			$scores
		}
		fmt.Fprintln(output, answer)
	}
	output.Flush()
}
""")
_PROBA = """for _, share := range treegen_only({}Proba(row)) {{
answer += fmt.Sprint(" ", share) }}"""
_EXPLAIN = """why := treegen_only({}Explain(row))
answer += fmt.Sprintf(" | %d s%x", why.Segment, why.Rule)"""
_SCORES = """answer += " ="
for _, score := range {}Raw(row) {{ answer += fmt.Sprint(" ", score) }}"""


class GoExecutor(ProcessExecutor):
    def prepare(self) -> None:
        program, options = self.program, self.program.options
        name, prefix = function_name(program), type_prefix(program)
        cells = self.cells(field_names(program))
        driver = _DRIVER.substitute(
            name=name,
            prefix=prefix,
            fields=", ".join(f"{f}: treegen_{k}(cells[{at}])" for f, k, at in cells),
            proba=_PROBA.format(name) * options.proba,
            explain=_EXPLAIN.format(prefix) * options.explain,
            scores=_SCORES.format(name) * bool(self.program.learned.n_scores),
        )
        code = re.sub(r"(?m)^package \w+", "package main", self.code, count=1)
        self.write("generated.go", code)
        self.write("driver.go", driver)
        self.call(
            [self.tool("go"), "build", "-o", "driver", "driver.go", "generated.go"]
        )
        self.command = (str(self.folder / "driver"),)


EXECUTOR = GoExecutor
