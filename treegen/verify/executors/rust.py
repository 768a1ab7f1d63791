"""Generated Rust, on rustc."""

from string import Template

from treegen.backends.braces.rust import field_names, function_name
from treegen.verify.executors.process import ProcessExecutor

_DRIVER = Template("""
use std::io::Write;

mod generated;

fn number(cell: &str) -> Option<f64> {
    cell[1..].parse().ok()
}

fn date(cell: &str) -> Option<i64> {
    cell[1..].parse().ok()
}

fn boolean(cell: &str) -> Option<bool> {
    (cell != "-").then(|| cell == "b1")
}

fn category(cell: &str) -> Option<&str> {
    cell.strip_prefix('s')
}

fn decoded(cell: &str) -> String {
    if !cell.starts_with('s') {
        return cell.to_string();
    }
    let byte = |at| u8::from_str_radix(&cell[at..at + 2], 16).unwrap();
    let bytes = (1..cell.len()).step_by(2).map(byte).collect();
    format!("s{}", String::from_utf8(bytes).unwrap())
}

fn write_str(text: &str) -> String {
    text.bytes().fold("s".into(), |hex, byte| hex + &format!("{:02x}", byte))
}

fn write_int(label: i64) -> String {
    format!("i{}", label)
}

fn write_bool(label: bool) -> String {
    format!("b{}", u8::from(label))
}

fn write_float(number: f64) -> String {
    format!("n{:e}", number)
}

fn main() {
    let mut output = std::io::BufWriter::new(std::io::stdout());
    for line in std::io::stdin().lines() {
        let cells: Vec<String> = line.unwrap().split(' ').map(decoded).collect();
        let row = generated::Row { $fields };
        let label = $optional(generated::$name(&row));
        let mut answer = label.map_or("-".into(), write_$label_type);
        $proba
        $explain
        $scores
        writeln!(output, "{}", answer).unwrap();
    }
}
""")
_PROBA = """for share in {}(generated::{}_proba(&row)).iter().flatten() {{
answer += &format!(" {{:e}}", share); }}"""
_EXPLAIN = """if let Some(why) = {}(generated::explain(&row)) {{
answer += &format!(" | {{}} {{}}", why.segment, write_str(why.rule)); }}"""
_SCORES = """answer += " =";
for score in generated::{}_raw(&row) {{ answer += &format!(" {{:e}}", score); }}"""


class RustExecutor(ProcessExecutor):
    def prepare(self) -> None:
        program, options = self.program, self.program.options
        name, cells = function_name(program), self.cells(field_names(program))
        optional = "" if program.original.abstains else "Some"
        driver = _DRIVER.substitute(
            name=name,
            optional=optional,
            fields=", ".join(f"{f}: {k}(&cells[{at}])" for f, k, at in cells),
            label_type=program.original.prediction_type.__name__,
            proba=_PROBA.format(optional, name) * options.proba,
            explain=_EXPLAIN.format(optional) * options.explain,
            scores=_SCORES.format(name) * bool(self.program.learned.n_scores),
        )
        self.write("generated.rs", self.code)
        self.write("driver.rs", driver)
        self.call([self.tool("rustc"), "--edition=2021", "-Awarnings", "driver.rs"])
        self.command = (str(self.folder / "driver"),)


EXECUTOR = RustExecutor
