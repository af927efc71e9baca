/** Byte strings, written as text.h writes them. */
final class Text {
  private Text() {}

  static byte[] stamped(int length, long stamp) {
    byte[] text = new byte[length];
    for (int i = 0; i < length; i += 64) {
      text[i] = (byte) stamp;
    }
    text[length - 1] = (byte) stamp;
    return text;
  }

  static long stamp(byte[] text) {
    return text.length + (text[0] & 255) + (text[text.length - 1] & 255);
  }
}
