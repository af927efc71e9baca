//! Prints [`Holdings`] as two tables.

use std::io::{self, Write};

use bytesize::ByteSize;

use super::holdings::{Amount, Holdings};

pub fn holdings(out: &mut impl Write, holdings: &Holdings, least: f64) -> io::Result<()> {
    Report::new(holdings, least, false).write(out)
}

/// `difference` comes from [`Holdings::since`].
pub fn growth(out: &mut impl Write, difference: &Holdings, least: f64) -> io::Result<()> {
    Report::new(difference, least, true).write(out)
}

/// The bytes in and under one group.
#[derive(Clone, Default)]
struct Subtree {
    /// Those that would die with it.
    retained: i64,
    /// Those that other roots lead to as well.
    shared: i64,
    /// The sum of the groups that have grown, so that one that shrinks hides nothing.
    gained: i64,
    children: Vec<usize>,
}

struct Report<'a> {
    holdings: &'a Holdings,
    subtrees: Vec<Subtree>,
    least_bytes: i64,
    is_difference: bool,
}

impl<'a> Report<'a> {
    fn new(holdings: &'a Holdings, least: f64, is_difference: bool) -> Self {
        let mut subtrees = vec![Subtree::default(); holdings.groups.len()];
        for (index, group) in holdings.groups.iter().enumerate().skip(1).rev() {
            let own = &mut subtrees[index];
            own.retained += group.own.bytes;
            own.gained += group.own.bytes.max(0);
            let Subtree { retained, shared, gained, .. } = *own;
            let parent = &mut subtrees[group.parent];
            *if group.is_shared { &mut parent.shared } else { &mut parent.retained } += retained;
            parent.shared += shared;
            parent.gained += gained;
            parent.children.push(index);
        }
        let least_bytes = ((subtrees[0].gained as f64 * least) as i64).max(1);
        Self { holdings, subtrees, least_bytes, is_difference }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut names: Vec<_> = self.holdings.by_name().into_iter().collect();
        let objects = names.iter().map(|(_, it)| it.objects).sum();
        let bytes = names.iter().map(|(_, it)| it.bytes).sum();
        writeln!(out, "{} in {} objects", self.size(bytes), self.count(objects))?;
        if self.subtrees[0].gained == 0 {
            return if self.is_difference { writeln!(out, "Nothing has grown.") } else { Ok(()) };
        }

        writeln!(out, "\n{:>11} {:>10}  name", "size", "objects")?;
        names.retain(|(_, it)| it.bytes.abs() >= self.least_bytes);
        names.sort_unstable_by_key(|&(name, it)| (-it.bytes, name));
        for (name, Amount { objects, bytes }) in names {
            writeln!(
                out,
                "{:>11} {:>10}  {}",
                self.size(bytes),
                self.count(objects),
                on_one_line(name)
            )?;
        }
        writeln!(out, "\n{:>11} {:>11} {:>10}  path from a root", "retained", "shared", "objects")?;
        self.write_children(out, 0, 0)
    }

    fn write_children(&self, out: &mut impl Write, parent: usize, depth: usize) -> io::Result<()> {
        let (groups, indent) = (&self.holdings.groups, "  ".repeat(depth));
        let gained = |&child: &usize| self.subtrees[child].gained;
        let (mut shown, rest): (Vec<_>, Vec<_>) =
            self.subtrees[parent].children.iter().partition(|it| gained(it) >= self.least_bytes);
        shown.sort_unstable_by_key(|child| (-gained(child), &groups[*child].name));
        for child in shown {
            let group = &groups[child];
            let word = group.word.map(|word| format!("[{word}] ")).unwrap_or_default();
            let sharing = if group.is_shared { " (shared)" } else { "" };
            let path = format!("{indent}{word}{}{sharing}", on_one_line(&group.name));
            let Subtree { retained, shared, .. } = self.subtrees[child];
            self.write_line(out, retained, shared, group.own.objects, &path)?;
            self.write_children(out, child, depth + 1)?;
        }
        if rest.iter().map(gained).sum::<i64>() >= self.least_bytes {
            let sum =
                |bytes: fn(&Subtree) -> i64| rest.iter().map(|&it| bytes(&self.subtrees[it])).sum();
            let path = format!("{indent}({} smaller)", rest.len());
            self.write_line(out, sum(|it| it.retained), sum(|it| it.shared), 0, &path)?;
        }
        Ok(())
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        retained: i64,
        shared: i64,
        objects: i64,
        path: &str,
    ) -> io::Result<()> {
        let shared = if shared == 0 { String::new() } else { self.size(shared) };
        let objects = if objects == 0 { String::new() } else { self.count(objects) };
        writeln!(out, "{:>11} {shared:>11} {objects:>10}  {path}", self.size(retained))
    }

    fn size(&self, bytes: i64) -> String {
        format!("{}{}", self.sign(bytes), ByteSize(bytes.unsigned_abs()))
    }

    fn count(&self, objects: i64) -> String {
        format!("{}{}", self.sign(objects), objects.unsigned_abs())
    }

    fn sign(&self, number: i64) -> &'static str {
        match number.signum() {
            -1 => "-",
            1 if self.is_difference => "+",
            _ => "",
        }
    }
}

/// Escapes what would break the line or command the terminal, and leaves all other text alone.
fn on_one_line(name: &str) -> String {
    let escape = |it: char| if it.is_control() { it.escape_debug().to_string() } else { it.into() };
    name.chars().map(escape).collect()
}
