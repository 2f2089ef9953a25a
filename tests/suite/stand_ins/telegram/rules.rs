//! Telegram's limits, and ours: no pings and no link previews.

use super::super::Post;
use super::super::request::{ensure, items, text, units};
use super::super::screen::Button;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<(/?)(b|code|pre|a)(?: (href|class)="([^"<>]*)")?>|(?:[^<>&]|&(?:amp|lt|gt|quot);)+|(?s:.)"#).unwrap()
});
static PING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\W)@\w{2,32}").unwrap());

pub fn post(body: &Value) -> Result<Post, String> {
    ensure(body["parse_mode"] == "HTML", "the stand-in reads only HTML")?;
    ensure(body["link_preview_options"]["is_disabled"] == true, "links would be fetched")?;
    let markup = &body["reply_markup"];
    let keys = items(&markup["inline_keyboard"]).iter().flat_map(items);
    let button = |key: &Value| Button {
        label: text(&key["text"]).to_owned(),
        id: text(&key["callback_data"]).to_owned(),
    };
    let buttons: Vec<_> = keys.map(button).collect();
    ensure(
        buttons.iter().all(|it| (1..=64).contains(&it.id.len()) && !it.label.is_empty()),
        "a button is invalid",
    )?;
    let html = text(&body["text"]);
    let forces_reply = markup["force_reply"] == true;
    let aimed = body["reply_parameters"].is_object() || html.contains("tg://user");
    ensure(
        !forces_reply || markup["selective"] == true && aimed,
        "the reply box is not for one person",
    )?;
    let silent = body["disable_notification"] == true;
    Ok(Post { text: read_html(html)?, buttons, silent, forces_reply, ..Post::default() })
}

fn read_html(html: &str) -> Result<String, String> {
    let unescape = |text: &str| {
        text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
    };
    let mut open: Vec<(&str, &str)> = Vec::new();
    let (mut shown, mut length, mut entities) = (String::new(), 0, 0);
    for token in TOKEN.captures_iter(html) {
        let group = |at| token.get(at).map_or("", |group| group.as_str());
        match (group(1), group(2)) {
            (_, "") => {
                ensure(!matches!(group(0), "<" | ">" | "&"), "the HTML cannot be parsed")?;
                ensure(
                    !open.iter().all(|(tag, _)| *tag == "b") || !PING.is_match(group(0)),
                    "someone is pinged",
                )?;
                let text = unescape(group(0));
                length += units(&text);
                shown += &text;
            }
            ("", tag) => {
                ensure(open.is_empty() || (open[0].0, tag) == ("pre", "code"), "tags are nested")?;
                entities += usize::from(open.is_empty());
                open.push((tag, group(4)));
            }
            (_, tag) => match open.pop().filter(|(opened, _)| *opened == tag) {
                Some(("a", address)) => shown += &format!(" {}", unescape(address)),
                other => drop(other.ok_or("a tag is closed that is not open")?),
            },
        }
    }
    ensure(open.is_empty(), "a tag stays open")?;
    ensure(!shown.trim().is_empty() && length <= 4096, "the text is empty or too long")?;
    ensure(entities <= 100, "formatting past 100 entities is dropped")?;
    Ok(shown)
}

pub fn photo(png: &[u8]) -> Result<(), String> {
    let reader = png::Decoder::new(std::io::Cursor::new(png))
        .read_info()
        .map_err(|error| error.to_string())?;
    let (width, height) = reader.info().size();
    let fits = width + height <= 10_000 && width.max(height) <= 20 * width.min(height);
    ensure(fits && png.len() <= 10_000_000, "the photo is too large or too narrow")
}

pub fn commands(commands: &Value) -> Result<(), String> {
    let name = Regex::new("^[a-z0-9_]{1,32}$").unwrap();
    let is_valid = |it: &Value| {
        name.is_match(text(&it["command"])) && (1..=256).contains(&units(text(&it["description"])))
    };
    ensure(
        items(commands).len() <= 100 && items(commands).iter().all(is_valid),
        "a command is invalid",
    )
}

pub fn webhook_secret(secret: &str) -> Result<(), String> {
    ensure(Regex::new("^[A-Za-z0-9_-]{1,256}$").unwrap().is_match(secret), "the secret is invalid")
}
