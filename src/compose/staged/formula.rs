//! The expressions that a small model may write, as patterns for a schema, and the short form in
//! which it writes a JSON object: `area = width * height; unit = 'cm'`.

use super::schema::{any_of, escaped};
use crate::compose::values::Values;
use crate::plan::Args;
use serde_json::Value;

const TEXT: &str = r#"'[^'"\\;{}\n]+'"#;
/// What stands for a whole item, in place of an object's fields.
pub const WHOLE: [&str; 2] = ["input", "body"];

pub struct Formulas<'a> {
    values: &'a Values<'a>,
    /// The names that an expression may start with.
    roots: Vec<&'a str>,
}

impl<'a> Formulas<'a> {
    pub fn new(values: &'a Values<'a>) -> Self {
        Self { values, roots: values.fields() }
    }

    pub fn condition(&self) -> String {
        let values = self.values;
        let signs = values.shown.split_whitespace().map(|it| it.trim_end_matches([',', '.']));
        let signs = signs.filter(|it| it.len() == 1 && !it.contains(char::is_alphanumeric));
        let texts = match values.quotations() {
            quoted if quoted.is_empty() => values.keys(),
            quoted => quoted,
        };
        let texts = texts.into_iter().chain(signs).filter(|it| !it.contains(['\'', '"', '\\']));
        let text = format!("'{}'", any_of(texts.map(escaped)));
        let headers = values.hyphenated().into_iter().map(|it| format!(r"headers\['{it}'\]"));
        let field = any_of(headers.chain([self.path()]));
        let number = any_of(values.numbers().into_iter().chain(["0"]).map(escaped));
        let search = format!(
            "([.]toLowerCase[(][)])?[.](includes|startsWith|endsWith)[(]{}[)]",
            any_of([&*text, "'[^'\"\\\\ ]'"])
        );
        let equality = format!(" (===|!==) ({text}|{number}|true|false)");
        let size = format!("([.]length)? (<|<=|>|>=) ({number}|{})", self.path());
        let test = format!("(!?{field}({search})?|{field}({equality}|{size}))");
        format!("{test}( (&&|[|][|]) {test}){{0,2}}")
    }

    /// An object in the short form.
    pub fn object(&self) -> String {
        let key = any_of(self.values.keys());
        let number = "-?[0-9]+([.][0-9]+)?";
        let constant = format!("({TEXT}|{number}|true|false)");
        let value = format!("({constant}|({TEXT} [+] )?{})", self.expression());
        format!("{key} = {value}(; {key} = {value}){{0,7}}")
    }

    /// Text with expressions in it.
    pub fn template(&self) -> String {
        let letter = r#"[^{}<>"\\\n]"#;
        format!("({letter}|[{{][{{]{}[}}][}}])+", self.expression())
    }

    pub fn field(&self) -> String {
        any_of(&self.roots)
    }

    fn expression(&self) -> String {
        let number = "[0-9]+([.][0-9]+)?";
        let member = format!("x[.]{}", self.field());
        let of_each = format!("{member}( [-+*/] ({member}|{number})){{0,2}}");
        let join = r#"join[(]'[^'"\\;]*'[)]"#;
        let of_list = format!("map[(]x => {of_each}[)]([.]((sum|max|min|average)[(][)]|{join}))?");
        let method =
            format!("[.](length|(toUpperCase|toLowerCase|trim|sum)[(][)]|{of_list}|{join})");
        let term = format!("({0}({method}){{0,2}}|Number[(]{0}[)])", self.path());
        let rest = format!(" [-+*/] ({term}|{number}|{TEXT})");
        format!("({term}|[(]{term}({rest}){{1,2}}[)])({rest}){{0,4}}")
    }

    fn path(&self) -> String {
        // Without the dot in the request, a small model that nests a field has guessed.
        let shown = &self.values.shown;
        let nested =
            shown.split_whitespace().map(|it| it.trim_matches(|it: char| !it.is_alphanumeric()));
        let is_path = |word: &&str| {
            word.contains('.') && word.split('.').all(|part| self.roots.contains(&part))
        };
        any_of(self.roots.iter().copied().chain(nested.filter(is_path)).map(escaped))
    }
}

/// The JSON of a plan for what the model wrote.
pub fn read_object(short: &str) -> Value {
    if WHOLE.contains(&short) {
        return format!("{{{{{short}}}}}").into();
    }
    let field = |(key, value): (&str, &str)| {
        let text = value.strip_circumfix('\'', '\'');
        let value = match (text.filter(|it| !it.contains('\'')), value.parse::<Value>()) {
            (Some(text), _) => text.into(),
            (None, Ok(constant)) => constant,
            (None, Err(_)) => format!("{{{{{value}}}}}").into(),
        };
        (key.to_owned(), value)
    };
    short.split("; ").filter_map(|it| it.split_once(" = ")).map(field).collect::<Args>().into()
}
