//! Doc comments, as descriptions for callers.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Meta};

use crate::tokens::string_literal;

enum Line {
    Text(String, Span),
    /// Such as `include_str!(...)`, which only the compiler can read.
    Unread(Box<Expr>),
}

/// Text for callers, as one `&'static str` expression.
#[derive(Default)]
pub struct Text(Vec<Line>);

/// One bullet of an `# Arguments` list.
pub struct Argument {
    pub name: String,
    pub span: Span,
    pub text: Text,
}

#[derive(Default)]
pub struct Docs {
    /// The prose before the first heading.
    pub description: Text,
    pub arguments: Vec<Argument>,
    pub returns: Text,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Description,
    Arguments,
    Returns,
    Other,
}

pub fn is_doc(attr: &Attribute) -> bool {
    attr.path().is_ident("doc") && matches!(attr.meta, Meta::NameValue(_))
}

impl Docs {
    pub fn parse(attrs: &[Attribute]) -> Self {
        let mut docs = Self::default();
        let mut section = Section::Description;
        // The fence that is open, and whether what it holds is for callers.
        let mut fence: Option<(String, bool)> = None;
        let mut follows_blank = false;
        for line in lines(attrs) {
            let Line::Text(text, span) = &line else {
                docs.add(section, line);
                continue;
            };
            let trimmed = text.trim();
            let mut is_kept = fence.as_ref().is_none_or(|(_, is_kept)| *is_kept);
            match (&fence, fence_of(trimmed)) {
                (Some((open, _)), Some((marks, ""))) if marks.starts_with(open) => fence = None,
                (Some(_), _) => {}
                (None, Some((marks, language))) => {
                    is_kept = !is_rust(language);
                    fence = Some((marks.to_owned(), is_kept));
                }
                (None, None) => {
                    if let Some(heading) = heading_of(trimmed) {
                        section = heading;
                        is_kept = false;
                    } else if section == Section::Arguments {
                        docs.add_to_arguments(text, *span, follows_blank);
                    }
                }
            }
            follows_blank = trimmed.is_empty();
            if is_kept {
                docs.add(section, line);
            }
        }
        docs
    }

    fn add(&mut self, section: Section, line: Line) {
        match section {
            Section::Description => self.description.0.push(line),
            Section::Returns => self.returns.0.push(line),
            Section::Arguments | Section::Other => {}
        }
    }

    fn add_to_arguments(&mut self, line: &str, span: Span, follows_blank: bool) {
        let indent = line.len() - line.trim_start().len();
        // A deeper bullet belongs to the argument above it.
        let is_top_level = indent < 2
            || self.arguments.is_empty()
            || self.arguments.last().is_some_and(|last| indent <= last.indent());
        match (bullet_of(line.trim()).filter(|_| is_top_level), self.arguments.last_mut()) {
            (Some((name, text)), _) => {
                let padded = format!("{}{text}", " ".repeat(indent));
                self.arguments.push(Argument {
                    name,
                    span,
                    text: Text(vec![Line::Text(padded, span)]),
                });
            }
            (None, Some(last)) if !line.trim().is_empty() && (indent > 0 || !follows_blank) => {
                last.text.0.push(Line::Text(line.trim().to_owned(), span));
            }
            _ => {}
        }
    }
}

impl Argument {
    fn indent(&self) -> usize {
        match self.text.0.first() {
            Some(Line::Text(text, _)) => text.len() - text.trim_start().len(),
            _ => 0,
        }
    }
}

/// The doc comment line by line, without the indentation that all its lines share.
fn lines(attrs: &[Attribute]) -> Vec<Line> {
    let mut lines = Vec::new();
    for attr in attrs.iter().filter(|attr| is_doc(attr)) {
        let Meta::NameValue(doc) = &attr.meta else { continue };
        let Some(text) = string_literal(&doc.value).map(syn::LitStr::value) else {
            lines.push(Line::Unread(Box::new(doc.value.clone())));
            continue;
        };
        let rest = || text.split('\n').skip(1).filter(|line| !line.trim().is_empty());
        let has_margin =
            rest().next().is_some() && rest().all(|line| line.trim_start().starts_with('*'));
        for (index, line) in text.split('\n').enumerate() {
            let bare = line.trim_start().strip_prefix('*').filter(|_| has_margin && index > 0);
            lines.push(Line::Text(bare.unwrap_or(line).trim_end().to_owned(), attr.span()));
        }
    }
    let indent_of = |line: &Line| match line {
        Line::Text(text, _) if !text.is_empty() => {
            Some(text.len() - text.trim_start_matches([' ', '\t']).len())
        }
        _ => None,
    };
    let shared = lines.iter().filter_map(indent_of).min().unwrap_or(0);
    for line in &mut lines {
        if let Line::Text(text, _) = line {
            text.drain(..shared.min(text.len()));
        }
    }
    lines
}

/// The marks of a code fence, and the language after them.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let language = line.trim_start_matches(mark);
    let marks = &line[..line.len() - language.len()];
    (marks.len() >= 3 && !language.contains('`')).then_some((marks, language.trim()))
}

/// Rust examples are for those who call the function, not the tool.
fn is_rust(language: &str) -> bool {
    let first = language.split([',', ' ']).next().unwrap_or("");
    matches!(first, "" | "rust" | "ignore" | "no_run" | "should_panic" | "compile_fail")
        || first.starts_with("edition")
}

fn heading_of(line: &str) -> Option<Section> {
    let title = line.strip_prefix('#')?.trim_start_matches('#');
    Some(match &*title.trim().trim_end_matches(':').to_lowercase() {
        "arguments" | "args" | "parameters" | "params" | "inputs" => Section::Arguments,
        "returns" | "return" | "output" | "outputs" => Section::Returns,
        _ if title.starts_with(' ') => Section::Other,
        _ => return None,
    })
}

/// `* name - text`, with `*`, `-` or `+`, the name bare, bold or in backticks, and a dash or colon.
fn bullet_of(line: &str) -> Option<(String, &str)> {
    let item = line.strip_prefix(['*', '-', '+'])?.strip_prefix([' ', '\t'])?.trim_start();
    let item = item.trim_start_matches(['*', '`']);
    let item = item.strip_prefix("r#").unwrap_or(item);
    let end = item.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(item.len());
    let (name, rest) = item.split_at(end);
    let text = rest.trim_start_matches(['*', '`']).trim_start();
    let text = text.strip_prefix(['-', ':', '–', '—']).unwrap_or(text).trim_start();
    (!name.is_empty()).then(|| (name.to_owned(), text))
}

impl Text {
    /// All of a doc comment, as on a parameter.
    pub fn whole(attrs: &[Attribute]) -> Self {
        Self(lines(attrs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|line| matches!(line, Line::Text(text, _) if text.trim().is_empty()))
    }

    /// The text, if the macro can read all of it.
    pub fn literal(&self) -> Option<String> {
        let lines = self.0.iter().map(|line| match line {
            Line::Text(text, _) => Some(&**text),
            Line::Unread(_) => None,
        });
        let mut lines: Vec<_> = lines.collect::<Option<_>>()?;
        // Dropping an example leaves two blank lines together.
        lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
        Some(lines.join("\n").trim().to_owned())
    }
}

impl ToTokens for Text {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if let Some(text) = self.literal() {
            return text.to_tokens(tokens);
        }
        let lines = self.0.iter().map(|line| match line {
            Line::Text(text, _) => quote!(#text),
            Line::Unread(expr) => quote!(#expr),
        });
        tokens.extend(quote!(::core::concat!(#(#lines, "\n"),*)));
    }
}
