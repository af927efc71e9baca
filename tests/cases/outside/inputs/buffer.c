// A library's own memory.
_Alignas(8) char buffer[80];
