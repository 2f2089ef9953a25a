//! Fetches n8n's node packages through `npm`, so that the user's registry and proxy settings hold.

use crate::catalog::import::Import;
use crate::catalog::{AI_PACKAGE, BASE_PACKAGE};
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::{Command, Stdio};

/// Returns the exact version, as `wanted` may be a tag.
pub fn fetch(wanted: &str, import: &mut Import) -> anyhow::Result<String> {
    let wanted = wanted.trim().trim_start_matches("n8n@");
    ensure!(is_version(wanted), "`{wanted}` is not a version of n8n, such as 2.41.1 or latest");
    let folder = tempfile::tempdir()?;
    let release =
        npm(&["view", &format!("n8n@{wanted}"), "version", "dependencies"], folder.path())?;
    let Some(version) = release["version"].as_str() else {
        bail!(
            "npm has no single version of n8n that is `{wanted}`: give all of it, such as 2.41.1"
        );
    };
    for package in [BASE_PACKAGE, AI_PACKAGE] {
        // The packages are numbered apart from n8n, and early versions had no AI nodes.
        let Some(pinned) = release["dependencies"][package].as_str() else { continue };
        eprintln!("Fetching {package}@{pinned}");
        let download = tempfile::tempdir()?;
        npm(&["pack", "--ignore-scripts", &format!("{package}@{pinned}")], download.path())?;
        let tarball = std::fs::read_dir(download.path())?.next().context("npm wrote no file")??;
        (import.add_package(package, std::fs::File::open(tarball.path())?))
            .with_context(|| format!("cannot use {package}@{pinned}"))?;
    }
    Ok(version.to_owned())
}

/// npm would also take a URL, a path or a git address here.
fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'))
}

fn npm(arguments: &[&str], folder: &Path) -> anyhow::Result<Value> {
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(arguments)
        .arg("--json")
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .context("cannot run npm: install Node.js, or sync with --instance or --file")?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        let reason = answer["error"]["summary"].as_str().unwrap_or(log.trim());
        bail!("`npm {}` failed: {reason}", arguments.join(" "));
    }
    Ok(answer)
}
