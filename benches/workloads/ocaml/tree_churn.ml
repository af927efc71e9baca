open Workload

let max_replaced_depth = 6

type node = Empty | Node of { mutable left : node; mutable right : node; value : int }

let rec build depth value =
  if depth = 0 then Node { left = Empty; right = Empty; value }
  else
    let left = build (depth - 1) (value + 1) in
    Node { left; right = build (depth - 1) (value + 2); value }

let rec sum = function Empty -> 0 | Node node -> node.value + sum node.left + sum node.right

let rec replace path level replaced_depth step = function
  | Empty -> invalid_arg "the tree is too shallow"
  | Node node when level > replaced_depth ->
      let child = if (path lsr level) land 1 = 1 then node.right else node.left in
      replace path (level - 1) replaced_depth step child
  | Node node ->
      let subtree = build replaced_depth step in
      if path land 1 = 1 then node.right <- subtree else node.left <- subtree

let () =
  let depth = size 0 in
  let root = build depth 0 in
  for step = 0 to size 1 - 1 do
    let replaced_depth = 2 + random_below (max_replaced_depth - 1) in
    replace (random_below (1 lsl depth)) (depth - 1) replaced_depth step root
  done;
  report (sum root)
