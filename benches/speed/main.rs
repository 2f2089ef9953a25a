//! Drives the real binary against stand-ins on loopback: `cargo bench --bench speed [PART…]`.
//!
//! A wrong, missing or surplus answer ends the run. docs/speed.md describes each part.
#![allow(clippy::print_stdout)]

mod actions;
mod conversation;
mod installation;
mod load;
mod mcp;
mod sample;
mod stand_ins;
mod timings;

const PARTS: [&str; 5] = ["load", "burst", "endurance", "stored", "actions"];

// One thread, so that the stand-ins take at most one core from the daemon.
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut parts: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    if parts.is_empty() {
        parts.extend(PARTS.map(String::from));
    }
    for part in parts {
        match part.as_str() {
            "load" => load::at_a_steady_rate().await?,
            "burst" => load::in_a_burst().await?,
            "endurance" => load::flat_out().await?,
            "stored" => load::with_many_stored().await?,
            "actions" => actions::time_all().await?,
            _ => anyhow::bail!("there is no part `{part}`; choose among {}", PARTS.join(", ")),
        }
    }
    Ok(())
}
