//! Who is in the team, and what each of them may use.

mod actor;
pub mod grants;
pub mod spending;
mod subject;

pub use actor::Actor;
pub use subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Writes in an admitted chat.
    Guest,
    /// Admitted by id or role.
    Member,
    Admin,
}
