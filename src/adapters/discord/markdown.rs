//! Text in Discord's Markdown.

use crate::adapters::outgoing::{Markup, is_within, linkable};
use crate::message::Span;
use regex::Regex;
use std::sync::LazyLock;

const MAX_UNITS: usize = 2000;

/// Discord makes a link of these, and would take our backslashes for part of the address.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"https?://[^\s<>]*[^\s<>.,:;!?"')\]]"#).expect("a valid pattern")
});

pub struct Markdown;

impl Markup for Markdown {
    fn span(span: &Span) -> String {
        match span {
            Span::Plain(text) => prose(text),
            Span::Bold(text) => format!("**{}**", prose(text)),
            Span::Code(text) => code(text),
            Span::Link { label, url } => match linkable(url) {
                Some(address) if label == url => format!("<{address}>"),
                // Discord shows a label's backslashes, and refuses a label that looks like an address.
                Some(address) if label.chars().all(|c| c.is_alphanumeric() || c == ' ') => {
                    format!("[{label}](<{address}>)")
                }
                Some(address) => format!("{}: <{address}>", prose(label)),
                None if label == url => code(url),
                None => format!("{}: {}", prose(label), code(url)),
            },
        }
    }

    fn code_block(language: &str, code: &str) -> String {
        format!("```{language}\n{}\n```", without_fences(code.trim_end_matches('\n')))
    }

    fn fits(message: &str) -> bool {
        is_within(message, MAX_UNITS)
    }
}

fn prose(text: &str) -> String {
    let mut markdown = String::new();
    let mut written = 0;
    for address in ADDRESS.find_iter(text) {
        markdown += &escaped(&text[written..address.start()]);
        markdown += &format!("<{}>", address.as_str());
        written = address.end();
    }
    markdown + &escaped(&text[written..])
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut at_start = true;
    for c in text.chars() {
        if r"\*_~|`[]<@".contains(c) || at_start && "#->".contains(c) {
            escaped.push('\\');
        }
        // A heading or a quote can also begin after a list item's number.
        at_start &= c.is_whitespace() || c.is_ascii_digit() || c == '.';
        escaped.push(c);
    }
    escaped
}

fn code(text: &str) -> String {
    if text.contains('`') { format!("`` {} ``", without_fences(text)) } else { format!("`{text}`") }
}

/// Code has no escapes, so an invisible space parts each pair of backticks.
fn without_fences(code: &str) -> String {
    code.replace("``", "`\u{200b}`").replace("``", "`\u{200b}`")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str) -> String {
        Markdown::span(&Span::Plain(text.to_owned()))
    }

    #[test]
    fn mentions_and_markup_stay_text() {
        assert_eq!(plain("@everyone <@1> **[a](b)**"), r"\@everyone \<\@1> \*\*\[a\](b)\*\*");
        assert_eq!(plain(" # a - b"), r" \# a - b");
    }

    #[test]
    fn addresses_stay_whole() {
        assert_eq!(plain("see https://example.com/a_b_c."), "see <https://example.com/a_b_c>.");
    }

    #[test]
    fn code_cannot_close_itself() {
        assert_eq!(Markdown::code_block("js", "a ````` b").matches("``").count(), 2);
        assert_eq!(Markdown::span(&Span::Code("`a`".to_owned())), "`` `a` ``");
    }
}
