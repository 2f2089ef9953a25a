//! The page's files, which are the same for everyone and hold no data.

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/base.css", STYLE, include_str!("page/base.css")),
    ("/views.css", STYLE, include_str!("page/views.css")),
    ("/api.js", SCRIPT, include_str!("page/api.js")),
    ("/composer.js", SCRIPT, include_str!("page/composer.js")),
    ("/conversation.js", SCRIPT, include_str!("page/conversation.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/nodes.js", SCRIPT, include_str!("page/nodes.js")),
    ("/reply.js", SCRIPT, include_str!("page/reply.js")),
    ("/workflows.js", SCRIPT, include_str!("page/workflows.js")),
];

/// Trusted types, with no policy to make any, leave no way to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub fn routes() -> Router {
    FILES.iter().fold(Router::new(), |routes, &(path, kind, content)| {
        routes.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], content) }))
    })
}

pub async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With `no-referrer`, some browsers call the page's own origin `null`.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
