//! Loopback HTTP services.

use axum::Router;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// Serves a router on a free port until it is dropped.
pub struct Server {
    pub url: String,
    task: JoinHandle<()>,
}

/// A service that keeps every request.
pub struct Recorder {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _server: Server,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: Method,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Server {
    pub async fn start(router: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self { url, task: tokio::spawn(async { axum::serve(listener, router).await.unwrap() }) }
    }

    /// An address at which nothing listens. Its port is below those that a server here may be given.
    pub fn stopped_url() -> String {
        static NEXT: LazyLock<AtomicU16> =
            LazyLock::new(|| AtomicU16::new(20_000 + (std::process::id() % 100) as u16 * 100));
        let bind = || std::net::TcpListener::bind(("127.0.0.1", NEXT.fetch_add(1, Relaxed)));
        let listener = std::iter::repeat_with(bind).take(100).find_map(Result::ok).unwrap();
        format!("http://{}", listener.local_addr().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Recorder {
    /// Answers everything with `{"ok": true}`.
    pub async fn start() -> Self {
        Self::answering(|_| async { axum::Json(json!({ "ok": true })).into_response() }).await
    }

    pub async fn answering<F>(answer: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, answer) = (Arc::clone(&requests), Arc::new(answer));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let request = Request { method, path: uri.to_string(), headers, body };
            seen.lock().unwrap().push(request.clone());
            answer(request)
        };
        let server = Server::start(Router::new().fallback(handler)).await;
        Self { url: server.url.clone(), requests, _server: server }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Waits until there have been at least `count`.
    pub async fn wait_for(&self, count: usize) -> Vec<Request> {
        let enough = async || Some(self.requests()).filter(|requests| requests.len() >= count);
        super::eventually(&format!("{count} requests"), enough).await
    }
}

impl Request {
    /// Passes it on to a real server.
    pub async fn forward_to(mut self, server: &str) -> Response {
        self.headers.remove("host");
        let request = super::http().request(self.method, format!("{server}{}", self.path));
        let reply = request.headers(self.headers).body(self.body).send().await.unwrap();
        (reply.status(), reply.headers().clone(), reply.bytes().await.unwrap()).into_response()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}
