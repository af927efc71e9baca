//! Settings, and the environment variables that override them.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::tagging::Tagging;

/// The smallest heap limit that leaves room to allocate and to evacuate.
const MIN_HEAP: usize = 256 << 10;
const HEAP_GROWTH: RangeInclusive<usize> = 1..=10_000;
/// Stopping the threads and finding their roots takes about this long.
const MIN_PAUSE: Duration = Duration::from_micros(50);
const MAX_WORKERS: usize = 256;

/// The collector's settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The heap limit in bytes. By default it follows the cgroup's limit, or the machine's memory.
    pub max_heap: Option<usize>,
    /// How far the heap grows between full collections, in hundredths of the usual.
    pub heap_growth: usize,
    /// The longest pause wanted. Without one, collections aim at throughput.
    pub max_pause: Option<Duration>,
    /// Threads that trace, the collecting one included. By default one for each processor.
    pub workers: Option<usize>,
    /// Collect every so many allocations, move all that may move, and trap stale references.
    pub stress: Option<u64>,
    /// Check roots, heap and remembered slots at every collection.
    pub verify: bool,
    /// Make every collection a full one, so that no store needs a barrier.
    pub always_full: bool,
    /// Write a line to standard error for each collection.
    pub log: bool,
    /// How long a thread may hold up a pause before the host hears of it.
    pub slow_stop: Duration,
    /// How references are tagged.
    pub tagging: Tagging,
    /// How allocations are sampled for the heap profile, if at all.
    pub sampling: Option<Sampling>,
}

/// How many bytes are allocated, on average, from one sample to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// Few, and more for as long as the samples take too much of the program's time.
    Thinning,
    /// So many. With 8 or fewer, every object is a sample.
    Every(usize),
}

/// A setting that makes no sense.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    /// An environment variable has a bad value.
    #[error("{name}={value:?} makes no sense: expected {expected}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What it holds.
        value: String,
        /// What it should hold.
        expected: &'static str,
    },
    /// A field of [`Config`] has a bad value.
    #[error("the configuration makes no sense: {0}")]
    Field(&'static str),
    /// The system refused the heap its address space.
    #[error("cannot reserve address space for the heap ({0}); raise `ulimit -v` or `ulimit -d`")]
    Reservation(rustix::io::Errno),
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_heap: None,
            heap_growth: 100,
            max_pause: None,
            workers: None,
            stress: None,
            verify: false,
            always_full: false,
            log: false,
            slow_stop: Duration::from_secs(2),
            tagging: Tagging::NONE,
            sampling: None,
        }
    }
}

impl Config {
    /// These settings, overridden by the `ROOTLE_*` variables that are set and not empty.
    pub fn with_env(self) -> Result<Self, ConfigError> {
        self.with_variables(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    fn with_variables(self, lookup: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let variables = Variables(&lookup);
        let size = "a size of at least 256k, such as 64m or 2g";
        let max_heap = variables.read("ROOTLE_MAX_HEAP", size, |text| {
            parse_size(text).filter(|&bytes| bytes >= MIN_HEAP)
        })?;
        let percentage = "a percentage from 1 to 10000, such as 50 or 200";
        let heap_growth = variables.read("ROOTLE_HEAP_GROWTH", percentage, |text| {
            text.trim_end_matches('%').trim().parse().ok().filter(|it| HEAP_GROWTH.contains(it))
        })?;
        let time = "a time of at least 50us, such as 500us or 2ms";
        let max_pause = variables.read("ROOTLE_MAX_PAUSE", time, |text| {
            parse_time(text).filter(|&time| time >= MIN_PAUSE)
        })?;
        let workers = variables.read("ROOTLE_WORKERS", "a number from 1 to 256", |text| {
            text.parse().ok().filter(|count| (1..=MAX_WORKERS).contains(count))
        })?;
        let period = "a number of allocations, or 0 for no stress";
        let stress = variables.read("ROOTLE_STRESS", period, |text| text.parse::<u64>().ok())?;
        let verify = variables.read("ROOTLE_VERIFY", "1 or 0", parse_switch)?;
        let always_full = variables.read("ROOTLE_ALWAYS_FULL", "1 or 0", parse_switch)?;
        let log = variables.read("ROOTLE_LOG", "1 or 0", parse_switch)?;
        let sampling =
            variables.read("ROOTLE_PROFILE_PERIOD", "a size such as 1 or 64k", |text| {
                parse_size(text).filter(|&bytes| bytes != 0).map(Sampling::Every)
            })?;
        Ok(Self {
            sampling: sampling.or(self.sampling),
            max_heap: max_heap.or(self.max_heap),
            heap_growth: heap_growth.unwrap_or(self.heap_growth),
            max_pause: max_pause.or(self.max_pause),
            workers: workers.or(self.workers),
            stress: stress.or(self.stress).filter(|&period| period != 0),
            verify: verify.unwrap_or(self.verify),
            always_full: always_full.unwrap_or(self.always_full),
            log: log.unwrap_or(self.log),
            ..self
        })
    }

    pub(crate) fn check(&self) -> Result<(), ConfigError> {
        let flaw = if self.max_heap.is_some_and(|bytes| bytes < MIN_HEAP) {
            Some("max_heap_bytes must be at least 256 KiB")
        } else if !HEAP_GROWTH.contains(&self.heap_growth) {
            Some("heap_growth must be from 1 to 10000")
        } else if self.max_pause.is_some_and(|time| time < MIN_PAUSE) {
            Some("max_pause_us must be at least 50")
        } else if self.workers.is_some_and(|count| !(1..=MAX_WORKERS).contains(&count)) {
            Some("workers must be from 1 to 256")
        } else if self.stress == Some(0) {
            Some("stress must be at least 1")
        } else {
            self.tagging.flaw()
        };
        flaw.map_or(Ok(()), |flaw| Err(ConfigError::Field(flaw)))
    }
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    fn read<T>(
        &self,
        name: &'static str,
        expected: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        let Some(value) = self.0(name).filter(|value| !value.trim().is_empty()) else {
            return Ok(None);
        };
        match parse(&value.trim().to_ascii_lowercase()) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(ConfigError::Variable { name, value, expected }),
        }
    }
}

fn parse_size(text: &str) -> Option<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok()?;
    usize::try_from(bytes).ok()
}

