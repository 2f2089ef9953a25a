//! Opens the database and brings its tables up to date.

use super::seal::KEY_FILE;
use super::{Sealer, StoreError};
use crate::config::Settings;
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection, Executor};
use std::fs::OpenOptions;
use std::path::Path;
use std::time::Duration;
use url::Url;

/// Applied in this order, each once. Both databases run the same SQL, but for `{serial}`.
pub(super) const MIGRATIONS: &[(&str, &str)] = &[
    ("short_lived", include_str!("migrations/short_lived.sql")),
    ("queues", include_str!("migrations/queues.sql")),
    ("workflows", include_str!("migrations/workflows.sql")),
    ("people", include_str!("migrations/people.sql")),
    ("teams", include_str!("migrations/teams.sql")),
    ("upkeep", include_str!("migrations/upkeep.sql")),
    ("memory", include_str!("migrations/memory.sql")),
    ("edits", include_str!("migrations/edits.sql")),
    ("workflow_indexes", include_str!("migrations/workflow_indexes.sql")),
];

const DATABASE_FILE: &str = "flowright.db";
const PATIENCE: Duration = Duration::from_secs(20);
/// A pool keeps trying a server that is down for so long, while users wait to be told.
const SERVER_PATIENCE: Duration = Duration::from_secs(5);
/// A larger file would slow every start. Damage in it is reported when it is met.
const MOST_PAGES_CHECKED: i64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    /// What starts a transaction that writes.
    pub(super) fn begin(self) -> &'static str {
        match self {
            // A transaction that starts as a reader fails at once if another process writes first.
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN",
        }
    }
}

pub(super) async fn connect(settings: &Settings) -> Result<(AnyPool, Dialect), StoreError> {
    sqlx::any::install_default_drivers();
    let options = AnyPoolOptions::new().acquire_timeout(PATIENCE);
    let file = match settings.database_url.as_ref().map(|url| url.expose()) {
        None => settings.data_dir.join(DATABASE_FILE),
        Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
            // A pool would keep trying, and then report only that it had timed out.
            let first = tokio::time::timeout(PATIENCE, AnyConnection::connect(url)).await;
            first.map_err(|_| StoreError::Database("it does not answer".into()))??.close().await?;
            let options = options.acquire_timeout(SERVER_PATIENCE).max_connections(8);
            return Ok((options.connect(url).await?, Dialect::Postgres));
        }
        Some(url) => {
            let path = url.strip_prefix("sqlite:").ok_or(StoreError::UnknownDatabase)?;
            let path = path.trim_prefix("//");
            path.split_once('?').map_or(path, |(path, _)| path).into()
        }
    };
    let is_emptied = has_been_emptied(&file);
    let url = create_private(&file).map_err(|error| StoreError::file(&file, error))?;
    // SQLite has one writer anyway, and queueing here is quicker than its own sleeping.
    let options = options.max_connections(1).test_before_acquire(false).after_connect(|link, _| {
        Box::pin(async move {
            link.execute("PRAGMA busy_timeout = 15000; PRAGMA synchronous = NORMAL").await.map(drop)
        })
    });
    let opening = async {
        if is_emptied {
            return Err(StoreError::Damaged("it is empty".into()));
        }
        // A pool would meet a damaged schema too, but report only that it had timed out.
        AnyConnection::connect(&url).await?.execute("SELECT COUNT(*) FROM sqlite_master").await?;
        let pool = options.connect(&url).await?;
        check_pages(&pool).await?;
        use_write_ahead_log(&pool).await?;
        Ok((pool, Dialect::Sqlite))
    };
    opening.await.map_err(|error| match error {
        StoreError::Damaged(why) => StoreError::Damaged(format!("{}: {why}", file.display())),
        other => other,
    })
}

/// SQLite would take it for a new database, and delete its log. A new one has neither a log nor a key.
fn has_been_emptied(file: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().map(|it| it.len());
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    let was_used = size(log.as_ref()) > Some(0) || file.with_file_name(KEY_FILE).exists();
    was_used && size(file) == Some(0)
}

/// Makes the file if it is new, for its owner alone, and gives its address.
fn create_private(file: &Path) -> std::io::Result<String> {
    let file = std::path::absolute(file)?;
    file.parent().map(std::fs::create_dir_all).transpose()?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing a second handle on a database in use would drop this process's locks on it.
    match options.write(true).create_new(true).open(&file) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let url = Url::from_file_path(&file).map_err(|()| std::io::ErrorKind::InvalidFilename)?;
    Ok(format!("sqlite://{}", url.path()))
}

async fn check_pages(pool: &AnyPool) -> Result<(), StoreError> {
    let pages: i64 = sqlx::query_scalar("PRAGMA page_count").fetch_one(pool).await?;
    if pages > MOST_PAGES_CHECKED {
        return Ok(());
    }
    let verdict: String = sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(pool).await?;
    if verdict == "ok" {
        Ok(())
    } else {
        Err(StoreError::Damaged(crate::redact::excerpt(&verdict)))
    }
}

/// The switch ignores the busy timeout, so processes that start together must take turns.
async fn use_write_ahead_log(pool: &AnyPool) -> Result<(), StoreError> {
    let started = std::time::Instant::now();
    loop {
        let Err(error) = pool.execute("PRAGMA journal_mode = WAL").await else { return Ok(()) };
        let busy =
            error.as_database_error().and_then(|reply| reply.code()).is_some_and(|c| c == "5");
        if !busy || started.elapsed() > PATIENCE {
            return Err(error.into());
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Checks the version and the key and runs the migrations, all in one exclusive transaction.
pub(super) async fn prepare(
    pool: &AnyPool,
    dialect: Dialect,
    settings: &Settings,
) -> Result<Sealer, StoreError> {
    let mut transaction = pool.begin_with(dialect.begin()).await?;
    let serial = match dialect {
        Dialect::Sqlite => "INTEGER PRIMARY KEY AUTOINCREMENT",
        Dialect::Postgres => {
            transaction.execute("DO $$ BEGIN PERFORM pg_advisory_xact_lock(8787); END $$").await?;
            "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"
        }
    };
    transaction.execute(include_str!("migrations/bookkeeping.sql")).await?;
    let applied: Vec<String> = sqlx::query_scalar("SELECT name FROM flowright_migrations")
        .fetch_all(&mut *transaction)
        .await?;
    if let Some(unknown) =
        applied.iter().find(|name| MIGRATIONS.iter().all(|(ours, _)| ours != name))
    {
        return Err(StoreError::TooNew(unknown.clone()));
    }

    let check: Option<String> = sqlx::query_scalar("SELECT sealed FROM key_check")
        .fetch_optional(&mut *transaction)
        .await?;
    let sealer = Sealer::load(settings, check.as_deref())?;
    if check.is_none() {
        let insert = sqlx::query("INSERT INTO key_check (sealed) VALUES ($1)");
        insert.bind(sealer.key_check()?).execute(&mut *transaction).await?;
    }

    for (name, sql) in
        MIGRATIONS.iter().filter(|(name, _)| !applied.iter().any(|done| done == name))
    {
        transaction.execute(AssertSqlSafe(sql.replace("{serial}", serial))).await?;
        let insert = sqlx::query("INSERT INTO flowright_migrations (name) VALUES ($1)");
        insert.bind(*name).execute(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(sealer)
}
