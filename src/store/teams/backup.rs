//! The records as JSON Lines, which either database can read back. What is sealed stays sealed.

use crate::config::Settings;
use crate::store::schema::{Dialect, MIGRATIONS};
use crate::store::seal::Sealer;
use crate::store::{Store, StoreError};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Column, Executor, Row};
use std::io::{BufRead, Write};

/// Locks, drafts and messages under way, which a restored copy must not act on again.
const PASSING: [&str; 2] = ["short_lived", "queue_entries"];

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not a file that `flowright export` wrote")]
    NotABackup,
    #[error("line {0} of the backup is damaged")]
    Damaged(usize),
    #[error("the backup is cut short")]
    CutShort,
    #[error(
        "the backup is sealed under a key that is not here: put its secret.key in the data folder, \
         or set FLOWRIGHT_SECRET_KEY to it"
    )]
    OtherKey,
    #[error("the database has records already (in `{0}`); import into an empty one")]
    NotEmpty(&'static str),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Flowright { migrations: Vec<String>, key_check: String },
    Row(String, Map<String, Value>),
    End { rows: usize },
}

struct Table {
    name: &'static str,
    /// The column that counts up by itself.
    serial: Option<&'static str>,
}

impl Store {
    /// Writes the records as they were at one moment, and gives their number.
    pub async fn export(&self, mut out: impl Write) -> Result<usize, BackupError> {
        let mut write = |line: &Line| -> std::io::Result<()> {
            serde_json::to_writer(&mut out, line)?;
            writeln!(out)
        };
        let migrations = MIGRATIONS.iter().map(|(name, _)| (*name).to_owned()).collect();
        write(&Line::Flowright { migrations, key_check: self.sealer.key_check()? })?;
        let snapshot = match self.database.dialect {
            Dialect::Sqlite => "BEGIN",
            Dialect::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ",
        };
        let mut transaction = self.database.begin_with(snapshot).await?;
        let mut rows = 0;
        for Table { name, .. } in tables() {
            let select = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {name}")));
            let mut stream = select.fetch(&mut *transaction);
            while let Some(row) = stream.try_next().await? {
                write(&Line::Row(name.to_owned(), values(&row)?))?;
                rows += 1;
            }
        }
        write(&Line::End { rows })?;
        out.flush()?;
        Ok(rows)
    }

    /// Fills the empty database of these settings, wholly or not at all. Gives the number of records.
    pub async fn import(settings: &Settings, backup: impl BufRead) -> Result<usize, BackupError> {
        let mut lines = backup.lines().zip(1..).filter_map(|(line, number)| match line {
            Ok(line) if line.trim().is_empty() => None,
            Ok(line) => {
                Some(Ok((serde_json::from_str(line.trim_start_matches('\u{feff}')).ok(), number)))
            }
            Err(error) => Some(Err(error)),
        });
        let Some((Some(Line::Flowright { migrations, key_check }), _)) =
            lines.next().transpose()?
        else {
            return Err(BackupError::NotABackup);
        };
        if let Some(unknown) =
            migrations.into_iter().find(|it| MIGRATIONS.iter().all(|ours| ours.0 != it))
        {
            return Err(StoreError::TooNew(unknown).into());
        }
        // Before the database is opened, which would seal a new one under a new key.
        Sealer::load(settings, Some(&key_check)).map_err(|error| match error {
            StoreError::WrongKey(_) | StoreError::LostKey(_) => BackupError::OtherKey,
            other => other.into(),
        })?;
        let (store, tables) = (Self::open(settings).await?, tables());
        let mut transaction = store.begin().await?;
        for Table { name, .. } in &tables {
            let any = sqlx::query(AssertSqlSafe(format!("SELECT 1 FROM {name} LIMIT 1")));
            if any.fetch_optional(&mut *transaction).await?.is_some() {
                return Err(BackupError::NotEmpty(name));
            }
        }
        let mut count = 0;
        loop {
            match lines.next().transpose()?.ok_or(BackupError::CutShort)? {
                (Some(Line::End { rows }), _) if rows == count => break,
                (Some(Line::End { .. }), _) => return Err(BackupError::CutShort),
                (Some(Line::Row(table, row)), _)
                    if tables.iter().any(|it| it.name == table) && is_plain(&row) =>
                {
                    insert(&mut transaction, &table, row).await?;
                    count += 1;
                }
                (_, number) => return Err(BackupError::Damaged(number)),
            }
        }
        for Table { name, serial } in
            tables.iter().filter(|_| store.database.dialect == Dialect::Postgres)
        {
            let Some(serial) = serial else { continue };
            let catch_up = format!(
                "SELECT setval(pg_get_serial_sequence('{name}', '{serial}'), MAX({serial})) FROM {name}"
            );
            transaction.execute(AssertSqlSafe(catch_up)).await?;
        }
        transaction.commit().await?;
        Ok(count)
    }
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

/// In the order in which they are made, so that a row comes after the one that it refers to.
fn tables() -> Vec<Table> {
    let statements = MIGRATIONS.iter().flat_map(|(_, sql)| sql.split("CREATE TABLE ").skip(1));
    let all = statements.filter_map(|statement| {
        let (name, columns) = statement.split_once('(')?;
        let before_serial = columns.split_once("{serial}").map(|(before, _)| before);
        Some(Table {
            name: name.trim(),
            serial: before_serial.and_then(|it| it.split_whitespace().last()),
        })
    });
    all.filter(|table| !PASSING.contains(&table.name)).collect()
}

/// Nulls are left out, since PostgreSQL would want to know their type.
fn values(row: &AnyRow) -> Result<Map<String, Value>, sqlx::Error> {
    let mut values = Map::new();
    for (at, column) in row.columns().iter().enumerate() {
        let value = (row.try_get::<Option<i64>, _>(at).map(Value::from))
            .or_else(|_| row.try_get::<Option<f64>, _>(at).map(Value::from))
            .or_else(|_| row.try_get::<Option<String>, _>(at).map(Value::from))?;
        if !value.is_null() {
            values.insert(column.name().to_owned(), value);
        }
    }
    Ok(values)
}

/// Column names go into SQL as they are.
fn is_plain(row: &Map<String, Value>) -> bool {
    row.iter().all(|(name, value)| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && (value.is_string() || value.is_number())
    })
}

async fn insert(
    database: &mut AnyConnection,
    table: &str,
    row: Map<String, Value>,
) -> Result<(), sqlx::Error> {
    let names: Vec<_> = row.keys().map(|name| format!("\"{name}\"")).collect();
    let places: Vec<_> = (1..=row.len()).map(|place| format!("${place}")).collect();
    let sql = format!("INSERT INTO {table} ({}) VALUES ({})", names.join(", "), places.join(", "));
    let insert =
        row.into_values().fold(sqlx::query(AssertSqlSafe(sql)), |insert, value| match value {
            Value::String(text) => insert.bind(text),
            number if number.is_i64() => insert.bind(number.as_i64()),
            number => insert.bind(number.as_f64()),
        });
    insert.execute(database).await.map(drop)
}
