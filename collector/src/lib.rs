//! A precise, moving, generational, parallel collector.
