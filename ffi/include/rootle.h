/* Rootle: a precise, moving, multithreaded garbage collector for LLVM frontends.
 *
 * Call rootle_init(NULL) once, type references as `T ROOTLE_GC *`, get objects from rootle_alloc,
 * and build with `rootle cc`. A collection can happen at any allocation, poll or blocking call.
 *
 * Managed code has stack maps, and is compiled with ROOTLE_MANAGED defined. Foreign code has only
 * .eh_frame; its frames are scanned conservatively, and what they point at is kept and pinned.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef ROOTLE_H
#define ROOTLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef ROOTLE_MANAGED
#define ROOTLE_GC __attribute__((address_space(1)))
#else
#define ROOTLE_GC
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef void ROOTLE_GC *rootle_ref;

/* ---- Starting ------------------------------------------------------------------------------- */

/* How a language packs references into words. All zero: plain pointers.
 * A word is a reference if (word & test_mask) == test_bits, and bit (word & 7) of
 * immediate_low_tags is clear. Its address is word & address_mask. The other bits survive moves. */
typedef struct rootle_tagging {
  uint64_t address_mask;
  uint64_t test_mask;
  uint64_t test_bits;
  uint64_t immediate_low_tags;
} rootle_tagging;

/* One collection, as the hooks see it. Before it, only `number` is known and the rest is zero. */
typedef struct rootle_collection {
  uint64_t number; /* 1 for the first */
  uint64_t full;   /* 1 for a full collection, 0 for a minor one */
  uint64_t pause_ns;
} rootle_collection;

/* Hooks run on the collecting thread, just before the others stop and just after they resume.
 * They must not touch the heap, or wait for another attached thread. */
typedef void (*rootle_collection_hook)(const rootle_collection *collection, void *data);

/* Zero means the default in every field. The ROOTLE_* variables override these. */
typedef struct rootle_config {
  size_t max_heap_bytes;
  size_t workers;
  rootle_tagging tagging;
  /* Runs on the allocating thread, after a full collection has failed to make room. It may
   * longjmp or throw. If it returns, the allocation returns NULL. */
  void (*out_of_memory)(size_t bytes);
  rootle_collection_hook before_collection;
  rootle_collection_hook after_collection;
  void *hook_data;
  /* How long a thread may take to stop before it is reported on standard error. */
  uint64_t stall_report_ms;
  /* 1: every collection is a full one, so no store needs a barrier. */
  uint64_t always_full;
  /* Samples allocations, and at exit writes a heap profile for pprof to this file. */
  const char *profile;
  /* Samples them once in about so many bytes, with or without that file. 1: every object. */
  size_t profile_period;
  /* Trades memory for time: how far the heap grows between full collections, as a percentage of the usual. */
  size_t heap_growth;
  /* The longest pause wanted, in microseconds. 0: collections aim at throughput. */
  uint64_t max_pause_us;
  uint64_t reserved[3];
} rootle_config;

/* NULL: defaults. Returns 0 on success, and attaches the caller. */
int rootle_init(const rootle_config *config);

/* Change max_heap_bytes and heap_growth while the program runs. They return 0 on success. */
int rootle_set_max_heap(size_t bytes);
int rootle_set_heap_growth(size_t percent);

/* ---- Allocating ----------------------------------------------------------------------------- */

/* Zeroed and 8-byte aligned. Bit i of ref_words says that 8-byte word i holds a reference; words
 * past 63 are plain data. */
rootle_ref rootle_alloc(size_t bytes, uint64_t ref_words);

/* A prefix (a multiple of 8 bytes, described as above), then count references. */
rootle_ref rootle_alloc_array(size_t prefix_bytes, uint64_t prefix_ref_words, size_t count);

/* Every word may or may not be a reference. What one points at or into is kept, and does not move. */
rootle_ref rootle_alloc_ambiguous(size_t bytes);

/* Calls visit(slot, tracer) for each word of `part` that holds a reference now, and for no word
 * that holds an immediate. It runs during collections, on any thread, and may read only the
 * `bytes` at `part`: one element, or for a prefix the whole object, rounded up to words. */
typedef void (*rootle_trace_fn)(void *part, size_t bytes, void (*visit)(void *slot, void *tracer),
                                void *tracer);

/* A prefix or an element: its size, and the byte offsets of its references. */
typedef struct rootle_fields {
  size_t bytes;
  const size_t *refs;
  size_t ref_count;
  const size_t *interior_refs; /* these may point inside an object, or just past it */
  size_t interior_ref_count;
  rootle_trace_fn trace; /* finds the references that come and go, as in a union; or NULL */
} rootle_fields;

typedef struct rootle_layout_spec {
  rootle_fields prefix;
  rootle_fields element; /* repeated after the prefix; all zero for objects of one size */
  size_t alignment;      /* 0, 8 or 16 */
} rootle_layout_spec;

