//! Keeps text from being read as markup.

/// For HTML and XML, between tags or inside double quotes.
pub fn html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
