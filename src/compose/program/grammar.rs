//! The grammar of the programs that fit a request. Where a server enforces it, a model cannot call
//! an address, use a method or read a field that the request does not have.

use super::functions::{Function, Functions, capitalized};
use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::{Values, url_label};
use indexmap::IndexSet;
use serde_json::Value;

/// What models call the values that a request has no word for.
const LOCALS: &str =
    "data body headers x a b i sum item entry result total count text message answer";
const RESERVED: &str = "get post put patch delete reply ai if else for of in do try catch const let \
                        new return continue true false null default case class function this with while";

/// What earlier tries have ruled out.
#[derive(Default, Clone, PartialEq)]
pub struct Limits {
    /// The method of the webhook. A model that is corrected on one point tends to change others.
    pub method: Option<String>,
    /// Requests that must not be made, each a method and a URL's label.
    pub barred: Vec<(String, String)>,
    /// Whether one of them did without any URL.
    pub needs_no_url: bool,
}

pub fn grammar(values: &Values<'_>, functions: &Functions<'_>, limits: &Limits) -> String {
    let headers = values.headers();
    let fields =
        values.keys().into_iter().filter(|it| headers.is_empty() || !it.eq_ignore_ascii_case("x"));
    let fields = fields.chain(functions.outputs.iter().copied());
    let fields: IndexSet<_> = fields.collect();
    let singulars = fields.iter().flat_map(|it| it.strip_suffix('s')).filter(|it| it.len() > 2);
    let is_free = |name: &&str| !RESERVED.split_whitespace().any(|it| it == *name);
    let variables = fields.iter().copied().chain(singulars).chain(LOCALS.split(' '));
    let given = fields.iter().copied().chain(["body", "headers"]);
    let statuses = values.statuses();
    // Left the choice, a small model forgets the status.
    let reply_end =
        if statuses.is_empty() { r#"(", " status)? ")""# } else { r#"", " status ")""# };
    let rules = [
        ("reply-end", [reply_end.to_owned()].into()),
        ("root", triggers(values, functions, limits)),
        ("call", calls(values, functions, limits)),
        ("field", fields.iter().copied().chain(["data"]).map(literal).collect()),
        ("header-name", headers.iter().map(|it| literal(it)).chain(["text".into()]).collect()),
        ("variable", variables.filter(is_free).map(literal).collect()),
        ("given", given.filter(is_free).map(literal).collect()),
        ("status", statuses.into_iter().chain(["200"]).map(literal).collect()),
    ];
    let rule = |(name, choices): (&str, IndexSet<String>)| {
        format!("{name} ::= {}\n", Vec::from_iter(choices).join(" | "))
    };
    rules.map(rule).concat() + include_str!("../../../prompts/program.gbnf")
}

fn triggers(values: &Values<'_>, functions: &Functions<'_>, limits: &Limits) -> IndexSet<String> {
    let methods = match limits.method.as_deref().or(values.method_at_path()) {
        Some(method) => vec![method],
        None => ["GET", "POST"].into_iter().chain(values.methods()).collect(),
    };
    let starts = methods.into_iter().map(|it| format!("on{}('/", capitalized(&it.to_lowercase())));
    let paths = of_kind(values.text, Kind::Path);
    if !paths.is_empty() {
        let at = |start: String| paths.iter().map(move |path| format!("{start}{path}', "));
        return starts.flat_map(at).map(|start| format!("{} handler", literal(&start))).collect();
    }
    let webhooks = starts.map(|start| format!(r#"{} [a-z0-9-]+ "', " handler"#, literal(&start)));
    let services = functions.all().filter(|it| it.is_trigger);
    let services = services.map(|it| format!(r#"{} ", " handler"#, opening(it, values)));
    let has_data = !values.urls.is_empty() || !functions.only_act();
    let schedule =
        if has_data { r#""onSchedule(" handler"# } else { r#""onSchedule(" only-calls"# };
    let others = [schedule, r#""unclear();""#, r#""impossible();""#];
    webhooks.chain(services).chain(others.map(str::to_owned)).collect()
}

fn calls(values: &Values<'_>, functions: &Functions<'_>, limits: &Limits) -> IndexSet<String> {
    // With nothing else to call, a label that stands for nothing leads to a question for the user.
    let urls = values.urls.len().max(usize::from(!functions.are_named && !limits.needs_no_url));
    let mut calls = IndexSet::new();
    for label in (0..urls).map(url_label) {
        for method in request_methods(values, &label) {
            if !limits.barred.contains(&(method.to_owned(), label.clone())) {
                let target = format!(r#"("{label}" | "`${{{label}}}" template-rest)"#);
                calls.insert(format!(
                    r#""{}(" {target} (", " value){{0,2}} ")""#,
                    method.to_lowercase()
                ));
            }
        }
    }
    let services = functions.all().filter(|it| !it.is_trigger);
    calls.extend(services.map(|it| format!(r#"{} ")""#, opening(it, values))));
    calls.extend(functions.has_ai.then(|| r#""ai(" value ")""#.to_owned()));
    calls.extend(calls.is_empty().then(|| "reply".to_owned()));
    calls
}

/// The methods for a URL: those that stand just before it, or else any that stand before no address.
fn request_methods(values: &Values<'_>, label: &str) -> IndexSet<&'static str> {
    let pairs = values.methods_and_addresses();
    let mut spare: Vec<_> = pairs.iter().filter(|it| it.1.is_none()).flat_map(|it| it.0).collect();
    let paths: Vec<_> =
        pairs.iter().filter(|it| it.1.is_some_and(|it| it.starts_with('/'))).collect();
    // The webhook's method may be anywhere, and be taken for that of the first URL.
    let is_sure = paths.iter().any(|it| it.0.is_some());
    spare.retain(|it| *it != "GET");
    let unsaid = if spare.is_empty() { vec!["POST"] } else { spare };
    let mentions: Vec<_> = pairs.iter().filter(|it| it.1 == Some(label)).map(|it| it.0).collect();
    let mut methods: IndexSet<_> = mentions.iter().flatten().copied().collect();
    if mentions.is_empty() || mentions.contains(&None) {
        methods.extend(["GET"].into_iter().chain(unsaid));
    }
    methods.extend((!is_sure && methods.contains("POST")).then_some("GET"));
    methods
}

/// A call up to the end of its named arguments.
fn opening(function: &Function<'_>, values: &Values<'_>) -> String {
    let argument = |name: &&str| match name.ends_with("url") {
        true => format!(r#""{name}: " (value | "URL" [1-9])"#),
        // Alone, a name is a variable, which the request must have.
        false if values.keys().contains(name) => format!(r#""{name}" (": " value)?"#),
        false => format!(r#""{name}: " value"#),
    };
    let arguments: Vec<_> = function.parameters.iter().map(argument).collect();
    let start = literal(&format!("{}({{", function.name));
    format!(r#"{start} gap {} gap "}}""#, arguments.join(r#" "," gap "#))
}

fn literal(text: &str) -> String {
    Value::from(text).to_string()
}
