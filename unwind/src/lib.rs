//! Steps stack frames by their .eh_frame CFI, with cached plans.
