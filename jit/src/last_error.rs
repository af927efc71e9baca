//! Keeps each thread's last message, so that another's error cannot free it while it is read.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};

use anyhow::Result;

use crate::runtime::{Lock, ThreadId};

pub struct LastError(Lock<Messages>);

struct Messages {
    by_thread: BTreeMap<ThreadId, CString>,
    latest: Option<ThreadId>,
    /// What each thread that has had no error of its own was last shown.
    borrowed: BTreeMap<ThreadId, CString>,
}

impl LastError {
    pub const fn new() -> Self {
        Self(Lock::new(Messages {
            by_thread: BTreeMap::new(),
            latest: None,
            borrowed: BTreeMap::new(),
        }))
    }

    /// Returns the value, or keeps the error.
    pub fn keep<T>(&self, result: Result<T>) -> Option<T> {
        let keep = |error| {
            let message = CString::new(format!("{error:#}").replace('\0', "")).unwrap_or_default();
            self.0.with(|messages| {
                messages.by_thread.insert(ThreadId::current(), message);
                messages.latest = Some(ThreadId::current());
            });
        };
        result.map_err(keep).ok()
    }

    pub fn message(&self) -> *const c_char {
        self.0.with(|Messages { by_thread, latest, borrowed }| {
            if let Some(own) = by_thread.get(&ThreadId::current()) {
                return own.as_ptr();
            }
            let Some(other) = latest.map(|thread| &by_thread[&thread]) else { return c"".as_ptr() };
            let copy = borrowed.entry(ThreadId::current()).or_default();
            if copy != other {
                copy.clone_from(other);
            }
            copy.as_ptr()
        })
    }
}
