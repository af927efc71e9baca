"""How Scheme values are laid out. This file is all that the collector is told."""

from enum import IntEnum

from llvmlite import ir

BYTE, INT, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
VALUE = BYTE.as_pointer(addrspace=1)


class Tag(IntEnum):
    """The low three bits of a value. Odd ones are integers: n is 2n + 1."""

    OBJECT = 0  # a header word, then the contents
    CONSTANT = 2
    PAIR = 4  # two values and no header
    EPHEMERON = 6


class Kind(IntEnum):
    """The low byte of an object's header. The rest is its length, or a closure's arity."""

    CLOSURE = 1
    VECTOR = 2
    STRING = 3
    SYMBOL = 4


IMMEDIATE_TAGS = sum(1 << tag for tag in (1, 3, 5, 7, Tag.CONSTANT))

# The fields of rootle_config up to the tagging; the rest are zero, for their defaults.
CONFIG = [0, 0, ~7, 0, 0, IMMEDIATE_TAGS] + [0] * 13


def immediate(bits: int) -> ir.Value:
    return WORD(bits).inttoptr(VALUE)


FALSE, TRUE, EMPTY, UNSPECIFIED = (immediate(index << 3 | Tag.CONSTANT) for index in range(4))


class Builder(ir.IRBuilder):  # type: ignore[misc]
    """An IR builder that also makes, tests and takes apart Scheme values."""

    def external(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        if name not in self.module.globals:
            signature = ir.FunctionType(result, [argument.type for argument in arguments])
            ir.Function(self.module, signature, name)
        return self.call(self.module.globals[name], arguments)

    def start_collector(self) -> None:
        config = self.static("config", ir.ArrayType(WORD, len(CONFIG))(CONFIG))
        status = self.external("rootle_init", INT, config)
        self.require(self.icmp_signed("==", status, INT(0)), "the collector did not start")
        self.name_types()

    def name_types(self) -> None:
        """For heap profiles and snapshots. Pairs and boxes have no kind, and go by shape."""
        rules = [("objects", 16, 0b11, "pair"), ("objects", 8, 0b1, "box")]
        rules += [("tagged", 0xFF, kind.value, kind.name.lower()) for kind in Kind]
        for rule, first, second, name in rules:
            text = bytearray(f"{name}\0".encode())
            variable = self.static(f"type.{name}", ir.ArrayType(BYTE, len(text))(text))
            arguments = WORD(first), WORD(second), self.bitcast(variable, BYTE.as_pointer())
            self.external(f"rootle_name_{rule}", ir.VoidType(), *arguments)

    # Allocation

    def pair(self, car: ir.Value, cdr: ir.Value) -> ir.Value:
        cell = self.external("rootle_alloc", VALUE, WORD(16), WORD(0b11))
        self.store(car, self.word(cell, 0))
        self.store(cdr, self.word(cell, 1))
        return self.gep(cell, [WORD(Tag.PAIR.value)])

    def box(self, contents: ir.Value) -> ir.Value:
        box = self.external("rootle_alloc", VALUE, WORD(8), WORD(0b1))
        self.store(contents, self.word(box, 0))
        return box

    def closure(self, code: ir.Function, arity: int, captured: list[ir.Value]) -> ir.Value:
        closure = self.external("rootle_alloc_array", VALUE, WORD(16), WORD(0), WORD(len(captured)))
        self.store(code, self.word(closure, 1, code.type))
        for index, value in enumerate(captured):
            self.store(value, self.word(closure, 2 + index))
        return self.with_header(closure, Kind.CLOSURE, WORD(arity))

    def vector(self, length: ir.Value) -> ir.Value:
        vector = self.external("rootle_alloc_array", VALUE, WORD(8), WORD(0), length)
        return self.with_header(vector, Kind.VECTOR, length)

    def string(self, length: ir.Value) -> ir.Value:
        string = self.external("rootle_alloc", VALUE, self.add(length, WORD(8)), WORD(0))
        return self.with_header(string, Kind.STRING, length)

    def with_header(self, value: ir.Value, kind: Kind, length: ir.Value) -> ir.Value:
        header = self.or_(self.shl(length, WORD(8)), WORD(kind.value))
        self.store(header, self.word(value, 0, WORD))
        return value

    def static_text(self, kind: Kind, text: bytes) -> ir.Value:
        """A literal lies outside the heap, and the collector leaves pointers to it alone."""
        fields = [WORD(len(text) << 8 | kind), ir.ArrayType(BYTE, len(text))(bytearray(text))]
        literal = self.static(f"{kind.name}.{text.hex()}", ir.Constant.literal_struct(fields), 1)
        return self.bitcast(literal, VALUE)

    def static(self, name: str, contents: ir.Constant, addrspace: int = 0) -> ir.Value:
        if name not in self.module.globals:
            variable = ir.GlobalVariable(self.module, contents.type, name, addrspace)
            variable.linkage, variable.initializer, variable.align = "internal", contents, 8
        return self.module.globals[name]

    # Access

    def word(self, address: ir.Value, index: int | ir.Value, type: ir.Type = VALUE) -> ir.Value:
        """The address of one word of an object."""
        words = self.bitcast(address, type.as_pointer(addrspace=1))
        return self.gep(words, [WORD(index) if isinstance(index, int) else index])

    def untag(self, value: ir.Value, tag: Tag, who: str) -> ir.Value:
        self.require(self.has_tag(value, tag), f"{who}: wrong type, expected {tag.name.lower()}")
        return self.gep(value, [WORD(-tag)])

    def length(self, value: ir.Value, kind: Kind, who: str) -> ir.Value:
        self.require(self.has_kind(value, kind), f"{who}: wrong type, expected {kind.name.lower()}")
        return self.lshr(self.load(self.word(value, 0, WORD)), WORD(8))

    def integer(self, value: ir.Value, who: str) -> ir.Value:
        self.require(self.is_integer(value), f"{who}: wrong type, expected integer")
        return self.ashr(self.ptrtoint(value, WORD), WORD(1))

    def from_integer(self, number: ir.Value) -> ir.Value:
        return self.inttoptr(self.or_(self.shl(number, WORD(1)), WORD(1)), VALUE)

    def from_flag(self, flag: ir.Value) -> ir.Value:
        return self.select(flag, TRUE, FALSE)

    # Tests

    def is_integer(self, value: ir.Value) -> ir.Value:
        return self.trunc(self.ptrtoint(value, WORD), ir.IntType(1))

    def has_tag(self, value: ir.Value, tag: Tag) -> ir.Value:
        low_bits = self.and_(self.ptrtoint(value, WORD), WORD(7))
        return self.icmp_unsigned("==", low_bits, WORD(tag.value))

    def has_kind(self, value: ir.Value, kind: Kind) -> ir.Value:
        before, is_object = self.block, self.has_tag(value, Tag.OBJECT)
        with self.if_then(is_object):
            low_byte = self.trunc(self.load(self.word(value, 0, WORD)), BYTE)
            matches, inside = self.icmp_unsigned("==", low_byte, BYTE(kind.value)), self.block
        result = self.phi(matches.type)
        result.add_incoming(matches.type(False), before)
        result.add_incoming(matches, inside)
        return result

    def require(self, condition: ir.Value, message: str) -> None:
        with self.if_then(self.not_(condition), likely=False):
            text = bytearray(f"error: {message}\n".encode())
            line = self.static(f"error.{text.hex()}", ir.ArrayType(BYTE, len(text))(text))
            start = self.bitcast(line, BYTE.as_pointer())
            self.external("write", WORD, INT(2), start, WORD(len(text)))
            # The REPL declares a function that goes back to its prompt.
            leave = "leave" if "leave" in self.module.globals else "exit"
            self.external(leave, ir.VoidType(), INT(1))
            self.unreachable()
