//! What the contenders time by themselves.

use anyhow::{Context, Result, ensure};

use crate::table::{self, duration};
use crate::{Contender, ROUNDS};

type Rows = Vec<(String, f64)>;

fn measure(lines: &[&str], rounds: usize) -> Result<Vec<Rows>> {
    let contenders = lines.iter().map(|line| Contender::build(line)).collect::<Result<Vec<_>>>()?;
    let mut all = vec![Rows::new(); lines.len()];
    for _ in 0..rounds {
        for (contender, rows) in contenders.iter().zip(&mut all) {
            let ended = contender.command().output()?;
            ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
            for (index, line) in String::from_utf8(ended.stdout)?.lines().enumerate() {
                let (name, cost) = line.split_once('\t').context("a row")?;
                match rows.get_mut(index) {
                    Some((_, least)) => *least = least.min(cost.parse()?),
                    None => rows.push((name.into(), cost.parse()?)),
                }
            }
        }
    }
    Ok(all)
}

pub fn calls() -> Result<()> {
    let lines = ["ours", "plain", "peer-rmcp", "peer-tower", "peer-rig", "floor"]
        .map(|name| format!("{name} in-process"));
    let all = measure(&lines.each_ref().map(String::as_str), ROUNDS)?;
    table::heading(
        "In process",
        &["Call", "Ours", "Our plain `fn`", "rmcp", "tower-mcp", "rig", "Floor"],
    );
    for (index, (name, _)) in all[0].iter().enumerate() {
        table::ratios(name, &Vec::from_iter(all.iter().map(|rows| rows[index].1)), duration);
    }
    grid(
        "Faulty calls in process",
        &["Order", "Valid", "Every quantity quoted", "The last quantity 0", "Denied"],
        &measure(&["ours faulty"], ROUNDS)?[0],
    );
    Ok(())
}

/// Rows named `NAME, COLUMN`, with one line for each name.
fn grid(title: &str, columns: &[&str], rows: &Rows) {
    table::heading(title, columns);
    let name_of = |row: &'_ (String, f64)| row.0.split(", ").next().unwrap_or("").to_owned();
    let mut done = Vec::new();
    for name in rows.iter().map(name_of) {
        if !done.contains(&name) {
            let cells = rows.iter().filter(|row| name_of(row) == name);
            let cells = cells.map(|(row, cost)| {
                if row.ends_with(", bytes") { table::megabytes(*cost) } else { duration(*cost) }
            });
            table::row([name.clone()].into_iter().chain(cells));
            done.push(name);
        }
    }
}

pub fn features() -> Result<()> {
    let all = measure(&["ours features", "ours growth", "ours catalogs"], 2)?;
    grid(
        "Entities, handles, refiners and providers",
        &["One call with so many", "1", "1,000", "10,000"],
        &all[0],
    );
    grid("Awkward inputs", &["Schema", "700 KB: memory", "time", "7 MB: memory", "time"], &all[1]);
    grid("Many tools", &["Work", "10 tools", "1,000", "10,000"], &all[2]);
    Ok(())
}
