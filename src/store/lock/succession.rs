//! Lets a restarted daemon take over the locks of the one that died, without waiting for their leases.
//!
//! The daemon holds a file in its data folder, which the system frees when a process ends. So whoever
//! gets the file knows that the processes that held that very file are gone. A copy of the folder,
//! whose daemon may well be alive, inherits nothing.

use crate::store::StoreError;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use uuid::Uuid;

const FILE: &str = "daemon.lock";
/// A daemon may die again before it meets the locks of the last.
const REMEMBERED: usize = 16;

static THIS_PROCESS: LazyLock<String> = LazyLock::new(|| Uuid::new_v4().to_string());
static SEAT: OnceLock<Seat> = OnceLock::new();

struct Seat {
    _held: File,
    predecessors: Vec<String>,
}

/// Does nothing if another daemon runs in the folder.
pub fn take_seat(folder: &Path) -> Result<(), StoreError> {
    let path = folder.join(FILE);
    let seat = std::fs::create_dir_all(folder).and_then(|()| try_seat(&path));
    if let Some(seat) = seat.map_err(|error| StoreError::file(&path, error))? {
        SEAT.get_or_init(|| seat);
    }
    Ok(())
}

/// Names this process, and differs for each lock that it takes.
pub fn new_holder() -> String {
    format!("{}:{}", *THIS_PROCESS, Uuid::new_v4())
}

pub fn has_predecessors() -> bool {
    SEAT.get().is_some_and(|seat| !seat.predecessors.is_empty())
}

pub fn is_dead(holder: &str) -> bool {
    let process = holder.split(':').next().unwrap_or_default();
    SEAT.get().is_some_and(|seat| seat.predecessors.iter().any(|dead| dead == process))
}

fn try_seat(path: &Path) -> io::Result<Option<Seat>> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        locked => locked?,
    }
    let mut earlier = Vec::new();
    file.read_to_end(&mut earlier)?;
    let place = place_of(&file)?;
    let earlier = String::from_utf8_lossy(&earlier);
    let names = earlier.lines().filter_map(|line| line.strip_prefix(&place));
    let predecessors: Vec<_> = names.take(REMEMBERED).map(str::to_owned).collect();
    let all = [&*THIS_PROCESS].into_iter().chain(&predecessors);
    // In place, which works on a full disk too.
    file.rewind()?;
    file.write_all(all.map(|name| format!("{place}{name}\n")).collect::<String>().as_bytes())?;
    Ok(Some(Seat { _held: file, predecessors }))
}

/// A cloned machine has the same device and inode, and on Linux another boot id.
fn place_of(file: &File) -> io::Result<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let file = file.metadata()?;
    Ok(format!("{} {} {} ", boot.trim(), file.dev(), file.ino()))
}
