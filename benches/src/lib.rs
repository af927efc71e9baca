//! Workloads, peers and the command that compares them.
