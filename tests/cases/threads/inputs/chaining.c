// Installs a handler from a constructor, before the runtime has seen this library, and chains to the last.
#include <signal.h>
#include <unistd.h>

static struct sigaction earlier;
int chained;

static void handle(int signal, siginfo_t *info, void *context) {
  chained += write(1, "", 0) == 0;
  if (earlier.sa_flags & SA_SIGINFO) earlier.sa_sigaction(signal, info, context);
  else earlier.sa_handler(signal);
}

__attribute__((constructor)) static void install(void) {
  sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, &earlier);
}
