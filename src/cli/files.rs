//! The files and streams that commands read and write.

use anyhow::Context;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

const MAX_BYTES: u64 = 512 * 1024 * 1024;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's text, or that of standard input for `-`.
pub fn read(path: &Path) -> anyhow::Result<String> {
    let reading = || {
        let source: Box<dyn Read> =
            if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        anyhow::ensure!(
            bytes.len() as u64 <= MAX_BYTES,
            "it is larger than the limit of {} MB; split it",
            MAX_BYTES >> 20
        );
        String::from_utf8(bytes).context("it is not UTF-8 text; save it as UTF-8")
    };
    reading().with_context(|| format!("cannot read {}", path.display()))
}

/// As [`read`], without a byte-order mark, which no JSON parser takes.
pub fn read_unmarked(path: &Path) -> anyhow::Result<String> {
    Ok(read(path)?.trim_start_matches('\u{feff}').to_owned())
}

/// Readers see the old file or the new one, never a part, and a failure leaves the old one.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    copy.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        copy.as_file().set_permissions(old.permissions())?;
    }
    copy.as_file().sync_all()?;
    copy.persist(path)?;
    Ok(())
}

/// False once the reader has gone, as `head` does.
pub fn print(out: &mut dyn Write, text: &str) -> io::Result<bool> {
    match out.write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}
