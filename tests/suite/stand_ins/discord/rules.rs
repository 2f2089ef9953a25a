//! Discord's limits, and ours: no pings and no link previews.

use super::super::Post;
use super::super::request::{Call, ensure, items, text, units};
use super::super::screen::Button;
use regex::Regex;
use serde_json::Value;
use std::collections::HashSet;
use std::sync::LazyLock;

const NO_PREVIEWS: u64 = 1 << 2;
pub const EPHEMERAL: u64 = 1 << 6;
const SILENT: u64 = 1 << 12;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\\(?<escaped>[[:punct:]])",
        r"(?s)```\w*\n(?<block>.*?)\n```",
        r"`` (?<wide>.+?) ``",
        r"`(?<code>[^`]+)`",
        r"\[(?<label>[^\]]+)\]\(<(?<target>[^>]+)>\)",
        r"<(?<address>https?://[^>\s]+)>",
        r"(?<bold>\*\*)",
        r"(?m)(?<stray>[*_~|`<@]|^\s*[#>])",
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

pub fn has_flag(body: &Value, flag: u64) -> bool {
    body["flags"].as_u64().unwrap_or(0) & flag != 0
}

pub fn post(call: &Call) -> Result<Post, String> {
    let body = &call.body;
    let content = text(&body["content"]);
    ensure(!content.trim().is_empty() && units(content) <= 2000, "the text is empty or too long")?;
    let mentions = &body["allowed_mentions"];
    let pings = ["parse", "users", "roles"].iter().any(|kind| !items(&mentions[kind]).is_empty());
    ensure(mentions.is_object() && !pings, "whoever is named would be pinged")?;
    ensure(call.method == "patch" || has_flag(body, NO_PREVIEWS), "links would be fetched")?;
    ensure(text(&body["nonce"]).len() <= 25, "the nonce is too long")?;
    let files = call.files.clone();
    ensure(
        files.len() <= 10 && files.iter().all(|file| file.content.len() <= 10 << 20),
        "the files are too large",
    )?;
    ensure(items(&body["attachments"]).len() == files.len(), "the files are not those announced")?;
    Ok(Post {
        text: read_markdown(content)?,
        buttons: buttons(items(&body["components"]))?,
        files,
        silent: has_flag(body, SILENT),
        ephemeral: has_flag(body, EPHEMERAL),
        ..Post::default()
    })
}

/// Knows only the markup that the bot means to write, so that any other is a mistake.
fn read_markdown(content: &str) -> Result<String, String> {
    let (mut bold, mut stray) = (false, false);
    let shown = MARKUP.replace_all(content, |found: &regex::Captures| {
        bold ^= found.name("bold").is_some();
        stray |= found.name("stray").is_some();
        let kept = ["escaped", "block", "wide", "code", "label", "target", "address"];
        kept.iter()
            .filter_map(|name| Some(found.name(name)?.as_str()))
            .collect::<Vec<_>>()
            .join(" ")
    });
    ensure(!bold && !stray, "markup is broken or unescaped")?;
    Ok(shown.replace('\u{200b}', ""))
}

fn buttons(rows: &[Value]) -> Result<Vec<Button>, String> {
    let fits = |row: &Value| (1..=5).contains(&items(&row["components"]).len());
    ensure(rows.len() <= 5 && rows.iter().all(fits), "there are too many buttons")?;
    let button = |it: &Value| Button {
        label: text(&it["label"]).to_owned(),
        id: text(&it["custom_id"]).to_owned(),
    };
    let buttons: Vec<_> =
        rows.iter().flat_map(|row| items(&row["components"])).map(button).collect();
    let mut ids = HashSet::new();
    let is_valid =
        |it: &Button| (1..=80).contains(&units(&it.label)) && (1..=100).contains(&it.id.len());
    ensure(buttons.iter().all(|it| is_valid(it) && ids.insert(&it.id)), "a button is invalid")?;
    Ok(buttons)
}

pub fn response(response: &Value) -> Result<(), String> {
    let form = &response["data"];
    let labels = [&form["title"], &form["components"][0]["components"][0]["label"]];
    let fits = labels.iter().all(|label| (1..=45).contains(&units(text(label))));
    ensure(response["type"] != 9 || fits, "the form's title or label is too long")
}

pub fn commands(commands: &Value) -> Result<(), String> {
    let name = Regex::new("^[a-z0-9_-]{1,32}$").unwrap();
    let is_valid = |it: &Value| {
        name.is_match(text(&it["name"])) && (1..=100).contains(&units(text(&it["description"])))
    };
    let all = items(commands)
        .iter()
        .flat_map(|command| items(&command["options"]).iter().chain([command]));
    ensure(items(commands).len() <= 100 && all.into_iter().all(is_valid), "a command is invalid")
}
