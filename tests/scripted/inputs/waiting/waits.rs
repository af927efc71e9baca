//! Rust that waits through its standard library, while the main thread collects.

use std::sync::{Barrier, Condvar, Mutex, RwLock, mpsc};
use std::thread;
use std::time::Duration;

unsafe extern "C" {
    safe fn rootle_collect();
    safe fn holding_references(body: extern "C" fn(&mut &mut dyn FnMut()), wait: &mut &mut dyn FnMut());
}

extern "C" fn call(wait: &mut &mut dyn FnMut()) {
    wait();
}

/// Collects while another thread is in `wait`, and only then calls `release`.
fn collect_during(mut wait: impl FnMut() + Send, release: impl FnOnce()) -> i32 {
    thread::scope(|scope| {
        scope.spawn(|| holding_references(call, &mut (&mut wait as &mut dyn FnMut())));
        for _ in 0..4 {
            thread::sleep(Duration::from_millis(2));
            rootle_collect();
        }
        release();
    });
    1
}

#[unsafe(no_mangle)]
extern "C" fn wait_in_foreign_code() -> i32 {
    let (mutex, rwlock, changed) = (Mutex::new(false), RwLock::new(()), Condvar::new());
    let (locked, written) = (mutex.lock(), rwlock.write());
    let ((sender, receiver), barrier) = (mpsc::channel(), Barrier::new(2));
    let set = || {
        *mutex.lock().unwrap() = true;
        changed.notify_all();
    };
    collect_during(|| drop(mutex.lock()), || drop(locked))
        + collect_during(|| drop(rwlock.read()), || drop(written))
        + collect_during(|| drop(changed.wait_while(mutex.lock().unwrap(), |is_set| !*is_set)), set)
        + collect_during(move || assert_eq!(receiver.recv(), Ok(7)), || sender.send(7).unwrap())
        + collect_during(|| _ = barrier.wait(), || _ = barrier.wait())
}
