// Keeps a reference where the collector does not look, in the way that its argument says.
#include "check.h"
#include <string.h>

typedef char ROOTLE_GC *Text;
typedef Text ROOTLE_GC *Holder;

Text get_foreign_cache(void);
void set_foreign_cache(Text text);
Holder holder;
static volatile uint64_t no_refs;
static volatile long top_tag = 1L << 56;

NOINLINE static Text hide_and_collect(const char *mode) {
  long index = strcmp(mode, "far") == 0 ? 70 : 1, tag = strstr(mode, "tag") ? top_tag : 0;
  if (strcmp(mode, "layout") == 0) {
    rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){.prefix = {24}});
    rootle_name_layout(layout, "Box");
    holder = rootle_alloc_layout(layout, 0);
  } else if (strcmp(mode, "prefix") == 0) {
    holder = rootle_alloc_array(16, no_refs, 1);
  } else {
    holder = rootle_alloc(8 * index + 8, tag ? 2 : no_refs);
  }
  Text text = rootle_alloc(strcmp(mode, "large") == 0 ? 100000 : 32, 0);
  printf("%#lx\n", (long)text);
  fflush(stdout);
  if (strcmp(mode, "global") == 0) {
    set_foreign_cache(text);
    rootle_collect();
    return get_foreign_cache();
  }
  if (strcmp(mode, "frame-tag") == 0) {
    Text volatile local = text + tag;
    rootle_collect();
    exit((local - tag)[13]);
  }
  if (strcmp(mode, "pinned") == 0) rootle_pin(text);
  holder[index] = text + tag;
  rootle_collect();
  rootle_collect();
  return holder[index] - tag;
}

int main(int count, char **arguments) {
  rootle_init(NULL);
  Text text = hide_and_collect(arguments[1]);
  if (strcmp(arguments[1], "large") == 0) text = *(Holder)text;
  return count > 2 ? 0 : text[13];
}
