//! Fixes the language of the replies, which otherwise follows the user's messages.

use crate::agent::language::Language;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Phrase, code, phrase};
use crate::agent::turn::Turn;

pub fn run(turn: &mut Turn<'_>, name: &str) -> Outcome {
    let profile = &mut turn.context.profile;
    if name.eq_ignore_ascii_case("auto") {
        profile.language_is_chosen = false;
        return Outcome::saying(phrase!("I will answer in the language that you write in."));
    }
    let Some(language) = Language::parse(name) else {
        return Outcome::saying(phrase!(
            "Name a language in English or by its code, as in {example}. {auto} follows your messages.",
            example = code("/language es"),
            auto = code("/language auto"),
        ));
    };
    let name = Phrase::new(language.name().to_owned());
    (profile.language, profile.language_is_chosen) = (Some(language), true);
    Outcome::saying(phrase!("I will answer in {language}.", language = name))
}
