/** The twin of lists.c. */
final class Lists {
  static final int KEPT = 32;

  static Cons reverseOnto(Cons list, Cons rest) {
    for (; list != null; list = list.tail()) {
      rest = new Cons(list.head(), rest);
    }
    return rest;
  }

  static Cons range(long length) {
    Cons list = null;
    while (length > 0) {
      list = new Cons(length--, list);
    }
    return list;
  }

  static Cons scale(Cons list, long factor) {
    Cons reversed = null;
    for (; list != null; list = list.tail()) {
      reversed = new Cons(list.head() * factor + 1, reversed);
    }
    return reverseOnto(reversed, null);
  }

  static Cons withoutMultiplesOfFour(Cons list) {
    Cons reversed = null;
    for (; list != null; list = list.tail()) {
      if ((list.head() & 3) != 0) {
        reversed = new Cons(list.head(), reversed);
      }
    }
    return reverseOnto(reversed, null);
  }

  static Cons append(Cons front, Cons back) {
    return reverseOnto(reverseOnto(front, null), back);
  }

  static long run(int maxLength, int rounds) {
    long checksum = 0;
    Random random = new Random();
    Cons[] kept = new Cons[KEPT];
    for (int round = 0; round < rounds; round++) {
      Cons numbers = range(1 + random.below(maxLength));
      Cons result = append(withoutMultiplesOfFour(scale(numbers, round)), numbers);
      checksum = Cons.checksum(checksum, kept[round % KEPT]);
      kept[round % KEPT] = result;
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
