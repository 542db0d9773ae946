//! Finding tools by a few words.

use super::Listed;

/// A query is a few words; more would only cost time.
const MAX_WORDS: usize = 16;

/// The tools that match the most of the words, best first.
///
/// A word counts for most in the id, then the label or a tag, then the description or an input's
/// name. With no words, every tool matches.
pub fn search(tools: Vec<Listed>, words: &str) -> Vec<Listed> {
    let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(MAX_WORDS).map(str::to_lowercase).collect();
    let mut scored: Vec<_> = tools.into_iter().map(|tool| (score(&tool, &words), tool)).collect();
    let most = scored.iter().map(|((matched, _), _)| *matched).max().unwrap_or(0);
    scored.retain(|((matched, _), _)| *matched == most && (most > 0 || words.is_empty()));
    scored.sort_by_key(|((_, weight), _)| std::cmp::Reverse(*weight));
    scored.into_iter().map(|(_, tool)| tool).collect()
}

/// How many of the words match, and how well.
fn score(tool: &Listed, words: &[String]) -> (usize, usize) {
    let inputs = tool.inputs().fold(String::new(), |all, (name, _)| all + " " + name);
    let fields = [
        (4, &tool.id),
        (2, &tool.label),
        (2, &tool.tags.join(" ")),
        (1, &tool.description),
        (1, &inputs),
    ];
    let fields = fields.map(|(weight, text)| (weight, text.to_lowercase()));
    let weight_of = |word: &String| {
        // `articles` should find `article`.
        let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        fields
            .iter()
            .filter(|(_, text)| text.contains(stem))
            .map(|(weight, _)| weight)
            .sum::<usize>()
    };
    words
        .iter()
        .map(weight_of)
        .fold((0, 0), |(matched, total), weight| (matched + weight.min(1), total + weight))
}
