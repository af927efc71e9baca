#include "check.h"

#ifdef __cplusplus
extern "C"
#endif
long total(List list);
