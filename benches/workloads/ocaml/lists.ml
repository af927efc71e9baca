open Workload

let rec range length list = if length = 0 then list else range (length - 1) (length :: list)

let rec scale factor reversed = function
  | [] -> List.rev reversed
  | head :: tail -> scale factor (((head * factor) + 1) :: reversed) tail

let rec without_multiples_of_four reversed = function
  | [] -> List.rev reversed
  | head :: tail when head land 3 = 0 -> without_multiples_of_four reversed tail
  | head :: tail -> without_multiples_of_four (head :: reversed) tail

let append front back = List.rev_append (List.rev front) back

let () =
  let max_length = size 0 and checksum = ref 0 and kept = Array.make 32 [] in
  for round = 0 to size 1 - 1 do
    let numbers = range (1 + random_below max_length) [] in
    let result = append (without_multiples_of_four [] (scale round [] numbers)) numbers in
    let slot = round mod Array.length kept in
    checksum := List.fold_left mix !checksum kept.(slot);
    kept.(slot) <- result
  done;
  report !checksum
