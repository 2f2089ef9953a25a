//! Text in Telegram's HTML.

use crate::adapters::outgoing::{Markup, is_within, linkable};
use crate::escape;
use crate::message::{Sender, Span};
use regex::Regex;
use std::sync::LazyLock;

/// Telegram allows 4096 characters and drops formatting after 100 entities. The difference is room
/// for a [`mention`].
const MAX_UNITS: usize = 4000;
const MAX_ENTITIES: usize = 99;

/// Telegram notifies whoever is named like this, anywhere but in code.
static USERNAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u:\B)@[A-Za-z0-9_]+").expect("a valid pattern"));

pub struct Html;

impl Markup for Html {
    fn span(span: &Span) -> String {
        match span {
            Span::Plain(text) => prose(text, escape::html),
            Span::Bold(text) => prose(text, |text| tagged("b", text)),
            Span::Code(text) => tagged("code", text),
            Span::Link { label, url } => match linkable(url) {
                Some(url) => format!(
                    r#"<a href="{}">{}</a>"#,
                    escape::html(url.as_str()),
                    escape::html(label)
                ),
                None if label == url => tagged("code", url),
                None => format!("{}: {}", prose(label, escape::html), tagged("code", url)),
            },
        }
    }

    fn code_block(language: &str, code: &str) -> String {
        match language {
            "" => tagged("pre", code),
            _ => format!(
                r#"<pre><code class="language-{language}">{}</code></pre>"#,
                escape::html(code)
            ),
        }
    }

    fn fits(message: &str) -> bool {
        is_within(message, MAX_UNITS) && message.matches("</").count() <= MAX_ENTITIES
    }
}

/// Addresses one member of a group, who need not have a username.
pub fn mention(sender: &Sender) -> String {
    let name: String = sender.name.chars().take(32).collect();
    format!(r#"<a href="tg://user?id={}">{}</a>: "#, sender.id.id, escape::html(&name))
}

fn prose(text: &str, write: impl Fn(&str) -> String) -> String {
    let mut html = String::new();
    let mut written = 0;
    for name in USERNAME.find_iter(text) {
        html += &write(&text[written..name.start()]);
        html += &tagged("code", name.as_str());
        written = name.end();
    }
    html + &write(&text[written..])
}

fn tagged(tag: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<{tag}>{}</{tag}>", escape::html(text)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_tags_stay_text() {
        let written = Html::span(&Span::Bold("@everyone <b> & ann@example.com".to_owned()));
        assert_eq!(written, "<code>@everyone</code><b> &lt;b&gt; &amp; ann@example.com</b>");
    }

    #[test]
    fn only_web_addresses_become_links() {
        let link =
            |url: &str| Html::span(&Span::Link { label: "Open".to_owned(), url: url.to_owned() });
        assert_eq!(
            link("https://example.com/?a=1&b=\""),
            r#"<a href="https://example.com/?a=1&amp;b=%22">Open</a>"#
        );
        assert_eq!(link("tg://user?id=1"), "Open: <code>tg://user?id=1</code>");
        assert_eq!(link("http://localhost:5678/x"), "Open: <code>http://localhost:5678/x</code>");
    }
}
