import java.util.Arrays;

/** The twin of latency.c. */
final class Latency {
  static final int SUBTREE_DEPTH = 5;
  static final int SUBTREES_IN_MEGABYTE = 500;
  static final int GARBAGE_DEPTH = 7;

  static TreeChurn.Node buildIndex(int count) {
    if (count == 1) {
      return TreeChurn.build(SUBTREE_DEPTH, 0);
    }
    return new TreeChurn.Node(buildIndex(count / 2), buildIndex(count - count / 2), 0);
  }

  static TreeChurn.Node replace(TreeChurn.Node index, int count, int which, long value) {
    if (count == 1) {
      return TreeChurn.build(SUBTREE_DEPTH, value);
    }
    int half = count / 2;
    TreeChurn.Node child =
        which < half
            ? replace(index.left, half, which, value)
            : replace(index.right, count - half, which - half, value);
    if (child != null && which < half) {
      index.left = child;
    } else if (child != null) {
      index.right = child;
    }
    return null;
  }

  static long run(int megabytes, int requests) {
    Random random = new Random();
    int subtrees = megabytes * SUBTREES_IN_MEGABYTE;
    long checksum = 0;
    long[] times = new long[requests];
    TreeChurn.Node root = buildIndex(subtrees);
    System.err.println("bench: warmed");
    long start = System.nanoTime();
    long last = start;
    for (int request = 0; request < requests; request++) {
      replace(root, subtrees, random.below(subtrees), request);
      checksum = Workload.mix(checksum, TreeChurn.sum(TreeChurn.build(GARBAGE_DEPTH, request)));
      long now = System.nanoTime();
      times[request] = now - last;
      last = now;
    }
    Arrays.sort(times);
    System.err.println("bench: requests_ns=" + (last - start));
    System.err.println("bench: slowest_ns=" + times[requests - 1]);
    System.err.println("bench: rare_ns=" + times[requests - 1 - requests / 10000]);
    return Workload.mix(checksum, TreeChurn.sum(root));
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
