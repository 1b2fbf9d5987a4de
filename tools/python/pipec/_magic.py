"""The `%%pipe` cell of IPython and Jupyter."""

import re
from typing import Any

from ._errors import CompileError, InputError, RunError
from ._eval import NAME, RESULT, Script


def run_cell(line: str, cell: str, variables: dict[str, Any]) -> Any:
    """The line names the variables that the cell reads, besides those that it declares as inputs."""
    names = re.split(r"[\s,]+", line.strip()) if line.strip() else []
    for name in names:
        if not re.fullmatch(NAME, name) or name not in variables:
            raise InputError(f"%%pipe takes the names of variables, and there is none called `{name}`")
    # The cell's first line is the magic's own.
    script = Script("\n" + cell, "<cell>")
    outputs = script.run({name: variables[name] for name in (*names, *sorted(script.declared)) if name in variables})
    result = outputs.pop(RESULT, None)
    variables.update(outputs)
    return result


def register(shell: Any) -> None:
    def pipe(line: str, cell: str) -> Any:
        """Runs a Pipe script on the variables that are named after `%%pipe`. Its outputs become variables."""
        try:
            return run_cell(line, cell, shell.user_ns)
        except (CompileError, InputError, RunError) as error:
            # IPython shows this in place of the package's own frames.
            vars(error)["_render_traceback_"] = lambda message=str(error): message.splitlines()
            raise

    shell.register_magic_function(pipe, "cell")
