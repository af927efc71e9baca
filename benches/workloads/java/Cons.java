/** An immutable list of integers; null is the empty one. */
record Cons(long head, Cons tail) {
  static long checksum(long checksum, Cons list) {
    for (; list != null; list = list.tail) {
      checksum = Workload.mix(checksum, list.head);
    }
    return checksum;
  }
}