/// With no floating point, whose flags are the program's.
fn parse_time(text: &str) -> Option<Duration> {
    let units = [("us", 1), ("µs", 1), ("μs", 1), ("ms", 1000), ("s", 1_000_000)];
    let (number, microseconds) =
        units.into_iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?.trim(), unit)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10_u64.checked_pow(fraction.len().try_into().ok()?)?;
    Some(Duration::from_micros(digits.checked_mul(microseconds)? / scale))
}

fn parse_switch(text: &str) -> Option<bool> {
    match text {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Config, ConfigError> {
        Config::default().with_variables(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for text in ["64m", "64M", "64MB", "64MiB", " 64 m\r", "65536k", "67108864", "0.0625g"] {
            assert_eq!(with("ROOTLE_MAX_HEAP", text).unwrap().max_heap, Some(64 << 20), "{text}");
        }
    }

    #[test]
    fn times_are_read_as_people_type_them() {
        for text in ["2.5ms", "2.50MS", " 2.5 ms\r", "2500us", "2500µs", ".0025s"] {
            let pause = with("ROOTLE_MAX_PAUSE", text).unwrap().max_pause;
            assert_eq!(pause, Some(Duration::from_micros(2500)), "{text}");
        }
    }

    #[test]
    fn nonsense_names_the_variable() {
        for (name, value) in [
            ("ROOTLE_MAX_HEAP", "lots"),
            ("ROOTLE_MAX_HEAP", "64"),
            ("ROOTLE_MAX_HEAP", "-1m"),
            ("ROOTLE_MAX_HEAP", "99999999999999999999g"),
            ("ROOTLE_HEAP_GROWTH", "0"),
            ("ROOTLE_HEAP_GROWTH", "off"),
            ("ROOTLE_MAX_PAUSE", "2"),
            ("ROOTLE_MAX_PAUSE", "0ms"),
            ("ROOTLE_MAX_PAUSE", "-2ms"),
            ("ROOTLE_MAX_PAUSE", "99999999999999999999s"),
            ("ROOTLE_WORKERS", "0"),
            ("ROOTLE_WORKERS", "100000"),
            ("ROOTLE_STRESS", "-3"),
            ("ROOTLE_VERIFY", "maybe"),
            ("ROOTLE_ALWAYS_FULL", "often"),
            ("ROOTLE_LOG", "2"),
            ("ROOTLE_PROFILE_PERIOD", "0"),
        ] {
            assert!(with(name, value).unwrap_err().to_string().starts_with(name), "{value}");
        }
    }

    #[test]
    fn an_empty_or_zero_variable_changes_nothing() {
        assert_eq!(with("ROOTLE_MAX_HEAP", ""), Ok(Config::default()));
        assert_eq!(with("ROOTLE_STRESS", "0"), Ok(Config::default()));
    }
}
