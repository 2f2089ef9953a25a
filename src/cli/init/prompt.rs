//! Questions, in a terminal or from piped lines.

use anyhow::Context;
use std::io::{IsTerminal, Write};

/// Asks for the setting `key`.
#[derive(Clone, Copy)]
pub struct Question {
    pub key: &'static str,
    text: &'static str,
    /// Without one, the question must be answered.
    default: Option<&'static str>,
    is_secret: bool,
}

impl Question {
    pub const fn new(key: &'static str, text: &'static str) -> Self {
        Self { key, text, default: None, is_secret: false }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn optional(self) -> Self {
        self.or("")
    }

    pub const fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    /// `known` replaces the default.
    pub fn ask(&self, known: Option<String>) -> anyhow::Result<String> {
        let default = known.as_deref().or(self.default);
        let prompt = match default {
            None => format!("{}: ", self.text),
            Some("") => format!("{} (optional): ", self.text),
            Some(_) if self.is_secret => format!("{} [as it is set]: ", self.text),
            Some(default) => format!("{} [{default}]: ", self.text),
        };
        loop {
            let typed = if self.is_secret { unseen_line(&prompt)? } else { line(&prompt)? };
            match (typed.trim_matches(['"', '\'']), default) {
                ("", None) => {}
                ("", Some(answer)) | (answer, _) => return Ok(answer.to_owned()),
            }
        }
    }
}

pub fn agrees(question: &str, default: bool) -> anyhow::Result<bool> {
    let prompt = format!("{question} {} ", if default { "[Y/n]" } else { "[y/N]" });
    loop {
        match line(&prompt)?.to_lowercase().as_str() {
            "" => return Ok(default),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => {}
        }
    }
}

/// Returns the index of the option that was given by its number or name.
pub fn choose<'a>(question: &str, options: impl Iterator<Item = &'a str>) -> anyhow::Result<usize> {
    let options: Vec<_> = (1..).map(|number: usize| number.to_string()).zip(options).collect();
    options.iter().for_each(|(number, option)| println!("  {number}. {option}"));
    loop {
        let typed = line(&format!("{question} "))?;
        let is_meant = |(number, option): &(String, &str)| {
            *number == typed || option.eq_ignore_ascii_case(&typed)
        };
        if let Some(index) = options.iter().position(is_meant) {
            return Ok(index);
        }
    }
}

pub fn line(prompt: &str) -> anyhow::Result<String> {
    show(prompt)?;
    let input = std::io::stdin();
    let is_echoed = input.is_terminal();
    let line = input.lines().next();
    if !is_echoed || line.is_none() {
        println!();
    }
    let line = line.context("the answers ended early, so nothing was written")??;
    Ok(line.trim_start_matches('\u{feff}').trim().to_owned())
}

fn unseen_line(prompt: &str) -> anyhow::Result<String> {
    let terminal = console::Term::stderr();
    if !(std::io::stdin().is_terminal() && terminal.is_term()) {
        return line(prompt);
    }
    show(prompt)?;
    Ok(terminal.read_secure_line()?.trim().to_owned())
}

fn show(prompt: &str) -> std::io::Result<()> {
    print!("{prompt}");
    std::io::stdout().flush()
}
