//! Prints replies. Progress goes to standard error, and only if that is a terminal.

use crate::message::{
    Attachment, Block, Button, Channel, ChannelError, MAX_FILE_BYTES, Message, Recipient, Reply,
    Span,
};
use crate::redact;
use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::io::AsyncReadExt;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();

pub struct Screen {
    interactive: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    spinner: Option<ProgressBar>,
    buttons: Vec<Button>,
}

impl Screen {
    pub fn new(interactive: bool) -> Self {
        Self { interactive, state: Mutex::default() }
    }

    /// Those of the last reply, which are pressed by typing their number.
    pub fn buttons(&self) -> Vec<Button> {
        self.state().buttons.clone()
    }

    pub fn note(&self, text: &str) -> io::Result<()> {
        writeln!(anstream::stdout(), "{text}")
    }

    /// Makes a piped conversation read like a typed one.
    pub fn echo(&self, line: &str) -> io::Result<()> {
        if self.interactive {
            return Ok(());
        }
        self.note(&format!("> {}", printable(&redact::scrub(line))))
    }

    fn spinner(&self) -> ProgressBar {
        let start = || {
            let spinner = ProgressBar::new_spinner();
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        };
        self.state().spinner.get_or_insert_with(start).clone()
    }

    fn show(&self, reply: &Reply) -> io::Result<()> {
        let mut state = self.state();
        if let Some(spinner) = state.spinner.take() {
            spinner.finish_and_clear();
        }
        // Where an answer is awaited, a number is that answer.
        state.buttons = if reply.expects_answer { Vec::new() } else { reply.buttons.clone() };
        let mut lines: Vec<_> = reply.text.0.iter().map(block).collect();
        lines.extend(reply.files.iter().map(|file| printable(file.content.trim_end())));
        let buttons = state.buttons.iter().zip(1..);
        let buttons = buttons.map(|(it, n)| format!("{DIM}[{n}]{DIM:#} {}", printable(&it.label)));
        lines.extend(buttons.reduce(|row, button| format!("{row}   {button}")));
        self.note(&format!("{}\n", lines.join("\n")))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait::async_trait]
impl Channel for Screen {
    async fn typing(&self, _: &Message) -> Result<(), ChannelError> {
        self.spinner();
        Ok(())
    }

    async fn progress(
        &self,
        _: &Message,
        _: Option<&str>,
        progress: &Reply,
    ) -> Result<String, ChannelError> {
        self.spinner().set_message(printable(&progress.text.to_string()));
        Ok(String::new())
    }

    async fn reply(&self, _: &Message, _: Option<&str>, reply: &Reply) -> Result<(), ChannelError> {
        self.show(reply).map_err(|error| ChannelError::Refused(error.to_string()))
    }

    async fn send(&self, _: &Recipient, reply: &Reply) -> Result<(), ChannelError> {
        self.show(reply).map_err(|error| ChannelError::Refused(error.to_string()))
    }

    async fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, ChannelError> {
        let mut bytes = Vec::new();
        let reading = async {
            let file = tokio::fs::File::open(&attachment.source).await?;
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).await
        };
        let failed = |error| ChannelError::Refused(format!("{}: {error}", attachment.source));
        reading.await.map_err(failed)?;
        Ok(bytes)
    }
}

fn block(block: &Block) -> String {
    let span = |span: &Span| {
        let style = match span {
            Span::Bold(_) => BOLD,
            Span::Code(_) => CODE,
            Span::Plain(_) | Span::Link { .. } => Style::new(),
        };
        format!("{style}{}{style:#}", printable(&span.to_string()))
    };
    match block {
        Block::Line(spans) => spans.iter().map(span).collect(),
        Block::Code { code, .. } => {
            format!("{CODE}      {}{CODE:#}", printable(code).replace('\n', "\n      "))
        }
    }
}

/// A control character in a workflow's name must not reach the terminal as a command.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}
