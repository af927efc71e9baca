open Workload

type vector = { x : int; y : int; z : int }
type range = { mutable next : int; last : int }

let kept_one_in = 1024
let kept = Array.make 64 None
let add a b = { x = a.x + b.x; y = a.y + b.y; z = a.z + b.z }
let scale a by = { x = a.x * by; y = a.y * by; z = a.z * by }
let dot a b = (a.x * b.x) + (a.y * b.y) + (a.z * b.z)
let along direction by = dot direction (scale direction by)

let take items =
  if items.next = items.last then None
  else (
    items.next <- items.next + 1;
    Some (items.next - 1))

let rec measure_all checksum measure items =
  match take items with
  | None -> checksum
  | Some item -> measure_all (mix checksum (measure item)) measure items

let () =
  let checksum = ref 0 and position = ref { x = 0; y = 0; z = 0 } in
  for step = 0 to size 0 - 1 do
    let bits = random_below (1 lsl 12) in
    let push = { x = bits land 15; y = (bits lsr 4) land 15; z = bits lsr 8 } in
    let velocity = add (scale push 3) { x = 1; y = 2; z = 3 } in
    position := add !position velocity;
    if step mod kept_one_in = 0 then kept.(step / kept_one_in mod Array.length kept) <- Some velocity;
    checksum := measure_all !checksum (along push) { next = 0; last = 2 + ((step lsr 10) land 1) }
  done;
  let observe checksum = function None -> checksum | Some v -> mix checksum (dot v !position) in
  report (Array.fold_left observe !checksum kept)
