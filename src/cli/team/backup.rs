//! `flowright export` and `flowright import`.

use crate::config::Settings;
use crate::store::Store;
use anyhow::Context;
use std::fs::File;
use std::io::{BufReader, BufWriter, stdin, stdout};
use std::path::Path;
use tempfile::NamedTempFile;

pub async fn export(settings: &Settings, path: &Path) -> anyhow::Result<()> {
    let store = Store::open(settings).await?;
    let count = if path == Path::new("-") {
        store.export(BufWriter::new(stdout())).await?
    } else {
        let unwritable = || format!("cannot write {}", path.display());
        // A temporary file is private, and gets its name only once it is whole.
        let file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))
            .with_context(unwritable)?;
        let count = store.export(BufWriter::new(file.as_file())).await.with_context(unwritable)?;
        file.as_file().sync_all().with_context(unwritable)?;
        file.persist_noclobber(path).map_err(|failed| failed.error).with_context(unwritable)?;
        count
    };
    let key = match settings.secret_key {
        Some(_) => "FLOWRIGHT_SECRET_KEY".to_owned(),
        None => settings.data_dir.join("secret.key").display().to_string(),
    };
    eprintln!(
        "Exported {count} records. Keep the encryption key ({key}) too: it is not in the backup, \
         which cannot be imported without it."
    );
    Ok(())
}

pub async fn import(settings: &Settings, path: &Path) -> anyhow::Result<()> {
    let count = if path == Path::new("-") {
        Store::import(settings, stdin().lock()).await
    } else {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Store::import(settings, BufReader::new(file)).await
    };
    eprintln!("Imported {} records.", count.context("nothing was imported")?);
    Ok(())
}
