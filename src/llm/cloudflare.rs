//! Cloudflare Workers AI, directly or through an AI Gateway.
//!
//! It speaks OpenAI's chat completions, but its errors have a shape of their own, and the OpenAI
//! library would lose their status.

use super::provider::send;
use super::{Answer, Call, Failure, Provider, openai};
use crate::config::{BaseUrl, CloudflareSettings, MissingSetting, Secret};

const HOSTED: &str = "https://api.cloudflare.com/client/v4";

pub(super) struct Cloudflare {
    http: reqwest::Client,
    url: String,
    key: Secret,
    gateway: Option<String>,
}

impl Cloudflare {
    pub(super) fn new(
        settings: &CloudflareSettings,
        http: reqwest::Client,
    ) -> Result<Self, MissingSetting> {
        let key = settings.api_key.clone();
        let key = key.ok_or(MissingSetting::new("Cloudflare's API token", "cloudflare.api_key"))?;
        let no_account = MissingSetting::new("the Cloudflare account", "cloudflare.account_id");
        let account = settings.account_id.as_ref().ok_or(no_account)?;
        let base = settings.base_url.as_ref().map_or(HOSTED, BaseUrl::as_str);
        let url = format!("{base}/accounts/{account}/ai/v1/chat/completions");
        Ok(Self { http, url, key, gateway: settings.gateway.clone() })
    }
}

#[async_trait::async_trait]
impl Provider for Cloudflare {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure> {
        let mut body = openai::request(call);
        body["max_tokens"] = call.max_tokens.into();
        let mut request = self.http.post(&self.url).bearer_auth(self.key.expose()).json(&body);
        if let Some(gateway) = &self.gateway {
            // From the gateway's cache, a second try would get the same bad answer.
            request =
                request.header("cf-aig-gateway-id", gateway).header("cf-aig-skip-cache", "true");
        }
        openai::answer(&send(request).await?)
    }
}
