//! `flowright chat`, through pipes.

use crate::conversation::{Interface, Part};
use crate::installation::Installation;
use anyhow::Context;
use async_trait::async_trait;
use std::path::PathBuf;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

pub struct Terminal {
    keyboard: ChildStdin,
    screen: Lines<BufReader<ChildStdout>>,
    file: PathBuf,
    _process: Child,
}

impl Terminal {
    pub fn open(installation: &Installation) -> anyhow::Result<Self> {
        let mut process = installation.command(&["chat"]).spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (keyboard, screen) = pipes.context("no pipes")?;
        let (screen, file) = (BufReader::new(screen).lines(), installation.path("import.json"));
        Ok(Self { keyboard, screen, file, _process: process })
    }
}

#[async_trait]
impl Interface for Terminal {
    /// Reads on to the line's echo, after which its answer comes.
    async fn say(&mut self, line: &str) -> anyhow::Result<()> {
        self.keyboard.write_all(format!("{line}\n").as_bytes()).await?;
        while !self.receive().await?.text.starts_with("> ") {}
        Ok(())
    }

    async fn press(&mut self, number: &str) -> anyhow::Result<()> {
        self.say(number).await
    }

    async fn upload(&mut self, file: &str) -> anyhow::Result<()> {
        std::fs::write(&self.file, file)?;
        self.say(&format!("/import {}", self.file.display())).await
    }

    async fn receive(&mut self) -> anyhow::Result<Part> {
        let text = self.screen.next_line().await?.context("the chat ended")?;
        let button = |shown: &str| {
            let (number, label) = shown.strip_prefix('[')?.split_once("] ")?;
            Some((label.to_owned(), number.to_owned()))
        };
        let buttons = text.split("   ").filter_map(button).collect();
        Ok(Part { text, buttons, has_picture: false })
    }

    fn shows_pictures(&self) -> bool {
        false
    }
}
