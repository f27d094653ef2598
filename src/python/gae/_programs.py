"""Finding the programs, running them with their messages shown, and turning their failures into exceptions."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ._errors import Error, Stopped

StrPath = str | os.PathLike[str]
# Which of a program's messages are shown. "progress" leaves out what it says of the files that the package made.
Show = Literal["all", "progress", "warnings", "nothing"]

STATUS_STOPPED = 75
# The first line of an error: of a program or a stage, or of Make itself, whose hint is on the same line.
ERROR = re.compile(r"[a-z -]+: error: (.*)|.*: \*\*\* (.*)\.  Stop\.")
MAKE_REPORT = re.compile(r"make(\[\d+\])?: \*\*\* \[")
IN_PYTHON = "in Python, a variable is a keyword in lower case, and options go in load_flags, eval_flags and so on"

_chosen: Path | None = None


def use(path: StrPath | None) -> None:
    """Take the programs from `path`: a checkout, the prefix of an installed copy, or the program `gae` itself.

    Without this, or after `use(None)`, they come from GAE_HOME in the environment, else from PATH, else from the
    checkout that this package lies in.
    """
    global _chosen
    _chosen = None if path is None else _launcher_at(path)


def _launcher_at(path: StrPath) -> Path:
    place = Path(path).expanduser()
    for candidate in (place, place / "bin" / "gae", place / "gae"):
        if candidate.is_file() and candidate.name == "gae":
            return candidate.resolve()
    raise Error(f"'{place}' has no program 'gae'", "name a checkout, or the PREFIX of 'make install'")


def _launcher() -> Path:
    if _chosen:
        return _chosen
    named = os.environ.get("GAE_HOME") or shutil.which("gae")
    if named:
        return _launcher_at(named)
    in_checkout = (Path(__file__).resolve().parent / "../../../bin/gae").resolve()
    if in_checkout.is_file():
        return in_checkout
    raise Error(
        "the program 'gae' is not on PATH, and this package does not contain it",
        "install the Debian package, or run 'make setup install' in a checkout\n"
        "or name a checkout or an installed copy: gae.use('/path/to/it')",
    )


def _find(program: str) -> Path:
    path = _launcher().with_name(program)
    if not path.exists():
        raise Error(f"there is no '{path}'", "run 'make' in that checkout; an installed copy must be 0.2 or later")
    return path


class _Messages:
    """Shows a program's messages as they come, but keeps back its error, which becomes the exception."""

    def __init__(self, show: Show, scratch: Path | None) -> None:
        self.show = show
        self.scratch = scratch
        self.error: list[str] = []
        self.last = ""

    def relay(self, lines: Iterable[bytes]) -> None:
        for raw in lines:
            line = raw.decode(errors="backslashreplace").rstrip("\n")
            is_of_scratch = bool(self.scratch) and f"'{self.scratch}/" in line
            if self.scratch:
                line = line.replace(f"{self.scratch}/", "")
            if MAKE_REPORT.match(line):
                continue
            self.last = line
            if start := ERROR.fullmatch(line):
                self.error += [start[1]] if start[1] else start[2].replace(". hint: ", "\nhint: ").splitlines()
            elif self.error:
                self.error.append(line)
            elif self._is_shown(line, is_of_scratch):
                print(line, file=sys.stderr, flush=True)

    def _is_shown(self, line: str, is_of_scratch: bool) -> bool:
        if self.show == "progress":
            return not is_of_scratch or line.startswith("warning: ")
        return self.show == "all" or (self.show == "warnings" and line.startswith("warning: "))

    def exception(self, program: str, status: int) -> Error:
        if status == STATUS_STOPPED:
            return Stopped("the run was stopped before its end", "it has saved, and the same call continues it")
        if not self.error:
            return Error(f"{program} ended with status {status}: {self.last}")
        hints = [line.removeprefix("hint: ") for line in self.error if line.startswith("hint: ")]
        if any(re.search(r"\b[A-Z_]{3,}\b|--[a-z]", hint) for hint in hints):
            hints.append(IN_PYTHON)
        return Error("\n".join(line for line in self.error if not line.startswith("hint: ")), "\n".join(hints))


def call(program: str, *arguments: StrPath, show: Show = "warnings", scratch: Path | None = None) -> bytes:
    """Run a program, and return its standard output. Messages name the files in `scratch` without that folder.

    A KeyboardInterrupt asks the program to save and stop, and is raised again once it has. A second one does not wait.
    """
    # Python itself may have been started by some Make, whose options and variables are not meant for ours.
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL")}
    command = [_find(program), *arguments]
    messages = _Messages(show, scratch)
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, env=environment
        ) as process:
            assert process.stderr
            try:
                messages.relay(process.stderr)
                process.wait()
            except BaseException:
                process.terminate()
                messages.relay(process.stderr)
                process.wait()
                raise
        if process.returncode:
            raise messages.exception(program, process.returncode)
        output.seek(0)
        return output.read()


def ask(program: str, *arguments: StrPath, scratch: Path | None = None) -> Any:
    """What a program prints with --json."""
    return json.loads(call(program, *arguments, "--json", show="nothing", scratch=scratch))


def path_argument(path: StrPath) -> str:
    """A path that no program takes for an option. A name that is no file, such as `cora` or `base`, stays as it is."""
    text = os.path.expanduser(path)
    if not text:
        raise Error("a path is empty", "give the name of a file or folder")
    return os.path.abspath(text) if os.path.exists(text) or text[0] in "- \t" else text
