/** A complete binary tree. */
record Tree(Tree left, Tree right) {
  static Tree build(int depth) {
    Tree left = depth > 0 ? build(depth - 1) : null;
    Tree right = depth > 0 ? build(depth - 1) : null;
    return new Tree(left, right);
  }

  long count() {
    return left != null ? 1 + left.count() + right.count() : 1;
  }
}
