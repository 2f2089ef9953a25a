//! The commands, for the platforms' menus and for help.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Command {
    pub name: &'static str,
    /// The name of its one argument, which may always be left out.
    pub argument: Option<&'static str>,
    pub description: &'static str,
    /// Whether its answer is for the sender's eyes only.
    pub private: bool,
    pub admins_only: bool,
}

const WORKFLOW: &str = "workflow";
const WHO_AND_WORKFLOW: &str = "who_and_workflow";
const SERVICE_AND_WHO: &str = "service_and_who";

pub const COMMANDS: &[Command] = &[
    Command::new("new", "Describe a new workflow").taking("request"),
    Command::new("change", "Change the draft, or the workflow just spoken of").taking("change"),
    Command::new("try", "Test it without effects, on your own sample").taking("sample"),
    Command::new("deploy", "Deploy the draft and turn it on"),
    Command::new("save", "Deploy the draft but leave it off"),
    Command::new("cancel", "Stop the work in hand, or drop the draft"),
    Command::new("list", "List your workflows").taking("search").private(),
    Command::new("show", "Show what the draft or a workflow does").taking(WORKFLOW).private(),
    Command::new("activate", "Turn a workflow on").taking(WORKFLOW),
    Command::new("deactivate", "Turn a workflow off").taking(WORKFLOW),
    Command::new("executions", "Show a workflow's last ten runs").taking(WORKFLOW).private(),
    Command::new("edit", "Change a deployed workflow").taking(WORKFLOW).private(),
    Command::new("undo", "Undo a workflow's last change").taking(WORKFLOW).private(),
    Command::new("versions", "List a workflow's versions").taking(WORKFLOW).private(),
    Command::new("run", "Run a scheduled workflow now").taking(WORKFLOW),
    Command::new("why", "Say why a workflow failed").taking(WORKFLOW).private(),
    Command::new("fix", "Propose a fix for a failed run").taking(WORKFLOW).private(),
    Command::new("retry", "Retry a failed run").taking(WORKFLOW).private(),
    Command::new("mute", "Stop the messages about a workflow's failures").taking(WORKFLOW),
    Command::new("unmute", "Get those messages again").taking(WORKFLOW),
    Command::new("json", "Export the draft or a workflow as JSON").taking(WORKFLOW).private(),
    Command::new("delete", "Delete a workflow; it can be restored").taking(WORKFLOW),
    Command::new("restore", "Bring back a deleted workflow").taking(WORKFLOW),
    Command::new("erase", "Erase a deleted workflow for good").taking(WORKFLOW),
    Command::new("connect", "Connect an account, or renew its key").taking("service").private(),
    Command::new("connections", "List the accounts that you can use").private(),
    Command::new("disconnect", "Remove one of your accounts").taking("service").private(),
    Command::new("waiting", "List drafts that wait for an account or approval").private(),
    Command::new("share", "Let someone look at a workflow").taking(WHO_AND_WORKFLOW),
    Command::new("unshare", "Stop sharing a workflow").taking(WHO_AND_WORKFLOW),
    Command::new("shared", "Show what is shared with you").taking(WORKFLOW).private(),
    Command::new("handover", "Give a workflow to someone else").taking(WHO_AND_WORKFLOW),
    Command::new("timezone", "Show or set your time zone").taking("zone"),
    Command::new("language", "Choose the language of my replies").taking("language"),
    Command::new("web", "Get a link to the web page").private(),
    Command::new("reset", "Forget the draft and this conversation"),
    Command::new("help", "Show what I can do"),
    Command::new("admit", "Let in a user, a role or this chat").taking("who").admins_only(),
    Command::new("dismiss", "Take back an admission").taking("who").admins_only(),
    Command::new("remove", "Remove a user, and take over their workflows")
        .taking("who")
        .private()
        .admins_only(),
    Command::new("approvals", "List what waits for approval").private().admins_only(),
    Command::new("grants", "List who may use the team's credentials").private().admins_only(),
    Command::new("grant", "Let someone use a credential")
        .taking(SERVICE_AND_WHO)
        .private()
        .admins_only(),
    Command::new("revoke", "Take a credential back")
        .taking(SERVICE_AND_WHO)
        .private()
        .admins_only(),
    Command::new("adopt", "Take on a workflow that was made in n8n")
        .taking("address")
        .private()
        .admins_only(),
    Command::new("audit", "Show who did what").taking("about").private().admins_only(),
];

impl Command {
    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().find(|command| command.name == name)
    }

    const fn new(name: &'static str, description: &'static str) -> Self {
        Self { name, argument: None, description, private: false, admins_only: false }
    }

    const fn taking(self, argument: &'static str) -> Self {
        Self { argument: Some(argument), ..self }
    }

    const fn private(self) -> Self {
        Self { private: true, ..self }
    }

    const fn admins_only(self) -> Self {
        Self { admins_only: true, ..self }
    }
}
