open Workload

let phases = 12

let pick_length phase =
  if random_below 2048 = 0 then 8192 + random_below 57344
  else
    let shortest = 16 lsl (2 * (phase mod 3)) in
    shortest + random_below (3 * shortest)

let () =
  let slots = Array.make (size 0) Bytes.empty and checksum = ref 0 in
  for phase = 0 to phases - 1 do
    for step = 0 to size 1 - 1 do
      let slot = random_below (1 + random_below (Array.length slots)) in
      if slots.(slot) != Bytes.empty then checksum := mix !checksum (Text.stamp slots.(slot));
      slots.(slot) <- Text.stamped (pick_length phase) step
    done
  done;
  report !checksum
