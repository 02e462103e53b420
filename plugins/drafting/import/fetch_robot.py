"""Expands a xacro file, or fetches a robot of MuJoCo Menagerie, for `tandem task new`.

Its argument is a JSON file with the request, which it replaces with a result or an error."""

import contextlib
import difflib
import json
import sys
from pathlib import Path
from typing import Any


def expand_xacro(file: str, packages: dict[str, list[str]], arguments: list[str]) -> str:
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        if package not in packages:
            raise LookupError(f'no package "{package}"; give its folder with --package-path')
        folders = packages[package]
        return next((one for one in folders if Path(one, "package.xml").exists()), folders[0])

    # Its own lookup needs ROS.
    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    mappings = {}
    for argument in arguments:
        name, separator, mappings[name] = argument.partition(":=")
        if not separator:
            raise ValueError(f'--xacro-args has "{argument}"; write NAME:=VALUE')
    try:
        return str(xacro.process_file(file, mappings=mappings).toxml())
    except Exception as error:
        advice = "; give it with --xacro-args NAME:=VALUE" * ("substitution argument" in str(error))
        raise ValueError(f"xacro cannot expand it: {error}{advice}") from error


def fetch_from_menagerie(name: str) -> str:
    import mujoco_menagerie

    names = mujoco_menagerie.names()
    if name not in names:
        close = [one for one in names if name.lower() in one] or difflib.get_close_matches(
            name, names
        )
        advice = f"; did you mean {' or '.join(close)}?" if close else ""
        raise LookupError(f"no such file, and no such robot in MuJoCo Menagerie{advice}")
    return str(mujoco_menagerie.get(name).xml().absolute())


def answer(request: dict[str, Any]) -> dict[str, str]:
    is_xacro = "xacro" in request
    try:
        if is_xacro:
            return {
                "result": expand_xacro(request["xacro"], request["packages"], request["arguments"])
            }
        return {"result": fetch_from_menagerie(request["menagerie"])}
    except ImportError:
        package = "xacro" if is_xacro else "mujoco-menagerie"
        return {"error": f"it needs a package: {sys.executable} -m pip install {package}"}
    except Exception as error:
        return {"error": str(error)}


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    # Standard output may be Tandem's JSON.
    with contextlib.redirect_stdout(sys.stderr):
        exchange.write_text(json.dumps(answer(json.loads(exchange.read_text("utf-8")))))
