import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** The twin of messages.c. */
final class Messages {
  static final int BATCH = 1024;
  static final int CAPACITY = 16;

  record Message(long id, byte[] body) {}

  private final BlockingQueue<Message[]> queue = new ArrayBlockingQueue<>(CAPACITY);

  void send(Message[] batch) {
    try {
      queue.put(batch);
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
  }

  Message[] receive() {
    try {
      return queue.take();
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
  }

  long produce(int batches) {
    Random random = new Random();
    for (long number = 0; number < batches; number++) {
      Message[] batch = new Message[BATCH];
      for (int i = 0; i < BATCH; i++) {
        long id = number * BATCH + i;
        batch[i] = new Message(id, Text.stamped(16 + random.below(112), id));
      }
      send(batch);
    }
    return 0;
  }

  long run(int window, int batches) {
    long checksum = 0;
    int oldest = 0;
    Message[] held = new Message[window];
    var producer = Workload.start(() -> produce(batches));
    for (int number = 0; number < batches; number++) {
      for (Message message : receive()) {
        Message expired = held[oldest];
        if (expired != null) {
          checksum = Workload.mix(checksum, expired.id + Text.stamp(expired.body));
        }
        held[oldest] = message;
        oldest = oldest + 1 == window ? 0 : oldest + 1;
      }
    }
    Workload.join(producer);
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> new Messages().run(sizes[0], sizes[1]));
  }
}
