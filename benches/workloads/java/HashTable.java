import java.util.Arrays;

/** The twin of hash_table.c. */
final class HashTable {
  static final int KEY_LENGTH = 8;

  static final class Entry {
    final byte[] key;
    byte[] value;
    Entry next;
    final int hash;

    Entry(byte[] key, byte[] value, Entry next, int hash) {
      this.key = key;
      this.value = value;
      this.next = next;
      this.hash = hash;
    }

    boolean holds(int otherHash, byte[] otherKey) {
      return hash == otherHash && Arrays.equals(key, otherKey);
    }
  }

  private Entry[] buckets = new Entry[16];
  private int entries;

  static byte[] spell(int number) {
    byte[] key = new byte[KEY_LENGTH];
    for (int i = 0; i < KEY_LENGTH; i++) {
      key[i] = (byte) ('a' + (number >> 4 * i & 15));
    }
    return key;
  }

  static int hashOf(byte[] key) {
    int hash = 0;
    for (byte letter : key) {
      hash = (hash ^ letter) * 16777619;
    }
    return hash ^ hash >>> 15;
  }

  void grow() {
    Entry[] larger = new Entry[2 * buckets.length];
    for (Entry entry : buckets) {
      while (entry != null) {
        int index = entry.hash & (larger.length - 1);
        Entry next = entry.next;
        entry.next = larger[index];
        larger[index] = entry;
        entry = next;
      }
    }
    buckets = larger;
  }

  void put(byte[] key, byte[] value) {
    int hash = hashOf(key);
    int index = hash & (buckets.length - 1);
    for (Entry entry = buckets[index]; entry != null; entry = entry.next) {
      if (entry.holds(hash, key)) {
        entry.value = value;
        return;
      }
    }
    buckets[index] = new Entry(key, value, buckets[index], hash);
    if (++entries > buckets.length) {
      grow();
    }
  }

  byte[] take(byte[] key) {
    int hash = hashOf(key);
    int index = hash & (buckets.length - 1);
    for (Entry entry = buckets[index], before = null; entry != null; before = entry, entry = entry.next) {
      if (entry.holds(hash, key)) {
        if (before != null) {
          before.next = entry.next;
        } else {
          buckets[index] = entry.next;
        }
        entries--;
        return entry.value;
      }
    }
    return null;
  }

  static long run(int keys, int steps) {
    long checksum = 0;
    Random random = new Random();
    HashTable table = new HashTable();
    for (int step = 0; step < steps; step++) {
      byte[] key = spell(random.below(keys));
      if ((step & 3) != 0) {
        table.put(key, Text.stamped(8 + random.below(56), step));
      } else {
        byte[] value = table.take(key);
        checksum = Workload.mix(checksum, value != null ? Text.stamp(value) : 0);
      }
    }
    return Workload.mix(checksum, table.entries);
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
