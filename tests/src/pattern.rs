//! Expected text in which `...` stands for whatever varies.

const GAP: &str = "...";

/// Whether `text` is the lines of `pattern`. A gap alone on a line stands for any number of lines.
pub fn matches(pattern: &str, text: &str) -> bool {
    let lines: Vec<_> = text.lines().collect();
    // reached[n]: the pattern so far matches the first n lines.
    let mut reached = vec![false; lines.len() + 1];
    reached[0] = true;
    for expected in pattern.lines() {
        if expected == GAP {
            let first = reached.iter().position(|&reached| reached).unwrap_or(reached.len());
            reached[first..].fill(true);
        } else {
            for (index, line) in lines.iter().enumerate().rev() {
                reached[index + 1] = reached[index] && line_matches(expected, line);
            }
            reached[0] = false;
        }
    }
    reached[lines.len()]
}

/// Whether `pattern` occurs anywhere in `text`.
pub fn occurs(pattern: &str, text: &str) -> bool {
    pattern.split(GAP).try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once(GAP) else {
        return pattern == line;
    };
    let (middle, suffix) = rest.rsplit_once(GAP).unwrap_or(("", rest));
    let between = line.strip_prefix(prefix).and_then(|line| line.strip_suffix(suffix));
    between.is_some_and(|between| occurs(middle, between))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_must_match_from_first_line_to_last() {
        assert!(matches("a\nb", "a\nb\n"));
        assert!(!matches("a", "a\nb\n"));
        assert!(!matches("b", "a\nb\n"));
        assert!(!matches("", "a\n"));
    }

    #[test]
    fn a_gap_in_a_line_stays_in_that_line() {
        assert!(matches("a...c...e", "abcde"));
        assert!(!matches("a...c", "a\nc"));
        assert!(!matches("ab...bc", "abc"));
    }

    #[test]
    fn a_gap_alone_spans_any_lines() {
        assert!(matches("a\n...\nd", "a\nb\nc\nd"));
        assert!(matches("a\n...\nd", "a\nd"));
        assert!(!matches("x\n...", "a\nd"));
    }

    #[test]
    fn pieces_of_a_message_must_come_in_order() {
        assert!(occurs("out of...limit", "rootle: out of memory; limit 1"));
        assert!(!occurs("limit...out of", "rootle: out of memory; limit 1"));
    }
}
