//! The workloads and their sizes. Each has a program of the same name in each language that runs it.

pub struct Workload {
    pub name: &'static str,
    /// The stem of its source files.
    pub program: &'static str,
    /// Chosen so that Boehm takes one or two seconds.
    pub sizes: &'static [u64],
    pub quick_sizes: &'static [u64],
}

const fn workload(
    name: &'static str,
    program: &'static str,
    sizes: &'static [u64],
    quick_sizes: &'static [u64],
) -> Workload {
    Workload { name, program, sizes, quick_sizes }
}

pub const BINARY_TREES: Workload = workload("binary-trees", "binary_trees", &[18], &[13]);

/// These two are not among the ten, whose geometric mean they would flatter.
pub const TEMPORARIES: Workload = workload("temporaries", "temporaries", &[20_000_000], &[200_000]);
pub const FIBERS: Workload = workload("fibers", "fibers", &[100_000, 300_000], &[1000, 3000]);

#[rustfmt::skip]
pub const WORKLOADS: [Workload; 10] = [
    BINARY_TREES,
    workload("gcbench",        "gcbench",        &[18, 1],                &[13, 1]),
    workload("gcbench-2",      "gcbench",        &[17, 2],                &[12, 2]),
    workload("lists",          "lists",          &[20_000, 1000],         &[2000, 300]),
    workload("tree-churn",     "tree_churn",     &[20, 500_000],          &[16, 20_000]),
    workload("hash-table",     "hash_table",     &[1_000_000, 3_000_000], &[50_000, 200_000]),
    workload("messages",       "messages",       &[100_000, 10_000],      &[10_000, 300]),
    workload("deep-recursion", "deep_recursion", &[1_000_000, 5],         &[50_000, 3]),
    workload("fragment",       "fragment",       &[200_000, 250_000],     &[10_000, 10_000]),
    workload("interpreter",    "interpreter",    &[5000, 200],            &[500, 50]),
];
