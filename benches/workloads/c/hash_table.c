/* A growing chained hash table from strings to strings, under puts and removals. */
#include "text.h"
#include "workload.h"

enum { KEY_LENGTH = 8 };

typedef struct Entry {
  Text HEAP *key, *value;
  struct Entry HEAP *next;
  long hash;
} Entry;

static Entry HEAP *HEAP *buckets;
static long capacity = 16, entries;

static Text HEAP *spell(long number) {
  Text HEAP *key = new_text(KEY_LENGTH);
  for (long i = 0; i < KEY_LENGTH; i++)
    key->bytes[i] = (unsigned char)('a' + (number >> 4 * i & 15));
  return key;
}

static long hash_of(Text HEAP *key) {
  long hash = 0;
  for (long i = 0; i < key->length; i++)
    hash = (hash ^ key->bytes[i]) * 16777619 & 0xFFFFFFFF;
  return hash ^ hash >> 15;
}

static int holds(Entry HEAP *entry, long hash, Text HEAP *key) {
  if (entry->hash != hash || entry->key->length != key->length)
    return 0;
  for (long i = 0; i < key->length; i++)
    if (entry->key->bytes[i] != key->bytes[i])
      return 0;
  return 1;
}

static void grow(void) {
  Entry HEAP *HEAP *larger = new_references((size_t)(2 * capacity));
  for (long i = 0; i < capacity; i++)
    for (Entry HEAP *entry = buckets[i], *next; entry; entry = next) {
      long index = entry->hash & (2 * capacity - 1);
      next = entry->next;
      entry->next = larger[index];
      larger[index] = entry;
    }
  buckets = larger;
  capacity *= 2;
}

static void put(Text HEAP *key, Text HEAP *value) {
  long hash = hash_of(key), index = hash & (capacity - 1);
  for (Entry HEAP *entry = buckets[index]; entry; entry = entry->next)
    if (holds(entry, hash, key)) {
      entry->value = value;
      return;
    }
  Entry HEAP *entry = NEW(Entry, REF(Entry, key) | REF(Entry, value) | REF(Entry, next));
  entry->key = key;
  entry->value = value;
  entry->next = buckets[index];
  entry->hash = hash;
  buckets[index] = entry;
  if (++entries > capacity)
    grow();
}

static Text HEAP *take(Text HEAP *key) {
  long hash = hash_of(key), index = hash & (capacity - 1);
  for (Entry HEAP *entry = buckets[index], *before = NULL; entry; before = entry, entry = entry->next)
    if (holds(entry, hash, key)) {
      if (before)
        before->next = entry->next;
      else
        buckets[index] = entry->next;
      entries--;
      return entry->value;
    }
  return NULL;
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "KEYS STEPS", 2, sizes);
  uint64_t random = 1;
  buckets = new_references((size_t)capacity);
  for (long step = 0; step < sizes[1]; step++) {
    Text HEAP *key = spell(random_below(&random, sizes[0]));
    if (step & 3) {
      put(key, stamped_text(8 + random_below(&random, 56), step));
    } else {
      Text HEAP *value = take(key);
      checksum = mix(checksum, value ? text_stamp(value) : 0);
    }
  }
  sample_live_bytes();
  printf("%ld\n", mix(checksum, entries));
  return 0;
}
