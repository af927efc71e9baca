open Workload

let rec descend depth =
  if depth = 0 then []
  else
    let held = Tree.build 0 in
    let scratch = Tree.count (Tree.build (depth land 3)) in
    let rest = descend (depth - 1) in
    (scratch + Tree.count held) :: rest

let () =
  let checksum = ref 0 in
  for _ = 1 to size 1 do
    checksum := List.fold_left mix !checksum (descend (size 0))
  done;
  report !checksum
