/** The twin of deep_recursion.c. */
final class DeepRecursion {
  static Cons descend(int depth) {
    if (depth == 0) {
      return null;
    }
    Tree held = Tree.build(0);
    long scratch = Tree.build(depth & 3).count();
    Cons rest = descend(depth - 1);
    return new Cons(scratch + held.count(), rest);
  }

  static long run(int depth, int rounds) {
    long checksum = 0;
    for (int round = 0; round < rounds; round++) {
      checksum = Cons.checksum(checksum, descend(depth));
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
