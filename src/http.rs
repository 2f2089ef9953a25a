//! What the HTTP clients share.

use std::error::Error;
use std::time::Duration;

/// A client that follows no redirect, since its requests carry keys in headers.
pub fn client() -> reqwest::Result<reqwest::Client> {
    install_tls();
    reqwest::Client::builder()
        .user_agent(concat!("flowright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        // n8n closes a connection after five idle seconds, and a call that meets the close fails.
        .pool_idle_timeout(Duration::from_secs(3))
        .redirect(reqwest::redirect::Policy::none())
        .build()
}

/// Must run before any TLS client is built. A second call does nothing.
#[allow(deprecated, reason = "the other provider is aws-lc, which we keep out of the build")]
pub fn install_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The server and the root of the trouble, such as `127.0.0.1:5678: Connection refused`.
pub fn cause(error: &reqwest::Error) -> String {
    let root = root_cause(error);
    match error.url() {
        Some(url) => format!("{}: {root}", url.authority()),
        None => root,
    }
}

/// The last error in a chain, scrubbed. Those above it tend to quote the address.
pub fn root_cause(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    crate::redact::excerpt(&chain.last().unwrap_or(error).to_string())
}
