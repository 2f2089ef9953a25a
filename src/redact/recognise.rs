//! What a secret looks like.
//!
//! No pattern takes in a quote, a backslash before one, or a brace, so a secret that is put back
//! into an expression or into code stays text.

use super::PLACEHOLDER_START;
use regex::{Regex, RegexBuilder};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

/// Keys and tokens whose issuers give them a shape of their own.
const SHAPES: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=:,\s-]|\\[rn])+?-----END [A-Z ]*PRIVATE KEY-----",
    r"\beyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*", // JSON web tokens, n8n's keys among them
    r"\bsk-[\w-]{16,}",                   // OpenAI, Anthropic
    r"\b[sr]k_(?:live|test)_\w{8,}|\bwhsec_\w{16,}", // Stripe
    r"\bgh[pousr]_\w{20,}|\bgithub_pat_\w{20,}", // GitHub
    r"\bglpat-[\w-]{16,}",                // GitLab
    r"\bx(?:ox[abeprs]|app)-[\w-]{10,}",  // Slack
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",     // AWS
    r"\bAIza[\w-]{30,}|\bya29\.[\w-]{20,}|\bGOCSPX-[\w-]{16,}", // Google
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",      // SendGrid
    r"\bpat[A-Za-z0-9]{14}\.[a-f0-9]{32,}", // Airtable
    r"\bpat-[a-z]{2}\d-[a-f0-9-]{30,}",   // HubSpot
    r"\b(?:frd|ntn|secret|hf|npm|gsk|shpat|shpss|lin_api|n8n_api|dop_v1)_[A-Za-z0-9]{28,}",
    r"\d{6,12}:AA[\w-]{30,}",                     // Telegram
    r"\b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}", // Discord
];

/// Places in an address where whatever stands there is secret.
const ADDRESSES: &[&str] = &[
    r"://[\w.%+-]*:([\w.%+~!*$&=^-]+)@",
    r"(?i)[?&](?:[\w-]*(?:api[_-]?key|token|secret|password|signature)|key|appid|auth|sig|pwd)=([\w.%+~:/-][\w.%+~:/=-]{4,}[\w=])",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,})",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/([\w-]{16,})",
];

const NAME: &str = r"(?i:api[ _-]?key|(?:access|secret|private|license)[ _-]?key|token|secret|authorization|password|passwd|passphrase|passwor[td]|mot de passe|senha)";
const VALUE: &str = r"[\w+/~!@#%^*-][\w+/~!@#%^*.:=$&-]*[\w+/~!@#%^*=$-]";

struct Rule {
    pattern: Regex,
    /// Tells a secret from an ordinary word in the same place.
    accepts: fn(&str) -> bool,
    prose_only: bool,
}

/// In prose `token = abc123` gives a secret away, while in code it names a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Prose,
    Data,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |pattern: &str, accepts: fn(&str) -> bool, prose_only| {
        let pattern = RegexBuilder::new(pattern).unicode(false).build();
        Rule { pattern: pattern.expect("the patterns are valid"), accepts, prose_only }
    };
    let scheme = r"(?:(?i:bearer|basic|token|bot) +)?";
    vec![
        rule(&SHAPES.join("|"), |_| true, false),
        rule(&ADDRESSES.join("|"), |_| true, false),
        rule(&format!(r"\b(?:(?i:bearer)|Basic) +({VALUE})"), looks_random, false),
        rule(
            &format!(r#"{NAME}\\?["']? *[:=] *\\?["']{scheme}({VALUE})\\?["']"#),
            is_plausible,
            false,
        ),
        rule(
            &format!(
                r#"{NAME}(?: *[:=] *| +(?:is|ist|es|est|of|to|as):? +| +)["'`]?{scheme}({VALUE})"#
            ),
            looks_random,
            true,
        ),
        rule(&format!(r"(?i:password|passwd|passphrase) *[:=] *({VALUE})"), is_plausible, true),
    ]
});

