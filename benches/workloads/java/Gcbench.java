import java.util.stream.IntStream;

/** The twin of gcbench.c. */
final class Gcbench {
  static final class Node {
    Node left;
    Node right;
    int i;
    int j;

    Node(Node left, Node right) {
      this.left = left;
      this.right = right;
    }
  }

  static void populate(Node node, int depth) {
    if (depth == 0) {
      return;
    }
    node.left = new Node(null, null);
    node.right = new Node(null, null);
    populate(node.left, depth - 1);
    populate(node.right, depth - 1);
  }

  static Node topDown(int depth) {
    Node root = new Node(null, null);
    populate(root, depth);
    return root;
  }

  static Node bottomUp(int depth) {
    if (depth == 0) {
      return new Node(null, null);
    }
    Node left = bottomUp(depth - 1);
    Node right = bottomUp(depth - 1);
    return new Node(left, right);
  }

  static long height(Node node) {
    long levels = 0;
    for (; node != null; node = node.left) {
      levels++;
    }
    return levels;
  }

  static long count(Node node) {
    return node != null ? 1 + count(node.left) + count(node.right) : 0;
  }

  static int nodesAt(int depth) {
    return (2 << depth) - 1;
  }

  static long run(int maxDepth) {
    long checksum = height(bottomUp(maxDepth + 2));
    Node longLived = topDown(maxDepth);
    double[] array = new double[4 * nodesAt(maxDepth)];
    for (int i = 0; i < array.length / 2; i++) {
      array[i] = 1.0 / (i + 1);
    }
    for (int depth = 4; depth <= maxDepth; depth += 2) {
      int trees = 2 * nodesAt(maxDepth + 2) / nodesAt(depth);
      for (int i = 0; i < trees; i++) {
        checksum = Workload.mix(checksum, height(topDown(depth)));
      }
      for (int i = 0; i < trees; i++) {
        checksum = Workload.mix(checksum, height(bottomUp(depth)));
      }
    }
    return Workload.mix(Workload.mix(checksum, count(longLived)), (long) (1024 * array[15]));
  }

  static long runOnThreads(int depth, int threads) {
    var others = IntStream.range(1, threads).mapToObj(i -> Workload.start(() -> run(depth))).toList();
    long checksum = run(depth);
    for (var other : others) {
      checksum = Workload.mix(checksum, Workload.join(other));
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> runOnThreads(sizes[0], sizes[1]));
  }
}
