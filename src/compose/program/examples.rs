//! The worked examples that a small model is shown. It imitates the last ones most, so those are
//! the ones most like the request.

use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::{Values, url_label};
use crate::llm::Turn;
use crate::memory::likeness;
use std::collections::HashSet;
use std::sync::LazyLock;

/// Each costs a slow model a second or more.
const SHOWN_AT_FIRST: usize = 2;
/// How much the words count, beside the outline, which counts 1.
const WORDS_WEIGHT: f32 = 2.0;
const MOST_URLS: usize = 6;

pub struct Example {
    pub question: String,
    pub answer: &'static str,
}

fn library() -> &'static [Example] {
    static LIBRARY: LazyLock<Vec<Example>> =
        LazyLock::new(|| read(include_str!("../../../prompts/program_library.md")).1);
    &LIBRARY
}

/// The examples for one try. Each try gets one more at the end, so that it may go another way,
/// while the server still has the others in its cache.
pub fn nearest(question: &str, tries_before: usize) -> Vec<&'static Example> {
    let questions: Vec<_> = library().iter().map(|it| it.question.clone()).collect();
    let wanted = outline(question);
    let score = |(example, words): (&'static Example, f32)| {
        let outline = outline(&example.question);
        let all = wanted.union(&outline).count().max(1);
        (example, wanted.intersection(&outline).count() as f32 / all as f32 + WORDS_WEIGHT * words)
    };
    let mut scored: Vec<_> =
        library().iter().zip(likeness(question, &questions)).map(score).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored[..SHOWN_AT_FIRST].reverse();
    scored.into_iter().take(SHOWN_AT_FIRST + tries_before).map(|it| it.0).collect()
}

impl Example {
    pub fn turns(&self) -> [Turn; 2] {
        [Turn::User(self.question.clone()), Turn::Assistant(self.answer.into())]
    }
}

/// What a question has in any language: a path or none, methods, URLs, statuses, headers, services.
fn outline(question: &str) -> HashSet<String> {
    let (request, services) = question.split_once("\nUse ").unwrap_or((question, ""));
    let values = Values::new(request);
    let trigger = if of_kind(request, Kind::Path).is_empty() { "no path" } else { "path" };
    let urls = (0..MOST_URLS).map(url_label).filter(|label| request.contains(label)).count();
    let services =
        services.split(')').flat_map(|it| Some(it.split_once('(')?.0.trim_matches([',', ' '])));
    let statuses = (!values.statuses().is_empty()).then_some("status");
    // A header counts twice, since few examples show how to read or send one.
    let headers = ["header", "header again"].into_iter().filter(|_| !values.headers().is_empty());
    let marks = values.methods().into_iter().chain(services).chain(statuses).chain(headers);
    let marks = marks.chain([trigger]);
    // So does the trigger, since it decides the first line.
    marks.map(str::to_owned).chain([format!("{trigger} again"), format!("{urls} URLs")]).collect()
}

/// A file's opening paragraph, and its examples: each a quoted question above its answer.
pub fn read(text: &'static str) -> (&'static str, Vec<Example>) {
    let example = |block: &'static str| {
        let asked: Vec<_> = block.lines().map_while(|line| line.strip_prefix("> ")).collect();
        let answer = block.splitn(asked.len() + 1, '\n').last().unwrap_or_default();
        Example { question: asked.join("\n"), answer }
    };
    let mut blocks = text.trim().split("\n\n");
    (blocks.next().unwrap_or_default(), blocks.map(example).collect())
}

#[cfg(test)]
mod tests {
    use super::{library, nearest};
    use crate::catalog::Catalog;
    use crate::compose::Request;
    use crate::compose::program::{Answer, Functions, read};
    use crate::compose::values::Values;
    use crate::workflow::compile::compile;

    #[test]
    fn every_example_becomes_a_plan_that_compiles() {
        let catalog = Catalog::builtin();
        let problem = |example: &super::Example| {
            let text = example.question.lines().next()?.replace("URL", "http://127.0.0.1:9/u");
            let hits = catalog.recall(&text, 7);
            let operations: Vec<_> = hits.iter().map(|hit| hit.operation).collect();
            let functions = Functions::new(catalog, &operations, &Request::new(&text));
            let problems = match read(example.answer, &Values::new(&text), &functions) {
                Ok(Answer::Plan(mut plan)) => {
                    if plan.steps[0].op == "schedule" {
                        plan.steps[0].args.insert("at".into(), "09:00".into());
                    }
                    compile(plan, catalog).diagnostics
                }
                Ok(_) => return Some(format!("{text}: no plan")),
                Err(problem) => vec![problem],
            };
            problems.iter().find(|it| it.is_error()).map(|it| format!("{text}: {it}"))
        };
        let problems: Vec<_> = library().iter().filter_map(problem).collect();
        assert!(problems.is_empty(), "{problems:#?}");
    }

    #[test]
    fn a_request_in_any_language_gets_examples_with_its_outline() {
        let examples = nearest("毎晩 URL1 に DELETE を送って", 0);
        let best = examples.last().map(|it| it.answer).unwrap_or_default();
        assert!(best.starts_with("onSchedule") && best.contains("delete(URL1"), "{best}");
    }
}
