"""The core language: what is left once macros are expanded and names resolved."""

from __future__ import annotations

from dataclasses import dataclass

from .reader import Datum


@dataclass(eq=False)
class Variable:
    name: str
    is_global: bool = False
    is_assigned: bool = False


@dataclass
class Literal:
    """An atom, the empty list, or None for the unspecified value."""

    datum: Datum | None


@dataclass
class Assign:
    variable: Variable
    value: Expression


@dataclass
class If:
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass
class Let:
    """Binds the variables, if any, then evaluates the body in order."""

    bindings: dict[Variable, Expression]
    body: list[Expression]


@dataclass
class Lambda:
    itself: Variable
    parameters: list[Variable]
    captured: list[Variable]
    body: Expression


@dataclass
class Call:
    procedure: Expression
    arguments: list[Expression]


@dataclass
class Primitive:
    name: str
    arguments: list[Expression]


Expression = Variable | Literal | Assign | If | Let | Lambda | Call | Primitive
