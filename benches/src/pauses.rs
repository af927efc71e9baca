//! Reads pause times from each collector's log.

use anyhow::{Context, Result};

/// The pauses that a line reports, in milliseconds.
pub fn in_log_line(line: &str) -> Result<Vec<f64>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let number = |text: &str| -> Result<f64> {
        text.parse().with_context(|| format!("cannot read the pause in `{line}`"))
    };
    if let Some(micros) = words.iter().find_map(|word| word.strip_prefix("pause_us=")) {
        return Ok(vec![number(micros)? / 1e3]);
    }
    match words[..] {
        [.., last] if words.contains(&"Pause") => Ok(vec![number(last.trim_end_matches("ms"))?]),
        // Go stops the world before and after marking, which runs beside the program.
        ["gc", _, _, _, phases, "ms", "clock,", ..] => {
            phases.split('+').step_by(2).map(number).collect()
        }
        _ => Ok(Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::in_log_line;

    #[test]
    fn each_collectors_log_is_read_in_milliseconds() {
        let cases: [(&str, &[f64]); 4] = [
            ("rootle: collection 12 minor pause_us=250.0 moved=3", &[0.25]),
            (
                "[0.2s][info][gc] GC(3) Pause Young (Allocation Failure) 9M->1M(35M) 4.125ms",
                &[4.125],
            ),
            (
                "gc 7 @0.051s 9%: 0.011+3.1+0.002 ms clock, 0.02+0/1.5/0+0.004 ms cpu",
                &[0.011, 0.002],
            ),
            ("[0.003s][info][gc] Using Serial", &[]),
        ];
        for (line, expected) in cases {
            assert_eq!(in_log_line(line).unwrap(), expected, "{line}");
        }
    }
}
