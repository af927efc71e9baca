"""The command: python -m scheme PROGRAM.scm > PROGRAM.ll, or with no program a REPL."""

import argparse
import sys
from pathlib import Path

from .codegen import compile_program
from .expander import expand_program
from .reader import CompileError, read
from .repl import interact


def main() -> None:
    parser = argparse.ArgumentParser("python -m scheme", description="Prints a program as LLVM IR.")
    parser.add_argument("program", type=Path, nargs="?", help="without one, starts a REPL")
    path = parser.parse_args().program
    prelude = read(Path(__file__).with_name("prelude.scm").read_text("utf-8"))
    try:
        if path is None:
            return interact(prelude)
        program = read(path.read_text("utf-8-sig"))
        print(compile_program(expand_program(prelude, program)))
    except (CompileError, OSError, UnicodeError, RecursionError) as error:
        sys.exit(f"{path or 'scheme'}: {error}")


main()
