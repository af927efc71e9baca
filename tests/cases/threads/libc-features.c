// The wrappers leave libc's rarer features working: printf's hooks, robust mutexes and old versions.
// FOREIGN: inputs/old-condition.c
// OPT: O2
// FLAGS: -pthread -Wl,-z,lazy
// STDOUT: [1 2 3]
// STDOUT: ok
#include "inputs/team.h"
#include <errno.h>
#include <printf.h>

void *tell(void *unused), await_telling(void);
static pthread_mutex_t robust;

static int print_list(FILE *stream, const struct printf_info *info, const void *const *arguments) {
  fputc('[', stream);
  fwrite("1 2 3", 1, 5, stream);
  putc(']', stream);
  return 7;
}

static int take_nothing(const struct printf_info *info, size_t count, int *types, int *sizes) { return 0; }

static void *die_holding(void *unused) {
  CHECK(pthread_mutex_lock(&robust) == 0);
  return unused;
}

static void break_a_robust_mutex(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  CHECK(pthread_mutex_init(&robust, &attributes) == 0);
  join(start(die_holding, NULL));
  CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_unlock(&robust) == 0);
  for (int i = 0; i < 3; i++) CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

int main(void) {
  rootle_init(NULL);
  pthread_t collector = start_collector(), teller = start(tell, NULL);
  await_telling();
  join(teller);

  char text[16];
  const char *volatile format = "%V";
  CHECK(register_printf_specifier('V', print_list, take_nothing) == 0 && snprintf(text, sizeof text, format, 0) == 7);
  puts(text);
  // qemu keeps no list of robust mutexes.
  if (!IS_EMULATED) break_a_robust_mutex();
  stop_collector(collector);
  puts("ok");
}
