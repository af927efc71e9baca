/* Byte strings that know their length. */
#ifndef TEXT_H
#define TEXT_H

#include "collector.h"

typedef struct {
  long length;
  unsigned char bytes[];
} Text;

static inline Text HEAP *new_text(long length) {
  Text HEAP *text = new_data(sizeof(Text) + (size_t)length);
  text->length = length;
  return text;
}

/* Writes a byte in each cache line, and the last, as filling the text would. */
static inline Text HEAP *stamped_text(long length, long stamp) {
  Text HEAP *text = new_text(length);
  for (long i = 0; i < length; i += 64)
    text->bytes[i] = (unsigned char)stamp;
  text->bytes[length - 1] = (unsigned char)stamp;
  return text;
}

static inline long text_stamp(Text HEAP *text) {
  return text->length + text->bytes[0] + text->bytes[text->length - 1];
}

#endif
