// It cannot know what memory it writes.
#include "check.h"

void push(char **cursor, List list) {
  *(List *)*cursor = list;
  *cursor += sizeof(List);
}
