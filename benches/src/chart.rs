//! Draws ratios as an SVG dot plot: a row for each workload, a dot for each peer, a log scale.

use std::fmt::{self, Write};

const LABEL_WIDTH: f64 = 130.0;
const PANEL_WIDTH: f64 = 340.0;
const PANEL_GAP: f64 = 40.0;
const TOP: f64 = 70.0;
const ROW_HEIGHT: f64 = 30.0;
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#d55e00", "#0072b2", "#56b4e9", "#e69f00", "#009e73", "#cc79a7"];

pub struct Panel {
    pub title: &'static str,
    /// For each row, each peer's figure divided by Rootle's.
    pub ratios: Vec<Vec<f64>>,
}

pub fn draw(rows: &[&str], peers: &[&str], panels: &[Panel]) -> Result<String, fmt::Error> {
    let width = LABEL_WIDTH + panels.len() as f64 * (PANEL_WIDTH + PANEL_GAP);
    let height = TOP + rows.len() as f64 * ROW_HEIGHT + 34.0;
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13">"#
    )?;
    writeln!(svg, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
    for (index, (peer, colour)) in peers.iter().zip(COLOURS).enumerate() {
        let x = LABEL_WIDTH + 5.0 + index as f64 * 125.0;
        dot(&mut svg, x, 18.0, colour)?;
        text(&mut svg, x + 10.0, 22.0, "start", peer)?;
    }
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + index as f64 * ROW_HEIGHT;
        if index % 2 == 0 {
            writeln!(
                svg,
                r##"<rect y="{y}" width="{width}" height="{ROW_HEIGHT}" fill="#f3f3f3"/>"##
            )?;
        }
        text(&mut svg, LABEL_WIDTH - 14.0, y + 19.0, "end", row)?;
    }
    for (index, panel) in panels.iter().enumerate() {
        draw_panel(&mut svg, panel, LABEL_WIDTH + index as f64 * (PANEL_WIDTH + PANEL_GAP))?;
    }
    Ok(svg + "</svg>\n")
}

fn draw_panel(svg: &mut String, panel: &Panel, left: f64) -> fmt::Result {
    let logs = || panel.ratios.iter().flatten().map(|ratio| ratio.log2());
    let (lowest, highest) =
        (logs().fold(-1.0, f64::min).floor(), logs().fold(1.0, f64::max).ceil());
    let x_of = |log: f64| left + (log - lowest) / (highest - lowest) * PANEL_WIDTH;
    let bottom = TOP + panel.ratios.len() as f64 * ROW_HEIGHT;
    text(svg, left + PANEL_WIDTH / 2.0, TOP - 12.0, "middle", panel.title)?;
    for power in lowest as i32..=highest as i32 {
        let x = x_of(f64::from(power));
        let (colour, label) = match power {
            0 => ("black", "1".to_owned()),
            ..0 => ("#ccc", format!("1/{}", 1 << -power)),
            _ => ("#ccc", (1 << power).to_string()),
        };
        writeln!(svg, r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#)?;
        text(svg, x, bottom + 18.0, "middle", &label)?;
    }
    for (row, ratios) in panel.ratios.iter().enumerate() {
        for (peer, (ratio, colour)) in ratios.iter().zip(COLOURS).enumerate() {
            let y = TOP + row as f64 * ROW_HEIGHT + 6.0 + peer as f64 * 3.5;
            dot(svg, x_of(ratio.log2()), y, colour)?;
        }
    }
    Ok(())
}

fn dot(svg: &mut String, x: f64, y: f64, colour: &str) -> fmt::Result {
    writeln!(svg, r#"<circle cx="{x:.1}" cy="{y}" r="4.5" fill="{colour}"/>"#)
}

fn text(svg: &mut String, x: f64, y: f64, anchor: &str, words: &str) -> fmt::Result {
    writeln!(svg, r#"<text x="{x:.1}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
}
