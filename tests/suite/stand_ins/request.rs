//! A call from the bot, whether it came as JSON or as a form with files.

use super::screen::File;
use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub authorization: Option<String>,
    pub body: Value,
    pub files: Vec<File>,
}

impl Call {
    pub async fn read(request: Request) -> Self {
        let headers = request.headers().clone();
        let header = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let is_form = header("content-type").is_some_and(|kind| kind.starts_with("multipart/"));
        let mut call = Self {
            method: request.method().as_str().to_lowercase(),
            path: request.uri().path().to_owned(),
            authorization: header("authorization"),
            body: json!({}),
            files: Vec::new(),
        };
        if is_form {
            // A bot that is killed leaves its form unfinished.
            drop(call.read_form(Multipart::from_request(request, &()).await.unwrap()).await);
        } else if let Ok(bytes) = axum::body::to_bytes(request.into_body(), usize::MAX).await {
            call.body = serde_json::from_slice(&bytes).unwrap_or_default();
        }
        call
    }

    async fn read_form(&mut self, mut form: Multipart) -> Result<(), MultipartError> {
        while let Some(field) = form.next_field().await? {
            let key = field.name().unwrap().to_owned();
            if let Some(name) = field.file_name().map(str::to_owned) {
                self.files.push(File { name, content: field.bytes().await?.into() });
                continue;
            }
            let text = field.text().await?;
            let value = serde_json::from_str(&text).unwrap_or(Value::String(text));
            if key == "payload_json" { self.body = value } else { self.body[key] = value }
        }
        Ok(())
    }
}

/// The items of a JSON array; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn ensure(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}
