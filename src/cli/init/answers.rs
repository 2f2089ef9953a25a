//! The answers so far, as settings to test and as a file to keep.

use crate::config::{ConfigError, Settings, variable_for};
use anyhow::Context;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use tempfile::NamedTempFile;

const EXAMPLE: &str = include_str!("../../../config/flowright.toml");

/// By the setting's key.
#[derive(Default)]
pub struct Answers(BTreeMap<&'static str, String>);

impl Answers {
    pub fn set(&mut self, key: &'static str, answer: &str) {
        self.0.insert(key, answer.to_owned());
        self.0.retain(|_, answer| !answer.is_empty());
    }

    /// The last answer, or else what the environment says.
    pub fn known(&self, key: &str) -> Option<String> {
        self.0.get(key).cloned().or_else(|| in_environment(variable_for(key)?))
    }

    /// The answers, laid over the environment.
    pub fn settings(&self) -> Result<Settings, ConfigError> {
        Settings::from_sources(None, &|name| {
            let answered = self.0.iter().find(|(key, _)| variable_for(key) == Some(name));
            answered.map(|(_, answer)| answer.clone()).or_else(|| in_environment(name))
        })
    }

    /// The variables that will win against the file.
    pub fn overridden_by(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter_map(|(key, answer)| {
            let variable = variable_for(key)?;
            (in_environment(variable)? != *answer).then_some(variable)
        })
    }

    pub fn save(&self, mut file: NamedTempFile, path: &Path) -> anyhow::Result<()> {
        let written = file.write_all(self.fill_in(EXAMPLE).as_bytes());
        let written = written.and_then(|()| file.persist_noclobber(path)?.sync_all());
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// The example keeps its comments, so the file explains what else can be set.
    fn fill_in(&self, example: &str) -> String {
        let mut section = String::new();
        let mut fill = |line: &str| {
            if let Some(name) = line.strip_circumfix('[', ']') {
                section = format!("{name}.");
            }
            let (name, sample) = line.strip_prefix('#')?.split_once(" = ")?;
            let answer = self.0.get(format!("{section}{name}").as_str())?;
            // TOML reads JSON's strings and arrays.
            let value: Value = match sample.starts_with('[') {
                true => answer.split(',').collect(),
                false => answer.as_str().into(),
            };
            Some(format!("{name} = {value}"))
        };
        // The first paragraph is about copying the example.
        let lines = example.lines().skip_while(|line| !line.is_empty());
        let lines = lines.map(|line| fill(line).unwrap_or_else(|| line.to_owned()) + "\n");
        let heading = "# Flowright's settings. Take the `#` off what else you need.\n".to_owned();
        [heading].into_iter().chain(lines).collect()
    }
}

/// A new file that only its owner can read, from which `path` can be made in one step.
pub fn file_beside(path: &Path) -> anyhow::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let file = std::fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder));
    file.with_context(|| format!("cannot write in {}", folder.display()))
}

fn in_environment(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.trim().is_empty())
}
