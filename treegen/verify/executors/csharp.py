"""Generated C#, on the .NET SDK."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from treegen.backends.braces.csharp import class_name, field_names
from treegen.verify.executors.base import Unavailable
from treegen.verify.executors.process import ProcessExecutor

_DRIVER = Template("""
#nullable enable
using System;
using System.Globalization;
using System.IO;
using System.Text;
using Generated = $model;

static class TreegenDriver {
    static void Main() {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        using var output = new StreamWriter(Console.OpenStandardOutput());
        while (Console.ReadLine()?.Split(' ') is string[] cells) {
            var row = new Generated.Row($fields);
            output.Write(Write(Generated.Predict(row)));
            $proba
            $explain
            $scores
            output.Write("\\n");
        }
    }

    static double? number(string cell) => cell == "-" ? null : double.Parse(cell[1..]);

    static bool? boolean(string cell) => cell == "-" ? null : cell == "b1";

    static DateTime? date(string cell) =>
        cell == "-" ? null : DateTime.UnixEpoch.AddSeconds(long.Parse(cell[1..]));

    static string? category(string cell) =>
        cell == "-" ? null : Encoding.UTF8.GetString(Convert.FromHexString(cell[1..]));

    static string Write(object? label) => label switch {
        null => "-",
        string text => "s" + Convert.ToHexString(Encoding.UTF8.GetBytes(text)),
        bool truth => truth ? "b1" : "b0",
        double => "n" + label,
        _ => "i" + label,
    };
}
""")
_PROBA = """if (Generated.PredictProba(row) is { } shares)
output.Write(" " + string.Join(" ", shares));"""
_EXPLAIN = """if (Generated.Explain(row) is { } why)
output.Write(" | " + why.Segment + " " + Write(why.Rule));"""
_SCORES = 'output.Write(" = " + string.Join(" ", Generated.PredictRaw(row)));'
_LIBRARIES = ("Private.CoreLib", "Runtime", "Collections", "Console")


class CSharpExecutor(ProcessExecutor):
    flags: Sequence[str] = ()

    def prepare(self) -> None:
        program, options = self.program, self.program.options
        namespace = re.search(r"^namespace\s+([\w.]+)", self.code, re.MULTILINE)
        cells = self.cells(field_names(program))
        driver = _DRIVER.substitute(
            model=f"{namespace[1] + '.' if namespace else ''}{class_name(program)}",
            fields=", ".join(f"{f}: {kind}(cells[{at}])" for f, kind, at in cells),
            proba=_PROBA * options.proba,
            explain=_EXPLAIN * options.explain,
            scores=_SCORES * bool(self.program.learned.n_scores),
        )
        self.write("Generated.cs", self.code)
        self.write("Driver.cs", driver)
        # Calling the compiler itself takes a fraction of the time of `dotnet build`.
        dotnet, runtime = self.tool("dotnet"), self._newest("runtimes")
        compiler = self._newest("sdks") / "Roslyn" / "bincore" / "csc.dll"
        libraries = [f"-r:{runtime / f'System.{name}.dll'}" for name in _LIBRARIES]
        sources = ("-nologo", "-out:driver.dll", "Generated.cs", "Driver.cs")
        self.call([dotnet, str(compiler), *self.flags, *libraries, *sources])
        framework = {"name": runtime.parent.name, "version": runtime.name}
        settings = {"runtimeOptions": {"framework": framework}}
        self.write("driver.runtimeconfig.json", json.dumps(settings))
        self.command = (dotnet, "driver.dll")

    def _newest(self, kind: str) -> Path:
        """The folder of the latest of the sdks or runtimes that dotnet lists."""
        listed = self.call([self.tool("dotnet"), f"--list-{kind}"]).decode()
        found = re.findall(r"(?m)^(?:Microsoft.NETCore.App )?(\d\S*) \[(.*)\]", listed)
        if not found:
            raise Unavailable("Running this code needs the .NET SDK.")
        version, folder = found[-1]
        return Path(folder, version)


EXECUTOR = CSharpExecutor
