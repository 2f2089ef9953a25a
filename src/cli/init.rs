//! `flowright init`.

mod answers;
mod prompt;

use super::doctor;
use crate::config::{self, Settings};
use crate::message::{Platform, UserId};
use crate::setup::{self, Finding, platforms};
use crate::{app, redact};
use answers::Answers;
use anyhow::Context;
use prompt::Question;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

const TIME_TO_WRITE: Duration = Duration::from_secs(300);

const N8N: &[Question] = &[
    Question::new("n8n.base_url", "n8n's address").or("http://localhost:5678"),
    Question::new("n8n.api_key", "An API key, from n8n's Settings > n8n API").secret(),
];

const OPENAI_MODEL: Question = Question::new("openai.model", "Model").optional();

/// Each with its name in the menu and in the settings.
const PROVIDERS: &[(&str, &str, &[Question])] = &[
    ("OpenAI", "openai", &[Question::new("openai.api_key", "API key").secret(), OPENAI_MODEL]),
    (
        "Anthropic",
        "anthropic",
        &[
            Question::new("anthropic.api_key", "API key").secret(),
            Question::new("anthropic.model", "Model").optional(),
        ],
    ),
    (
        "Ollama",
        "ollama",
        &[
            Question::new("ollama.host", "Ollama's address").or("http://127.0.0.1:11434"),
            Question::new("ollama.model", "Model, as `ollama list` names it"),
        ],
    ),
    (
        "Cloudflare Workers AI",
        "cloudflare",
        &[
            Question::new("cloudflare.account_id", "Account id"),
            Question::new("cloudflare.api_key", "API token").secret(),
            Question::new("cloudflare.model", "Model").optional(),
        ],
    ),
    (
        "Another OpenAI-compatible server",
        "openai",
        &[
            Question::new("openai.base_url", "Its address, usually ending in /v1"),
            Question::new("openai.api_key", "API key").secret().optional(),
            OPENAI_MODEL,
        ],
    ),
];

const BOTS: [(Platform, Question); 2] = [
    (
        Platform::Telegram,
        Question::new("telegram.token", "The token that @BotFather answers to /newbot").secret(),
    ),
    (
        Platform::Discord,
        Question::new(
            "discord.token",
            "The token, from https://discord.com/developers/applications > New Application > Bot",
        )
        .secret(),
    ),
];

const REACH: &[Question] = &[
    Question::new("listen", "The address to listen on").or("0.0.0.0:8787"),
    Question::new("public_url", "The address at which n8n reaches that"),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright init
  flowright init --config /etc/flowright/flowright.toml")]
pub struct Args {}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let path = config::file(config).context("name the file to write with --config")?;
        let replaces = path.exists();
        let question = format!("{} exists. Start afresh, and keep a copy of it?", path.display());
        if replaces && !prompt::agrees(&question, false)? {
            println!("Nothing was changed. `flowright doctor` checks those settings.");
            return Ok(ExitCode::FAILURE);
        }
        // A folder that cannot be written to should not cost anyone their answers.
        let file = answers::file_beside(&path)?;
        let mut answers = Answers::default();
        let has_bot = app::run(interview(&mut answers))?;
        if replaces {
            let copy =
                path.with_extension(chrono::Local::now().format("%F-%H%M%S.toml").to_string());
            std::fs::rename(&path, &copy).context("cannot move the old settings aside")?;
            println!(
                "\nThe old settings are in {}. Copy over what you still need,",
                copy.display()
            );
            println!("above all any data_dir, secret_key, database_url and redis_url.");
        }
        answers.save(file, &path)?;
        println!("\nWrote {}, which only you can read.", path.display());
        for variable in answers.overridden_by() {
            println!(
                "{variable} is set in this shell, and overrides your answer until you unset it."
            );
        }
        let option = config.map(|path| format!(" --config {}", path.display())).unwrap_or_default();
        println!("Next: flowright {}{option}", if has_bot { "serve" } else { "chat" });
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns whether a bot was set up.
async fn interview(answers: &mut Answers) -> anyhow::Result<bool> {
    println!("Each answer is tested as you give it. Enter takes what is in [brackets].\n");
    let has_n8n = settle(answers, N8N, setup::check_n8n).await?;

    println!();
    let chosen = prompt::choose("Which model provider?", PROVIDERS.iter().map(|it| it.0))?;
    let (_, provider, questions) = PROVIDERS[chosen];
    answers.set("model.provider", provider);
    settle(answers, questions, setup::check_model).await?;

    let (mut has_bot, mut admins) = (false, Vec::new());
    for (platform, token) in BOTS {
        println!();
        if prompt::agrees(&format!("Set up a {} bot?", platforms::title(platform)), true)? {
            has_bot = true;
            let check = async |settings: &Settings| platforms::check(platform, settings).await;
            if settle(answers, &[token], check).await? {
                admins
                    .extend(admin(platform, &answers.settings()?).await?.map(|id| id.to_string()));
            }
        }
    }
    answers.set("access.admins", &admins.join(","));

    if has_bot && has_n8n {
        println!("\nReminders need n8n to reach Flowright.");
        let findings = setup::check_round_trip(&answers.settings()?).await;
        doctor::print(&findings);
        if !setup::all_passed(&findings) && prompt::agrees("Give another address?", true)? {
            settle(answers, REACH, setup::check_round_trip).await?;
        }
    }
    Ok(has_bot)
}

/// Asks until the answers pass their check, or the user wants to keep them as they are. Returns
/// whether they passed.
async fn settle(
    answers: &mut Answers,
    questions: &[Question],
    check: impl AsyncFn(&Settings) -> Vec<Finding>,
) -> anyhow::Result<bool> {
    loop {
        for question in questions {
            let answer = question.ask(answers.known(question.key))?;
            answers.set(question.key, &answer);
        }
        let settings = match answers.settings() {
            Ok(settings) => settings,
            Err(error) => {
                doctor::print(&[Finding::failed("Settings", error)]);
                continue;
            }
        };
        settings.secrets().for_each(|secret| redact::register(secret.expose()));
        let findings = check(&settings).await;
        doctor::print(&findings);
        let passed = setup::all_passed(&findings);
        if passed || !prompt::agrees("Try again? Otherwise your answers are kept.", true)? {
            return Ok(passed);
        }
    }
}

/// Anyone can write to a bot, so the admin's message is told from the others by a code.
async fn admin(platform: Platform, settings: &Settings) -> anyhow::Result<Option<UserId>> {
    loop {
        let typed = prompt::line("Your id there, `none`, or Enter to find it from a message: ")?;
        let found = match typed.as_str() {
            "none" => return Ok(None),
            "" => {
                let code = &uuid::Uuid::new_v4().simple().to_string()[..8];
                println!("Open the link above, and send the bot this in a private chat: {code}");
                let waiting = platforms::sender_of(code, platform, settings);
                let late = || Err("no message with that code came".to_owned());
                tokio::time::timeout(TIME_TO_WRITE, waiting).await.unwrap_or_else(|_| late())
            }
            id => format!("{platform}:{}", id.trim_start_matches(&format!("{platform}:"))).parse(),
        };
        match found {
            Ok(admin) => {
                doctor::print(&[Finding::ok("Admin", admin)]);
                return Ok(Some(admin));
            }
            Err(cause) => doctor::print(&[Finding::failed("Admin", cause)]),
        }
    }
}
