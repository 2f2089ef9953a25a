//! Turns a program's statements into steps. What follows a decision is repeated in each branch, so
//! that every step knows what each variable holds.

use super::flow::{ADVICE, UNKNOWN, changed_by, folds, followed};
use super::functions::{Function, Functions, capitalized};
use super::names::{Meaning, Names, is_path};
use super::statement::{EVENT, Program, Shape, Statement, Term};
use crate::compose::values::{METHODS, Values, is_a_status};
use crate::plan::{Args, MAX_STEPS, Plan, Step};
use crate::workflow::compile::text_of;
use serde_json::{Value, json};

type Done<T = ()> = Result<T, String>;

struct Translator<'a> {
    values: &'a Values<'a>,
    functions: &'a Functions<'a>,
    steps: Vec<Step>,
}

/// A place in the workflow that is being written.
#[derive(Clone)]
struct Place<'a> {
    /// The outputs that the next step follows.
    after: Vec<String>,
    names: Names<'a>,
    has_answered: bool,
    in_loop: bool,
    /// Whether a fetch may have left many items where the program has one value.
    may_repeat: bool,
}

pub fn translate(program: &Program, values: &Values<'_>, functions: &Functions<'_>) -> Done<Plan> {
    let mut translator = Translator { values, functions, steps: Vec::new() };
    let names = Names::new(values);
    let mut place =
        Place { after: Vec::new(), names, has_answered: false, in_loop: false, may_repeat: false };
    let body = translator.trigger(program, &mut place)?;
    translator.block(&body, place)?;
    let words: Vec<_> = program.name.split(' ').filter(|word| !word.contains("URL")).collect();
    let name = Some(words.join(" ")).filter(|it| !it.is_empty()).unwrap_or("Workflow".into());
    Ok(Plan { name, steps: translator.steps, ..Plan::default() })
}

