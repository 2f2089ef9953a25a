//! Slash commands, buttons and the form that takes an answer.

use crate::message::{Button, ButtonStyle, COMMANDS, Command};
use serenity::all::{
    self as discord, ActionRowComponent, ButtonKind, CommandOptionType, CreateActionRow,
    CreateButton, CreateCommand, CreateCommandOption, CreateInputText, CreateModal, InputTextStyle,
    InteractionContext,
};

const BUTTONS_IN_A_ROW: usize = 5;
const MAX_FORM_TITLE: usize = 45;
/// A form must open within three seconds of the press, so the button's id itself says that it asks.
const ASKS: char = '?';
const ACTS: char = '!';

pub fn commands() -> Vec<CreateCommand> {
    let command = |command: &Command| {
        let option =
            |name| CreateCommandOption::new(CommandOptionType::String, name, command.description);
        CreateCommand::new(command.name)
            .description(command.description)
            .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm])
            .set_options(command.argument.map(option).into_iter().collect())
    };
    COMMANDS.iter().map(command).collect()
}

pub fn rows(buttons: &[Button]) -> Vec<CreateActionRow> {
    let button = |button: &Button| {
        let style = match button.style {
            ButtonStyle::Primary => discord::ButtonStyle::Primary,
            ButtonStyle::Plain => discord::ButtonStyle::Secondary,
            ButtonStyle::Danger => discord::ButtonStyle::Danger,
        };
        let id = format!("{}{}", if button.asks { ASKS } else { ACTS }, button.id);
        CreateButton::new(id).label(&button.label).style(style)
    };
    let rows = buttons.chunks(BUTTONS_IN_A_ROW);
    rows.map(|row| CreateActionRow::Buttons(row.iter().map(button).collect())).collect()
}

/// Our id of a button, from Discord's id of it or of its form.
pub fn button_id(custom_id: &str) -> String {
    custom_id.trim_prefix([ASKS, ACTS]).to_owned()
}

/// The form that a button opens, if it asks. It takes the button's label, which is in the user's
/// language.
pub fn form(pressed_id: &str, message: &discord::Message) -> Option<CreateModal> {
    if !pressed_id.starts_with(ASKS) {
        return None;
    }
    let mut components = message.components.iter().flat_map(|row| &row.components);
    let label = components.find_map(|component| match component {
        ActionRowComponent::Button(button) => match &button.data {
            ButtonKind::NonLink { custom_id, .. } if custom_id == pressed_id => {
                button.label.as_ref()
            }
            _ => None,
        },
        _ => None,
    })?;
    let title: String = label.chars().take(MAX_FORM_TITLE).collect();
    let field = CreateInputText::new(InputTextStyle::Paragraph, &title, "text");
    Some(CreateModal::new(pressed_id, title).components(vec![CreateActionRow::InputText(field)]))
}

pub fn typed_text(form: &discord::ModalInteractionData) -> Option<String> {
    form.components.iter().flat_map(|row| &row.components).find_map(|component| match component {
        ActionRowComponent::InputText(field) => field.value.clone(),
        _ => None,
    })
}
