//! Tells a slip for a known name from a different name.

/// The candidate that `written` is a slip for: another style of it, or a letter or two away.
pub(super) fn meant<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let plain = bare(written);
    let allowed = match plain.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    let distance = |candidate: &'a str| {
        let other = bare(candidate);
        let distance = (other.len().abs_diff(plain.len()) <= allowed)
            .then(|| strsim::osa_distance(&plain, &other))?;
        (distance <= allowed && candidate != written).then_some((distance, candidate))
    };
    candidates.into_iter().filter_map(distance).min_by_key(|(it, _)| *it).map(|(_, name)| name)
}

/// The only candidate that differs from `written` just in case, spaces, `-` and `_`.
pub(super) fn restyled<'a>(written: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let plain = bare(written);
    let mut same = candidates.iter().filter(|candidate| bare(candidate) == plain);
    let first = *same.next()?;
    (!plain.is_empty() && first != written && same.all(|other| *other == first)).then_some(first)
}

fn bare(name: &str) -> String {
    // A hyphen before a digit may be a sign, as in the time zone Etc/GMT-1.
    let is_sign = |at: usize| name[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    let kept = name.char_indices().filter(|&(at, it)| match it {
        '-' => is_sign(at),
        _ => it != '_' && !it.is_whitespace(),
    });
    kept.flat_map(|(_, it)| it.to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_near_and_restylings_are_unambiguous() {
        let names = ["chatId", "text", "id", "sendBody", "send_body"];
        assert_eq!(meant("txet", names), Some("text"));
        assert_eq!(meant("it", names), None);
        assert_eq!(meant("message", names), None);
        assert_eq!(restyled("chat_id", &names), Some("chatId"));
        assert_eq!(restyled("txet", &names), None);
        assert_eq!(restyled("SendBody", &names), None);
        assert_eq!(restyled("-1", &["1"]), None);
    }
}
