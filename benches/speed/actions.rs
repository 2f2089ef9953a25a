//! Every action through every interface, one at a time, on a small and on a large input.

mod command_line;
mod script;
mod terminal;
mod tools;
mod web;

use crate::conversation::Conversation;
use crate::installation::Installation;
use crate::mcp::Mcp;
use crate::sample;
use crate::stand_ins::{Chat, Platform};
use crate::timings::{Timings, print_heading};
use anyhow::ensure;
use std::sync::Arc;
use std::time::Instant;

const ROUNDS: usize = 5;
const USER: u64 = 1;
/// Is given things, and never answers.
const BYSTANDER: &str = "telegram:2";
const MCP_USER: &str = "terminal:1";

#[derive(Clone, Copy)]
struct Size {
    /// Of the workflow that is acted on.
    steps: usize,
    /// How many others each user has.
    others: usize,
}

const SIZES: [Size; 2] =
    [Size { steps: sample::SMALL, others: 1 }, Size { steps: sample::LARGE, others: 480 }];

#[derive(Default)]
struct Results {
    /// Telegram, Discord, the terminal and the web page.
    conversations: [Timings; 4],
    views: Timings,
    tools: Timings,
    commands: Timings,
}

pub async fn time_all() -> anyhow::Result<()> {
    let (small, large) = (time(SIZES[0]).await?, time(SIZES[1]).await?);
    println!("\nMedians in ms, for the small input / the large one");
    let talks: Vec<_> = small.conversations.iter().zip(&large.conversations).collect();
    print_table(&["Action", "Telegram", "Discord", "Terminal", "Web"], &talks);
    print_table(&["The web page's view", "Time"], &[(&small.views, &large.views)]);
    print_table(&["MCP tool", "Time"], &[(&small.tools, &large.tools)]);
    print_table(&["Command, with its start", "Time"], &[(&small.commands, &large.commands)]);
    Ok(())
}

async fn time(size: Size) -> anyhow::Result<Results> {
    let installation = install(size).await?;
    let mut results = Results::default();
    let mut mcp = Mcp::start(&installation, MCP_USER).await?;
    let [on_telegram, on_discord, in_terminal, on_the_web] = &mut results.conversations;

    let daemon = installation.serve().await?;
    let stand_ins = &installation.stand_ins;
    let chat = |platform: Arc<dyn Platform>| Conversation::new(Chat::open(platform, USER));
    let page = web::Page::open(&daemon.url).await?;
    let conversations = [
        (chat(stand_ins.telegram.clone()), on_telegram),
        (chat(stand_ins.discord.clone()), on_discord),
        (Conversation::new(terminal::Terminal::open(&installation)?), in_terminal),
        (Conversation::new(page.clone()), on_the_web),
    ];
    for (mut conversation, timings) in conversations {
        for _ in 0..ROUNDS {
            let name = sample::new_name();
            let file = mcp.compose(&name, size.steps).await?["workflow"].take();
            let unowned = stand_ins.n8n.add(file.clone());
            for turn in script::round(size.steps, &file, &unowned) {
                timed(timings, turn.kind, conversation.take(&turn)).await?;
            }
        }
    }
    for _ in 0..ROUNDS {
        tools::round(&mut mcp, size.steps, &mut results.tools).await?;
        command_line::round(&installation, &mut mcp, size.steps, &mut results.commands).await?;
        page.browse(&mut results.views).await?;
    }
    daemon.stop().map(|()| results)
}

/// The chat users are admins, so that they can take every action.
async fn install(size: Size) -> anyhow::Result<Installation> {
    let mut installation = Installation::new(&[])?;
    let stand_ins = &installation.stand_ins;
    let admins =
        [stand_ins.telegram.name(), stand_ins.discord.name()].map(|it| format!("{it}:{USER}"));
    let credential = stand_ins.n8n.add_credential("notionApi");
    installation.set("FLOWRIGHT_ADMINS", admins.join(","));
    installation.set("FLOWRIGHT_SECRET_KEY", "a key that a backup needs too");
    installation.set("FLOWRIGHT_WEB_ENABLED", "true");
    installation.set("FLOWRIGHT_WEB_TOKEN", web::TOKEN);

    // The operator cannot use MCP, and trials would only slow the stocking.
    installation.configure("[trial]\nenabled = false")?;
    let goals = (0..size.others).map(|_| sample::request(&sample::new_name(), sample::SMALL));
    let stocked = installation.command(&["auto"]).args(goals).output().await?;
    ensure!(stocked.status.success(), "auto gave {stocked:?}");
    for user in admins.iter().map(String::as_str).chain([MCP_USER]) {
        Mcp::start(&installation, user).await?.stock(size.others).await?;
    }
    installation.configure(&format!("[workflows.credentials]\nnotionApi = \"{credential}\""))?;
    Ok(installation)
}

async fn timed<T>(
    timings: &mut Timings,
    kind: &'static str,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let started = Instant::now();
    let result = work.await?;
    timings.add(kind, started.elapsed());
    Ok(result)
}

fn print_table(heading: &[&str], columns: &[(&Timings, &Timings)]) {
    print_heading(heading);
    for kind in columns[0].0.kinds() {
        let cell = |(small, large): &(&Timings, &Timings)| {
            format!("{:.1} / {:.1}", small.of(kind).median(), large.of(kind).median())
        };
        println!("| {kind} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
    }
}
