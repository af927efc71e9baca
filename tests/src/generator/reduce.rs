//! Cuts a failing program down by deleting statements and functions.
//!
//! The generator brackets each such part with the comments `; {` and `; }`. A part that declares a
//! name says so after its opening bracket, and can go only when nothing else uses the name. So what
//! is left is still well typed and well defined.

/// A program from which no part can be deleted without losing the failure.
pub fn reduce(program: &str, still_fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<&str> = program.lines().collect();
    loop {
        let before = lines.len();
        // From the end, so that uses go before what they use; a part is tried before those inside it.
        let mut end = lines.len();
        while let Some(close) = lines[..end].iter().rposition(|line| line.trim() == "; }") {
            let open = matching_open(&lines, close);
            let rest = [&lines[..open], &lines[close + 1..]].concat();
            if is_unused(lines[open], &rest) && still_fails(&rest.join("\n")) {
                (lines, end) = (rest, open);
            } else {
                end = close;
            }
        }
        if lines.len() == before {
            return lines.join("\n");
        }
    }
}

fn matching_open(lines: &[&str], close: usize) -> usize {
    let mut depth = 0;
    let open = lines[..=close].iter().rposition(|line| {
        depth += i32::from(line.trim() == "; }") - i32::from(line.trim().starts_with("; {"));
        depth == 0
    });
    open.expect("brackets are balanced")
}

fn is_unused(opening: &str, rest: &[&str]) -> bool {
    let Some(name) = opening.trim().strip_prefix("; { ") else {
        return true;
    };
    let uses =
        rest.iter().filter(|line| !line.contains("= alloca") && !line.contains("@llvm.lifetime"));
    !uses.flat_map(|line| line.split([' ', ',', '(', ')'])).any(|word| word == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fault_and_what_it_uses_are_left() {
        let program = "; { %a\nset %a\n; }\n; { %b\nset %b\n; }\n; {\n; {\nuse %a\n; }\n; {\nfault %b\n; }\n; }";
        let reduced = reduce(program, |program| program.contains("fault"));
        let code: Vec<_> = reduced.lines().filter(|line| !line.starts_with(';')).collect();
        assert_eq!(code, ["set %b", "fault %b"]);
    }
}