typedef const struct rootle_layout_s *rootle_layout;

/* Copies the description. A layout lives as long as the process. */
rootle_layout rootle_layout_new(const rootle_layout_spec *spec);
rootle_ref rootle_alloc_layout(rootle_layout layout, size_t element_count);

/* The same layout with ambiguous words at these byte offsets from the start of an object. One in
 * the first element stands for each element. */
rootle_layout rootle_layout_with_ambiguous(rootle_layout layout, const size_t *offsets, size_t count);

/* The same layout for objects that own memory outside the heap. The prefix's trace function may
 * read that memory, and visit slots in it. After the collection that finds an object dead, release
 * gets a copy of its prefix; it must not use the heap. */
rootle_layout rootle_layout_owning(rootle_layout layout, void (*release)(void *prefix));

/* Says that the object owns this many bytes outside the heap, so that collections keep pace.
 * The count replaces any earlier one, and ends when the object dies. */
void rootle_set_outside_bytes(rootle_ref object, size_t bytes);

/* ---- Collecting ----------------------------------------------------------------------------- */

void rootle_collect(void);       /* a full collection, now */
void rootle_collect_minor(void); /* a minor collection, or a full one if some code lacks barriers */
void rootle_poll(void);          /* an explicit safepoint */

/* No collection starts between these calls: the heap grows instead. They nest, on one thread. */
void rootle_no_collection_begin(void);
void rootle_no_collection_end(void);

/* "collections", "objects_moved", "live_bytes", "heap_bytes", "frames_walked", "root_scan_ns",
 * "pause_total_ns", "pause_max_ns", and more: see the manual. */
uint64_t rootle_stat(const char *name);

/* Runs a full collection, and writes the objects and roots as a .heapsnapshot for Chrome's
 * DevTools. Returns 0, or -1 after a message on standard error. */
int rootle_write_heap_snapshot(const char *path);

/* The same for the heap profile so far. Allocations must be sampled: see rootle_config. */
int rootle_write_heap_profile(const char *path);

/* ---- Naming objects in profiles, snapshots and messages. The names are copied --------------- */

#define ROOTLE_ANY_SIZE SIZE_MAX

/* What rootle_alloc, rootle_alloc_array and rootle_alloc_layout make with these arguments. */
void rootle_name_objects(size_t bytes, uint64_t ref_words, const char *name);
void rootle_name_arrays(size_t prefix_bytes, uint64_t prefix_ref_words, const char *name);
void rootle_name_layout(rootle_layout layout, const char *name);

/* Any other object with (first word & mask) == tag: a type's code, or a vtable's address. */
void rootle_name_tagged(uint64_t mask, uint64_t tag, const char *name);

/* ---- Storing references from foreign code --------------------------------------------------- */

/* A store and its write barrier. */
void rootle_store(rootle_ref ROOTLE_GC *slot, rootle_ref value);

/* memmove of count words and their write barrier. */
void rootle_store_range(rootle_ref ROOTLE_GC *slots, const rootle_ref ROOTLE_GC *values,
                        size_t count);

/* The barrier alone, for bytes just written. No safepoint may come between. Outside the heap, all
 * three make the references ambiguous roots until they are overwritten or their memory is freed. */
void rootle_remember_range(void *start, size_t bytes);

/* Around a change to memory that an object owns. Collections and signals wait meanwhile, and the
 * thread must not allocate. The end is the owner's barrier; NULL means none. They nest. */
void rootle_update_begin(void);
void rootle_update_end(rootle_ref owner);

/* For foreign code that returns or stores a reference which points just past an object. */
void rootle_note_end(rootle_ref end);

/* ---- Threads and fibers --------------------------------------------------------------------- */

/* Returns 0 on success. Calls nest. A thread that exits attached is detached. */
int rootle_thread_attach(void);
void rootle_thread_detach(void);

/* Collections run while fn does. Blocking calls in libc do not need this. */
void *rootle_blocking(void *(*fn)(void *), void *arg);

/* The reverse: from inside rootle_blocking, or from a thread that is not attached, runs fn as an
 * attached, running thread, and then puts the thread back as it was. */
void *rootle_callback(void *(*fn)(void *), void *arg);

/* Whenever this stack is suspended, by swapcontext or rootle_fiber_switch, its roots are scanned.
 * Unregister it before freeing or reusing it. A thread's own stack needs neither call. */
void rootle_fiber_register(void *stack, size_t bytes);
void rootle_fiber_unregister(void *stack);

/* For context switches other than swapcontext: fn leaves the current stack, and returns when
 * that stack is resumed, on any attached thread. */
void *rootle_fiber_switch(void *(*fn)(void *), void *arg);

/* ---- Keeping objects from outside the heap -------------------------------------------------- */

void rootle_add_root(rootle_ref *slot); /* a slot outside the heap */
void rootle_remove_root(rootle_ref *slot);

