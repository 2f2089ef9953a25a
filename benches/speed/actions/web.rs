//! The calls that the web page makes.

use super::timed;
use crate::conversation::{Interface, Part};
use crate::installation::client;
use crate::timings::Timings;
use anyhow::{Context, ensure};
use async_trait::async_trait;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

pub const TOKEN: &str = "the-operators-token-for-the-benchmark";

#[derive(Clone)]
pub struct Page {
    client: Client,
    url: String,
    /// The version of the transcript that was last read.
    seen: Value,
}

impl Page {
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        let mut page = Self { client: client()?, url: url.to_owned(), seen: Value::Null };
        page.seen = page.get("conversation", "version").await?["version"].take();
        Ok(page)
    }

    pub async fn browse(&self, timings: &mut Timings) -> anyhow::Result<()> {
        let listed = timed(timings, "Workflows", self.get("workflows", "desk")).await?;
        let latest = format!("workflows/{}", listed[0]["id"].as_str().context("none is listed")?);
        timed(timings, "One workflow", self.get(&latest, "<svg")).await?;
        timed(timings, "Its runs", self.get(&format!("{latest}/runs"), "Invalid JSON")).await?;
        timed(timings, "Nodes", self.get("nodes?query=post+to+slack", "Slack")).await.map(drop)
    }

    async fn get(&self, path: &str, expected: &str) -> anyhow::Result<Value> {
        let answer = self.request(Method::GET, path).send().await?.text().await?;
        ensure!(answer.contains(expected), "{path} gave {answer}");
        Ok(serde_json::from_str(&answer)?)
    }

    async fn post(&self, said: Value) -> anyhow::Result<()> {
        self.request(Method::POST, "conversation").json(&said).send().await?.error_for_status()?;
        Ok(())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/{path}", self.url)).bearer_auth(TOKEN)
    }
}

#[async_trait]
impl Interface for Page {
    async fn say(&mut self, line: &str) -> anyhow::Result<()> {
        self.post(json!({ "text": line })).await
    }

    async fn press(&mut self, button: &str) -> anyhow::Result<()> {
        self.post(json!({ "button": button })).await
    }

    async fn upload(&mut self, file: &str) -> anyhow::Result<()> {
        let request = self.request(Method::POST, "conversation/file?name=a.json");
        request.body(file.to_owned()).send().await?.error_for_status()?;
        Ok(())
    }

    /// Reads on to the end of the turn, since the page takes no message before that.
    async fn receive(&mut self) -> anyhow::Result<Part> {
        let mut part = Part::default();
        loop {
            let update = self.get(&format!("conversation?since={}", self.seen), "version").await?;
            self.seen = update["version"].clone();
            let entries = update["entries"].as_array().into_iter().flatten();
            for reply in entries.filter(|entry| entry["from"] == "bot") {
                let button =
                    |it: &Value| Some((it["label"].as_str()?.into(), it["id"].as_str()?.into()));
                part.buttons
                    .extend(reply["buttons"].as_array().into_iter().flatten().filter_map(button));
                part.text += &reply["text"].to_string();
                part.text += reply["files"][0]["content"].as_str().unwrap_or_default();
                part.has_picture |= reply["diagram"].is_object();
            }
            if update["progress"].is_null() {
                return Ok(part);
            }
        }
    }
}
