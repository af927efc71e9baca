open Workload

let () =
  let max_depth = size 0 in
  let checksum = ref (Tree.count (Tree.build (max_depth + 1))) in
  let long_lived = Tree.build max_depth in
  for half = 2 to max_depth / 2 do
    for _ = 1 to 16 lsl (max_depth - (2 * half)) do
      checksum := mix !checksum (Tree.count (Tree.build (2 * half)))
    done
  done;
  report (mix !checksum (Tree.count long_lived))
