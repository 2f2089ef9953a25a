//! Keeps other sites from using a browser to reach the web page or the MCP server.

use crate::config::{BaseUrl, Settings};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use std::net::IpAddr;
use std::sync::Arc;
use url::{Host, Url};

/// The names by which this server is known.
struct Names {
    listening: IpAddr,
    configured: Vec<Url>,
}

/// Refuses requests for another host name, as after DNS rebinding, and those from another origin.
pub fn guarded(routes: Router, settings: &Settings) -> Router {
    let configured = [&settings.public_url, &settings.web.url].into_iter().flatten();
    let configured = configured.filter_map(|url: &BaseUrl| url.as_str().parse().ok()).collect();
    let names = Names { listening: settings.listen.ip(), configured };
    routes.route_layer(from_fn_with_state(Arc::new(names), screen))
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn screen(State(names): State<Arc<Names>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let text = |name| headers.get(name).map(|it| it.to_str().unwrap_or_default());
    let host = text(header::HOST).and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let Some(host) = host.filter(|host| names.include(host)) else {
        let advice = "this is not a name of this server; `public_url` or `web.url` adds one";
        return (StatusCode::FORBIDDEN, advice).into_response();
    };
    let is_own = |origin: &str| {
        let mut own = names.configured.iter().chain([&host]);
        own.any(|url| url.origin().ascii_serialization() == origin)
    };
    if !text(header::ORIGIN).is_none_or(is_own) {
        let advice = "requests from other sites are refused; `web.url` names this one";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    next.run(request).await
}

impl Names {
    fn include(&self, url: &Url) -> bool {
        let is_ours = |ip: IpAddr| {
            ip.is_loopback() || ip == self.listening || self.listening.is_unspecified()
        };
        self.configured.iter().any(|known| known.host() == url.host())
            || match url.host() {
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(ip)) => is_ours(ip.into()),
                Some(Host::Ipv6(ip)) => is_ours(ip.into()),
                None => false,
            }
    }
}
