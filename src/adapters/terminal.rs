//! The conversation in a terminal, or from piped lines.

mod screen;

use crate::agent::Runtime;
use crate::message::{Attachment, Button, Content, UserId};
use crate::sign_in::Visitor;
use anyhow::Context;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use screen::Screen;
use std::io::IsTerminal;
use std::path::Path;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

const GREETING: &str = "Tell me what to automate. /help shows what I can do, /import FILE opens a \
                        workflow file, and /quit or Ctrl-D ends the chat.\n";

/// Each line is answered before the next is read, so a script's "yes" is to the preview above it.
pub async fn run(runtime: &Runtime) -> anyhow::Result<()> {
    let interactive = std::io::stdin().is_terminal();
    let screen = Screen::new(interactive);
    let mut editor = interactive.then(DefaultEditor::new).transpose()?;
    let operator = Visitor::new(UserId::OPERATOR);
    if interactive {
        screen.note(GREETING)?;
    }
    while let Some(line) = block_in_place(|| read_line(editor.as_mut()))? {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        screen.echo(line)?;
        let content = match Content::from_line(line) {
            Content::Command { name, .. } if name == "quit" || name == "exit" => break,
            Content::Command { name, argument } if name == "import" => file(&argument),
            content => press(line, &screen.buttons()).unwrap_or(content),
        };
        let stop = CancellationToken::new();
        let mut turn = Box::pin(runtime.converse(operator.message(content), &screen, stop.clone()));
        tokio::select! {
            answered = &mut turn => answered?,
            // A script keeps the usual meaning of Ctrl-C.
            _ = async { tokio::signal::ctrl_c().await }, if interactive => {
                stop.cancel();
                turn.await?;
            }
        }
    }
    Ok(())
}

fn read_line(editor: Option<&mut DefaultEditor>) -> anyhow::Result<Option<String>> {
    let Some(editor) = editor else {
        return std::io::stdin().lines().next().transpose().context("cannot read standard input");
    };
    match editor.readline("> ") {
        Ok(line) => {
            editor.add_history_entry(&line)?;
            Ok(Some(line))
        }
        Err(ReadlineError::Eof | ReadlineError::Interrupted) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn press(line: &str, buttons: &[Button]) -> Option<Content> {
    let button = buttons.get(line.parse::<usize>().ok()?.checked_sub(1)?)?;
    Some(Content::Button { id: button.id.clone(), text: None })
}

/// A file that cannot be read is reported when it is opened.
fn file(path: &str) -> Content {
    let source = path.trim_matches(['"', '\'']);
    Content::File(Attachment {
        name: Path::new(source).file_name().unwrap_or_default().to_string_lossy().into_owned(),
        bytes: std::fs::metadata(source).map_or(0, |file| file.len()),
        source: source.to_owned(),
    })
}
