(* What every workload shares; see workload.h, tree.h and text.h. *)

let size index = int_of_string Sys.argv.(index + 1)
let report checksum = Printf.printf "%d\n" checksum
let mix checksum value = ((checksum * 31) + value) land 0xFFFFFFFFFF
let random_state = ref 1

let random_below bound =
  random_state := ((!random_state * 0x5DEECE66D) + 11) land 0xFFFFFFFFFFFF;
  ((!random_state lsr 17) * bound) lsr 31

module Tree = struct
  type t = Empty | Node of t * t

  (* A constant leaf would be static data; the other languages allocate theirs. *)
  let rec build depth =
    if depth = 0 then Node (Sys.opaque_identity Empty, Empty)
    else
      let left = build (depth - 1) in
      Node (left, build (depth - 1))

  let rec count = function
    | Empty -> 0
    | Node (Empty, _) -> 1
    | Node (left, right) ->
        let nodes = count left in
        1 + nodes + count right
end

module Text = struct
  let stamped length stamp =
    let text = Bytes.create length in
    for line = 0 to (length - 1) / 64 do
      Bytes.set_uint8 text (line * 64) (stamp land 255)
    done;
    Bytes.set_uint8 text (length - 1) (stamp land 255);
    text

  let stamp text =
    let length = Bytes.length text in
    length + Bytes.get_uint8 text 0 + Bytes.get_uint8 text (length - 1)
end
