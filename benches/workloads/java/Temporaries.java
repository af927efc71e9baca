import java.util.function.LongUnaryOperator;

/** The twin of temporaries.c. */
final class Temporaries {
  static final int KEPT_ONE_IN = 1024;
  static final int KEPT = 64;

  record Vector(long x, long y, long z) {
    Vector add(Vector other) {
      return new Vector(x + other.x, y + other.y, z + other.z);
    }

    Vector scale(long by) {
      return new Vector(x * by, y * by, z * by);
    }

    long dot(Vector other) {
      return x * other.x + y * other.y + z * other.z;
    }
  }

  record Box(long value) {}

  static final class Range {
    long next;
    final long end;

    Range(long end) {
      this.end = end;
    }

    Box take() {
      return next == end ? null : new Box(next++);
    }
  }

  static LongUnaryOperator along(Vector direction) {
    return by -> direction.dot(direction.scale(by));
  }

  static long run(int steps) {
    Random random = new Random();
    long checksum = 0;
    Vector[] kept = new Vector[KEPT];
    Vector position = new Vector(0, 0, 0);
    for (int step = 0; step < steps; step++) {
      int bits = random.below(1 << 12);
      Vector push = new Vector(bits & 15, bits >> 4 & 15, bits >> 8);
      Vector velocity = push.scale(3).add(new Vector(1, 2, 3));
      position = position.add(velocity);
      if (step % KEPT_ONE_IN == 0) {
        kept[step / KEPT_ONE_IN % KEPT] = velocity;
      }
      LongUnaryOperator measure = along(push);
      Range items = new Range(2 + (step >> 10 & 1));
      for (Box item = items.take(); item != null; item = items.take()) {
        checksum = Workload.mix(checksum, measure.applyAsLong(item.value));
      }
    }
    for (int i = 0; i < KEPT && kept[i] != null; i++) {
      checksum = Workload.mix(checksum, kept[i].dot(position));
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0]));
  }
}
