/* One interface over Rootle and, with -DBOEHM, the Boehm collector. */
#ifndef COLLECTOR_H
#define COLLECTOR_H

#include <stddef.h>
#include <stdint.h>

/* The bit of a reference map that stands for one field. */
#define REF(type, field) (UINT64_C(1) << offsetof(type, field) / 8)
#define NEW(type, refs) ((type HEAP *)new_object(sizeof(type), refs))

#ifdef BOEHM
#include "collector_boehm.h"
#else
#include "collector_rootle.h"
#endif

#endif
