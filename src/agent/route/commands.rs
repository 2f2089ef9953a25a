//! What each command means.

use crate::agent::actions::team::TeamIntent;
use crate::agent::intent::{Intent, Target, Unusable, Verb};
use crate::agent::providers::Context;

pub fn intent(name: &str, argument: &str, context: &Context) -> Intent {
    let text = argument.trim().to_owned();
    let means_draft = text.is_empty() && context.draft.is_some();
    let manage = |verb| Intent::Manage { verb, target: Target::Named(text.clone()) };
    match name {
        "new" => Intent::Create { request: text, again: false },
        "change" if context.draft.is_none() && !context.workflows.is_empty() => {
            Intent::Edit { target: Target::Named(String::new()), request: text }
        }
        "change" => Intent::Change { revision: None, request: text },
        // "/deploy at 10 instead" is no consent to the draft as it stands.
        "deploy" | "save" if !text.is_empty() => Intent::Unclear,
        "deploy" => Intent::Deploy { revision: None, publish: true },
        "save" => Intent::Deploy { revision: None, publish: false },
        "activate" if text.is_empty() => super::activate_it(context),
        "cancel" => super::cancel(context),
        "reset" => Intent::Reset,
        "list" => Intent::List { search: text, page: 0 },
        "show" if means_draft => Intent::Preview,
        "show" => manage(Verb::Show),
        "json" | "export" if means_draft => Intent::ExportDraft,
        "json" | "export" => manage(Verb::Export),
        "try" => {
            let target = context.draft.is_none().then(|| Target::Named(String::new()));
            Intent::Try { target, sample: text }
        }
        "edit" => Intent::Edit { target: Target::Named(text), request: String::new() },
        "undo" => manage(Verb::Undo),
        "versions" => manage(Verb::Versions),
        "run" => manage(Verb::Run),
        "why" => manage(Verb::Why),
        "fix" => manage(Verb::Fix),
        "retry" => manage(Verb::Retry),
        "mute" => manage(Verb::Mute),
        "unmute" => manage(Verb::Unmute),
        "executions" => manage(Verb::Executions),
        "activate" => manage(Verb::Activate),
        "deactivate" => manage(Verb::Deactivate),
        "delete" => manage(Verb::Delete),
        "restore" => manage(Verb::Restore),
        "erase" => manage(Verb::Erase),
        "timezone" => Intent::Timezone { place: text },
        "language" => Intent::Language { name: text },
        "admit" => Intent::Admit { who: text },
        "dismiss" => Intent::Dismiss { who: text },
        "web" => Intent::Web,
        "help" | "start" => Intent::Help,
        _ => TeamIntent::of_command(name, &text).map_or_else(
            || Intent::Unusable(Unusable::UnknownCommand(name.to_owned())),
            Intent::Team,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::COMMANDS;

    #[test]
    fn every_command_on_the_menu_means_something() {
        for command in COMMANDS {
            let intent = intent(command.name, "", &Context::default());
            assert!(!matches!(intent, Intent::Unusable(_)), "/{}", command.name);
        }
    }
}
