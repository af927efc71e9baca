// A cast in a loop keeps the objects whose pointers are still in use, and no others.
// ENV: ROOTLE_VERIFY=1
// VARIANT: plain
// VARIANT: debug -g
// VARIANT: ambiguous --roots=ambiguous
// STDOUT: done
#include "check.h"
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { TURNS = 2000, BYTES = 1024 };

static int ends[2];
static FILE *zeros;
static volatile long sink;

NOINLINE static long length_of(const char *text) {
  const char *end = text;
  while (*end) end++;
  return end - text;
}

#define LOOP(name, ...)                                \
  NOINLINE static void name(void) {                    \
    char *previous = "", *end;                         \
    for (int turn = 0; turn < TURNS; turn++) {         \
      char *buffer = (char *)rootle_alloc(BYTES, 0);   \
      __VA_ARGS__;                                     \
      if (turn % 500 == 499) rootle_collect();         \
    }                                                  \
    (void)previous, (void)end;                         \
    CHECK(rootle_stat("live_bytes") < 16 * BYTES);     \
  }

LOOP(by_recv, CHECK(send(ends[1], buffer, 1, 0) == 1 && recv(ends[0], buffer, BYTES, 0) == 1))
LOOP(by_fgets, CHECK(fgets(buffer, 8, zeros) == buffer))
LOOP(by_snprintf, snprintf(buffer, BYTES, "%d", turn); CHECK(atoi(buffer) == turn))
LOOP(by_strtol, strcpy(buffer, "12x"); CHECK(strtol(buffer, &end, 10) == 12 && *end == 'x'))
LOOP(by_strtok, strcpy(buffer, "a b"); strtok(buffer, " "); CHECK(*strtok(NULL, " ") == 'b'))
LOOP(by_a_helper, sink = length_of(buffer))
LOOP(by_readv, struct iovec part = {buffer, 1}; CHECK(writev(ends[1], &part, 1) == 1 && readv(ends[0], &part, 1) == 1))
LOOP(with_the_previous, sprintf(buffer, "%d", turn + 1); rootle_collect_minor(); CHECK(atoi(previous) == turn); previous = buffer)

static long *kept[TURNS];
NOINLINE static void keep(int index, long *pointer) { kept[index] = pointer; }

NOINLINE static void keeps_what_is_in_use(void) {
  long *ring[4];
  for (int turn = 0; turn < TURNS; turn++) {
    keep(turn, (long *)&cons(turn, 0)->value);
    long *oldest = turn >= 4 ? ring[turn % 4] : NULL;
    ring[turn % 4] = (long *)&cons(turn, 0)->value;
    if (turn % 100 == 99) rootle_collect();
    CHECK(!oldest || *oldest == turn - 4);
  }
  for (int turn = 0; turn < TURNS; turn++) CHECK(*kept[turn] == turn);
}

// Once this is inlined, its list of pins has a scope, and the size of the buffer that follows.
__attribute__((always_inline)) static inline void keep_some(int count) {
  for (int turn = 0; turn < count; turn++) keep(turn, (long *)&cons(turn, 0)->value);
}

NOINLINE static void beside_a_buffer(int count) {
  keep_some(count);
  _Alignas(8) char buffer[24];
  memset(buffer, 0x7F, sizeof buffer);
  keep(0, (long *)buffer);
  rootle_collect();
  CHECK(buffer[23] == 0x7F);
}

static List survivor;

int main(void) {
  rootle_init(NULL);
  survivor = count_to(2);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && (zeros = fopen("/dev/zero", "r")));
  by_recv(), by_fgets(), by_snprintf(), by_strtol(), by_strtok(), by_a_helper(), by_readv(), with_the_previous();
  keeps_what_is_in_use();
  beside_a_buffer(sink + 3);
  CHECK(sum(survivor) == 3);
  puts("done");
}
