open Workload

let batch_length = 1024
let capacity = 16

type message = { id : int; body : bytes }

let nothing = { id = -1; body = Bytes.empty }
let queue : message array Queue.t = Queue.create ()
let lock = Mutex.create ()
let changed = Condition.create ()

let when_length_is_not length action =
  Mutex.lock lock;
  while Queue.length queue = length do
    Condition.wait changed lock
  done;
  let result = action queue in
  Condition.signal changed;
  Mutex.unlock lock;
  result

let produce batches =
  for number = 0 to batches - 1 do
    (* Array.init would force a minor collection for each batch. *)
    let batch = Array.make batch_length nothing in
    for i = 0 to batch_length - 1 do
      let id = (number * batch_length) + i in
      batch.(i) <- { id; body = Text.stamped (16 + random_below 112) id }
    done;
    when_length_is_not capacity (Queue.push batch)
  done

let () =
  let window = size 0 and batches = size 1 in
  let held = Array.make window nothing and oldest = ref 0 and checksum = ref 0 in
  let producer = Thread.create produce batches in
  for _ = 1 to batches do
    let batch = when_length_is_not 0 Queue.pop in
    for i = 0 to batch_length - 1 do
      let expired = held.(!oldest) in
      if expired != nothing then checksum := mix !checksum (expired.id + Text.stamp expired.body);
      held.(!oldest) <- batch.(i);
      oldest := if !oldest + 1 = window then 0 else !oldest + 1
    done
  done;
  Thread.join producer;
  report !checksum
