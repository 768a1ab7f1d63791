"""Generated code in the languages in the style of C, on each one's own tools.

An executor builds a driver from templates/drivers/ around the code, and pipes rows
through it. The driver reads a line for each row, calls each public function, and
writes a line of the values that they return. Each cell of a line starts with its type:

    -   missing, or no answer     s   text, as UTF-8 in hex     b   0 or 1
    n   a number                  d   seconds since 1970        i   an integer
"""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from treegen.backends.braces.c import C
from treegen.backends.braces.csharp import CSharp
from treegen.backends.braces.go import Go
from treegen.backends.braces.java import Java
from treegen.backends.braces.javascript import JavaScript
from treegen.backends.braces.language import Language
from treegen.backends.braces.rust import Rust
from treegen.backends.rendering import render
from treegen.columns.arrays import read_array
from treegen.columns.cells import MISSING, UNSEEN
from treegen.columns.dates import to_seconds
from treegen.columns.schema import Column, Kind
from treegen.verify.executors.base import CodeFailed, Unavailable
from treegen.verify.executors.process import ProcessExecutor
from treegen.verify.rows import Reply, Rows, Value

_DECODERS: dict[str, Callable[[str], Any]] = {
    "-": lambda _: None,
    "s": lambda text: bytes.fromhex(text).decode(),
    "b": lambda digit: bool(int(digit)),
    "n": float,
    "i": int,
}
# The package comes from the code, since a deployed file has often been given another.
_PACKAGE = re.compile(r"^(?:package|namespace)\s+([\w.]+)", re.MULTILINE)


class DriverExecutor(ProcessExecutor):
    language_type: type[Language]
    # The files of the code and of the driver. `{}` stands for what --name names.
    files: tuple[str, str]
    # For the compiler. The tests make them stricter.
    flags: Sequence[str] = ()

    @abstractmethod
    def build(self, code: str, driver: str) -> Sequence[str]:
        """Compile the two files, and return the command that starts the driver."""

    def prepare(self) -> None:
        language, model = self.language_type(self.program), self.program.original
        package = _PACKAGE.search(self.code)
        driver = render(
            f"drivers/{language.template.split('.')[0]}.j2",
            language=language,
            model=model,
            qualified_name=f"{package[1]}.{language.name}"
            if package
            else language.name,
            calls=[(f, language.function_name(f)) for f in language.functions],
            # For each column that is read: its place in a line, itself and its field.
            cells=[
                (at, column, language.fields[column.name])
                for at, column in enumerate(model.columns)
                if column.name in language.fields
            ],
            names=[_encode(column.name) for column in model.columns],
            classes=list(map(_encode, model.classes)),
        )
        files = [name.format(language.name) for name in self.files]
        for name, text in zip(files, (self.code, driver), strict=True):
            self.write(name, text)
        self.command = self.build(*files)

    def values(self, rows: Rows, column: Column) -> Sequence[Value]:
        return rows.typed(column)

    def run(self, rows: Rows) -> list[Reply]:
        columns = self.program.original.columns
        cells = [map(_encode, self.values(rows, column)) for column in columns]
        lines = list(map(" ".join, zip(*cells, strict=True))) or [""] * rows.count
        output = self.call(self.command, "\n".join([*lines, ""]).encode())
        try:
            return list(map(_reply, output.decode().splitlines()))
        except ValueError, KeyError:
            raise CodeFailed("It printed something besides its answers.") from None


class CExecutor(DriverExecutor):
    language_type, files = C, ("generated.h", "driver.c")
    flags: Sequence[str] = ("-std=c99",)

    def build(self, code: str, driver: str) -> Sequence[str]:
        compiler = self.tool("gcc", "clang", "cc")
        self.call([compiler, *self.flags, driver, "-o", "driver", "-lm"])
        return [str(self.folder / "driver")]

    def values(self, rows: Rows, column: Column) -> Sequence[Value]:
        if not (self.program.options.enums and column.kind is Kind.CATEGORY):
            return rows.typed(column)
        # The caller picks the constant, so the driver is sent its position in the enum.
        codes = read_array(column, rows.raw[column.name]).tolist()
        return [{MISSING: 0, UNSEEN: 1}.get(code, code + 2) for code in codes]


