/** The twin of interpreter.c, which explains the notation. */
final class Interpreter {
  static final String SOURCE =
      "=fn?<n2n+@f-n1@f-n2" + "=rn?n:n@r-n10" + "=mg^l?l:@g[l@@mg]l0" + "=sl?l+[l@s]l0" + "^n@s@@m^x+n@f&x7@rn";

  record Expression(char token, int number, Expression first, Expression second, Expression third) {}

  sealed interface Value {}

  record Int(long number) implements Value {}

  record Pair(Value head, Value tail) implements Value {}

  record Closure(Expression body, Scope scope) implements Value {}

  static final class Scope {
    Value value;
    final Scope outer;

    Scope(Value value, Scope outer) {
      this.value = value;
      this.outer = outer;
    }
  }

  private int position;

  char next() {
    return SOURCE.charAt(position++);
  }

  Expression parse(String names) {
    char token = next();
    if (Character.isDigit(token)) {
      return new Expression('0', token - '0', null, null, null);
    } else if (Character.isLetter(token)) {
      return new Expression('a', names.indexOf(token), null, null, null);
    } else if (token == '=') {
      String withFunction = next() + names;
      return new Expression(token, 0, parse(next() + withFunction), parse(withFunction), null);
    }
    Expression first = parse(token == '^' ? next() + names : names);
    Expression second = "^[]".indexOf(token) < 0 ? parse(names) : null;
    return new Expression(token, 0, first, second, token == '?' ? parse(names) : null);
  }

  static long numberOf(Value value) {
    return ((Int) value).number;
  }

  static Value apply(Value function, Value argument) {
    Closure closure = (Closure) function;
    return evaluate(closure.body, new Scope(argument, closure.scope));
  }

  static Value evaluate(Expression node, Scope scope) {
    switch (node.token) {
      case '0':
        return new Int(node.number);
      case 'a':
        for (int hops = node.number; hops > 0; hops--) {
          scope = scope.outer;
        }
        return scope.value;
      case '^':
        return new Closure(node.first, scope);
      case '=':
        scope = new Scope(null, scope);
        scope.value = new Closure(node.first, scope);
        return evaluate(node.second, scope);
      default:
        break;
    }
    Value first = evaluate(node.first, scope);
    return switch (node.token) {
      case '?' -> evaluate(first instanceof Int test && test.number == 0 ? node.third : node.second, scope);
      case '[' -> ((Pair) first).head;
      case ']' -> ((Pair) first).tail;
      default -> combine(node.token, first, evaluate(node.second, scope));
    };
  }

  static Value combine(char token, Value first, Value second) {
    return switch (token) {
      case '@' -> apply(first, second);
      case ':' -> new Pair(first, second);
      case '+' -> new Int(numberOf(first) + numberOf(second));
      case '-' -> new Int(numberOf(first) - numberOf(second));
      case '<' -> new Int(numberOf(first) < numberOf(second) ? 1 : 0);
      default -> new Int(numberOf(first) & numberOf(second));
    };
  }

  static long run(int length, int rounds) {
    long checksum = 0;
    Value program = evaluate(new Interpreter().parse(""), null);
    for (int round = 0; round < rounds; round++) {
      checksum = Workload.mix(checksum, numberOf(apply(program, new Int(length + (round & 7)))));
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
