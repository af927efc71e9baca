/* One thread sends batches of messages through a bounded queue to another,
   which holds each message until WINDOW more have come. */
#include "text.h"
#include "workload.h"

enum { BATCH = 1024, CAPACITY = 16 };

typedef struct {
  long id;
  Text HEAP *body;
} Message;

typedef Message HEAP *HEAP *Batch;

static Batch queue[CAPACITY];
static long sent, received;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void send_batch(Batch batch) {
  pthread_mutex_lock(&lock);
  while (sent - received == CAPACITY)
    pthread_cond_wait(&changed, &lock);
  queue[sent++ % CAPACITY] = batch;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
}

static Batch receive_batch(void) {
  pthread_mutex_lock(&lock);
  while (sent == received)
    pthread_cond_wait(&changed, &lock);
  Batch batch = queue[received % CAPACITY];
  queue[received++ % CAPACITY] = NULL;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  return batch;
}

static long produce(long batches) {
  uint64_t random = 1;
  for (long number = 0; number < batches; number++) {
    Batch batch = new_references(BATCH);
    for (long i = 0; i < BATCH; i++) {
      long id = number * BATCH + i;
      Text HEAP *body = stamped_text(16 + random_below(&random, 112), id);
      Message HEAP *message = NEW(Message, REF(Message, body));
      message->id = id;
      message->body = body;
      batch[i] = message;
    }
    send_batch(batch);
  }
  return 0;
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "WINDOW BATCHES", 2, sizes);
  long window = sizes[0], batches = sizes[1], oldest = 0;
  Message HEAP *HEAP *held = new_references((size_t)window);
  Thread producer;
  thread_start(&producer, SMALL_STACK, produce, batches);
  for (long number = 0; number < batches; number++) {
    Batch batch = receive_batch();
    for (long i = 0; i < BATCH; i++) {
      Message HEAP *expired = held[oldest];
      if (expired)
        checksum = mix(checksum, expired->id + text_stamp(expired->body));
      held[oldest] = batch[i];
      oldest = oldest + 1 == window ? 0 : oldest + 1;
    }
  }
  thread_join(&producer);
  printf("%ld\n", checksum);
  return 0;
}
