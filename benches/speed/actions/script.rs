//! A conversation with every action in it. It ends as it began, so it can be held again.

use super::BYSTANDER;
use crate::conversation::{Input, Turn};
use crate::sample;
use serde_json::Value;

/// `unowned` is the id that n8n has for `file`.
pub fn round(steps: usize, file: &Value, unowned: &str) -> Vec<Turn> {
    let name = sample::new_name();
    let parts = [
        basics(),
        drafting(&name, steps, file),
        looking(&name),
        changing(&name),
        in_a_team(&name, unowned),
        removing(&name),
    ];
    parts.into_iter().flatten().collect()
}

fn basics() -> Vec<Turn> {
    vec![
        command("/help", "", &["Show who did what"]),
        command("/timezone", "Europe/Berlin", &["keep their times"]),
        command("/language", "en", &["I will answer in English"]),
        command("/web", "", &["link"]),
        command("/reset", "", &["I forgot"]),
    ]
}

fn drafting(name: &str, steps: usize, file: &Value) -> Vec<Turn> {
    let (imported, scheduled) = (file["name"].as_str().unwrap_or_default(), sample::new_name());
    vec![
        Turn::new("Import a file", Input::File(file.to_string()), &[imported]).previewed(),
        command("/cancel", "", &["I dropped"]),
        command("/new", &sample::scheduled_request(&scheduled), &[&scheduled]).previewed(),
        command("/save", "", &["is saved", "Turn on"]),
        command("/run", &scheduled, &["I ran", "succeeded"]),
        Turn::saying("Describe a workflow", sample::request(name, steps), &[name]).previewed(),
        Turn::saying("Change the draft", sample::change("Cheers"), &["Cheers"]).previewed(),
        Turn::saying("/try the draft", "/try id=7, total=120", &["your sample"]).previewed(),
        Turn::saying("/show the draft", "/show", &[name]).previewed(),
        Turn::new("Press Deploy", Input::Press("Deploy"), &[name, "is live"]),
    ]
}

fn looking(name: &str) -> Vec<Turn> {
    vec![
        command("/list", "", &[name]),
        Turn::saying("/list WORD", format!("/list {}", sample::topic(name)), &[name]),
        Turn::saying("Ask for the list", "what do I have running?", &[name]),
        command("/show", name, &[name, "Export"]).drawn(),
        command("/json", name, &["as JSON", "\"connections\""]),
        command("/executions", name, &[name, "Invalid JSON"]),
        command("/try", "", &["I tried a copy", "It passed a trial"]),
        command("/why", name, &["Invalid JSON", "Retry"]),
        command("/retry", name, &["Shall I retry", "No"]),
        Turn::new("Press Retry", Input::Press("Retry"), &["I ran", "succeeded"]),
    ]
}

fn changing(name: &str) -> Vec<Turn> {
    let tried = |words| [words, "It passed a trial", "Cancel"];
    vec![
        command("/fix", name, &tried("Mended")),
        Turn::new("Press Cancel", Input::Press("Cancel"), &["I dropped"]),
        command("/edit", name, &["What should I change"]),
        command("/change", &sample::change("Ahoy"), &tried("Ahoy")),
        Turn::new("Press Apply", Input::Press("Apply"), &["I changed", "Undo"]),
        command("/versions", name, &["Back to 1"]),
        command("/undo", name, &tried("back to version 1")),
        command("/deploy", "", &["is back as it was"]),
        command("/mute", name, &["say nothing more"]),
        command("/unmute", name, &["I will tell you when"]),
        command("/deactivate", name, &[name, "is off"]),
        command("/activate", name, &[name, "is live"]),
    ]
}

fn in_a_team(name: &str, unowned: &str) -> Vec<Turn> {
    // Of no real service, but of the shape that Slack gives its keys.
    let key = ["xoxb", "1234567890", "madeUpForABenchmark"].join("-");
    let with_bystander = |words: &str| format!("{BYSTANDER} {words}");
    vec![
        command("/connect", "Slack", &["how to connect"]),
        Turn::saying("Paste a key", key, &["I connected"]),
        command("/connections", "", &["Slack"]),
        command("/disconnect", "Slack", &["disconnect"]),
        command("/waiting", "", &["wait"]),
        command("/approvals", "", &["Nothing is waiting"]),
        command("/admit", BYSTANDER, &["is admitted"]),
        command("/grant", &format!("Notion {BYSTANDER}"), &["Granted"]),
        command("/grants", "", &[BYSTANDER]),
        command("/revoke", &format!("Notion {BYSTANDER}"), &["Revoked"]),
        command("/share", &with_bystander(name), &["can now look"]),
        command("/shared", "", &[name]),
        command("/unshare", &with_bystander(name), &["can no longer look"]),
        command("/adopt", unowned, &["now belongs"]),
        command("/handover", &with_bystander(unowned), &["Shall I hand", "Yes"]),
        Turn::new("Agree to hand over", Input::Press("Yes"), &["now belongs"]),
        command("/audit", unowned, &["adopt"]),
        command("/dismiss", BYSTANDER, &["no longer admitted"]),
        command("/remove", BYSTANDER, &["Shall I remove", "Remove"]),
        Turn::new("Press Remove", Input::Press("Remove"), &["is removed"]),
    ]
}

fn removing(name: &str) -> Vec<Turn> {
    let delete = || {
        let agreed = Turn::new("Press Delete", Input::Press("Delete"), &["I deleted"]);
        [command("/delete", name, &["Shall I delete", "Delete"]), agreed]
    };
    let erase = [
        command("/erase", name, &["Shall I erase", "Erase"]),
        Turn::new("Press Erase", Input::Press("Erase"), &["I erased"]),
    ];
    let restore = command("/restore", name, &["is back"]);
    delete().into_iter().chain([restore]).chain(delete()).chain(erase).collect()
}

fn command(name: &'static str, argument: &str, expected: &[&str]) -> Turn {
    Turn::saying(name, format!("{name} {argument}").trim_end(), expected)
}