class CSharpExecutor(DriverExecutor):
    language_type, files = CSharp, ("Generated.cs", "Driver.cs")

    def build(self, code: str, driver: str) -> Sequence[str]:
        # Calling the compiler itself takes a fraction of the time of `dotnet build`.
        dotnet, runtime = self.tool("dotnet"), self._newest("runtimes")
        compiler = self._newest("sdks") / "Roslyn" / "bincore" / "csc.dll"
        names = ("Private.CoreLib", "Runtime", "Collections", "Console")
        libraries = [f"-r:{runtime / f'System.{name}.dll'}" for name in names]
        sources = ("-nologo", "-out:driver.dll", code, driver)
        self.call([dotnet, str(compiler), *self.flags, *libraries, *sources])
        framework = {"name": runtime.parent.name, "version": runtime.name}
        settings = {"runtimeOptions": {"framework": framework}}
        self.write("driver.runtimeconfig.json", json.dumps(settings))
        return [dotnet, "driver.dll"]

    def _newest(self, kind: str) -> Path:
        """The folder of the latest of the sdks or runtimes that dotnet lists."""
        listed = self.call([self.tool("dotnet"), f"--list-{kind}"]).decode()
        found = re.findall(r"(?m)^(?:Microsoft.NETCore.App )?(\d\S*) \[(.*)\]", listed)
        if not found:
            raise Unavailable("Running this code needs the .NET SDK.")
        version, folder = found[-1]
        return Path(folder, version)


class GoExecutor(DriverExecutor):
    language_type, files = Go, ("generated.go", "driver.go")

    def build(self, code: str, driver: str) -> Sequence[str]:
        self.write(code, _PACKAGE.sub("package main", self.code, count=1))
        self.call([self.tool("go"), "build", "-o", "driver", driver, code])
        return [str(self.folder / "driver")]


class JavaExecutor(DriverExecutor):
    language_type, files = Java, ("{}.java", "TreegenDriver.java")
    flags: Sequence[str] = ("-encoding", "UTF-8")

    def build(self, code: str, driver: str) -> Sequence[str]:
        # The run is short, so the optimising compiler would never pay for itself.
        quick = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
        javac = [self.tool("javac"), *(f"-J{flag}" for flag in quick)]
        self.call([*javac, *self.flags, "-d", ".", code, driver])
        return [self.tool("java"), *quick, "-cp", ".", "TreegenDriver"]


class JavaScriptExecutor(DriverExecutor):
    language_type, files = JavaScript, ("generated.mjs", "driver.mjs")

    def build(self, code: str, driver: str) -> Sequence[str]:
        return [self.tool("node"), driver]


class TypeScriptExecutor(JavaScriptExecutor):
    files = ("generated.mts", "driver.mjs")

    def build(self, code: str, driver: str) -> Sequence[str]:
        versions = ("--target", "es2020", "--module", "es2020", "--lib", "es2020")
        self.call([self.tool("tsc"), "--strict", "--skipLibCheck", *versions, code])
        return super().build(code, driver)


class RustExecutor(DriverExecutor):
    language_type, files = Rust, ("generated.rs", "driver.rs")

    def build(self, code: str, driver: str) -> Sequence[str]:
        self.call([self.tool("rustc"), "--edition=2021", "-Awarnings", driver])
        return [str(self.folder / "driver")]


EXECUTORS: dict[str, type[DriverExecutor]] = {
    "c": CExecutor,
    "csharp": CSharpExecutor,
    "go": GoExecutor,
    "java": JavaExecutor,
    "javascript": JavaScriptExecutor,
    "rust": RustExecutor,
    "typescript": TypeScriptExecutor,
}


@lru_cache(maxsize=1 << 16, typed=True)
def _encode(value: Value | int) -> str:
    if type(value) is int:
        return f"i{value}"
    if isinstance(value, float):
        # The spellings that every language reads.
        return f"n{value!r}".replace("inf", "Infinity").replace("nan", "NaN")
    if isinstance(value, str):
        return "s" + value.encode().hex()
    if isinstance(value, datetime):
        return f"d{to_seconds(value):.0f}"
    return "-" if value is None else f"b{value:d}"


@lru_cache(maxsize=4096)
def _reply(line: str) -> Reply:
    return Reply.of([_DECODERS[cell[0]](cell[1:]) for cell in line.split()])
