"""Text to data."""

import re
from collections import deque

# A symbol is a str, and a string is its UTF-8 bytes.
Datum = bool | int | str | bytes | list["Datum"]

TOKEN = re.compile(r""";.*|[()']|"(?:\\.|[^"\\])*"|"|[^\s()'";]+""")


class CompileError(Exception):
    """A fault in the Scheme program."""


class Unfinished(CompileError):
    """More text could complete the expression."""


def read(text: str) -> list[Datum]:
    tokens = deque(token for token in TOKEN.findall(text) if not token.startswith(";"))
    data = []
    while tokens:
        data.append(read_datum(tokens))
    return data


def read_datum(tokens: deque[str]) -> Datum:
    if not tokens:
        raise Unfinished("the file ends inside an expression")
    match token := tokens.popleft():
        case "(":
            items = []
            while not tokens or tokens[0] != ")":
                items.append(read_datum(tokens))
            tokens.popleft()
            return items
        case "'":
            return ["quote", read_datum(tokens)]
        case "#t" | "#f":
            return token == "#t"
        case _ if token in (")", '"', ".") or token.startswith("#"):
            raise CompileError(f"unexpected {token}")
        case _ if token.startswith('"'):
            return re.sub(r"\\(.)", unescape, token[1:-1]).encode()
        case _:
            return int(token) if re.fullmatch(r"[-+]?\d+", token) else token


def unescape(escape: re.Match[str]) -> str:
    if escape[1] not in 'nt"\\':
        raise CompileError(f"unknown escape {escape[0]}")
    return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])


def show(datum: Datum) -> str:
    match datum:
        case list():
            return f"({' '.join(map(show, datum))})"
        case bool():
            return "#t" if datum else "#f"
        case bytes():
            return f'"{datum.decode()}"'
        case _:
            return str(datum)
