import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;

/** Runs a workload twice at full size: once to warm the JIT and size the heap, once timed. */
final class Workload {
  private static final long STACK_BYTES = 256L << 20;

  private Workload() {}

  static void run(String[] arguments, ToLongFunction<int[]> body) {
    int[] sizes = Arrays.stream(arguments).mapToInt(Integer::parseInt).toArray();
    join(start(() -> body.applyAsLong(sizes)));
    System.gc(); // the timed run does not pay for the garbage of the first
    System.err.println("bench: warmed");
    long start = System.nanoTime();
    long checksum = join(start(() -> body.applyAsLong(sizes)));
    long elapsed = System.nanoTime() - start;
    System.err.println("bench: elapsed_ns=" + elapsed);
    System.out.println(checksum);
  }

  static FutureTask<Long> start(LongSupplier body) {
    FutureTask<Long> task = new FutureTask<>(body::getAsLong);
    new Thread(null, task, "workload", STACK_BYTES).start();
    return task;
  }

  static long join(FutureTask<Long> task) {
    try {
      return task.get();
    } catch (InterruptedException | ExecutionException error) {
      throw new IllegalStateException(error);
    }
  }

  static long mix(long checksum, long value) {
    return (checksum * 31 + value) & 0xFFFFFFFFFFL;
  }
}
