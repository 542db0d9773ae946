//! Markdown tables.

pub fn heading(title: &str, columns: &[&str]) {
    println!(
        "\n### {title}\n\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

pub fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", Vec::from_iter(cells).join(" | "));
}

pub fn duration(nanoseconds: f64) -> String {
    let (scale, unit) = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")]
        .into_iter()
        .find(|(scale, _)| nanoseconds >= *scale)
        .unwrap_or((1.0, "ns"));
    let value = nanoseconds / scale;
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { usize::from(value < 100.0) })
}

/// Our figure, and then how many times as much each other contender needs.
pub fn ratios(name: &str, costs: &[f64], show: fn(f64) -> String) {
    row([name.to_owned(), show(costs[0])]
        .into_iter()
        .chain(costs[1..].iter().map(|cost| format!("{:.2}x", cost / costs[0]))));
}

pub fn rate(nanoseconds: f64) -> String {
    let calls = 1e9 / nanoseconds;
    if calls < 10_000.0 { format!("{calls:.0}/s") } else { format!("{:.0}k/s", calls / 1000.0) }
}

pub fn megabytes(bytes: f64) -> String {
    format!("{:.1} MB", bytes / 1e6)
}

/// The least cost of each contender, over rounds in which they take turns.
pub fn best<T>(
    contenders: &mut [T],
    cost: impl FnMut(&mut T) -> anyhow::Result<f64>,
) -> anyhow::Result<Vec<f64>> {
    best_of(crate::ROUNDS, contenders, cost)
}

pub fn best_of<T>(
    rounds: usize,
    contenders: &mut [T],
    mut cost: impl FnMut(&mut T) -> anyhow::Result<f64>,
) -> anyhow::Result<Vec<f64>> {
    let mut least = vec![f64::INFINITY; contenders.len()];
    for _ in 0..rounds {
        for (contender, least) in contenders.iter_mut().zip(&mut least) {
            *least = least.min(cost(contender)?);
        }
    }
    Ok(least)
}
