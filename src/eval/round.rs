//! The results of one model on all goals, and their table.

use crate::llm::Usage;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Round {
    pub model: String,
    /// Such as `all rails`, `without repair` or `with feedback`.
    pub setup: String,
    pub summary: Summary,
    pub goals: Vec<Scored>,
}

/// A stage counts only if those before it were passed. `None` means that it could not be judged.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Scored {
    pub id: String,
    /// The model's answer could be read.
    pub json: bool,
    /// Its plan compiled.
    pub plan: bool,
    pub check: bool,
    /// n8n saved the workflow, and ran its trial copy.
    pub accepted: Option<bool>,
    pub works: Option<bool>,
    /// Whether Flowright itself called the workflow good.
    pub ok: bool,
    /// What stopped it.
    pub why: Option<String>,
    pub usage: Usage,
    /// The time to compose it, without the judging.
    pub seconds: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub goals: usize,
    pub json: usize,
    pub plan: usize,
    pub check: usize,
    pub accepted: Option<usize>,
    pub works: usize,
    /// How many goals `works` is out of.
    pub judged: usize,
    /// Called good, and does not work.
    pub falsely_ok: usize,
    pub median_calls: f64,
    pub median_input_tokens: f64,
    pub median_output_tokens: f64,
    pub median_seconds: f64,
}

impl Round {
    pub fn new(model: String, setup: String, goals: Vec<Scored>) -> Self {
        let count = |test: fn(&Scored) -> bool| goals.iter().filter(|it| test(it)).count();
        let median = |figure: fn(&Scored) -> f64| {
            let mut figures: Vec<_> = goals.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            let at = |index: usize| figures.get(index).copied().unwrap_or_default();
            (at(figures.len().saturating_sub(1) / 2) + at(figures.len() / 2)) / 2.0
        };
        let summary = Summary {
            goals: goals.len(),
            json: count(|it| it.json),
            plan: count(|it| it.plan),
            check: count(|it| it.check),
            accepted: (count(|it| it.accepted.is_some()) > 0)
                .then(|| count(|it| it.accepted == Some(true))),
            works: count(|it| it.works == Some(true)),
            judged: count(|it| it.works.is_some()),
            falsely_ok: count(|it| it.ok && it.works == Some(false)),
            median_calls: median(|it| it.usage.calls as f64),
            median_input_tokens: median(|it| it.usage.input_tokens as f64),
            median_output_tokens: median(|it| it.usage.output_tokens as f64),
            median_seconds: median(|it| it.seconds),
        };
        Self { model, setup, summary, goals }
    }
}

/// A row for each round, in Markdown. Calls, tokens and seconds are medians.
pub fn table(rounds: &[Round]) -> String {
    let head =
        "Model,Setup,Goals,JSON,Plan,Check,Accepted,Works,Falsely ok,Calls,Read,Written,Seconds";
    let row = |Round { model, setup, summary: it, .. }: &Round| {
        let if_judged = |text: String| if it.judged > 0 { text } else { "-".to_owned() };
        let mut cells = vec![model.clone(), setup.clone()];
        cells.extend([it.goals, it.json, it.plan, it.check].map(|count| count.to_string()));
        cells.push(it.accepted.map_or("-".to_owned(), |count| count.to_string()));
        cells.extend(
            [format!("{}/{}", it.works, it.judged), it.falsely_ok.to_string()].map(if_judged),
        );
        let usage = [it.median_calls, it.median_input_tokens, it.median_output_tokens];
        cells.extend(usage.map(|figure| figure.to_string()));
        cells.push(format!("{:.1}", it.median_seconds));
        cells
    };
    let mut rows: Vec<Vec<String>> = vec![head.split(',').map(str::to_owned).collect()];
    rows.extend(rounds.iter().map(row));
    let width =
        |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
