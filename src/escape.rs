//! Keeps text from being read as markup, as a path or as a command.

/// For HTML and XML, between tags or inside double quotes.
pub fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// For one line in a terminal, which a control character could steer.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// For one key of a JSON pointer.
pub fn pointer_key(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
