"""The core language to LLVM IR. Values live in SSA registers, across any call."""

from llvmlite import ir

from .core import Assign, Call, Expression, If, Lambda, Let, Literal, Primitive, Variable
from .primitives import PRIMITIVES, make_vector
from .reader import CompileError, Datum
from .values import EMPTY, FALSE, INT, TRUE, UNSPECIFIED, VALUE, WORD, Builder, Kind, immediate

# With the closure, these fit x86-64's six argument registers. When there are more, the last one
# holds a vector of the rest, so that a tail call never has to resize the stack.
REGISTER_ARGUMENTS = 5


def compile_program(program: Expression) -> ir.Module:
    module = ir.Module("scheme")
    module.triple = ""  # `rootle cc` chooses the target
    main = Procedure(ir.Function(module, ir.FunctionType(INT, []), "main"), {})
    main.builder.start_collector()
    main.value(program)
    main.builder.ret(INT(0))
    return module


def signature(arity: int) -> ir.FunctionType:
    return ir.FunctionType(VALUE, [VALUE] * (1 + min(arity, REGISTER_ARGUMENTS)))


class Procedure:
    """Emits one LLVM function."""

    def __init__(self, function: ir.Function, names: dict[Variable, str]) -> None:
        self.builder = Builder(function.append_basic_block("entry"))
        self.global_names = names
        # An assigned variable maps to a box that holds it, which closures can share.
        self.locals: dict[Variable, ir.Value] = {}

    def value(self, expression: Expression) -> ir.Value:
        b = self.builder
        match expression:
            case Literal(datum):
                return self.literal(datum)
            case Variable() if expression.is_global or expression.is_assigned:
                return b.load(self.address(expression))
            case Variable():
                return self.locals[expression]
            case Assign(variable, value):
                b.store(self.value(value), self.address(variable))
                return UNSPECIFIED
            case If(test, then, otherwise):
                results = []
                with b.if_else(self.is_true(test)) as arms:
                    for arm, branch in zip(arms, (then, otherwise), strict=True):
                        with arm:
                            results.append((self.value(branch), b.block))
                merged = b.phi(VALUE)
                for result, block in results:
                    merged.add_incoming(result, block)
                return merged
            case Let():
                return self.value(self.all_but_last(expression))
            case Lambda():
                return self.closure(expression)
            case Call():
                return self.call(expression, is_tail=False)
            case Primitive(name, arguments):
                return PRIMITIVES[name](b, *map(self.value, arguments))

    def tail(self, expression: Expression) -> None:
        """Emits an expression in tail position, and returns its value."""
        b = self.builder
        match expression:
            case If(test, then, otherwise):
                with b.if_then(self.is_true(test)):
                    self.tail(then)
                self.tail(otherwise)
            case Let():
                self.tail(self.all_but_last(expression))
            case Call():
                b.ret(self.call(expression, is_tail=True))
            case _:
                b.ret(self.value(expression))

    def literal(self, datum: Datum | None) -> ir.Value:
        match datum:
            case None:
                return UNSPECIFIED
            case bool():
                return TRUE if datum else FALSE
            case int() if -(1 << 62) <= datum < 1 << 62:
                return immediate(2 * datum + 1)
            case int():
                raise CompileError(f"{datum} does not fit in 63 bits")
            case bytes():
                return self.builder.static_text(Kind.STRING, datum)
            case str():
                return self.builder.static_text(Kind.SYMBOL, datum.encode())
            case list():
                return EMPTY

    def is_true(self, test: Expression) -> ir.Value:
        return self.builder.icmp_unsigned("!=", self.value(test), FALSE)

    def address(self, variable: Variable) -> ir.Value:
        if not variable.is_global:
            return self.builder.word(self.locals[variable], 0)
        name = self.global_names.setdefault(variable, f"{variable.name}.{len(self.global_names)}")
        return self.builder.static(name, UNSPECIFIED)

    def bind(self, variable: Variable, value: ir.Value) -> None:
        self.locals[variable] = self.builder.box(value) if variable.is_assigned else value

    def all_but_last(self, let: Let) -> Expression:
        for variable, value in let.bindings.items():
            self.bind(variable, self.value(value))
        *effects, last = let.body or [Literal(None)]
        for effect in effects:
            self.value(effect)
        return last

    def closure(self, source: Lambda) -> ir.Value:
        module, arity = self.builder.module, len(source.parameters)
        name = module.get_unique_name(f"scheme.{source.itself.name}")
        code = ir.Function(module, signature(arity), name)
        code.linkage, code.calling_convention = "internal", "tailcc"

        inner = Procedure(code, self.global_names)
        b, (itself, *arguments) = inner.builder, code.args
        if arity > REGISTER_ARGUMENTS:
            rest = arguments.pop()
            arguments += [b.load(b.word(rest, 1 + i)) for i in range(arity - len(arguments))]
        for index, variable in enumerate(source.captured):
            inner.locals[variable] = b.load(b.word(itself, 2 + index))
        inner.bind(source.itself, itself)
        for parameter, argument in zip(source.parameters, arguments, strict=True):
            inner.bind(parameter, argument)
        inner.tail(source.body)

        return self.builder.closure(code, arity, [self.locals[v] for v in source.captured])

    def call(self, call: Call, is_tail: bool) -> ir.Value:
        b, arity, last = self.builder, len(call.arguments), REGISTER_ARGUMENTS - 1
        closure, *arguments = map(self.value, [call.procedure, *call.arguments])
        who = call.procedure.name if isinstance(call.procedure, Variable) else "call"
        matches = b.icmp_unsigned("==", b.length(closure, Kind.CLOSURE, who), WORD(arity))
        b.require(matches, f"{who}: wrong number of arguments")
        if arity > REGISTER_ARGUMENTS:
            arguments[last:] = [make_vector(b, *arguments[last:])]
        code = b.load(b.word(closure, 1, signature(arity).as_pointer()))
        return b.call(code, [closure, *arguments], cconv="tailcc", tail=is_tail and "musttail")
