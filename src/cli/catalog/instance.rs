//! Fetches the node lists of a running n8n. Only its editor's API has them, and that takes a login.

use crate::catalog::import::Import;
use anyhow::{Context, bail};
use reqwest::header::{COOKIE, SET_COOKIE};
use reqwest::{Client, Response, StatusCode};
use serde_json::{Value, json};
use std::time::Duration;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(120);

/// n8n's own list is under 20 MB.
const MAX_BYTES: usize = 200 << 20;

/// Returns n8n's version, if it tells.
pub fn fetch(
    url: &Url,
    email: &str,
    mfa_code: Option<&str>,
    import: &mut Import,
) -> anyhow::Result<Option<String>> {
    let password = std::env::var("N8N_PASSWORD")
        .with_context(|| format!("set N8N_PASSWORD to the n8n password of {email}"))?;
    // n8n 1.x began with `email` and renamed it.
    let mut login = json!({"emailOrLdapLoginId": email, "email": email, "password": password});
    if let Some(code) = mfa_code {
        login["mfaCode"] = code.into();
    }
    tokio::runtime::Runtime::new()?.block_on(async {
        let editor = Editor::sign_in(url, &login).await?;
        let nodes = editor.get("types/nodes.json").await?;
        import.add_nodes(&nodes).context("cannot use the instance's list of nodes")?;
        let credentials = editor.get("types/credentials.json").await?;
        import
            .add_credentials(&credentials)
            .context("cannot use the instance's credential types")?;
        Ok(editor.version().await)
    })
}

struct Editor {
    client: Client,
    base: String,
    cookie: String,
}

impl Editor {
    async fn sign_in(url: &Url, login: &Value) -> anyhow::Result<Self> {
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/api/v1").to_owned();
        let client = crate::http::client()?;
        let answer =
            client.post(format!("{base}/rest/login")).timeout(TIMEOUT).json(login).send().await;
        let answer = answer.with_context(|| format!("cannot reach n8n at {base}"))?;
        match answer.status() {
            StatusCode::OK => {}
            StatusCode::UNAUTHORIZED | StatusCode::BAD_REQUEST => {
                bail!("n8n refused the login: check --email, N8N_PASSWORD and any --mfa-code")
            }
            StatusCode::TOO_MANY_REQUESTS => bail!("n8n has seen too many logins: wait a minute"),
            status => bail!("{base} answered the login with {status}: is it n8n's own address?"),
        }
        let cookies: Vec<_> = (answer.headers().get_all(SET_COOKIE).iter())
            .filter_map(|cookie| cookie.to_str().ok()?.split(';').next())
            .collect();
        Ok(Self { client, base, cookie: cookies.join("; ") })
    }

    async fn get(&self, path: &str) -> anyhow::Result<String> {
        let request = self.client.get(format!("{}/{path}", self.base)).header(COOKIE, &self.cookie);
        let answer = request.timeout(TIMEOUT).send().await.and_then(Response::error_for_status);
        let mut answer = answer.with_context(|| format!("cannot fetch {path}"))?;
        let mut body = Vec::new();
        while let Some(chunk) =
            answer.chunk().await.with_context(|| format!("{path} was cut off"))?
        {
            body.extend(chunk);
            anyhow::ensure!(body.len() <= MAX_BYTES, "{path} is over {} MB", MAX_BYTES >> 20);
        }
        Ok(String::from_utf8(body)?)
    }

    async fn version(&self) -> Option<String> {
        let settings: Value = serde_json::from_str(&self.get("rest/settings").await.ok()?).ok()?;
        settings["data"]["versionCli"].as_str()?.split_whitespace().next().map(str::to_owned)
    }
}
