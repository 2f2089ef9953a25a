//! What a team keeps: credentials, grants, shares, approvals and the audit log.

mod audit;
mod backup;
mod credentials;
mod ownership;
mod waiting;

pub use audit::AuditEntry;
pub use backup::BackupError;
pub use credentials::{Grant, Origin, UserCredential};
pub use waiting::{Verdict, WAITING_DAYS};
