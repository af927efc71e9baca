// Small reads and writes through the wrappers lose and repeat nothing: for every byte and length,
// and between threads that share a stream.
// OPT: O2
// FLAGS: -pthread
// STDOUT: ok
#include "inputs/team.h"
#include <string.h>

enum { BYTES = 200000, THREADS = 3 };
static FILE *shared;
static unsigned char pattern[BYTES];
static long counts[256];

static size_t piece(size_t at) { return 1 + at % 41 < BYTES - at ? 1 + at % 41 : BYTES - at; }

static void write_pattern(FILE *file) {
  for (size_t at = 0; at < BYTES;) {
    CHECK(fputc(pattern[at] - 256, file) == pattern[at] && fwrite(pattern, 0, 5, file) == 0);
    size_t length = piece(++at);
    CHECK(fwrite(pattern + at, 1, length, file) == length);
    at += length;
  }
  rewind(file);
}

static void read_pattern(FILE *file) {
  unsigned char got[64];
  for (size_t at = 0; at < BYTES;) {
    CHECK(getc(file) == pattern[at] && ungetc(16, file) == 16 && fgetc(file) == 16);
    size_t length = piece(++at);
    CHECK(fread(got, 1, length, file) == length && memcmp(got, pattern + at, length) == 0);
    at += length;
  }
  CHECK(fgetc(file) == EOF && fread(got, 1, 1, file) == 0 && feof(file));
  rewind(file);
}

static void *count_bytes(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  for (int byte; (byte = fgetc(shared)) != EOF;) INCREMENT(counts[byte]);
  return unused;
}

int main(void) {
  rootle_init(NULL);
  pthread_t collector = start_collector(), threads[THREADS];
  for (size_t at = 0; at < BYTES; at++) counts[pattern[at] = rand()]--;
  for (int buffering = 0; buffering < 2; buffering++) {
    shared = tmpfile();
    setvbuf(shared, NULL, buffering ? _IOFBF : _IOLBF, BUFSIZ);
    write_pattern(shared);
    read_pattern(shared);
  }
  for (int i = 0; i < THREADS; i++) threads[i] = start(count_bytes, NULL);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  for (int byte = 0; byte < 256; byte++) CHECK(counts[byte] == 0);
  stop_collector(collector);
  putchar('o'), putchar('k'), putchar('\n');
}
