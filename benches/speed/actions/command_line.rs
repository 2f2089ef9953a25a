//! The commands that end by themselves, each in a new process.

use super::timed;
use crate::installation::Installation;
use crate::mcp::Mcp;
use crate::sample;
use crate::timings::Timings;
use anyhow::ensure;

pub async fn round(
    installation: &Installation,
    mcp: &mut Mcp,
    steps: usize,
    timings: &mut Timings,
) -> anyhow::Result<()> {
    let name = sample::new_name();
    let (request, file) = (sample::request(&name, steps), mcp.compose(&name, steps).await?);
    installation.write("workflow.json", &file["workflow"].to_string())?;
    let unowned = installation.stand_ins.n8n.add(file["workflow"].clone());
    let backup = format!("{name}.jsonl");
    let commands: [(_, &[&str], &str); 21] = [
        ("completions", &["bash"], "flowright"),
        ("catalog", &["status"], "n8n"),
        ("search", &[&request], "ebhook"),
        ("context", &[&request], &name),
        ("patterns", &[&request], "When a webhook"),
        ("check", &["--json", "workflow.json"], "diagnostics"),
        ("try", &["workflow.json"], "assed"),
        ("adopt", &[&unowned], &name),
        ("handover", &[&unowned, "discord:1"], &name),
        ("auto --dry-run", &["--json", &request], r#""ok":true"#),
        ("auto", &["--json", &request], r#""active":true"#),
        ("chat", &[], ""),
        ("stats", &[], "orkflows"),
        ("audit", &[], &name),
        ("approvals", &[], ""),
        ("grant", &["Notion", "discord:1"], "discord:1"),
        ("grants", &[], "discord:1"),
        ("revoke", &["Notion", "discord:1"], "discord:1"),
        ("export", &[&backup], ""),
        ("import", &[&backup], ""),
        ("deploy", &["--activate", "workflow.json"], &name),
    ];
    for (command, arguments, expected) in commands {
        let mut process = installation.command(&Vec::from_iter(command.split(' ')));
        match command {
            "import" => drop(process.env("FLOWRIGHT_DATA_DIR", installation.path(&name))),
            // The adopted file has claimed its path.
            "deploy" => {
                let file = mcp.compose(&name, steps).await?["workflow"].to_string();
                installation.write("workflow.json", &file)?;
            }
            _ => {}
        }
        let running = async {
            Ok(process.args(arguments).stdin(std::process::Stdio::null()).output().await?)
        };
        let output = timed(timings, command, running).await?;
        let is_right = String::from_utf8_lossy(&output.stdout).contains(expected);
        ensure!(output.status.success() && is_right, "{command} gave {output:?}");
    }
    Ok(())
}
