//! A Flowright with a folder and stand-ins of its own, and nothing from the machine's settings.

use crate::stand_ins::StandIns;
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::time::sleep;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub struct Installation {
    pub stand_ins: StandIns,
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

/// `flowright serve`, running.
pub struct Daemon {
    pub url: String,
    process: Child,
    log: PathBuf,
}

impl Installation {
    /// With default settings, but for the limit on one user's messages a minute.
    pub fn new(users: &[String]) -> anyhow::Result<Self> {
        // The system's folder for temporary files may be in memory, where writes cost nothing.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let stand_ins = StandIns::start()?;
        let mut variables: Vec<(_, OsString)> = vec![
            ("HOME", folder.path().into()),
            ("FLOWRIGHT_LISTEN", "127.0.0.1:0".into()),
            ("FLOWRIGHT_MESSAGES_PER_MINUTE", "0".into()),
            ("FLOWRIGHT_USERS", users.join(",").into()),
        ];
        variables.extend(stand_ins.variables.iter().map(|(name, value)| (*name, value.into())));
        Ok(Self { stand_ins, folder, variables })
    }

    pub fn set(&mut self, variable: &'static str, value: impl Into<OsString>) {
        self.variables.push((variable, value.into()));
    }

    pub fn configure(&mut self, settings: &str) -> anyhow::Result<()> {
        let file = self.write("flowright.toml", settings)?;
        self.set("FLOWRIGHT_CONFIG", file);
        Ok(())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> anyhow::Result<PathBuf> {
        std::fs::write(self.path(name), content)?;
        Ok(self.path(name))
    }

    /// The process is killed when its handle is dropped.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = std::env::var_os("FLOWRIGHT_BENCH_BINARY");
        let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_flowright").into()));
        command.args(arguments).env_clear().envs(self.variables.iter().cloned());
        command.current_dir(self.folder.path()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// Returns once it is connected to both platforms and has nothing left to do.
    pub async fn serve(&self) -> anyhow::Result<Daemon> {
        let log = self.path("log");
        let process = self.command(&["serve"]).stderr(File::create(&log)?).spawn()?;
        let mut daemon = Daemon { url: String::new(), process, log };
        while !daemon.is_up().await? {
            sleep(TICK * 5).await;
        }
        daemon.come_to_rest().await?;
        Ok(daemon)
    }
}

impl Daemon {
    /// Resident now, in megabytes.
    pub fn memory(&self) -> anyhow::Result<f64> {
        self.megabytes("VmRSS:")
    }

    pub fn highest_memory(&self) -> anyhow::Result<f64> {
        self.megabytes("VmHWM:")
    }

    pub fn processor_time(&self) -> anyhow::Result<Duration> {
        let stat = self.proc_file("stat")?;
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
        // The 14th and 15th are the time in the program and in the kernel.
        Ok(TICK * fields.skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    pub async fn come_to_rest(&self) -> anyhow::Result<()> {
        loop {
            let before = self.processor_time()?;
            sleep(Duration::from_millis(500)).await;
            if self.processor_time()? - before <= TICK {
                return Ok(());
            }
        }
    }

    /// Fails if it has logged an error or a warning, but for the one about having no admin.
    pub fn stop(self) -> anyhow::Result<()> {
        let log = std::fs::read_to_string(&self.log)?;
        let is_bad = |line: &&str| !line.contains(" INFO ") && !line.contains("there is no admin");
        match log.lines().find(is_bad) {
            Some(line) => bail!("the daemon logged: {line}"),
            None => Ok(()),
        }
    }

    async fn is_up(&mut self) -> anyhow::Result<bool> {
        let log = std::fs::read_to_string(&self.log)?;
        ensure!(self.process.try_wait()?.is_none(), "the daemon ended:\n{log}");
        let Some((_, rest)) = log.split_once("listening on ") else { return Ok(false) };
        self.url = rest.lines().next().unwrap_or_default().to_owned();
        let health = client()?.get(format!("{}/health", self.url)).send().await?;
        let health: Value = health.json().await?;
        Ok(health["discord"] == "up" && health["telegram"] == "up")
    }

    fn megabytes(&self, label: &str) -> anyhow::Result<f64> {
        let status = self.proc_file("status")?;
        let mut words = status.split_whitespace().skip_while(|word| *word != label);
        Ok(words.nth(1).context("the system tells no memory use")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    fn proc_file(&self, name: &str) -> anyhow::Result<String> {
        let path = format!("/proc/{}/{name}", self.process.id().context("the daemon ended")?);
        std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {path}; is this Linux?"))
    }
}

#[allow(deprecated, reason = "the other provider is aws-lc, which we keep out of the build")]
pub fn client() -> reqwest::Result<reqwest::Client> {
    drop(rustls::crypto::ring::default_provider().install_default());
    reqwest::Client::builder().no_proxy().build()
}
