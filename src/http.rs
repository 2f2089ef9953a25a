//! What the HTTP clients share.

use std::error::Error;
use std::time::Duration;

/// A client that follows no redirect, since its requests carry keys in headers.
pub fn client() -> reqwest::Result<reqwest::Client> {
    install_tls();
    reqwest::Client::builder()
        .user_agent(concat!("flowright/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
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
    let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    let root = crate::redact::excerpt(&chain.last().map(ToString::to_string).unwrap_or_default());
    match error.url() {
        Some(url) => format!("{}: {root}", url.authority()),
        None => root,
    }
}
