//! Draws the speed of the scheduled steps as bars, from the benchmark's output.

use anyhow::{Context, Result, ensure};
use std::fmt::Write;
use std::path::Path;
use xshell::Shell;

/// Each peer's title in the output, its name in the legend, and its colour.
const PEERS: [(&str, &str, &str); 2] = [
    (
        "scheduled step / one CUDA graph from one stream",
        "against a CUDA graph from one stream",
        "#2a6fb0",
    ),
    (
        "scheduled step / the best graph forked by hand",
        "against the best graph forked by hand",
        "#e08a2c",
    ),
];

/// In pixels: the picture's width, where the bars begin, the longest bar, and the height of a case.
const WIDTH: f64 = 720.0;
const LEFT: f64 = 180.0;
const LONGEST: f64 = 490.0;
const ROW: f64 = 30.0;

/// The name and the ratio of each case in the table under `title`.
fn cases(output: &str, title: &str) -> Result<Vec<(String, f64)>> {
    let rows = output.lines().skip_while(|line| line.trim() != title).skip(2);
    let case = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        let (name, [_, _, ratio, _]) = words.split_last_chunk().context("a row is too short")?;
        let ratio = ratio.parse().with_context(|| format!("{line:?} has no ratio"))?;
        Ok((name.join(" ").replace('&', "&amp;").replace('<', "&lt;"), ratio))
    };
    let all =
        rows.take_while(|line| !line.starts_with('=')).map(case).collect::<Result<Vec<_>>>()?;
    ensure!(!all.is_empty(), "the output has no table {title:?}");
    Ok(all)
}

pub fn draw(shell: &Shell, figures: &Path) -> Result<()> {
    let output = shell.read_file(figures)?;
    let tables =
        PEERS.iter().map(|(title, ..)| cases(&output, title)).collect::<Result<Vec<_>>>()?;
    let scale = LONGEST / tables.iter().flatten().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let (top, bottom) = (60.0, 60.0 + ROW * tables[0].len() as f64);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='22' font-size='15'>How many times as fast a scheduled step runs on an H100</text>\n",
        bottom + 24.0
    );
    for (side, ((_, legend, colour), table)) in
        [0.0, 1.0].into_iter().zip(PEERS.iter().zip(&tables))
    {
        let x = LEFT + 265.0 * side;
        writeln!(svg, "<rect x='{x}' y='36' width='12' height='12' fill='{colour}'/>")?;
        writeln!(svg, "<text x='{}' y='46'>{legend}</text>", x + 17.0)?;
        for (row, (name, ratio)) in table.iter().enumerate() {
            let (y, len) = (top + ROW * row as f64 + 12.0 * side, (scale * ratio).round());
            writeln!(svg, "<rect x='{LEFT}' y='{y}' width='{len}' height='11' fill='{colour}'/>")?;
            writeln!(
                svg,
                "<text x='{}' y='{}' font-size='11'>{ratio:.2}</text>",
                LEFT + len + 5.0,
                y + 10.0
            )?;
            if side == 0.0 {
                writeln!(
                    svg,
                    "<text x='{}' y='{}' text-anchor='end'>{name}</text>",
                    LEFT - 8.0,
                    y + 16.0
                )?;
            }
        }
    }
    let even = (LEFT + scale).round();
    writeln!(
        svg,
        "<path d='M{even} {}V{bottom}' stroke='black' stroke-dasharray='3'/>",
        top - 4.0
    )?;
    writeln!(
        svg,
        "<text x='{even}' y='{}' text-anchor='middle'>equally fast</text>\n</svg>",
        bottom + 14.0
    )?;
    Ok(shell.write_file("docs/steps.svg", svg)?)
}
