/** The twin of binary_trees.c. */
final class BinaryTrees {
  static long run(int maxDepth) {
    long checksum = Tree.build(maxDepth + 1).count();
    Tree longLived = Tree.build(maxDepth);
    for (int depth = 4; depth <= maxDepth; depth += 2) {
      for (int trees = 16 << (maxDepth - depth); trees > 0; trees--) {
        checksum = Workload.mix(checksum, Tree.build(depth).count());
      }
    }
    return Workload.mix(checksum, longLived.count());
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0]));
  }
}
