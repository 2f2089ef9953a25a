//! Changing a workflow with a small model: it picks one edit from a list, then fills it in.

use super::forms::Forms;
use super::schema::{by_example, closed};
use crate::catalog::Operation;
use crate::compose::literals::{Kind, of_kind};
use crate::compose::review::{Review, conclude};
use crate::compose::values::Values;
use crate::compose::{Composer, Composition, Phase, Progress, outline};
use crate::llm::{Budget, LlmError};
use crate::plan::{Args, Edit, Remarks};
use crate::workflow::{Workflow, edit};
use serde::Deserialize;
use serde_json::{Value, json};

/// The steps on offer, those most like the request.
const MAX_STEPS: usize = 12;
const MAX_ARGUMENTS_CHARS: usize = 400;

enum Pick<'a> {
    Change(&'a str, &'a str),
    Remove(&'a str),
    Add(&'a str),
    Rename,
    Unclear,
}

impl Composer<'_> {
    pub(in crate::compose) async fn modify_in_stages(
        &self,
        workflow: &Workflow,
        mut review: Review<'_>,
        operations: &[&Operation],
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Composition, LlmError> {
        #[derive(Deserialize)]
        struct Picked {
            change: String,
        }
        progress(Phase::Planning);
        let request = review.request;
        let words = Some(&request.text).into_iter().chain(request.answered.iter().map(|it| &it.1));
        let words = words.map(String::as_str).collect::<Vec<_>>().join("\n");
        let mut steps = outline::by_relevance(workflow, &words);
        steps.truncate(MAX_STEPS);
        let described = |node: &&crate::workflow::Node| {
            let arguments: String =
                outline::arguments(node).chars().take(MAX_ARGUMENTS_CHARS).collect();
            format!("{}: {arguments}\n", node.name)
        };

        let mut picks = Vec::new();
        for node in &steps {
            picks.push((
                format!("change {}", node.name),
                Pick::Change(&node.name, outline::op(node, self.catalog)),
            ));
            picks.push((format!("remove {}", node.name), Pick::Remove(&node.name)));
        }
        let has_url = !of_kind(&words, Kind::Url).is_empty();
        let additions = operations.iter().map(|it| it.id.as_str());
        let additions = additions
            .chain(has_url.then_some("http"))
            .chain(request.in_chat.then_some("chat.send"));
        picks.extend(additions.map(|op| (format!("add {op}"), Pick::Add(op))));
        picks.extend([("rename".into(), Pick::Rename), ("unclear".into(), Pick::Unclear)]);
        let labels: Vec<_> = picks.iter().map(|(label, _)| label).collect();
        let question =
            format!("{}Change: {words}", steps.iter().map(described).collect::<String>());
        let schema = closed([("change", json!({ "enum": labels }))]);
        let prompt = by_example(
            include_str!("../../../prompts/pick_edit.md"),
            pick_examples(),
            &question,
            schema,
        );
        let picked: Picked = self.model.ask_json(&prompt, budget).await?;
        let pick =
            picks.into_iter().find(|(label, _)| *label == picked.change).map(|(_, pick)| pick);

        let known = format!("{words}\n{}", steps.iter().map(described).collect::<String>());
        let values = Values::new(&known);
        let forms = Forms::new(self.catalog, &values);
        let schema_of = |op: &str| forms.schema(op);
        let shown = Values::new(&words).shown;
        let mut fill = async |about: String, schema: Value| {
            let question = format!("{about}Change: {shown}");
            let instructions = include_str!("../../../prompts/fill_edit.md");
            let prompt = by_example(instructions, std::iter::empty(), &question, schema);
            self.model.ask_json(&prompt, budget).await.map(|answer| forms.read(answer))
        };
        let edit = match pick.unwrap_or(Pick::Unclear) {
            Pick::Unclear => {
                return Ok(self.unclear(&mut review, "Which step should change, and how?"));
            }
            Pick::Remove(step) => Edit::Remove { step: step.into() },
            Pick::Change(step, op) => {
                let about =
                    steps.iter().find(|node| node.name == step).map(described).unwrap_or_default();
                Edit::Set {
                    step: step.into(),
                    args: fill(about, one_argument(schema_of(op))).await?,
                }
            }
            Pick::Add(op) => {
                let args = fill(format!("A new step: {op}\n"), schema_of(op)).await?;
                // Beside the last step, it sees the same data and holds nothing up.
                let last = workflow.edges().last().map(|edge| match edge.output {
                    0 => edge.from.to_owned(),
                    output => format!("{}.{output}", edge.from),
                });
                let after =
                    last.or(workflow.nodes.last().map(|it| it.name.clone())).into_iter().collect();
                Edit::Add { name: String::new(), op: op.into(), args, after, before: Vec::new() }
            }
            Pick::Rename => {
                let name = fill(
                    String::new(),
                    closed([("name", json!({ "type": "string", "maxLength": 80 }))]),
                )
                .await?;
                Edit::Rename {
                    step: None,
                    to: name.get("name").and_then(Value::as_str).unwrap_or_default().into(),
                }
            }
        };
        let changed = edit::apply(workflow, vec![edit], self.catalog);
        Ok(conclude(self.assess(&mut review, Remarks::default(), changed, progress).await))
    }
}

/// Any one of a form's arguments. Offered several, a small model rewrites them all.
fn one_argument(form: Value) -> Value {
    let forms = form["anyOf"].as_array().cloned().unwrap_or_else(|| vec![form]);
    let arguments: Args = forms
        .iter()
        .filter_map(|it| it["properties"].as_object())
        .flatten()
        .map(|(name, it)| (name.clone(), it.clone()))
        .collect();
    let each: Vec<_> =
        arguments.iter().map(|(name, it)| closed([(name.as_str(), it.clone())])).collect();
    if each.is_empty() { closed([]) } else { json!({ "anyOf": each }) }
}

fn pick_examples() -> impl Iterator<Item = (String, Value)> {
    let steps =
        "Schedule: {\"at\":\"07:00\"}\nGmail: {\"subject\":\"Plants\"}\nWait: {\"minutes\":2}\n";
    let examples = [
        ("run it in the evening, at 7", "change Schedule"),
        ("tell Slack too", "add slack.message.post"),
        ("no need to pause", "remove Wait"),
        ("call it Greenhouse", "rename"),
        ("the subject should be Watering", "change Gmail"),
    ];
    examples.into_iter().map(move |(asked, change)| {
        (format!("{steps}Change: {asked}"), json!({ "change": change }))
    })
}
