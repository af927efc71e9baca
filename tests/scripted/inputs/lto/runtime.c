// A language's runtime, whose small functions its generated code calls.
#include "check.h"

List prepend(long value, List next) { return cons(value, next); }
long value_of(List list) { return list->value; }
List rest_of(List list) { return list->next; }
