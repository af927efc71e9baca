open Workload

let key_length = 8

type chain = End | Entry of { key : bytes; mutable value : bytes; mutable next : chain; hash : int }

let buckets = ref (Array.make 16 End)
let entries = ref 0

let spell number =
  let key = Bytes.create key_length in
  for i = 0 to key_length - 1 do
    Bytes.set_uint8 key i (Char.code 'a' + ((number lsr (4 * i)) land 15))
  done;
  key

let hash_of key =
  let hash = ref 0 in
  for i = 0 to Bytes.length key - 1 do
    hash := ((!hash lxor Bytes.get_uint8 key i) * 16777619) land 0xFFFFFFFF
  done;
  !hash lxor (!hash lsr 15)

let index_in array hash = hash land (Array.length array - 1)

let grow () =
  let larger = Array.make (2 * Array.length !buckets) End in
  let rec move = function
    | End -> ()
    | Entry entry as chain ->
        let index = index_in larger entry.hash and next = entry.next in
        entry.next <- larger.(index);
        larger.(index) <- chain;
        move next
  in
  Array.iter move !buckets;
  buckets := larger

let rec put_in hash key value = function
  | Entry entry when entry.hash = hash && Bytes.equal entry.key key -> entry.value <- value
  | Entry entry -> put_in hash key value entry.next
  | End ->
      let index = index_in !buckets hash in
      !buckets.(index) <- Entry { key; value; next = !buckets.(index); hash };
      incr entries;
      if !entries > Array.length !buckets then grow ()

let put key value =
  let hash = hash_of key in
  put_in hash key value !buckets.(index_in !buckets hash)

let rec take_from hash key before = function
  | End -> None
  | Entry entry when entry.hash = hash && Bytes.equal entry.key key ->
      (match before with
      | Entry before -> before.next <- entry.next
      | End -> !buckets.(index_in !buckets hash) <- entry.next);
      decr entries;
      Some entry.value
  | Entry entry as chain -> take_from hash key chain entry.next

let take key =
  let hash = hash_of key in
  take_from hash key End !buckets.(index_in !buckets hash)

let () =
  let keys = size 0 and checksum = ref 0 in
  for step = 0 to size 1 - 1 do
    let key = spell (random_below keys) in
    if step land 3 <> 0 then put key (Text.stamped (8 + random_below 56) step)
    else checksum := mix !checksum (match take key with Some value -> Text.stamp value | None -> 0)
  done;
  report (mix !checksum !entries)
