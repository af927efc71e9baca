/* A tree-walking interpreter with boxed integers, pairs and closures. */
#include "workload.h"

/* Prefix notation, a character to a token: a digit, a variable, `^x body`,
   `=f x body rest` (a recursive function), `@f a`, `?test then else`,
   `:` (pair), `[` (head), `]` (tail), `+`, `-`, `<` and `&`. */
static const char *source = "=fn?<n2n+@f-n1@f-n2"  /* Fibonacci */
                            "=rn?n:n@r-n10"        /* range */
                            "=mg^l?l:@g[l@@mg]l0"  /* map */
                            "=sl?l+[l@s]l0"        /* sum */
                            "^n@s@@m^x+n@f&x7@rn"; /* the program */

typedef struct Expression {
  long token, number;
  struct Expression HEAP *first, *second, *third;
} Expression;

typedef enum { INTEGER, PAIR, CLOSURE } Kind;
typedef struct {
  Kind kind;
} Value;
typedef struct Scope {
  Value HEAP *value;
  struct Scope HEAP *outer;
} Scope;
typedef struct {
  Value base;
  long number;
} Integer;
typedef struct {
  Value base;
  Value HEAP *head, *tail;
} Pair;
typedef struct {
  Value base;
  Expression HEAP *body;
  Scope HEAP *scope;
} Closure;

/* The variables in scope while parsing, innermost last. */
static char names[16];

static Expression HEAP *parse(long bound) {
  Expression HEAP *node =
      NEW(Expression, REF(Expression, first) | REF(Expression, second) | REF(Expression, third));
  char token = *source++;
  node->token = token;
  if (token >= '0' && token <= '9') {
    node->token = '0';
    node->number = token - '0';
  } else if (token >= 'a' && token <= 'z') {
    node->token = 'a';
    while (names[bound - 1 - node->number] != token)
      node->number++;
  } else if (token == '^') {
    names[bound] = *source++;
    node->first = parse(bound + 1);
  } else if (token == '=') {
    names[bound] = *source++;
    names[bound + 1] = *source++;
    node->first = parse(bound + 2);
    node->second = parse(bound + 1);
  } else {
    node->first = parse(bound);
    if (token != '[' && token != ']')
      node->second = parse(bound);
    if (token == '?')
      node->third = parse(bound);
  }
  return node;
}

static Value HEAP *new_integer(long number) {
  Integer HEAP *integer = NEW(Integer, 0);
  integer->base.kind = INTEGER;
  integer->number = number;
  return &integer->base;
}

static Value HEAP *new_pair(Value HEAP *head, Value HEAP *tail) {
  Pair HEAP *pair = NEW(Pair, REF(Pair, head) | REF(Pair, tail));
  pair->base.kind = PAIR;
  pair->head = head;
  pair->tail = tail;
  return &pair->base;
}

static Value HEAP *new_closure(Expression HEAP *body, Scope HEAP *scope) {
  Closure HEAP *closure = NEW(Closure, REF(Closure, body) | REF(Closure, scope));
  closure->base.kind = CLOSURE;
  closure->body = body;
  closure->scope = scope;
  return &closure->base;
}

static Scope HEAP *bind(Value HEAP *value, Scope HEAP *outer) {
  Scope HEAP *scope = NEW(Scope, REF(Scope, value) | REF(Scope, outer));
  scope->value = value;
  scope->outer = outer;
  return scope;
}

static Value HEAP *expect(Kind kind, Value HEAP *value) {
  if (value->kind != kind)
    abort();
  return value;
}

static long number_of(Value HEAP *value) { return ((Integer HEAP *)expect(INTEGER, value))->number; }

static Value HEAP *evaluate(Expression HEAP *node, Scope HEAP *scope);

static Value HEAP *apply(Value HEAP *function, Value HEAP *argument) {
  Closure HEAP *closure = (Closure HEAP *)expect(CLOSURE, function);
  return evaluate(closure->body, bind(argument, closure->scope));
}

static Value HEAP *evaluate(Expression HEAP *node, Scope HEAP *scope) {
  switch (node->token) {
  case '0':
    return new_integer(node->number);
  case 'a':
    for (long hops = node->number; hops > 0; hops--)
      scope = scope->outer;
    return scope->value;
  case '^':
    return new_closure(node->first, scope);
  case '=':
    scope = bind(NULL, scope);
    scope->value = new_closure(node->first, scope);
    return evaluate(node->second, scope);
  }
  Value HEAP *first = evaluate(node->first, scope);
  switch (node->token) {
  case '?':
    return evaluate(first->kind != INTEGER || number_of(first) ? node->second : node->third, scope);
  case '[':
    return ((Pair HEAP *)expect(PAIR, first))->head;
  case ']':
    return ((Pair HEAP *)expect(PAIR, first))->tail;
  }
  Value HEAP *second = evaluate(node->second, scope);
  switch (node->token) {
  case '@':
    return apply(first, second);
  case ':':
    return new_pair(first, second);
  case '+':
    return new_integer(number_of(first) + number_of(second));
  case '-':
    return new_integer(number_of(first) - number_of(second));
  case '<':
    return new_integer(number_of(first) < number_of(second));
  default:
    return new_integer(number_of(first) & number_of(second));
  }
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "LENGTH ROUNDS", 2, sizes);
  Value HEAP *program = evaluate(parse(0), NULL);
  for (long round = 0; round < sizes[1]; round++)
    checksum = mix(checksum, number_of(apply(program, new_integer(sizes[0] + (round & 7)))));
  printf("%ld\n", checksum);
  return 0;
}
