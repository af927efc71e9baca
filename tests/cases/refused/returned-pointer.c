// A cast pins until its function returns, and callers in other files cannot take the pin over.
// FLAGS: -c
// VARIANT: direct -DRESULT=(char*)text
// VARIANT: by-libc -DRESULT=strchr((char*)text,32)
// VARIANT: by-an-accessor -DRESULT=bytes_of(text)
// REFUSED: in function `exported`: a reference cast to a plain pointer is returned after its pin has ended
#include "check.h"
#include <string.h>

#ifndef RESULT
#define RESULT NULL
#endif

static char *bytes_of(char ROOTLE_GC *text) { return (char *)text; }

char *copied(char ROOTLE_GC *text) { return strdup((char *)text); }
char *pinned(char ROOTLE_GC *text) { return rootle_pin(text); }
char *exported(char ROOTLE_GC *text) { return RESULT; }
