//! Recognises a bare yes, no or cancel without a model.
//!
//! A message counts only if it is made up wholly of listed expressions, so "yes, but make it 10:00"
//! and "don't deploy it" never do. Whatever is not recognised here goes to the model.

use std::collections::HashMap;
use std::sync::LazyLock;

const VOCABULARY: &str = include_str!("answers.txt");
const LONGEST_EXPRESSION: usize = 4;
const LONGEST_ANSWER: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// Agrees to whatever was just asked.
    Yes,
    /// "Deploy it": can only mean a draft.
    Deploy,
    /// "Activate it": the draft, unless another workflow was just spoken of.
    Activate,
    No,
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Answer(Answer),
    /// "Please", "thanks": changes nothing.
    Filler,
    /// "But", "wait": rules out consent.
    Reservation,
}

static MEANINGS: LazyLock<HashMap<String, Meaning>> = LazyLock::new(|| {
    let mut meanings = HashMap::new();
    for (kind, expressions) in VOCABULARY.lines().filter_map(|line| line.split_once(": ")) {
        let meaning = match kind {
            "yes" => Meaning::Answer(Answer::Yes),
            "deploy" => Meaning::Answer(Answer::Deploy),
            "activate" => Meaning::Answer(Answer::Activate),
            "no" => Meaning::Answer(Answer::No),
            "cancel" => Meaning::Answer(Answer::Cancel),
            "filler" => Meaning::Filler,
            "reservation" => Meaning::Reservation,
            _ => continue,
        };
        meanings.extend(expressions.split(',').map(|text| (words(text).join(" "), meaning)));
    }
    meanings
});

pub fn bare(text: &str) -> Option<Answer> {
    use Answer::*;
    if text.chars().count() > LONGEST_ANSWER || is_question(text) {
        return None;
    }
    let words = words(text);
    let (mut rest, mut answer) = (&words[..], None);
    while !rest.is_empty() {
        let (length, meaning) = (1..=LONGEST_EXPRESSION.min(rest.len()))
            .rev()
            .find_map(|length| Some((length, *MEANINGS.get(&rest[..length].join(" "))?)))?;
        rest = &rest[length..];
        answer = match (answer, meaning) {
            (_, Meaning::Filler) => answer,
            (_, Meaning::Reservation) => return None,
            (None, Meaning::Answer(next)) => Some(next),
            (Some(first), Meaning::Answer(next)) => Some(match (first, next) {
                _ if first == next => first,
                (Deploy, Yes | Activate) | (Yes | Activate, Deploy) => Deploy,
                (Activate, Yes) | (Yes, Activate) => Activate,
                (No, Cancel) => Cancel,
                _ => return None,
            }),
        };
    }
    answer
}

/// Whether a message is short and plain enough for a model's reading of it to count as consent.
pub fn could_be_consent(text: &str) -> bool {
    let hedges = |word: &String| {
        matches!(
            MEANINGS.get(word),
            Some(Meaning::Reservation | Meaning::Answer(Answer::No | Answer::Cancel))
        )
    };
    text.chars().count() <= LONGEST_ANSWER
        && !is_question(text)
        && !text.contains(|c: char| c.is_numeric() || "@#/:".contains(c))
        && !words(text).iter().any(hedges)
}

fn is_question(text: &str) -> bool {
    text.contains(['?', '¿', '？', '؟'])
}

/// Punctuation is dropped. Emoji are words, since "ok 👎" is no yes.
fn words(text: &str) -> Vec<String> {
    let is_modifier = |c: &char| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' | '\'' | '’');
    let text: String = text.to_lowercase().chars().filter(|c| !is_modifier(c)).collect();
    text.split(|c: char| c.is_whitespace() || ".,;!¡-–—…。，、！،।".contains(c))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_answers_need_no_model() {
        for (text, answer) in [
            ("Yes!", Answer::Yes),
            ("ok, looks good, thanks", Answer::Yes),
            ("Sí, por favor", Answer::Yes),
            ("👍🏽", Answer::Yes),
            ("はい。", Answer::Yes),
            ("yes, deploy it please", Answer::Deploy),
            ("despliega", Answer::Deploy),
            ("activate it", Answer::Activate),
            ("No thanks.", Answer::No),
            ("no, cancel that", Answer::Cancel),
        ] {
            assert_eq!(bare(text), Some(answer), "{text}");
        }
    }

    #[test]
    fn anything_more_is_not_a_bare_answer() {
        for text in [
            "",
            "thanks",
            "yes, but make it 10:00",
            "yes but",
            "ok?",
            "ok 👎",
            "don't deploy it",
            "no deploy",
            "yes, cancel",
            "activate my Stripe one",
            "deploy it tomorrow",
        ] {
            assert_eq!(bare(text), None, "{text}");
        }
    }

    #[test]
    fn a_hedge_a_number_or_a_question_rules_out_consent() {
        assert!(could_be_consent("that is just what I wanted, let's roll"));
        for text in ["fine, but quieter", "sure, at 10", "is it safe?", "I don't think so"] {
            assert!(!could_be_consent(text), "{text}");
        }
    }

    #[test]
    fn every_listed_expression_can_be_matched() {
        assert!(MEANINGS.keys().all(|key| !key.is_empty()));
        assert!(MEANINGS.keys().all(|key| key.split(' ').count() <= LONGEST_EXPRESSION));
    }
}
