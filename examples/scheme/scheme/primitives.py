"""The procedures that are compiled inline. prelude.scm builds the others from these."""

import inspect
from collections.abc import Callable
from functools import partial

from llvmlite import ir

from .values import BYTE, EMPTY, FALSE, INT, UNSPECIFIED, VALUE, WORD, Builder, Kind, Tag


def arithmetic(name: str, operation: str, b: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    # Doubling one side of a product, or both of a sum, makes 63-bit overflow a 64-bit one.
    left, right = b.shl(b.integer(x, name), WORD(1)), b.integer(y, name)
    right = right if name == "*" else b.shl(right, WORD(1))
    result = getattr(b, f"{operation}_with_overflow")(left, right)
    b.require(b.not_(b.extract_value(result, 1)), f"{name}: overflow")
    return b.inttoptr(b.or_(b.extract_value(result, 0), WORD(1)), VALUE)


def divide(name: str, operation: str, b: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    divisor = b.integer(y, name)
    b.require(b.icmp_signed("!=", divisor, WORD(0)), f"{name}: division by zero")
    result = getattr(b, operation)(b.integer(x, name), divisor)
    b.require(b.icmp_signed("<", result, WORD(1 << 62)), f"{name}: overflow")
    return b.from_integer(result)


def compare(name: str, b: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    operator = "==" if name == "=" else name
    return b.from_flag(b.icmp_signed(operator, b.integer(x, name), b.integer(y, name)))


def store(b: Builder, address: ir.Value, value: ir.Value) -> ir.Value:
    b.store(value, address)
    return UNSPECIFIED


def pair_field(b: Builder, pair: ir.Value, index: int, who: str) -> ir.Value:
    return b.word(b.untag(pair, Tag.PAIR, who), index)


def below(b: Builder, value: ir.Value, limit: ir.Value, who: str) -> ir.Value:
    number = b.integer(value, who)
    b.require(b.icmp_unsigned("<", number, limit), f"{who}: out of range")
    return number


def element(b: Builder, vector: ir.Value, index: ir.Value, who: str) -> ir.Value:
    return b.word(vector, b.add(below(b, index, b.length(vector, Kind.VECTOR, who), who), WORD(1)))


def byte(b: Builder, text: ir.Value, index: ir.Value, kind: Kind, who: str) -> ir.Value:
    return b.gep(text, [b.add(below(b, index, b.length(text, kind, who), who), WORD(8))])


def text_ref(kind: Kind, who: str, b: Builder, text: ir.Value, index: ir.Value) -> ir.Value:
    return b.from_integer(b.zext(b.load(byte(b, text, index, kind, who)), WORD))


def string_set(b: Builder, string: ir.Value, index: ir.Value, code: ir.Value) -> ir.Value:
    value = b.trunc(below(b, code, WORD(256), "string-set!"), BYTE)
    return store(b, byte(b, string, index, Kind.STRING, "string-set!"), value)


def make_list(b: Builder, *items: ir.Value) -> ir.Value:
    result = EMPTY
    for item in reversed(items):
        result = b.pair(item, result)
    return result


def make_vector(b: Builder, *items: ir.Value) -> ir.Value:
    vector = b.vector(WORD(len(items)))
    for index, item in enumerate(items):
        b.store(item, b.word(vector, 1 + index))
    return vector


def make_ephemeron(b: Builder, key: ir.Value, value: ir.Value) -> ir.Value:
    ephemeron = b.external("rootle_ephemeron_new", VALUE, key, value)
    return b.gep(ephemeron, [WORD(Tag.EPHEMERON.value)])


def ephemeron_value(b: Builder, ephemeron: ir.Value) -> ir.Value:
    address = b.untag(ephemeron, Tag.EPHEMERON, "ephemeron-value")
    value = b.external("rootle_ephemeron_value", VALUE, address)
    return b.select(b.icmp_unsigned("==", value, VALUE(None)), FALSE, value)


def effect(b: Builder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    b.external(name, result, *(b.trunc(b.integer(value, name), INT) for value in arguments))
    return UNSPECIFIED


MAX_LENGTH = WORD(1 << 48)

PRIMITIVES: dict[str, Callable[..., ir.Value]] = {
    "+": partial(arithmetic, "+", "sadd"),
    "-": partial(arithmetic, "-", "ssub"),
    "*": partial(arithmetic, "*", "smul"),
    "quotient": partial(divide, "quotient", "sdiv"),
    "remainder": partial(divide, "remainder", "srem"),
    **{name: partial(compare, name) for name in ("=", "<", ">", "<=", ">=")},
    "eq?": lambda b, x, y: b.from_flag(b.icmp_unsigned("==", x, y)),
    "not": lambda b, x: b.from_flag(b.icmp_unsigned("==", x, FALSE)),
    "null?": lambda b, x: b.from_flag(b.icmp_unsigned("==", x, EMPTY)),
    "integer?": lambda b, x: b.from_flag(b.is_integer(x)),
    "pair?": lambda b, x: b.from_flag(b.has_tag(x, Tag.PAIR)),
    "procedure?": lambda b, x: b.from_flag(b.has_kind(x, Kind.CLOSURE)),
    "vector?": lambda b, x: b.from_flag(b.has_kind(x, Kind.VECTOR)),
    "string?": lambda b, x: b.from_flag(b.has_kind(x, Kind.STRING)),
    "symbol?": lambda b, x: b.from_flag(b.has_kind(x, Kind.SYMBOL)),
    "cons": Builder.pair,
    "list": make_list,
    "car": lambda b, p: b.load(pair_field(b, p, 0, "car")),
    "cdr": lambda b, p: b.load(pair_field(b, p, 1, "cdr")),
    "set-car!": lambda b, p, x: store(b, pair_field(b, p, 0, "set-car!"), x),
    "set-cdr!": lambda b, p, x: store(b, pair_field(b, p, 1, "set-cdr!"), x),
    "vector": make_vector,
    "%blank-vector": lambda b, n: b.vector(below(b, n, MAX_LENGTH, "make-vector")),
    "vector-length": lambda b, v: b.from_integer(b.length(v, Kind.VECTOR, "vector-length")),
    "vector-ref": lambda b, v, i: b.load(element(b, v, i, "vector-ref")),
    "vector-set!": lambda b, v, i, x: store(b, element(b, v, i, "vector-set!"), x),
    "make-string": lambda b, n: b.string(below(b, n, MAX_LENGTH, "make-string")),
    "string-length": lambda b, s: b.from_integer(b.length(s, Kind.STRING, "string-length")),
    "string-ref": partial(text_ref, Kind.STRING, "string-ref"),
    "string-set!": string_set,
    "%symbol-length": lambda b, s: b.from_integer(b.length(s, Kind.SYMBOL, "symbol->string")),
    "%symbol-ref": partial(text_ref, Kind.SYMBOL, "symbol->string"),
    "make-ephemeron": make_ephemeron,
    "ephemeron-value": ephemeron_value,
    "eq-hash": lambda b, x: b.from_integer(b.lshr(b.external("rootle_hash", WORD, x), WORD(2))),
    "collect-garbage": lambda b: effect(b, "rootle_collect", ir.VoidType()),
    "write-byte": lambda b, code: effect(b, "putchar", INT, code),
    "exit": lambda b, status: effect(b, "exit", ir.VoidType(), status),
}


def arity(name: str) -> int | None:
    """None if the primitive takes any number of arguments."""
    _builder, *operands = inspect.signature(PRIMITIVES[name]).parameters.values()
    takes_any = any(operand.kind is operand.VAR_POSITIONAL for operand in operands)
    return None if takes_any else len(operands)
