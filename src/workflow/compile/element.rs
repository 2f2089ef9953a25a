//! The expression for a whole element of a list that was split.
//!
//! Split Out makes an object the item itself, and anything else the item's only field, which is
//! named after the list. An object may have a field of that name too.

use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

/// `field` is the expression for the field of `item` that is named after the list.
pub(super) fn element(item: &str, field: &str) -> String {
    format!("(Object.keys({item}).length > 1 ? {item} : {field} ?? {item})")
}

/// Code in which each element is only `(field ?? item)`, for those who read it and do not run it.
pub fn with_plain_elements(code: &str) -> Cow<'_, str> {
    static ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\(Object\.keys\((.+?)\)\.length > 1 \? .+? : (.+?) \?\? .+?json\)")
            .expect("a valid pattern")
    });
    ELEMENT.replace_all(code, |found: &Captures<'_>| {
        let (whole, [item, field]) = found.extract();
        if whole == element(item, field) { format!("({field} ?? {item})") } else { whole.into() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_element_is_made_plain() {
        let item = r#"$("Each (a)").item.json"#;
        let code = format!("1 + {}", element(item, &format!("{item}.tags")));
        assert_eq!(with_plain_elements(&code), format!("1 + ({item}.tags ?? {item})"));
        let other = code.replace(&format!("? {item} :"), "? $json.secret :");
        assert_eq!(with_plain_elements(&other), other);
    }
}
