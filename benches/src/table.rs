//! Markdown tables, padded so that they also read well in a terminal.

use std::fmt;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Self(Vec::new());
        table.row(headings);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| {
            self.0.iter().map(|row| row[column].chars().count()).fold(3, usize::max)
        };
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for (index, row) in self.0.iter().enumerate() {
            write!(out, "| {:1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(out, " {cell:>width$} |")?;
            }
            if index == 0 {
                write!(out, "\n|-{:-<1$}-|", "", widths[0])?;
                for width in &widths[1..] {
                    write!(out, "-{:-<width$}:|", "")?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// Three significant digits, and every digit before the point.
pub fn digits(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.0$}", decimals.clamp(0.0, 5.0) as usize)
}

pub fn quantity(value: f64, unit: &str) -> String {
    if value.is_nan() { "none".into() } else { format!("{} {unit}", digits(value)) }
}

pub fn ratio(value: f64) -> String {
    if value.is_nan() { "none".into() } else { format!("{}×", digits(value)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_and_line_up() {
        let mut table = Table::new(["name", "value"]);
        table.row(["a".into(), ratio(0.012345)]);
        table.row(["b".into(), quantity(1234.6, "ms")]);
        let expected =
            "| name |   value |\n|------|--------:|\n| a    | 0.0123× |\n| b    | 1235 ms |\n";
        assert_eq!(table.to_string(), expected);
    }
}
