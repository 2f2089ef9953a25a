//! DejaVu Sans, embedded so that a diagram looks the same on a server without fonts.

use resvg::usvg::{Font, FontData, FontKey, FontResolver};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};
use std::sync::LazyLock;

/// More than any label shows. A name can be of any length.
const MAX_CHARS: usize = 200;

static FACE: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::new(dejavu::sans::regular()).expect("the embedded font is valid"));

pub struct Embedded;

impl FontResolver for Embedded {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

/// The text on one line, without what the font cannot draw or what would reorder it.
pub fn legible(text: &str) -> String {
    let charmap = FACE.charmap();
    let overrides = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let drawn = |c: char| charmap.map(c).is_some() && !c.is_control() && !overrides(c);
    let text: String =
        text.chars().take(MAX_CHARS).map(|c| if drawn(c) { c } else { ' ' }).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn width(text: &str, size: f32) -> f32 {
    advances(text, size).map(|(_, advance)| advance).sum()
}

/// The text if it fits, else as much as does and an ellipsis.
pub fn shorten(text: &str, size: f32, room: f32) -> String {
    match overflow(text, size, room) {
        None => text.to_owned(),
        Some(_) => {
            let end = overflow(text, size, room - width("…", size)).unwrap_or(text.len());
            format!("{}…", text[..end].trim_end())
        }
    }
}

/// The text on one line or two.
pub fn wrap(text: &str, size: f32, room: f32) -> Vec<String> {
    let Some(end) = overflow(text, size, room) else { return vec![text.to_owned()] };
    let (first, rest) = text.split_at(text[..end].rfind(' ').unwrap_or(end));
    vec![first.to_owned(), shorten(rest.trim_start(), size, room)]
}

/// Where the first character that does not fit begins.
fn overflow(text: &str, size: f32, mut room: f32) -> Option<usize> {
    advances(text, size).find_map(|(at, advance)| {
        room -= advance;
        (room < 0.0).then_some(at)
    })
}

fn advances(text: &str, size: f32) -> impl Iterator<Item = (usize, f32)> {
    let charmap = FACE.charmap();
    let metrics = FACE.glyph_metrics(Size::new(size), LocationRef::default());
    text.char_indices().map(move |(at, c)| {
        (at, charmap.map(c).and_then(|glyph| metrics.advance_width(glyph)).unwrap_or(size))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_can_be_drawn() {
        assert_eq!(legible("Grüße\n\0 Привет \u{202e}abc 通知"), "Grüße Привет abc");
    }

    #[test]
    fn wraps_at_a_space_and_then_shortens() {
        let lines = wrap("Send the weekly report to everyone in the sales team", 14.0, 130.0);
        assert_eq!(lines, ["Send the weekly", "report to everyo…"]);
        assert!(wrap(&"W".repeat(99), 14.0, 130.0).iter().all(|line| width(line, 14.0) <= 130.0));
    }
}
