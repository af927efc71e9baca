// Memory that the compiler knows nothing of, in a frame and beside one.

void with_deep_words(void (*body)(void *)) {
  // Later calls do not reach the far end of this.
  long words[16384] = {0};
  body(words);
}

void *own_thread_local_words(void) {
  static _Thread_local long words[10];
  return words;
}
