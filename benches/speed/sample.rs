//! What the users ask for, and what the stand-in model plans for it.

use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};

/// An order form: a webhook, a condition, a request and two answers.
pub const SMALL: usize = 5;
/// Its request is close to the longest that a chat takes.
pub const LARGE: usize = 100;

const TOPICS: [&str; 10] = [
    "Invoice", "Refund", "Signup", "Payroll", "Shipment", "Booking", "Ticket", "Survey",
    "Donation", "Renewal",
];
const SHOP: &str = "https://shop.example/orders";
const FURTHER_STEP: &str = " Then work out a surcharge, for the books, by adding";
const SCHEDULED: &str = "Every 20 minutes";

/// Its first word is shared with a tenth of all names, and the whole with none.
pub fn new_name() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(100_000);
    let number = MADE.fetch_add(1, Ordering::Relaxed);
    format!("{} desk {number}", TOPICS[number % TOPICS.len()])
}

pub fn topic(name: &str) -> &str {
    name.split(' ').next().unwrap_or(name)
}

pub fn request(name: &str, steps: usize) -> String {
    let further: String = (SMALL..steps).map(|step| format!("{FURTHER_STEP} {step}.")).collect();
    format!(
        "When a webhook gets an order with a total over 100, post its id and total to {SHOP} and \
         thank the caller. Else answer 422.{further} Call it \"{name}\"."
    )
}

pub fn scheduled_request(name: &str) -> String {
    format!("{SCHEDULED}, fetch {SHOP} for me. Call it \"{name}\".")
}

pub fn change(answer: &str) -> String {
    format!("make it answer with \"{answer}\"")
}

pub fn plan(request: &str) -> Value {
    let name = last_quoted(request);
    if request.contains(SCHEDULED) {
        return json!({ "name": name, "steps": [
            { "op": "schedule", "args": { "every": "20 minutes" } },
            { "op": "http", "args": { "url": SHOP } },
        ] });
    }
    let order = json!({ "id": "{{id}}", "total": "{{total}}" });
    let mut steps = vec![
        json!({ "op": "webhook", "args": { "method": "POST" } }),
        json!({ "name": "Big", "op": "if", "args": { "when": "total > 100" } }),
        json!({ "op": "respond", "args": { "status": 422 }, "after": "Big.false" }),
        json!({ "op": "http", "args": { "method": "POST", "url": SHOP, "json": order }, "after": "Big.true" }),
        json!({ "name": "Thank", "op": "respond", "args": { "text": format!("Thanks from {name}") } }),
    ];
    let surcharge =
        |n| json!({ "op": "set", "args": { "surcharge": format!("{{{{total + {n}}}}}") } });
    steps.extend((SMALL..).take(request.matches(FURTHER_STEP).count()).map(surcharge));
    json!({ "name": name, "steps": steps })
}

pub fn edits(answer: &str) -> Value {
    json!([{ "do": "set", "step": "Thank", "args": { "text": answer } }])
}

pub fn last_quoted(text: &str) -> &str {
    text.rsplit('"').nth(1).unwrap_or_default()
}
