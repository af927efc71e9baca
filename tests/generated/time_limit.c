// Ends a program by SIGPROF once it has computed for a tenth of a second; under emulation, for a second.
// Csmith does not promise that its programs end, and nearly all that do take under a millisecond.
#include <stddef.h>
#include <sys/time.h>

__attribute__((constructor)) static void start_timer(void) {
#ifdef IS_EMULATED
  struct itimerval limit = {.it_value.tv_sec = 1};
#else
  struct itimerval limit = {.it_value.tv_usec = 100000};
#endif
  setitimer(ITIMER_PROF, &limit, NULL);
}
