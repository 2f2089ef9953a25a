//! The form's HTML. It has no script, and loads nothing.

use crate::credentials::{Entries, Field, Form, HOSTS_ENTRY, Input, Invitation};
use crate::escape::html;

const STYLE: &str = "
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 30rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem }
label { display: block; margin: 1rem 0; font-weight: 600 }
small { font-weight: 400; opacity: .75 }
input, select, textarea, button { box-sizing: border-box; width: 100%; padding: .6rem; font: inherit; font-weight: 400 }
button { margin-top: .5rem; border: 0; border-radius: .4rem; background: #2457d6; color: white; font-weight: 600 }
[role=alert] { padding: .6rem; border-left: .3rem solid #d63a24; background: #d63a2422 }";

pub fn notice(title: &str, words: &str) -> String {
    document(title, &format!("<p>{}</p>", html(words)))
}

/// What was typed comes back, but for the secrets.
pub fn form(
    service: &str,
    invitation: &Invitation,
    form: &Form<'_>,
    entries: &Entries,
    mistake: Option<&str>,
) -> String {
    let mut body = format!(
        "<p>What you enter goes to n8n, and only the workflows of {} may use it.</p>",
        invitation.owner
    );
    if !invitation.hosts.is_empty() {
        body +=
            &format!("<p>It will be sent to <b>{}</b>.</p>", html(&invitation.hosts.join(", ")));
    }
    if invitation.renews {
        let which = if invitation.asks_for_hosts { " for the same hosts" } else { "" };
        body += &format!(
            "<p>It replaces what you connected before{which}, also in the workflows that use that.</p>"
        );
    }
    if let Some(mistake) = mistake {
        body += &format!(r#"<p role="alert">{}</p>"#, html(mistake));
    }
    body += r#"<form method="post" autocomplete="off">"#;
    for field in &form.fields {
        let typed = entries.get(&field.name).filter(|_| !field.is_secret);
        let hint = match form.condition(field) {
            Some(condition) => format!("if {condition}"),
            None if field.is_required || !field.default.is_empty() => String::new(),
            None => "if you have one".to_owned(),
        };
        body += &labelled(&field.label, &hint, &control(field, typed.unwrap_or(&field.default)));
    }
    if invitation.asks_for_hosts {
        let value = html(entries.get(HOSTS_ENTRY).map_or("", String::as_str));
        let input = format!(
            r#"<input name="{HOSTS_ENTRY}" value="{value}" placeholder="api.example.com">"#
        );
        body += &labelled("Hosts that it may be sent to", "with commas between them", &input);
    }
    document(&format!("Connect {service}"), &(body + "<button>Connect</button></form>"))
}

fn labelled(label: &str, hint: &str, control: &str) -> String {
    format!("<label>{} <small>{}</small>{control}</label>", html(label), html(hint))
}

fn control(field: &Field<'_>, value: &str) -> String {
    let required = if field.is_required { " required" } else { "" };
    let attributes = format!(r#"name="{}"{required}"#, html(&field.name));
    let input = |kind| format!(r#"<input type="{kind}" {attributes} value="{}">"#, html(value));
    let select = |choices: &[(String, String)]| {
        let option = |(choice, label): &(String, String)| {
            let selected = if choice == value { " selected" } else { "" };
            format!(r#"<option value="{}"{selected}>{}</option>"#, html(choice), html(label))
        };
        format!("<select {attributes}>{}</select>", choices.iter().map(option).collect::<String>())
    };
    match &field.input {
        Input::Line if field.is_secret => input("password"),
        Input::Line => input("text"),
        Input::Number => input("number"),
        Input::Lines => format!(
            r#"<textarea {attributes} rows="5" spellcheck="false">{}</textarea>"#,
            html(value)
        ),
        Input::Switch => select(&[("false".into(), "No".into()), ("true".into(), "Yes".into())]),
        Input::Choice(choices) => select(choices),
    }
}

fn document(title: &str, body: &str) -> String {
    let title = html(title);
    format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="robots" content="noindex">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>
<style>{STYLE}</style><main><h1>{title}</h1>{body}</main></html>"#
    )
}
