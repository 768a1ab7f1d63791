"""Generated C, on the system's compiler."""

from collections.abc import Sequence
from string import Template
from typing import Any

from treegen.backends.braces.c import enums_of, field_names, function_name
from treegen.backends.braces.c_enums import Enum
from treegen.columns.cells import MISSING, UNSEEN, read_cell
from treegen.columns.schema import Column, Kind
from treegen.tree.predictor import Label
from treegen.verify.executors.process import ProcessExecutor, encode
from treegen.verify.rows import Reply, Rows

_DRIVER = Template("""
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "generated.h"

static char treegen_line[1 << 24];
static char *treegen_cells[$count + 1];

static inline double treegen_number(const char *cell) {
    return *cell == '-' ? (double)NAN : strtod(cell + 1, NULL);
}

static inline int treegen_truth(const char *cell) {
    return *cell == '-' ? -1 : cell[1] == '1';
}

static inline const char *treegen_text(char *cell) {
    char *end = cell;
    if (*cell == '-') return NULL;
    for (const char *hex = cell + 1; *hex; hex += 2) {
        const char pair[] = {hex[0], hex[1], 0};
        *end++ = (char)strtol(pair, NULL, 16);
    }
    *end = 0;
    return cell;
}

static inline void treegen_str(const char *label) {
    putchar(label ? 's' : '-');
    for (; label && *label; label++) printf("%02x", (unsigned)(unsigned char)*label);
}

static inline void treegen_int(long long label) {
    if (label == LLONG_MIN) putchar('-'); else printf("i%lld", label);
}

static inline void treegen_bool(int label) {
    if (label < 0) putchar('-'); else printf("b%d", label);
}

static inline void treegen_float(double number) {
    if (isnan(number)) putchar('-'); else printf("n%.17g", number);
}

$label_printer

int main(void) {
    while (fgets(treegen_line, sizeof treegen_line, stdin)) {
        ${name}_row row = {0};
        for (int treegen_at = 0; treegen_at <= $count; treegen_at++) {
            char *treegen_from = treegen_at ? NULL : treegen_line;
            treegen_cells[treegen_at] = strtok(treegen_from, " \\n");
        }
        $assignments
        treegen_$label_type($name(&row));
#if $proba
        double out[$classes];
        if (${name}_proba(&row, out)) {
            for (int at = 0; at < $classes; at++) printf(" %.17g", out[at]);
        }
#endif
#if $explain
        const ${name}_explanation treegen_why = ${name}_explain(&row);
        if (treegen_why.segment) {
            printf(" | %d ", treegen_why.segment);
            treegen_str(treegen_why.rule);
        }
#endif
#if $scores
        double treegen_scores[$scores];
        ${name}_raw(&row, treegen_scores);
        printf(" =");
        for (int at = 0; at < $scores; at++) printf(" %.17g", treegen_scores[at]);
#endif
        putchar('\\n');
    }
    return treegen_cells[$count] != NULL;
}
""")
_READERS = {
    Kind.NUMBER: "treegen_number",
    Kind.DATE: "treegen_number",
    Kind.CATEGORY: "treegen_text",
    Kind.BOOLEAN: "treegen_truth",
}


class CExecutor(ProcessExecutor):
    flags: Sequence[str] = ("-std=c99",)

    def prepare(self) -> None:
        tree, fields = self.program.original, field_names(self.program)
        enums = enums_of(self.program)
        self.enums = enums.columns if enums else {}
        label = enums.label if enums and tree.classes else None
        assignments = [
            self._assignment(
                column, f"row.{fields[column.name]}", f"treegen_cells[{at}]"
            )
            for at, column in enumerate(tree.columns)
            if column.name in fields
        ]
        driver = _DRIVER.substitute(
            name=function_name(self.program),
            count=len(tree.columns),
            assignments="\n".join(assignments),
            label_type="enum" if label else tree.prediction_type.__name__,
            label_printer=_label_printer(label, tree.classes) if label else "",
            proba=int(self.program.options.proba),
            explain=int(self.program.options.explain),
            scores=self.program.learned.n_scores,
            classes=len(tree.classes),
        )
        self.write("generated.h", self.code)
        self.write("driver.c", driver)
        compiler = self.tool("gcc", "clang", "cc")
        self.call([compiler, *self.flags, "driver.c", "-o", "driver", "-lm"])
        self.command = (str(self.folder / "driver"),)

    def run(self, rows: Rows) -> list[Reply]:
        raw = dict(rows.raw)
        for column in self.program.original.columns:
            if column.name in self.enums:
                raw[column.name] = [
                    _category(column, cell) for cell in raw[column.name]
                ]
        return super().run(Rows(rows.count, raw))

    def _assignment(self, column: Column, field: str, cell: str) -> str:
        if (enum := self.enums.get(column.name)) is None:
            return f"{field} = {_READERS[column.kind]}({cell});"
        pairs = zip(
            [None, *column.values], [enum.missing, *enum.constants], strict=True
        )
        return f"{field} = {enum.unseen};" + "".join(
            f'\nif (!strcmp({cell}, "{encode(text)}")) {field} = {constant};'
            for text, constant in pairs
        )


def _category(column: Column, cell: Any) -> Any:
    """The one spelling that the driver knows, since the caller picks the constant."""
    code = int(read_cell(column, cell))
    return cell if code == UNSEEN else None if code == MISSING else column.values[code]


def _label_printer(enum: Enum, classes: Sequence[Label]) -> str:
    cases = "".join(
        f'if (label == {constant}) {{ fputs("{encode(label)}", stdout); return; }}\n'
        for constant, label in zip(enum.constants, classes, strict=True)
    )
    return f"static void treegen_enum({enum.type} label) {{\n{cases}putchar('-'); }}"


EXECUTOR = CExecutor
