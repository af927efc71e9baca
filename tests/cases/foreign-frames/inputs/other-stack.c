// Runs a function on a stack of its own, as a library with private coroutines does, and tells nobody.
#include <stddef.h>

static _Alignas(16) char stack[1 << 16];

// The first frame there has no caller.
#ifdef __x86_64__
__asm__(".text\n.type run_on, @function\nrun_on: .cfi_startproc\n .cfi_undefined rip\n"
        "push %rbx\n mov %rsp, %rbx\n mov %rsi, %rsp\n call *%rdi\n mov %rbx, %rsp\n pop %rbx\n ret\n .cfi_endproc");
#else
__asm__(".text\n.type run_on, %function\nrun_on: .cfi_startproc\n .cfi_undefined x30\n"
        "stp x19, x30, [sp, #-16]!\n mov x19, sp\n mov sp, x1\n blr x0\n mov sp, x19\n ldp x19, x30, [sp], #16\n ret\n .cfi_endproc");
#endif
__attribute__((visibility("hidden"))) void run_on(void (*function)(void), char *top);

void on_private_stack(void (*function)(void)) { run_on(function, stack + sizeof stack); }
