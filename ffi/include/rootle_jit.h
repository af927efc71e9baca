/* Rootle's JIT: LLVM IR in, function pointers out, compiled as `rootle cc` compiles it.
 *
 * Link with -lrootle_jit. The code shares the host's heap, so call rootle_init before running any
 * that allocates. Any thread may call these functions, and collections run meanwhile.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef ROOTLE_JIT_H
#define ROOTLE_JIT_H

#include <stddef.h>

#include "rootle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rootle_jit_s rootle_jit;
typedef struct rootle_jit_module_s rootle_jit_module;

/* flags is NULL, or as for `rootle cc` and ends in NULL. After an error it returns NULL, and
 * rootle_jit_error(NULL) says why. */
rootle_jit *rootle_jit_new(const char *const *flags);

/* Compiles and links text or bitcode, and runs its constructors. Returns NULL on an error.
 * A module sees earlier modules, what rootle_jit_define has named, and the process's symbols. */
rootle_jit_module *rootle_jit_add(rootle_jit *jit, const void *ir, size_t bytes);

/* Names a function or variable of the host, for later modules. NULL takes the name back. */
void rootle_jit_define(rootle_jit *jit, const char *name, void *address);

/* What a module or rootle_jit_define has given this name. Returns NULL on an error. */
void *rootle_jit_lookup(rootle_jit *jit, const char *name);

/* Its names may be defined again at once. When no other module is linked to it, its destructors
 * run and its code is freed, so none of that may be running, or on a suspended stack. */
void rootle_jit_remove(rootle_jit_module *module);

/* The message of the caller's last error, or else of any thread's, or else "". It lasts until the
 * caller's next call with this JIT, which stays usable. */
const char *rootle_jit_error(rootle_jit *jit);

/* Removes the modules that are left, newest first. */
void rootle_jit_free(rootle_jit *jit);

/* For a host with a JIT of its own: compiles to an ELF object for this process, and links nothing.
 * The object has one more function, `void start(void)`, under the name given. Load the object, and
 * call that to register it and run its constructors. The bytes last until that call. Pass the
 * result to rootle_jit_remove before freeing the code. Returns NULL on an error. */
rootle_jit_module *rootle_jit_compile(rootle_jit *jit, const void *ir, size_t bytes,
                                      const char *start, const void **object, size_t *object_bytes);

#ifdef __cplusplus
}
#endif

#endif
