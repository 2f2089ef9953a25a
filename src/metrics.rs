//! What this process has done, in Prometheus's terms. No label names a user, chat or workflow.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use std::sync::LazyLock;
use std::time::Duration;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type By<M> = Family<[(&'static str, String); 1], M>;

struct Metrics {
    turns: By<Counter>,
    failures: By<Counter>,
    skipped: Counter,
    wait: Histogram,
    turn: Histogram,
    model: Histogram,
    tokens: By<Counter>,
    deploys: By<Counter>,
    queued: By<Gauge>,
    up: By<Gauge>,
    leader: Gauge,
    registry: Registry,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
        registry.register(name, help, metric.clone());
        metric
    }
    // From 5 ms to about five minutes.
    let delays = || Histogram::new(exponential_buckets(0.005, 2.0, 17));
    let mut registry = Registry::with_prefix("flowright");
    let all = &mut registry;
    Metrics {
        turns: add(all, "turns", "Messages handled", By::default()),
        failures: add(all, "turn_failures", "Turns in which a service failed", By::default()),
        skipped: add(all, "skipped_messages", "Messages dropped as a flood", Counter::default()),
        wait: add(all, "turn_wait_seconds", "From a message's arrival to its turn", delays()),
        turn: add(all, "turn_seconds", "From a turn's start to its reply", delays()),
        model: add(all, "model_seconds", "Waiting for one answer of the model", delays()),
        tokens: add(all, "model_tokens", "Tokens that the model read and wrote", By::default()),
        deploys: add(all, "deploys", "Attempts to put a new workflow on n8n", By::default()),
        queued: add(all, "queued_messages", "Messages waiting, for all replicas", By::default()),
        up: add(all, "up", "Whether a part works", By::default()),
        leader: add(all, "leader", "Whether this replica leads", Gauge::default()),
        registry,
    }
});

pub fn turn(platform: impl ToString, waited: Duration, took: Duration) {
    METRICS.turns.get_or_create(&[("platform", platform.to_string())]).inc();
    METRICS.wait.observe(waited.as_secs_f64());
    METRICS.turn.observe(took.as_secs_f64());
}

pub fn turn_failed(service: &str) {
    METRICS.failures.get_or_create(&[("service", service.to_owned())]).inc();
}

pub fn message_skipped() {
    METRICS.skipped.inc();
}

pub fn model_asked(took: Duration, input_tokens: u64, output_tokens: u64) {
    METRICS.model.observe(took.as_secs_f64());
    for (kind, tokens) in [("input", input_tokens), ("output", output_tokens)] {
        METRICS.tokens.get_or_create(&[("kind", kind.to_owned())]).inc_by(tokens);
    }
}

pub fn deploy(succeeded: bool) {
    let result = if succeeded { "ok" } else { "failed" };
    METRICS.deploys.get_or_create(&[("result", result.to_owned())]).inc();
}

pub fn queued(queue: &str, messages: i64) {
    METRICS.queued.get_or_create(&[("queue", queue.to_owned())]).set(messages);
}

pub fn up(part: &str, works: bool) {
    METRICS.up.get_or_create(&[("part", part.to_owned())]).set(works.into());
}

pub fn leads(leads: bool) {
    METRICS.leader.set(leads.into());
}

pub fn text() -> String {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &METRICS.registry)
        .expect("a string takes any write");
    text
}
