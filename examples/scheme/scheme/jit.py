"""rootle_jit.h, through ctypes."""

import ctypes
import subprocess
from ctypes import c_char_p, c_size_t, c_void_p

from .reader import CompileError

SIGNATURES = {
    "new": (c_void_p, [c_void_p]),
    "add": (c_void_p, [c_void_p, c_char_p, c_size_t]),
    "lookup": (c_void_p, [c_void_p, c_char_p]),
    "remove": (None, [c_void_p]),
    "error": (c_char_p, [c_void_p]),
}


class Jit:
    def __init__(self) -> None:
        path = subprocess.check_output(["rootle", "flags", "--jit"], text=True).rstrip("\n")
        self.library = ctypes.CDLL(path)
        for name, (result, parameters) in SIGNATURES.items():
            function = getattr(self.library, f"rootle_jit_{name}")
            function.restype, function.argtypes = result, parameters
        self.handle: int | None = None
        self.handle = self.checked(self.library.rootle_jit_new(None))

    def add(self, ir: str) -> int:
        text = ir.encode()
        return self.checked(self.library.rootle_jit_add(self.handle, text, len(text)))

    def lookup(self, name: str) -> int:
        return self.checked(self.library.rootle_jit_lookup(self.handle, name.encode()))

    def remove(self, module: int) -> None:
        self.library.rootle_jit_remove(module)

    def checked(self, result: int | None) -> int:
        if result is None:
            raise CompileError(self.library.rootle_jit_error(self.handle).decode())
        return result
