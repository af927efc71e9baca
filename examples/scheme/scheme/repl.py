"""The read-eval-print loop. Each form becomes a module of Rootle's JIT."""

import signal
import sys
from collections import ChainMap
from ctypes import CFUNCTYPE, c_int, c_void_p
from itertools import count
from pathlib import Path

from llvmlite import ir

from .codegen import Procedure
from .core import Call, Expression, Let, Variable
from .expander import Expander, Scope, Undefined
from .jit import Jit
from .reader import CompileError, Datum, Unfinished, read
from .values import CONFIG, INT, WORD

# ROOTLE_MAX_HEAP overrides it. The default would let one runaway loop fill the machine.
HEAP_BYTES = 1 << 30
# The places of two fields in rootle_config.
MAX_HEAP_BYTES, OUT_OF_MEMORY = 0, 6

# What `guard` returns. A check that fails has printed its own message.
ERRORS = {signal.SIGINT: "interrupted", signal.SIGSEGV: "stack overflow", -1: "out of memory"}
SHOW = "(define (%show value) (unless (eq? value (begin)) (print value)))"


class Session:
    def __init__(self, prelude: list[Datum]) -> None:
        self.jit = Jit()
        self.jit.add(Path(__file__).with_name("guard.ll").read_text("utf-8"))
        self.guard = CFUNCTYPE(c_int, c_void_p)(self.jit.lookup("guard"))
        self.global_names: dict[Variable, str] = {}
        self.shared: set[str] = set()
        self.numbers = count()
        self.start_collector()

        library: Scope = ChainMap()
        expander = Expander()
        body = expander.body(prelude + read(SHOW), library, is_global=True)
        self.evaluate(Let({}, [*expander.constants, body]))
        self.show, self.scope = library["%show"], library.new_child()

    def start_collector(self) -> None:
        config = CONFIG.copy()
        config[MAX_HEAP_BYTES] = HEAP_BYTES
        config[OUT_OF_MEMORY] = self.jit.lookup("out_of_memory")
        form = self.new_form()
        form.builder.static("config", ir.ArrayType(WORD, len(config))(config))
        form.builder.start_collector()
        if self.run(form) != 0:
            sys.exit(1)

    def enter(self, datum: Datum) -> None:
        while True:
            expander = Expander()
            try:
                body = expander.body([datum], self.scope, is_global=True)
                return self.evaluate(Let({}, [*expander.constants, Call(self.show, [body])]))
            except Undefined as undefined:
                # A definition may use a name that a later one defines.
                if not isinstance(datum, list) or datum[0] != "define":
                    raise
                self.scope[undefined.name] = Variable(undefined.name, is_global=True)

    def evaluate(self, expression: Expression) -> None:
        form = self.new_form()
        form.value(expression)
        if message := ERRORS.get(self.run(form)):
            complain(message)

    def new_form(self) -> Procedure:
        module = ir.Module("form")
        module.triple = ""
        ir.Function(module, ir.FunctionType(ir.VoidType(), [INT]), "leave")
        name = f"form.{next(self.numbers)}"
        entry = ir.Function(module, ir.FunctionType(ir.VoidType(), []), name)
        return Procedure(entry, self.global_names)

    def run(self, form: Procedure) -> int:
        form.builder.ret_void()
        module, shared = form.builder.module, set()
        for variable in module.global_values:
            # All modules that have a weak variable use the first one's. So they agree on
            # Scheme's globals, and equal symbols are `eq?`.
            if isinstance(variable, ir.GlobalVariable) and not variable.name.startswith("error."):
                variable.linkage = "weak"
                shared.add(variable.name)
        # A closure may outlive its form, and so may a variable or a literal that is new.
        has_closures = sum(not function.is_declaration for function in module.functions) > 1
        is_needed_later = has_closures or not shared <= self.shared
        added = self.jit.add(str(module))
        self.shared |= shared
        outcome: int = self.guard(self.jit.lookup(form.builder.function.name))
        if not is_needed_later:
            self.jit.remove(added)
        return outcome


def complain(message: object) -> None:
    print(f"error: {message}", file=sys.stderr, flush=True)


def read_forms() -> list[Datum]:
    text = ""
    while True:
        prompt = "  " if text else "> "
        try:
            text += input(prompt if sys.stdin.isatty() else "") + "\n"
            return read(text)
        except Unfinished:
            continue
        except EOFError:
            if text:
                complain("the input ends inside an expression")
            raise


def interact(prelude: list[Datum]) -> None:
    session = Session(prelude)
    while True:
        try:
            for datum in read_forms():
                session.enter(datum)
        except (CompileError, UnicodeError, RecursionError) as error:
            complain(error)
        except KeyboardInterrupt:
            complain(ERRORS[signal.SIGINT])
        except EOFError:
            return
