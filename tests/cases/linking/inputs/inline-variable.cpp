// Two objects define these, and each is initialised once.
#include "check.h"

inline int first = puts("first inline variable");
inline int second = puts("second inline variable");