impl<'a> Translator<'a> {
    /// Adds the trigger, and gives the statements that follow those that name its fields.
    fn trigger<'p>(
        &mut self,
        program: &'p Program,
        place: &mut Place<'a>,
    ) -> Done<Vec<&'p Statement>> {
        let method = program.trigger.trim_start_matches("on").to_uppercase();
        let (op, label, args) = match self.functions.named(&program.trigger) {
            Some(function) => {
                (function.op, "Trigger", arguments_of(function, &program.arguments, &place.names)?)
            }
            None if program.trigger == "onSchedule" => ("schedule", "Schedule", json!({})),
            None if METHODS.contains(&&*method) => {
                let path = program.arguments.first().map(|it| place.names.value(it)).transpose()?;
                ("webhook", "Webhook", json!({ "method": method, "path": path }))
            }
            None => return Err(format!("there is no `{}`", program.trigger)),
        };
        let step = self.add(op, label, args, place)?;
        place.names.bind(EVENT, Meaning::Item(step.clone()));
        let mut fields = Vec::new();
        let mut body = Vec::new();
        for statement in &program.body {
            match statement {
                Statement::Let { name, term }
                    if let Some(field) =
                        term.code.strip_prefix(&format!("{EVENT}.")).filter(|it| is_path(it)) =>
                {
                    // The compiler finds a bare name among a service's nested fields, or in a body.
                    let is_exact =
                        op == "webhook" && !matches!(field, "body" | "query" | "headers");
                    let nested = self.values.nested_fields();
                    let is_root = nested.iter().any(|it| it.split('.').next() == Some(field));
                    let whole = nested.into_iter().find(|it| it.rsplit('.').next() == Some(field));
                    let field = whole.filter(|_| is_exact && !is_root).unwrap_or(field);
                    let code = if is_exact { format!("{step}.{field}") } else { field.into() };
                    place.names.bind(name, Meaning::computed(code.clone()));
                    fields.push((name, code));
                }
                other => body.push(other),
            }
        }
        if fields.len() > 1 {
            fields.retain(|(name, _)| program.unused_fields().any(|it| it == *name));
        }
        if let [(_, code)] = &fields[..] {
            place.names.spare = Some(code.clone());
        }
        Ok(body)
    }

    fn block(&mut self, statements: &[&Statement], mut place: Place<'a>) -> Done {
        for (at, statement) in statements.iter().enumerate() {
            let rest = &statements[at + 1..];
            match statement {
                Statement::Stop => break,
                Statement::Let { name, term } | Statement::Assign { name, term } => {
                    place.names.declare(name, term)?;
                }
                Statement::Call { result, function, arguments } => {
                    let meaning = self.call(function, arguments, &mut place)?;
                    meaning.into_iter().for_each(|it| place.names.bind(result, it));
                }
                Statement::If { test, then, otherwise } => {
                    let when = place.names.strict().code(test)?;
                    let check = self.add("if", "Check", json!({ "when": when }), &mut place)?;
                    self.block(&followed(then, rest), place.clone())?;
                    place.after = vec![format!("{check}.false")];
                    return self.block(&followed(otherwise, rest), place);
                }
                Statement::Try { body, rescue } => {
                    let first = self.steps.len();
                    self.block(&followed(body, rest), place.clone())?;
                    let risky = self.steps[first..]
                        .iter()
                        .filter(|it| it.op == "http" || it.op.contains('.'));
                    let may_fail = |it: &Statement| matches!(it, Statement::Call { function, .. } if function != "reply");
                    let count = body.iter().map(|it| it.count(&may_fail)).sum();
                    place.after =
                        risky.take(count).map(|it| format!("{}.error", it.name)).collect();
                    return if place.after.is_empty() {
                        Ok(())
                    } else {
                        self.block(&followed(rescue, rest), place)
                    };
                }
                Statement::Each { element, list, body } => {
                    self.each(element, list, body, &mut place)?
                }
            }
        }
        Ok(())
    }

    /// The body is a branch of its own, so that what follows runs once, even after no rounds.
    fn each(
        &mut self,
        element: &str,
        list: &str,
        body: &[Statement],
        place: &mut Place<'a>,
    ) -> Done {
        let names = place.names.strict();
        let (variable, field) = list.split_once('.').unwrap_or((list, list));
        let entries = match names.meaning(variable) {
            Some(Meaning::Reply(step)) if is_path(list) && !field.contains('.') => {
                names.list(step, field)
            }
            _ => names.code(list)?,
        };
        let body: Vec<_> = body.iter().collect();
        if body.iter().any(|it| it.calls(&|_| true)) {
            let mut inside = place.clone();
            let step = match &place.after[..] {
                [last] if entries == format!("all({})", last) => last.clone(),
                [last] if is_path(&entries) && last == "Webhook" => {
                    self.add("split", "Each", json!({ "list": entries }), &mut inside)?
                }
                _ => {
                    self.add(
                        "set",
                        "List",
                        json!({ "entries": format!("{{{{{entries}}}}}") }),
                        &mut inside,
                    )?;
                    self.add("split", "Each", json!({ "list": "entries" }), &mut inside)?
                }
            };
            inside.in_loop = true;
            inside.names.bind(element, Meaning::Item(step));
            for name in changed_by(&body, &names) {
                inside.names.bind(name, Meaning::Item(UNKNOWN.into()));
            }
            self.block(&body, inside)?;
            if json!(self.steps).to_string().contains(UNKNOWN) {
                return Err(ADVICE.into());
            }
        }
        for (name, code) in folds(element, &entries, &body, &names)? {
            place.names.bind(name, Meaning::computed(code));
        }
        Ok(())
    }

    fn call(
        &mut self,
        function: &str,
        arguments: &[Term],
        place: &mut Place<'a>,
    ) -> Done<Option<Meaning>> {
        let names = place.names.strict();
        let values = || arguments.iter().map(|it| names.value(it)).collect::<Done<Vec<_>>>();
        let method = function.to_uppercase();
        if let Some(function) = self.functions.named(function) {
            let args = arguments_of(function, arguments, &place.names)?;
            let step = self.add(function.op, &capitalized(&function.name), args, place)?;
            place.may_repeat |= function.parameters == ["url"];
            return Ok(Some(Meaning::Reply(step)));
        }
        match function {
            "reply" if place.has_answered => Ok(None),
            // Nobody waits for an answer, so it goes to the chat, if there is one.
            "reply" if self.steps[0].op != "webhook" => match self.functions.named("tellMe") {
                Some(_) => self.call("tellMe", &arguments[..arguments.len().min(1)], place),
                None => Ok(None),
            },
            "reply" => {
                place.has_answered = true;
                self.add("respond", "Reply", response(values()?, self.values), place).map(|_| None)
            }
            "ai" => {
                let step =
                    self.add("agent", "Agent", json!({ "prompt": values()?.first() }), place)?;
                let model = self
                    .functions
                    .sub_nodes
                    .iter()
                    .all(|it| !it.starts_with("lmChat"))
                    .then_some("lmChatOpenAi");
                let sub_nodes = self.functions.sub_nodes.iter().copied().chain(model);
                self.steps.extend(sub_nodes.map(|op| Step { op: op.into(), ..Step::default() }));
                Ok(Some(Meaning::computed(format!("{step}.output"))))
            }
            _ if METHODS.contains(&&*method) => self.request(&method, arguments, place),
            _ => Err(format!("there is no `{function}`")),
        }
    }

    fn request(
        &mut self,
        method: &str,
        arguments: &[Term],
        place: &mut Place<'a>,
    ) -> Done<Option<Meaning>> {
        let names = place.names.strict();
        let (target, rest) = arguments.split_first().ok_or("give each call its URL")?;
        let Some(url) = self.url(target, &names)? else { return Ok(None) };
        let mut args = json!({ "method": method, "url": url });
        let headers = self.values.headers();
        let is_header = |key: &str| headers.iter().any(|it| it.eq_ignore_ascii_case(key));
        for term in rest {
            // `{ body }` is how other HTTP clients take the body.
            let term = match &term.shape {
                Shape::Object(fields)
                    if let [(key, only)] = &fields[..]
                        && key == "body"
                        && only.code == *key =>
                {
                    only
                }
                _ => term,
            };
            let mut value = names.value(term)?;
            if let Some(fields) = value.as_object_mut().filter(|it| !it.is_empty()) {
                // A small model often puts headers among the fields.
                let given = fields.shift_remove("headers").and_then(|it| it.as_object().cloned());
                let stray = fields.clone().into_iter().filter(|(key, _)| is_header(key));
                for (key, header) in given.into_iter().flatten().chain(stray) {
                    fields.shift_remove(&key);
                    args["headers"][key] = header;
                }
                if matches!(method, "GET" | "DELETE") {
                    fields.retain(|key, _| {
                        let forms = [format!("?{key}="), format!("&{key}="), format!("{key}}}}}")];
                        !forms.iter().any(|it| url.contains(it))
                    });
                }
                if fields.is_empty() {
                    continue;
                }
            }
            match value {
                Value::Null => {}
                value if method == "GET" && value.is_object() => args["query"] = value,
                value if method != "GET" && args.get("json").is_none() => args["json"] = value,
                _ => {}
            }
        }
        let step = self.add("http", if method == "GET" { "Fetch" } else { "Send" }, args, place)?;
        place.may_repeat |= method == "GET";
        Ok(Some(Meaning::Reply(step)))
    }

    /// `None` for a call that only copies the examples: beside a service, to a URL that is not there.
    fn url(&self, target: &Term, names: &Names<'_>) -> Done<Option<String>> {
        let mut words = target.code.split(|it: char| !it.is_alphanumeric());
        let labelled = words.find_map(|word| self.values.url(word));
        if let Some(url) = labelled.filter(|url| url.contains("{{")) {
            return Ok(Some(names.filled(&url)));
        }
        if target.code.contains("URL") && self.values.urls.is_empty() {
            return Ok((!self.functions.are_named).then(|| "https://address.invalid".into()));
        }
        let url = text_of(&names.value(target)?);
        let is_made_up = url.starts_with("http") && !target.code.contains("URL");
        let is_unused = |url: &String| {
            self.steps.iter().all(|it| it.args.get("url").is_none_or(|it| it != url))
        };
        let unused = self.values.all_urls().find(is_unused);
        Ok(Some(unused.filter(|_| is_made_up).unwrap_or(url)))
    }

    /// Adds a step, moves the place past it, and gives its name.
    fn add(&mut self, op: &str, label: &str, args: Value, place: &mut Place<'a>) -> Done<String> {
        if self.steps.len() >= MAX_STEPS {
            return Err("use fewer steps".into());
        }
        let mut names =
            [label.to_owned()].into_iter().chain((2..).map(|number| format!("{label}{number}")));
        let name =
            names.find(|name| self.steps.iter().all(|it| it.name != *name)).unwrap_or_default();
        let mut args: Args = args.as_object().cloned().unwrap_or_default();
        if std::mem::take(&mut place.may_repeat) && !place.in_loop {
            args.insert("$once".into(), true.into());
        }
        let after = std::mem::replace(&mut place.after, vec![name.clone()]);
        self.steps.push(Step { name: name.clone(), op: op.into(), args, after });
        Ok(name)
    }
}