static SECRET_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = RegexBuilder::new(&format!("(?:{NAME}|(?i:cookie))$")).unicode(false).build();
    pattern.expect("the pattern is valid")
});

static REGISTERED: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Makes one of our own keys or tokens recognised from now on, whatever it looks like.
pub fn register(secret: &str) {
    // Local servers take dummy keys such as `local`, which would blank out ordinary words.
    if secret.len() >= 12 && !is_registered(secret) {
        REGISTERED.write().unwrap_or_else(PoisonError::into_inner).push(secret.to_owned());
    }
}

/// Whether a text holds a key or token from Flowright's own settings.
pub fn holds_own_secret(text: &str) -> bool {
    REGISTERED.read().unwrap_or_else(PoisonError::into_inner).iter().any(|own| text.contains(own))
}

/// Whether a text is one long, random word, and so may be a key of no known shape.
pub fn could_be_a_key(text: &str) -> bool {
    text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_graphic()) && looks_random(text)
}

fn is_registered(secret: &str) -> bool {
    REGISTERED.read().unwrap_or_else(PoisonError::into_inner).iter().any(|known| known == secret)
}

pub(super) fn replace(
    text: &str,
    source: Source,
    mut stand_in: impl FnMut(&str) -> String,
) -> Cow<'_, str> {
    let spans = find(text, source);
    if spans.is_empty() {
        return text.into();
    }
    let (mut result, mut done) = (String::new(), 0);
    for span in spans {
        result.push_str(&text[done..span.start]);
        done = span.end;
        result.push_str(&stand_in(&text[span]));
    }
    (result + &text[done..]).into()
}

/// If a field's name says that its value is secret: any scheme such as `Bearer `, and the secret.
pub(super) fn in_field<'a>(field: &str, value: &'a str) -> Option<(&'a str, &'a str)> {
    let scheme = ["Bearer ", "Basic ", "Token ", "Bot "]
        .into_iter()
        .find(|scheme| value.starts_with(scheme));
    let (scheme, secret) = value.split_at(scheme.map_or(0, str::len));
    let is_literal =
        !(value.starts_with('=') || value.contains("{{") || value.contains(PLACEHOLDER_START));
    (is_literal && is_plausible(secret) && SECRET_FIELD.is_match(field)).then_some((scheme, secret))
}

/// Long enough, and mixed enough, not to be a word, a number or a path of fields.
pub(super) fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || value.len() >= 16 && capitals >= 5 && has(u8::is_ascii_lowercase);
    value.len() >= 7 && mixed && !value.contains("://") && !is_email(value)
}

fn is_email(value: &str) -> bool {
    let ending = value.split_once('@').and_then(|(_, host)| host.rsplit_once('.'));
    ending.is_some_and(|(_, top)| top.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

fn is_plausible(value: &str) -> bool {
    value.len() >= 6 && !value.contains("://")
}

/// The secrets in `text`, in order, with overlapping ones joined.
fn find(text: &str, source: Source) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for secret in REGISTERED.read().unwrap_or_else(PoisonError::into_inner).iter() {
        spans.extend(text.match_indices(secret).map(|(at, _)| at..at + secret.len()));
    }
    for rule in RULES.iter().filter(|rule| source == Source::Prose || !rule.prose_only) {
        let matches =
            rule.pattern.captures_iter(text).filter_map(|all| all.iter().flatten().last());
        for found in matches {
            let value = without_next_parameter(found.as_str());
            if (rule.accepts)(value) && !value.contains(PLACEHOLDER_START) {
                spans.push(found.start()..found.start() + value.len());
            }
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}

/// A password may hold `&`, but in `token=abc&page=2` the secret ends there.
fn without_next_parameter(value: &str) -> &str {
    value.split_once('&').filter(|(_, rest)| rest.contains('=')).map_or(value, |(first, _)| first)
}
