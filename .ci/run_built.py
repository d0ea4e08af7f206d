#!/usr/bin/env python3
"""run_built.py run SOURCE... OPTION... --engine native|bytecode

Stands in for the command $STLC: builds the sources into the folder $BUILT_FILES, unless an earlier
call has, and runs the built file. `run` refuses a file that is not for the engine named.
"""

import hashlib
import os
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

TARGETS = {"native": [], "bytecode": ["--target", "bytecode"]}


def main(command: str, *arguments: str) -> int:
    stlc = os.environ["STLC"]
    sources = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    options = arguments[len(sources) :]
    build = [stlc, "build", *sources, *TARGETS[options[options.index("--engine") + 1]]]
    built = Path(os.environ["BUILT_FILES"], hashlib.sha256(repr(build).encode()).hexdigest())
    if not built.exists() and (code := subprocess.call([*build, "-o", built])):
        return code
    return subprocess.call([stlc, command, built, *options])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
