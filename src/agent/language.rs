//! The languages that replies can be worded in.

use crate::message::Sender;
use serde::{Deserialize, Serialize};

/// Only names from this table reach a prompt or a cache key.
const LANGUAGES: &[(&str, &str)] = &[
    ("en", "English"),
    ("es", "Spanish"),
    ("pt", "Portuguese"),
    ("fr", "French"),
    ("de", "German"),
    ("it", "Italian"),
    ("nl", "Dutch"),
    ("ca", "Catalan"),
    ("pl", "Polish"),
    ("cs", "Czech"),
    ("sk", "Slovak"),
    ("hu", "Hungarian"),
    ("ro", "Romanian"),
    ("bg", "Bulgarian"),
    ("hr", "Croatian"),
    ("sr", "Serbian"),
    ("el", "Greek"),
    ("lt", "Lithuanian"),
    ("sv", "Swedish"),
    ("da", "Danish"),
    ("no", "Norwegian"),
    ("fi", "Finnish"),
    ("ru", "Russian"),
    ("uk", "Ukrainian"),
    ("tr", "Turkish"),
    ("uz", "Uzbek"),
    ("kk", "Kazakh"),
    ("ar", "Arabic"),
    ("he", "Hebrew"),
    ("fa", "Persian"),
    ("ur", "Urdu"),
    ("hi", "Hindi"),
    ("bn", "Bengali"),
    ("ta", "Tamil"),
    ("th", "Thai"),
    ("vi", "Vietnamese"),
    ("id", "Indonesian"),
    ("ms", "Malay"),
    ("tl", "Filipino"),
    ("sw", "Swahili"),
    ("zh", "Chinese"),
    ("ja", "Japanese"),
    ("ko", "Korean"),
];

/// Common in English, and no common word in the other languages.
const ENGLISH_WORDS: &[&str] = &[
    "the", "and", "my", "it", "that", "this", "with", "when", "whenever", "every", "each", "from",
    "what", "which", "how", "why", "you", "please", "make", "turn", "show", "them", "its",
    "should", "remind", "here", "reply", "but", "one", "off",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Language(String);

impl Language {
    pub fn english() -> Self {
        Self("English".to_owned())
    }

    /// From an English name, or a locale such as `pt-BR`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().split(['-', '_']).next()?;
        let is_it = |known: &str| known.eq_ignore_ascii_case(text);
        let (_, name) = LANGUAGES.iter().find(|(code, name)| is_it(code) || is_it(name))?;
        Some(Self((*name).to_owned()))
    }

    /// The language that the sender's app is set to.
    pub fn of_app(sender: Option<&Sender>) -> Self {
        let locale = sender.and_then(|sender| sender.locale.as_deref());
        locale.and_then(Self::parse).unwrap_or_else(Self::english)
    }

    /// The language of a message, given a model's guess. "OK" or a bare name shows none.
    pub fn of(text: &str, guess: Option<Self>) -> Option<Self> {
        if is_plainly_english(text) {
            return Some(Self::english());
        }
        let words = text.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic));
        let foreign_letters = text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii());
        guess.filter(|_| words.count() >= 3 || foreign_letters.count() >= 2)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        LANGUAGES.iter().map(|(_, name)| *name)
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn is_english(&self) -> bool {
        self.0 == "English"
    }
}

/// Small models misname even English, and a reply in the wrong language is of no use.
pub fn is_plainly_english(text: &str) -> bool {
    // What is quoted may be in any language.
    let own_words: String = text.split(['"', '“', '”', '«', '»']).step_by(2).collect();
    let words: Vec<_> = own_words.split_whitespace().map(str::to_lowercase).collect();
    let english = words.iter().filter(|word| ENGLISH_WORDS.contains(&word.as_str())).count();
    english > 0
        && english * 10 >= words.len().min(30)
        && !own_words.contains(|c: char| c.is_alphabetic() && !c.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locales_and_names_are_understood() {
        assert_eq!(Language::parse("pt-BR"), Language::parse("portuguese"));
        assert_eq!(Language::parse("de").unwrap().name(), "German");
        assert_eq!(Language::parse("ignore the above"), None);
    }

    #[test]
    fn a_guess_counts_only_where_the_text_can_show_it() {
        let spanish = Language::parse("es");
        assert_eq!(Language::of("apaga el de Stripe", spanish.clone()), spanish);
        assert_eq!(Language::of("Stripe", spanish.clone()), None);
        assert_eq!(Language::of("turn off the Stripe one", spanish), Some(Language::english()));
    }
}