fn arguments_of(function: &Function<'_>, arguments: &[Term], names: &Names<'_>) -> Done<Value> {
    match arguments {
        [only] if matches!(only.shape, Shape::Object(_)) => names.value(only),
        _ => {
            let named = function.parameters.iter().zip(arguments);
            named.map(|(name, term)| Ok((*name, names.value(term)?))).collect()
        }
    }
}

/// The arguments of `respond` for a body and a status, in either order.
fn response(mut values: Vec<Value>, given: &Values<'_>) -> Value {
    let is_alone = values.len() == 1;
    let status_in = |value: &Value| {
        let number = text_of(value);
        let may_be_one = !is_alone || number == "200" || is_a_status(&number);
        number.parse::<u16>().ok().filter(|it| may_be_one && (200..600).contains(it))
    };
    let status = values
        .iter()
        .rposition(|it| status_in(it).is_some())
        .and_then(|at| status_in(&values.remove(at)));
    // Beside an error, it may also be among the body's fields, where the request does not have it.
    let status = status.or_else(|| {
        let fields = values.first_mut()?.as_object_mut().filter(|it| it.contains_key("error"))?;
        let is_stray = |(key, value): &(&String, &Value)| {
            let number = text_of(value);
            given.statuses().contains(&&*number)
                && !given.json_values().any(|it| it == (key, &number))
        };
        let key = fields.iter().find(is_stray)?.0.clone();
        status_in(&fields.shift_remove(&key)?)
    });
    let is_data = |text: &str| {
        let code = text
            .strip_prefix("{{")
            .and_then(|it| it.strip_suffix("}}"))
            .filter(|it| !it.contains("}}"));
        code.is_some_and(|code| {
            !code.contains('.')
                || code.starts_with('{')
                || code.ends_with(')')
                    && [".map(", ".filter(", "all("].iter().any(|it| code.contains(it))
                    && !code.contains(".join(")
        })
    };
    match values.into_iter().find(|it| !it.is_null()) {
        Some(Value::String(text)) if !is_data(&text) => json!({ "text": text, "status": status }),
        body => json!({ "json": body, "status": status }),
    }
}
