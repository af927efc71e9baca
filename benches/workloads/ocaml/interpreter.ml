open Workload

(* interpreter.c explains the notation. *)
let source = "=fn?<n2n+@f-n1@f-n2" ^ "=rn?n:n@r-n10" ^ "=mg^l?l:@g[l@@mg]l0" ^ "=sl?l+[l@s]l0" ^ "^n@s@@m^x+n@f&x7@rn"

type expression =
  | Constant of int
  | Variable of int
  | Lambda of expression
  | Recursive of expression * expression
  | If of expression * expression * expression
  | Unary of char * expression
  | Binary of char * expression * expression

type value = Integer of int | Pair of value * value | Closure of { body : expression; scope : value list }

let position = ref 0

let next () =
  incr position;
  source.[!position - 1]

let with_next_name names = String.make 1 (next ()) ^ names

let rec parse names =
  match next () with
  | '0' .. '9' as digit -> Constant (Char.code digit - Char.code '0')
  | 'a' .. 'z' as name -> Variable (String.index names name)
  | '^' -> Lambda (parse (with_next_name names))
  | '=' ->
      let names = with_next_name names in
      let body = parse (with_next_name names) in
      Recursive (body, parse names)
  | ('[' | ']') as token -> Unary (token, parse names)
  | token ->
      let first = parse names in
      let second = parse names in
      if token = '?' then If (first, second, parse names) else Binary (token, first, second)

let rec lookup hops = function
  | value :: outer -> if hops = 0 then value else lookup (hops - 1) outer
  | [] -> failwith "unbound variable"

let rec evaluate node scope =
  match node with
  | Constant number -> Integer number
  | Variable hops -> lookup hops scope
  | Lambda body -> Closure { body; scope }
  | Recursive (body, rest) ->
      let rec inner = Closure { body; scope = inner } :: scope in
      evaluate rest inner
  | If (test, yes, no) -> evaluate (match evaluate test scope with Integer 0 -> no | _ -> yes) scope
  | Unary (token, operand) -> (
      match evaluate operand scope with
      | Pair (head, tail) -> if token = '[' then head else tail
      | _ -> failwith "not a pair")
  | Binary (token, first, second) ->
      let first = evaluate first scope in
      combine token first (evaluate second scope)

and combine token first second =
  match (token, first, second) with
  | '@', Closure { body; scope }, argument -> evaluate body (argument :: scope)
  | ':', head, tail -> Pair (head, tail)
  | '+', Integer a, Integer b -> Integer (a + b)
  | '-', Integer a, Integer b -> Integer (a - b)
  | '<', Integer a, Integer b -> Integer (Bool.to_int (a < b))
  | '&', Integer a, Integer b -> Integer (a land b)
  | _ -> failwith "wrong operands"

let () =
  let program = evaluate (parse "") [] and checksum = ref 0 in
  for round = 0 to size 1 - 1 do
    match combine '@' program (Integer (size 0 + (round land 7))) with
    | Integer result -> checksum := mix !checksum result
    | _ -> failwith "not an integer"
  done;
  report !checksum
