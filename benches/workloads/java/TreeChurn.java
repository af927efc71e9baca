/** The twin of tree_churn.c. */
final class TreeChurn {
  static final int MAX_REPLACED_DEPTH = 6;

  static final class Node {
    Node left;
    Node right;
    final long value;

    Node(Node left, Node right, long value) {
      this.left = left;
      this.right = right;
      this.value = value;
    }
  }

  static Node build(int depth, long value) {
    Node left = depth > 0 ? build(depth - 1, value + 1) : null;
    Node right = depth > 0 ? build(depth - 1, value + 2) : null;
    return new Node(left, right, value);
  }

  static long sum(Node node) {
    return node != null ? node.value + sum(node.left) + sum(node.right) : 0;
  }

  static long run(int depth, int steps) {
    Random random = new Random();
    Node root = build(depth, 0);
    for (int step = 0; step < steps; step++) {
      int replacedDepth = 2 + random.below(MAX_REPLACED_DEPTH - 1);
      int path = random.below(1L << depth);
      Node parent = root;
      for (int level = depth - 1; level > replacedDepth; level--) {
        parent = (path >> level & 1) != 0 ? parent.right : parent.left;
      }
      Node subtree = build(replacedDepth, step);
      if ((path & 1) != 0) {
        parent.right = subtree;
      } else {
        parent.left = subtree;
      }
    }
    return sum(root);
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
