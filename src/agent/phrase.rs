//! Sentences whose wording may be translated, and whose facts may not.

use crate::message::Span;
use std::borrow::Cow;

/// `phrase!("{name} is on.", name = bold(&workflow.name))`
macro_rules! phrase {
    ($frame:literal $(, $name:ident = $fact:expr)* $(,)?) => {
        $crate::agent::phrase::Phrase::new($frame)$(.with(stringify!($name), $fact))*
    };
}
pub(crate) use phrase;

/// An English frame with `{placeholders}`, and what code fills them with.
///
/// A model sees the frame, and its translation is cached for everyone, so a frame must never hold
/// text from a user, a workflow or a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    frame: Cow<'static, str>,
    facts: Vec<(Cow<'static, str>, Fact)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    Span(Span),
    Phrase(Phrase),
    /// A link whose label is worded.
    Link(Phrase, String),
    Heading(Phrase),
    Sequence(Vec<Fact>),
}

impl Phrase {
    pub fn new(frame: impl Into<Cow<'static, str>>) -> Self {
        Self { frame: frame.into(), facts: Vec::new() }
    }

    pub fn with(mut self, name: impl Into<Cow<'static, str>>, fact: impl Into<Fact>) -> Self {
        self.facts.push((name.into(), fact.into()));
        self
    }
}

impl Fact {
    /// Adds the frames that have words to translate.
    pub fn frames<'a>(&'a self, frames: &mut Vec<&'a str>) {
        match self {
            Self::Span(_) => {}
            Self::Sequence(facts) => facts.iter().for_each(|fact| fact.frames(frames)),
            Self::Phrase(phrase) | Self::Link(phrase, _) | Self::Heading(phrase) => {
                let has_words = pieces(&phrase.frame).any(
                    |piece| matches!(piece, Piece::Words(words) if words.contains(char::is_alphabetic)),
                );
                if has_words && !frames.contains(&&*phrase.frame) {
                    frames.push(&phrase.frame);
                }
                phrase.facts.iter().for_each(|(_, fact)| fact.frames(frames));
            }
        }
    }

    pub fn spans(&self, wording: &Wording) -> Vec<Span> {
        match self {
            Self::Span(span) => vec![span.clone()],
            Self::Sequence(facts) => facts.iter().flat_map(|fact| fact.spans(wording)).collect(),
            Self::Phrase(phrase) => wording.fill(phrase),
            Self::Heading(phrase) => vec![Span::Bold(wording.flat(phrase))],
            Self::Link(label, url) => {
                vec![Span::Link { label: wording.flat(label), url: url.clone() }]
            }
        }
    }
}

/// Translations by English frame. A frame that has none stays English.
#[derive(Debug, Default)]
pub struct Wording(pub std::collections::HashMap<String, String>);

impl Wording {
    pub fn plain(&self, fact: &Fact) -> String {
        fact.spans(self).iter().map(Span::to_string).collect()
    }

    fn flat(&self, phrase: &Phrase) -> String {
        self.fill(phrase).iter().map(Span::to_string).collect()
    }

    fn fill(&self, phrase: &Phrase) -> Vec<Span> {
        let frame = self.0.get(&*phrase.frame).map_or(&*phrase.frame, String::as_str);
        pieces(frame)
            .flat_map(|piece| match piece {
                Piece::Words(words) => vec![Span::Plain(words.to_owned())],
                Piece::Placeholder(name) => match phrase.facts.iter().find(|fact| fact.0 == name) {
                    Some((_, fact)) => fact.spans(self),
                    None => vec![Span::Plain(format!("{{{name}}}"))],
                },
            })
            .collect()
    }
}

/// Whether a translation keeps every placeholder, and adds no fact of its own.
pub fn is_faithful(english: &str, translation: &str) -> bool {
    fn placeholders(frame: &str) -> Vec<&str> {
        let mut names: Vec<_> = pieces(frame)
            .filter_map(|piece| match piece {
                Piece::Placeholder(name) => Some(name),
                Piece::Words(_) => None,
            })
            .collect();
        names.sort_unstable();
        names
    }
    let adds = |mark: &str| translation.matches(mark).count() > english.matches(mark).count();
    !translation.trim().is_empty()
        && translation.chars().count() <= english.len() * 3 + 20
        && placeholders(english) == placeholders(translation)
        && !["{", "}", "\n", "://", "www.", "@", "*", "`"].into_iter().any(adds)
}

enum Piece<'a> {
    Words(&'a str),
    Placeholder(&'a str),
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, after)) = rest.strip_prefix('{').and_then(|text| text.split_once('}')) {
            rest = after;
            return Some(Piece::Placeholder(name));
        }
        let end = rest.match_indices('{').map(|(at, _)| at).find(|at| *at > 0);
        let (words, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        (!words.is_empty()).then_some(Piece::Words(words))
    })
}

pub fn bold(text: impl Into<String>) -> Fact {
    Fact::Span(Span::Bold(text.into()))
}

pub fn code(text: impl Into<String>) -> Fact {
    Fact::Span(Span::Code(text.into()))
}

pub fn joined(facts: impl IntoIterator<Item = impl Into<Fact>>, separator: &str) -> Fact {
    let mut sequence = Vec::new();
    for fact in facts {
        if !sequence.is_empty() {
            sequence.push(separator.into());
        }
        sequence.push(fact.into());
    }
    Fact::Sequence(sequence)
}

impl From<Phrase> for Fact {
    fn from(phrase: Phrase) -> Self {
        Self::Phrase(phrase)
    }
}

impl From<String> for Fact {
    fn from(text: String) -> Self {
        Self::Span(Span::Plain(text))
    }
}

impl From<&str> for Fact {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<usize> for Fact {
    fn from(number: usize) -> Self {
        number.to_string().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_is_never_read_as_a_frame() {
        let phrase = phrase!("{name} ran {count} times.", name = "{count}", count = 3);
        let german = [("{name} ran {count} times.".into(), "{count}-mal lief {name}.".into())];
        assert_eq!(Wording::default().flat(&phrase), "{count} ran 3 times.");
        assert_eq!(Wording(german.into()).flat(&phrase), "3-mal lief {count}.");
    }

    #[test]
    fn only_frames_with_words_are_translated() {
        let fact = Fact::from(phrase!("{a}: {b}", a = phrase!("To"), b = "ana@example.com"));
        let mut frames = Vec::new();
        fact.frames(&mut frames);
        assert_eq!(frames, ["To"]);
    }

    #[test]
    fn a_translation_may_not_lose_or_add_facts() {
        assert!(is_faithful("{name} is on.", "{name} está activo."));
        for wrong in [
            "Está activo.",
            "{nombre} está activo.",
            "{name} {name}",
            "{name} https://example.com",
            "{name} está { activo",
            "",
        ] {
            assert!(!is_faithful("{name} is on.", wrong), "{wrong}");
        }
    }
}
