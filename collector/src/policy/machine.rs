//! The defaults that come from the machine.

use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// More workers than this gain little, since tracing is bound by memory.
const MAX_DEFAULT_WORKERS: usize = 16;

/// One for each processor that the process may use.
pub(crate) fn workers() -> usize {
    std::thread::available_parallelism().map_or(1, |count| count.get().min(MAX_DEFAULT_WORKERS))
}

/// Three quarters of the memory that the process may use. The rest is for the side tables, the
/// stacks and `malloc`.
pub(crate) fn heap_limit() -> usize {
    let machine = rustix::system::sysinfo();
    let physical = (machine.totalram as usize).saturating_mul(machine.mem_unit as usize);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let data = getrlimit(Resource::Data).current.map(|bytes| bytes as usize);
    let limits = [cgroup_limit(&groups, Path::new("/sys/fs/cgroup")), data];
    limits.into_iter().flatten().fold(physical, usize::min) / 4 * 3
}

/// How high a heap's `limit` may be raised later. Address space costs nothing, unless it is limited too.
pub(crate) fn highest_limit(limit: usize) -> usize {
    if getrlimit(Resource::As).current.is_some() { limit } else { limit.max(heap_limit()) }
}

/// The tightest memory limit on the process's cgroups and their ancestors, in either version.
fn cgroup_limit(groups: &str, mount: &Path) -> Option<usize> {
    let limits = groups.lines().filter_map(|line| {
        let mut fields = line.splitn(3, ':').skip(1);
        let (controllers, group) = (fields.next()?, fields.next()?);
        let (root, files) = match controllers {
            // Past `memory.high` the kernel slows the process to a crawl.
            "" => (mount.to_owned(), &["memory.max", "memory.high"][..]),
            _ if controllers.split(',').any(|it| it == "memory") => {
                (mount.join("memory"), &["memory.limit_in_bytes"][..])
            }
            _ => return None,
        };
        let read = |file| std::fs::read_to_string(file).ok()?.trim().parse::<usize>().ok();
        let ancestors = Path::new(group.trim_start_matches('/')).ancestors();
        let groups = ancestors.map(|group| root.join(group));
        groups
            .flat_map(|group| files.iter().map(move |file| group.join(file)))
            .filter_map(read)
            .min()
    });
    limits.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_ancestor_sets_the_limit() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/memory.max", "1000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.max", "3000\n"),
            ("slow/memory.max", "max\n"),
            ("slow/memory.high", "700\n"),
            ("free/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
        ] {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_limit("0::/a/b/c\n", mount.path()), Some(1000));
        assert_eq!(cgroup_limit("0::/free\n", mount.path()), None);
        assert_eq!(cgroup_limit("0::/slow\n", mount.path()), Some(700));
        // In a version 1 container the group's own files are at the root of the mount.
        assert_eq!(cgroup_limit("5:cpu:/x\n4:memory:/docker/1\n", mount.path()), Some(500));
    }
}
