//! Reads a time zone as people write one.

use chrono_tz::{TZ_VARIANTS, Tz};

/// An IANA name, a city that has one, or an offset in whole hours such as `UTC+2`.
pub fn parse(text: &str) -> Option<Tz> {
    let wanted = text.trim().trim_end_matches(['.', '!']).to_lowercase().replace(' ', "_");
    if let Some(hours) = offset(&wanted) {
        // IANA's fixed zones carry the opposite sign.
        return format!("Etc/GMT{:+}", -hours).parse().ok();
    }
    let by_name = TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(&wanted));
    let by_city = || {
        TZ_VARIANTS.iter().find(|zone| {
            zone.name().rsplit_once('/').is_some_and(|(_, city)| city.eq_ignore_ascii_case(&wanted))
        })
    };
    // As IANA zones these two have no summer time, which is not what people mean by them.
    match wanted.as_str() {
        "est" => Some(Tz::America__New_York),
        "mst" => Some(Tz::America__Denver),
        _ => by_name.or_else(by_city).copied(),
    }
}

fn offset(text: &str) -> Option<i16> {
    let text = text.replace('_', "");
    let hours = text.trim_start_matches("utc").trim_start_matches("gmt").trim_end_matches(":00");
    hours.starts_with(['+', '-']).then(|| hours.parse::<i8>().ok()).flatten().map(i16::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cities_and_offsets_are_read() {
        assert_eq!(parse("europe/berlin"), Some(Tz::Europe__Berlin));
        assert_eq!(parse("New York."), Some(Tz::America__New_York));
        assert_eq!(parse("UTC"), Some(Tz::UTC));
        assert_eq!(parse("GMT +2"), Some(Tz::Etc__GMTMinus2));
        assert_eq!(parse("utc-05:00"), Some(Tz::Etc__GMTPlus5));
    }

    #[test]
    fn a_near_miss_is_no_zone() {
        for text in ["Europe/Berlinn", "", "UTC+99", "yes", "10"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
