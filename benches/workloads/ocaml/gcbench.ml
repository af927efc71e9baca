open Workload

(* One word stands for the two 32-bit integers of the C node. *)
type node = Empty | Node of { mutable left : node; mutable right : node; i_and_j : int }

let leaf () = Node { left = Empty; right = Empty; i_and_j = 0 }

let rec populate depth = function
  | Node node when depth > 0 ->
      node.left <- leaf ();
      node.right <- leaf ();
      populate (depth - 1) node.left;
      populate (depth - 1) node.right
  | _ -> ()

let top_down depth =
  let root = leaf () in
  populate depth root;
  root

let rec bottom_up depth =
  if depth = 0 then leaf ()
  else
    let left = bottom_up (depth - 1) in
    Node { left; right = bottom_up (depth - 1); i_and_j = 0 }

let rec height = function Empty -> 0 | Node node -> 1 + height node.left
let rec count = function Empty -> 0 | Node node -> 1 + count node.left + count node.right
let nodes_at depth = (2 lsl depth) - 1

let run max_depth =
  let checksum = ref (height (bottom_up (max_depth + 2))) in
  let long_lived = top_down max_depth in
  let array = Array.create_float (4 * nodes_at max_depth) in
  for i = 0 to (Array.length array / 2) - 1 do
    array.(i) <- 1. /. float (i + 1)
  done;
  for half = 2 to max_depth / 2 do
    let depth = 2 * half in
    let trees = 2 * nodes_at (max_depth + 2) / nodes_at depth in
    for _ = 1 to trees do
      checksum := mix !checksum (height (top_down depth))
    done;
    for _ = 1 to trees do
      checksum := mix !checksum (height (bottom_up depth))
    done
  done;
  mix (mix !checksum (count long_lived)) (truncate (1024. *. array.(15)))

let () =
  let results = Array.make (size 1 - 1) 0 in
  let start index _ = Thread.create (fun () -> results.(index) <- run (size 0)) () in
  let others = Array.mapi start results in
  let checksum = run (size 0) in
  Array.iter Thread.join others;
  report (Array.fold_left mix checksum results)
