//! `pthread_cancel`.

/// Reading a file is a cancellation point, and the runtime's frames cannot be unwound.
pub fn without_cancellation<R>(action: impl FnOnce() -> R) -> R {
    const PTHREAD_CANCEL_DISABLE: i32 = 1;
    unsafe extern "C" {
        safe fn pthread_setcancelstate(state: i32, previous: &mut i32) -> i32;
    }
    let mut previous = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut previous);
    let result = action();
    pthread_setcancelstate(previous, &mut 0);
    result
}
