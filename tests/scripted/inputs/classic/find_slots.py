"""Run by gdb. Finds the roots of `bar` and `main` with gdb's unwinder and no stack map."""

import gdb

MARKS = {"bar": 222222, "main": 111111}


def word_at(address: int) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, 8), "little")


def points_at(slot: int, mark: int) -> bool:
    try:
        return word_at(word_at(slot)) == mark
    except (gdb.MemoryError, OverflowError):
        return False


def print_slots() -> None:
    """Prints each word of the two frames that points at the frame's object."""
    frame = gdb.newest_frame()
    while frame.name() != "bar":
        frame = frame.older()
    for name, mark in MARKS.items():
        assert frame.name() == name
        caller = frame.older()
        for slot in range(
            int(frame.read_register("sp")), int(caller.read_register("sp")), 8
        ):
            if points_at(slot, mark):
                print(f"gdb: {slot:#x} {word_at(slot):#x} {mark}", flush=True)
        frame = caller


gdb.execute("set backtrace past-main on")
gdb.execute("break print_roots")
gdb.execute("run")
print_slots()
gdb.execute("continue")
print_slots()
gdb.execute("continue")
