//! One installation of Flowright: its own folder and variables, and nothing from the machine's.

use super::{PATIENCE, ScriptedModel, required, unique};
use flowright::config::Settings;
use flowright::n8n::N8n;
use flowright::services::Services;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// When it is dropped, so are the workflows that it deployed and its PostgreSQL database.
pub struct Sandbox {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    postgres_database: Option<String>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// With SQLite, and no n8n or model.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let at = |name: &str| folder.path().join(name).display().to_string();
        let places = [("HOME", at("")), ("FLOWRIGHT_DATA_DIR", at("data"))];
        let variables = places.into_iter().map(|(name, path)| (name.to_owned(), path)).collect();
        Self { folder, variables, postgres_database: None }
    }

    pub fn with(mut self, variable: &str, value: impl ToString) -> Self {
        self.set(variable, value);
        self
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.variables.insert(variable.to_owned(), value.to_string());
    }

    pub fn with_n8n(self) -> Self {
        self.with("N8N_BASE_URL", required("FLOWRIGHT_TEST_N8N_URL"))
            .with("N8N_API_KEY", required("FLOWRIGHT_TEST_N8N_KEY"))
    }

    pub fn with_model(self, model: &ScriptedModel) -> Self {
        self.with("OPENAI_BASE_URL", &model.url).with("OPENAI_MODEL", "scripted")
    }

    pub fn with_redis(self) -> Self {
        self.with("REDIS_URL", required("FLOWRIGHT_TEST_REDIS_URL"))
            .with("FLOWRIGHT_REDIS_PREFIX", unique("test") + ":")
    }

    pub async fn with_postgres(mut self) -> Self {
        let name = unique("test").replace('-', "_");
        administer_postgres(format!("CREATE DATABASE {name}")).await;
        let mut url = url::Url::parse(&required("FLOWRIGHT_TEST_POSTGRES_URL")).unwrap();
        url.set_path(&name);
        self.postgres_database = Some(name);
        self.with("DATABASE_URL", url)
    }

    pub fn with_settings_file(self, toml: &str) -> Self {
        let path = self.write("flowright.toml", toml);
        self.with("FLOWRIGHT_CONFIG", path.display())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn settings(&self) -> Settings {
        self.try_settings().unwrap()
    }

    pub fn try_settings(&self) -> Result<Settings, flowright::config::ConfigError> {
        let file = self.variables.get("FLOWRIGHT_CONFIG").map(Path::new);
        Settings::from_sources(file, &|name| self.variables.get(name).cloned())
    }

    /// The installation, started inside the test's own process.
    pub async fn services(&self) -> Services {
        flowright::app::start(self.settings()).await.unwrap()
    }

    /// The real binary, in the sandbox's folder. It is killed when its handle is dropped.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flowright"));
        command.args(arguments).env_clear().envs(&self.variables).current_dir(self.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with_input(arguments, "").await
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // The program may end without reading.
        let feed = async move { drop(stdin.write_all(input.as_bytes()).await) };
        let finished = tokio::time::timeout(PATIENCE * 2, async {
            tokio::join!(child.wait_with_output(), feed)
        });
        let output = finished.await.expect("the program did not end").0.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// A client for the real n8n, whatever the sandbox's own settings are.
    pub fn real_n8n() -> N8n {
        N8n::new(&Self::new().with_n8n().settings().n8n).unwrap()
    }

    async fn clean_up(&self) {
        if self.variables.contains_key("N8N_BASE_URL") {
            for id in self.deployed().await.unwrap_or_default() {
                drop(Self::real_n8n().delete(&id).await);
            }
        }
        if let Some(name) = &self.postgres_database {
            administer_postgres(format!("DROP DATABASE {name} WITH (FORCE)")).await;
        }
    }

    async fn deployed(&self) -> Option<Vec<String>> {
        let file = format!("sqlite://{}/flowright.db", self.variables["FLOWRIGHT_DATA_DIR"]);
        sqlx::any::install_default_drivers();
        let url = self.variables.get("DATABASE_URL").unwrap_or(&file);
        let mut database = sqlx::AnyConnection::connect(url).await.ok()?;
        sqlx::query_scalar("SELECT id FROM workflows").fetch_all(&mut database).await.ok()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // The test's own runtime cannot be blocked on from inside.
        std::thread::scope(|scope| {
            let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
            drop(scope.spawn(move || runtime().unwrap().block_on(self.clean_up())).join());
        });
    }
}

impl Ran {
    /// Standard output, as one JSON value a line.
    pub fn json_lines(&self) -> Vec<Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {self:?}"));
        self.stdout.lines().map(parse).collect()
    }
}

async fn administer_postgres(statement: String) {
    let url = required("FLOWRIGHT_TEST_POSTGRES_URL");
    let mut server = PgConnection::connect(&url).await.unwrap();
    server.execute(AssertSqlSafe(statement)).await.unwrap();
}
