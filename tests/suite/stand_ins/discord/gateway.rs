//! The gateway. Unlike Discord's, it keeps events until a bot connects, unless it is told not to.

use super::{APPLICATION, Discord, bot};
use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

/// Members, presences and message content.
const PRIVILEGED_INTENTS: u64 = 1 << 1 | 1 << 8 | 1 << 15;

#[derive(Default)]
pub struct Gateway {
    events: watch::Sender<Events>,
    dropped: Notify,
}

#[derive(Default)]
struct Events {
    waiting: Vec<(&'static str, Value)>,
    last: Option<(&'static str, Value)>,
    are_lost_to_new_sessions: bool,
}

impl Gateway {
    pub fn dispatch(&self, name: &'static str, data: Value) {
        self.events.send_modify(|events| {
            events.last = Some((name, data.clone()));
            events.waiting.push((name, data));
        });
    }

    pub fn repeat_last(&self) {
        self.events.send_modify(|events| events.waiting.extend(events.last.clone()));
    }

    pub fn lose_what_finds_no_bot(&self) {
        self.events.send_modify(|events| events.are_lost_to_new_sessions = true);
    }

    pub fn drop_connection(&self) {
        self.dropped.notify_one();
    }

    pub async fn serve(&self, mut socket: WebSocket) -> Option<()> {
        send(&mut socket, json!({ "op": 10, "d": { "heartbeat_interval": 41_250 } })).await?;
        let mut events = self.events.subscribe();
        let mut sequence = None;
        loop {
            let outgoing = tokio::select! {
                biased;
                () = self.dropped.notified() => return close(socket, 4000).await,
                frame = socket.recv() => {
                    let frame: Value = serde_json::from_str(frame?.ok()?.to_text().ok()?).ok()?;
                    let (data, token) = (&frame["d"], format!("Bot {}", Discord::TOKEN));
                    match frame["op"].as_u64()? {
                        2 | 6 if data["token"] != token => return close(socket, 4004).await,
                        2 if data["intents"].as_u64()? & PRIVILEGED_INTENTS != 0 => return close(socket, 4014).await,
                        2 => {
                            if self.events.borrow().are_lost_to_new_sessions {
                                self.events.send_modify(|events| events.waiting.clear());
                            }
                            vec![("READY", ready())]
                        }
                        6 => {
                            sequence = data["seq"].as_u64();
                            vec![("RESUMED", json!({}))]
                        }
                        _ => {
                            send(&mut socket, json!({ "op": 11 })).await?;
                            continue;
                        }
                    }
                }
                _ = async { events.wait_for(|events| !events.waiting.is_empty()).await.is_ok() }, if sequence.is_some() => {
                    let mut waiting = Vec::new();
                    self.events.send_modify(|events| waiting = std::mem::take(&mut events.waiting));
                    waiting
                }
            };
            for (name, data) in outgoing {
                sequence = Some(sequence.unwrap_or(0) + 1);
                send(&mut socket, json!({ "op": 0, "s": sequence, "t": name, "d": data })).await?;
            }
        }
    }
}

fn ready() -> Value {
    json!({
        "v": 10, "user": bot(), "guilds": [], "session_id": "session", "resume_gateway_url": "",
        "application": { "id": APPLICATION.to_string(), "flags": 0 },
    })
}

async fn send(socket: &mut WebSocket, frame: Value) -> Option<()> {
    socket.send(Message::text(frame.to_string())).await.ok()
}

async fn close(mut socket: WebSocket, code: u16) -> Option<()> {
    socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await.ok()
}
