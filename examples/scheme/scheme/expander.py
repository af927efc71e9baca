"""Data to the core language."""

from collections import ChainMap
from functools import reduce

from .core import Assign, Call, Expression, If, Lambda, Let, Literal, Primitive, Variable
from .primitives import PRIMITIVES, arity
from .reader import CompileError, Datum, show

Scope = ChainMap[str, Variable]

KEYWORDS = {"quote", "if", "set!", "lambda", "let", "let*", "begin", "define", "cond", "and", "or"}
KEYWORDS |= {"when", "unless", "letrec"}
IDENTITIES = {"+": 0, "-": 0, "*": 1}
# The reader cannot make a symbol with a space, so this never captures a name of the program's.
TEMPORARY = "temporary value"


class Undefined(CompileError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not defined as a variable")
        self.name = name


def expand_program(prelude: list[Datum], program: list[Datum]) -> Expression:
    expander = Expander()
    outer: Scope = ChainMap()
    body = [expander.body(prelude, outer, is_global=True)]
    body.append(expander.body(program, outer.new_child(), is_global=True))
    return Let({}, expander.constants + body)


def rewrite(form: Datum) -> Datum:
    """Turns a derived form into simpler ones."""
    match form:
        case ["define", [str(name), *parameters], *body]:
            return ["define", name, ["lambda", parameters, *body]]
        case ["letrec", list(bindings), *body]:
            definitions: list[Datum] = [["define", name, value] for name, value in pairs(bindings)]
            return ["let", [], *definitions, ["let", [], *body]]
        case ["let*", [first, *rest], *body]:
            return ["let", [first], ["let*", rest, *body]]
        case ["let*", [], *body]:
            return ["let", [], *body]
        case ["cond", ["else", *body]]:
            return ["begin", *body]
        case ["cond", [test], *rest]:
            return ["or", test, ["cond", *rest]]
        case ["cond", [test, *body], *rest]:
            return ["if", test, ["begin", *body], ["cond", *rest]]
        case ["cond"]:
            return ["begin"]
        case ["when", test, *body]:
            return ["if", test, ["begin", *body]]
        case ["unless", test, *body]:
            return ["if", test, ["begin"], ["begin", *body]]
        case ["if", test, then]:
            return ["if", test, then, ["begin"]]
        case ["and" | "or" as keyword]:
            return keyword == "and"
        case ["and" | "or", last]:
            return ["let", [], last]
        case ["and", first, *rest]:
            return ["if", first, ["and", *rest], False]
        case ["or", first, *rest]:
            return ["let", [[TEMPORARY, first]], ["if", TEMPORARY, TEMPORARY, ["or", *rest]]]
    return form


def pairs(bindings: list[Datum]) -> list[tuple[Datum, Datum]]:
    found = [(pair[0], pair[1]) for pair in bindings if isinstance(pair, list) and len(pair) == 2]
    if len(found) != len(bindings):
        raise CompileError(f"bad bindings: {show(bindings)}")
    return found


def declare(names: list[Datum]) -> dict[str, Variable]:
    variables = {name: Variable(name) for name in names if isinstance(name, str)}
    if len(variables) != len(names) or KEYWORDS & variables.keys():
        raise CompileError(f"expected distinct names, and no keyword: {show(names)}")
    return variables


def free_variables(expression: Expression) -> list[Variable]:
    match expression:
        case Variable():
            return [] if expression.is_global else [expression]
        case Literal():
            return []
        case Lambda():
            return expression.captured
        case Assign(variable, value):
            parts = [variable, value]
        case If(test, then, otherwise):
            parts = [test, then, otherwise]
        case Let(bindings, body):
            parts = [*bindings.values(), *body]
        case Call(procedure, arguments):
            parts = [procedure, *arguments]
        case Primitive(_, arguments):
            parts = arguments
    bound = expression.bindings if isinstance(expression, Let) else {}
    found = (variable for part in parts for variable in free_variables(part))
    return [variable for variable in dict.fromkeys(found) if variable not in bound]


class Expander:
    def __init__(self) -> None:
        self.constants: list[Expression] = []  # quoted lists, built once at start-up

    def expand(self, form: Datum, scope: Scope) -> Expression:
        while (simpler := rewrite(form)) is not form:
            form = simpler
        match form:
            case str() if form in scope:
                return scope[form]
            case str() if form in PRIMITIVES and (count := arity(form)) is not None:
                names: list[Datum] = [f"argument {index}" for index in range(count)]
                return self.procedure(form, names, [[form, *names]], ChainMap())
            case str():
                raise Undefined(form)
            case bool() | int() | bytes():
                return Literal(form)
            case ["quote", [_, *_] as items]:
                constant = Variable("quoted", is_global=True)
                self.constants.append(Assign(constant, self.quote(items)))
                return constant
            case ["quote", atom]:
                return Literal(atom)
            case ["if", test, then, otherwise]:
                return If(*self.each([test, then, otherwise], scope))
            case ["set!", str(name), value] if name in scope:
                scope[name].is_assigned = True
                match value:
                    case ["lambda", list(parameters), *body]:  # profiles show its variable's name
                        return Assign(scope[name], self.procedure(name, parameters, body, scope))
                return Assign(scope[name], self.expand(value, scope))
            case ["begin", *body]:
                return Let({}, self.each(body, scope))
            case ["lambda", list(parameters), *body]:
                return self.procedure("anonymous procedure", parameters, body, scope)
            case ["let", str(name), list(bindings), *body]:
                loop = self.procedure(name, [n for n, _ in pairs(bindings)], body, scope, True)
                return Call(loop, self.each([value for _, value in pairs(bindings)], scope))
            case ["let", list(bindings), *body]:
                variables = declare([name for name, _ in pairs(bindings)])
                values = self.each([value for _, value in pairs(bindings)], scope)
                inner = self.body(body, scope.new_child(variables).new_child())
                return Let(dict(zip(variables.values(), values, strict=True)), [inner])
            case [str(name), *_] if name in KEYWORDS:
                raise CompileError(f"bad syntax: {show(form)}")
            case [str(name), *operands] if name in PRIMITIVES and name not in scope:
                return self.primitive(name, self.each(operands, scope))
            case [operator, *operands]:
                return Call(self.expand(operator, scope), self.each(operands, scope))
        raise CompileError("() is not an expression")

    def each(self, forms: list[Datum], scope: Scope) -> list[Expression]:
        return [self.expand(form, scope) for form in forms]

    def quote(self, datum: Datum) -> Expression:
        if isinstance(datum, list) and datum:
            return Primitive("list", [self.quote(item) for item in datum])
        return Literal(datum)

    def primitive(self, name: str, operands: list[Expression]) -> Expression:
        if name in IDENTITIES:
            if len(operands) < 2:
                operands = [Literal(IDENTITIES[name]), *operands]
            return reduce(lambda left, right: Primitive(name, [left, right]), operands)
        if arity(name) not in (None, len(operands)):
            raise CompileError(f"{name} takes {arity(name)} arguments, not {len(operands)}")
        return Primitive(name, operands)

    def procedure(
        self, name: str, names: list[Datum], body: list[Datum], scope: Scope, is_loop: bool = False
    ) -> Lambda:
        itself, parameters = Variable(name), declare(names)
        visible = {name: itself} if is_loop else {}
        expression = self.body(body, scope.new_child(visible | parameters).new_child())
        if itself.is_assigned:
            raise CompileError(f"cannot assign to the loop {name}")
        own = [itself, *parameters.values()]
        captured = [variable for variable in free_variables(expression) if variable not in own]
        return Lambda(itself, own[1:], captured, expression)

    def body(self, forms: list[Datum], scope: Scope, is_global: bool = False) -> Expression:
        """Adds the definitions to the scope first, so that they may refer to one another."""
        forms = [rewrite(form) for form in forms]
        bindings: dict[Variable, Expression] = {}
        for index, form in enumerate(forms):
            match form:
                case ["define", str(name), value]:
                    variable = scope.maps[0].setdefault(name, declare([name])[name])
                    variable.is_global = is_global
                    bindings[variable] = Literal(None)
                    forms[index] = ["set!", name, value]
        return Let({} if is_global else bindings, self.each(forms, scope))
