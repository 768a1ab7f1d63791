"""Generated Java, on javac and java."""

import re
from collections.abc import Sequence
from string import Template

from treegen.backends.braces.java import class_name
from treegen.verify.executors.process import ProcessExecutor, encode

_DRIVER = Template("""
import java.io.*;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

final class TreegenDriver {
    public static void main(String[] arguments) throws IOException {
        List<Object> names = new ArrayList<>();
        Files.readAllLines(Paths.get("names")).forEach(cell -> names.add(read(cell)));
        List<String> classes = Files.readAllLines(Paths.get("classes"));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter output = new PrintWriter(System.out);
        for (String line; (line = input.readLine()) != null; output.print("\\n")) {
            String[] cells = line.split(" ");
            Map<String, Object> row = new HashMap<>();
            for (int at = 0; at < names.size(); at++) {
                row.put((String) names.get(at), read(cells[at]));
            }
            output.print(write($model.predict(row)));
            Map<?, Double> shares = $shares;
            if (shares != null) {
                Map<String, Double> named = new HashMap<>();
                shares.forEach((label, share) -> named.put(write(label), share));
                for (Object label : classes) output.print(" " + named.get(label));
            }
            $explain
            $scores
        }
        output.flush();
    }

    static Object read(String cell) {
        String text = cell.substring(1);
        switch (cell.charAt(0)) {
            case 'n': return Double.valueOf(text);
            case 'b': return text.equals("1");
            case 'd': return java.time.Instant.ofEpochSecond(Long.parseLong(text));
            case 's':
                byte[] bytes = new BigInteger("01" + text, 16).toByteArray();
                return new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8);
            default: return null;
        }
    }

    static String write(Object label) {
        if (label instanceof String) {
            byte[] bytes = ("\\1" + label).getBytes(StandardCharsets.UTF_8);
            return "s" + new BigInteger(bytes).toString(16).substring(1);
        }
        if (label instanceof Boolean) return (Boolean) label ? "b1" : "b0";
        if (label instanceof Double) return "n" + label;
        return label == null ? "-" : "i" + label;
    }
}
""")
# The run is short, so the optimising compiler would never pay for itself.
_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class JavaExecutor(ProcessExecutor):
    flags: Sequence[str] = ("-encoding", "UTF-8")

    def prepare(self) -> None:
        tree, name = self.program.original, class_name(self.program)
        # A deployed file has usually been given a package.
        package = re.search(r"^package\s+([\w.]+)\s*;", self.code, re.MULTILINE)
        model = f"{package[1]}.{name}" if package else name
        shares = f"{model}.predictProba(row)" if self.program.options.proba else "null"
        labels = [
            encode(label) if isinstance(label, str | bool) else f"i{label}"
            for label in tree.classes
        ]
        self.write(f"{name}.java", self.code)
        explain = (
            f"{model}.Explanation why = {model}.explain(row);"
            "if (why != null) "
            'output.print(" | " + why.segment + " " + write(why.rule));'
        ) * self.program.options.explain
        scores = (
            'output.print(" =");'
            f'for (double score : {model}.predictRaw(row)) output.print(" " + score);'
        ) * bool(self.program.learned.n_scores)
        driver = _DRIVER.substitute(
            model=model, shares=shares, explain=explain, scores=scores
        )
        self.write("TreegenDriver.java", driver)
        self.write("names", "".join(f"{encode(c.name)}\n" for c in tree.columns))
        self.write("classes", "\n".join(labels))
        javac = [self.tool("javac"), *(f"-J{flag}" for flag in _QUICK_START)]
        self.call(
            [*javac, *self.flags, "-d", ".", f"{name}.java", "TreegenDriver.java"]
        )
        self.command = (self.tool("java"), *_QUICK_START, "-cp", ".", "TreegenDriver")


EXECUTOR = JavaExecutor