typedef struct rootle_handle_s *rootle_handle;

rootle_handle rootle_handle_new(rootle_ref object);
rootle_ref rootle_handle_get(rootle_handle handle);
void rootle_handle_free(rootle_handle handle);

void *rootle_pin(rootle_ref object); /* alive and unmoved until unpinned; pins nest */
void rootle_unpin(rootle_ref object);

void rootle_keep_alive(rootle_ref object); /* the object lives at least until this call */

/* ---- Identity, weakness and finalizers ------------------------------------------------------ */

uint64_t rootle_hash(rootle_ref object); /* the same after the object moves */

rootle_ref rootle_weak_new(rootle_ref target);
rootle_ref rootle_weak_get(rootle_ref weak); /* NULL once the target has died */

rootle_ref rootle_ephemeron_new(rootle_ref key, rootle_ref value);
rootle_ref rootle_ephemeron_key(rootle_ref ephemeron);   /* NULL once the key has died */
rootle_ref rootle_ephemeron_value(rootle_ref ephemeron); /* NULL once the key has died */

void rootle_finalize(rootle_ref object, void (*finalizer)(rootle_ref));
size_t rootle_run_finalizers(void); /* runs the queued ones on this thread; returns how many */

/* ---- Code that `rootle cc` did not build ---------------------------------------------------- */

enum {
  ROOTLE_CODE_HAS_BARRIERS = 1 /* every store of a reference into the heap has the write barrier */
};

/* Code made at run time. Both sections are relocated, and stay valid until unregistered. */
typedef struct rootle_code_spec {
  const void *stack_maps; /* .llvm_stackmaps; NULL for foreign code */
  size_t stack_maps_bytes;
  const void *eh_frame;
  size_t eh_frame_bytes;
  uint64_t flags;
} rootle_code_spec;

typedef struct rootle_code_s *rootle_code;

/* Returns NULL, after a message on standard error, if a section is malformed. */
rootle_code rootle_register_code(const rootle_code_spec *spec);
void rootle_unregister_code(rootle_code code);

/* Has backtraces and profiles name the code. Copies the ELF object that it was loaded from, whose
 * section headers must hold their addresses in memory, as for gdb. */
void rootle_name_code(rootle_code code, const void *object, size_t bytes);

/* As dlsym(RTLD_DEFAULT, name), but gives the runtime's wrapper for a function that it wraps. */
void *rootle_find_symbol(const char *name);

/* ---- Walking stacks for a collector of your own: none of these needs rootle_init ------------ */

/* A stack at rest. Wherever one is asked for, NULL means the caller's own. */
typedef const struct rootle_stack_s *rootle_stack;

/* Until fn returns, any thread may walk the stack from the caller of this function outwards. */
void *rootle_with_stack(void *(*fn)(rootle_stack stack, void *arg), void *arg);

/* Gets the value of a root that is not NULL, and returns its new value. It may get the same value
 * more than once. */
typedef void *(*rootle_root_visitor)(void *object, void *data);

/* Visits the exact roots of the stack, shadow-stack ones included. Derived pointers follow their
 * bases. No visitor below may unwind, or register code. */
void rootle_visit_roots(rootle_stack stack, rootle_root_visitor visit, void *data);

/* Visits the global roots that `rootle cc` found, with the caller's thread-local ones. */
void rootle_visit_global_roots(rootle_root_visitor visit, void *data);

/* Visits each word that may or may not be a reference: in foreign frames, in unions and cast
 * pointers of managed frames and globals, and where a reference to Rootle's heap was stored outside
 * it. What they point at or into must stay, and not move. */
void rootle_visit_ambiguous_roots(rootle_stack stack, void (*visit)(void *word, void *data),
                                  void *data);

/* Visits the llvm.gcroot slots alone, each with its metadata or NULL. */
void rootle_visit_shadow_roots(rootle_stack stack,
                               void (*visit)(void **slot, const void *metadata, void *data),
                               void *data);

typedef struct rootle_root {
  void **slot; /* a stack slot, or the place where a later frame saved a register */
  void *base;  /* the object that *slot was derived from */
} rootle_root;

typedef struct rootle_frame {
  const void *return_address;
  const void *cfa;
  uint64_t managed; /* 0: a foreign frame, and the rest is zero */
  uint64_t id;      /* the statepoint's */
  const rootle_root *roots;
  size_t root_count;
  const uint64_t *deopt_values; /* the frontend's own, zero-extended */
  size_t deopt_count;
} rootle_frame;

/* Visits every frame, innermost first, until visit returns other than 0. Returns that value. */
int rootle_visit_frames(rootle_stack stack, int (*visit)(const rootle_frame *frame, void *data),
                        void *data);

/* Writes the caller's frames to standard error, with functions, files and lines. */
void rootle_print_backtrace(void);

#ifdef __cplusplus
}
#endif

#endif
