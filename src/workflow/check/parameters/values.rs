//! One value against its property's kind, choices and bounds.

use super::{Level, Path, Walk, is_expression, literal};
use crate::catalog::{Choice, Kind, Property};
use crate::workflow::check::findings::excerpt;
use crate::workflow::check::spelling;
use serde_json::{Number, Value, json};

impl Walk<'_> {
    pub(super) fn value(
        &mut self,
        level: &Level<'_>,
        property: &Property,
        value: &Value,
        path: &Path<'_>,
    ) {
        match property.kind {
            Kind::Collection => self.collection(level, property, value, path),
            Kind::Filter => self.conditions(value, path),
            Kind::AssignmentCollection => self.assignments(value, path),
            Kind::ResourceLocator | Kind::WorkflowSelector => self.locator(property, value, path),
            Kind::ResourceMapper => self.mapper(property, value, path),
            Kind::Json => self.json(property, value, path),
            Kind::Options if property.no_expression && is_expression(value) => {
                let message = format!("{} cannot be an expression", property.name);
                self.error(path, "invalid-option", message).only_if(!property.loads_options);
            }
            // Braces without `=` have their own error.
            _ if value.as_str().is_some_and(|text| text.contains("{{")) => {}
            // Switching a field to an expression is how the editor lets people go beyond its choices.
            Kind::Options | Kind::MultiOptions
                if value.as_str().is_some_and(|text| text.starts_with('='))
                    && !property.no_expression => {}
            Kind::String | Kind::Color => self.text(property, value, path),
            Kind::Number => self.number(property, value, path),
            Kind::Boolean if !value.is_boolean() && literal(value) != Some("") => {
                let meant =
                    literal(value).and_then(|text| text.to_lowercase().parse::<bool>().ok());
                // In a comparison, the editor's expression mode is a way to give any value.
                let is_operand = property.name.starts_with("value")
                    && value.as_str().is_some_and(|text| text.starts_with('='));
                self.wrong_type(path, "true or false", value).only_if(!is_operand).repair(meant);
            }
            Kind::Options => self.choice(level, property, value, path),
            Kind::MultiOptions => self.choices(level, property, value, path),
            Kind::DateTime => self.typed("dateTime", value, path),
            Kind::CredentialsSelect => self.credential_type(property, value, path),
            _ => {}
        }
    }

    fn text(&mut self, property: &Property, value: &Value, path: &Path<'_>) {
        match (property.validate_type.as_deref(), value) {
            (Some(wanted), _) if wanted != "string" => self.typed(wanted, value, path),
            (_, Value::String(_)) => {}
            _ => {
                let is_scalar = value.is_number() || value.is_boolean();
                // Data and ids are passed on as they are, but other text gets trimmed or split.
                let name = property.name.to_lowercase();
                let is_passed_on =
                    name.contains("value") || name.ends_with("id") && value.is_number();
                let finding = self.wrong_type(path, "text", value);
                if is_scalar && is_passed_on {
                    finding.only_if(false);
                } else {
                    finding.repair(is_scalar.then(|| value.to_string()));
                }
            }
        }
    }

    fn number(&mut self, property: &Property, value: &Value, path: &Path<'_>) {
        let quoted = literal(value).and_then(|text| text.trim().parse::<Number>().ok());
        let Some(number) = value.as_f64().or_else(|| quoted.as_ref()?.as_f64()) else {
            if literal(value) != Some("") {
                self.wrong_type(path, "a number", value);
            }
            return;
        };
        if quoted.is_some() && !value.as_str().is_some_and(|text| text.starts_with('=')) {
            self.wrong_type(path, "a number", value).only_if(false).repair(quoted);
        }
        let bound = match (property.min, property.max) {
            _ if *value == property.default => return,
            (Some(min), Some(max)) if number < min || number > max => {
                format!("from {min} to {max}")
            }
            (Some(min), _) if number < min => format!("at least {min}"),
            (_, Some(max)) if number > max => format!("at most {max}"),
            _ => return,
        };
        self.error(
            path,
            "out-of-range",
            format!("{} must be {bound}, not {number}", property.name),
        );
    }

    fn choices(&mut self, level: &Level<'_>, property: &Property, value: &Value, path: &Path<'_>) {
        let Value::Array(list) = value else {
            self.wrong_type(path, "a list", value)
                .repair(property.choice(value).map(|_| json!([value])));
            return;
        };
        for (at, entry) in list.iter().enumerate().filter(|(_, entry)| !is_expression(entry)) {
            self.choice(level, property, entry, &path.index(at));
        }
    }

    fn choice(&mut self, level: &Level<'_>, property: &Property, value: &Value, path: &Path<'_>) {
        if value.is_object() || value.is_array() {
            self.wrong_type(path, "one of its choices", value);
            return;
        }
        let is_shown =
            |choice: &&Choice| choice.display.as_ref().is_none_or(|it| level.values.shows(it));
        let text_of =
            |value: &Value| literal(value).map_or_else(|| value.to_string(), str::to_owned);
        let is_open = property.loads_options || property.choices.is_empty();
        if is_open || property.choice(value).is_some() || *value == property.default {
            return;
        }
        let written = text_of(value);
        // The editor no longer offers it, but the Code node still takes it.
        if self.step.kind() == "code" && written == "python" {
            return;
        }
        let shown: Vec<_> = property.choices.iter().filter(is_shown).collect();
        let texts: Vec<_> = shown.iter().map(|choice| text_of(&choice.value)).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        if let Some(at) = texts.iter().position(|text| *text == written) {
            if !value.as_str().is_some_and(|text| text.starts_with('=')) {
                let message = format!("{} must be {}, not {value}", property.name, shown[at].value);
                self.error(path, "invalid-option", message).repair(Some(shown[at].value.clone()));
            }
            return;
        }
        let restyled = spelling::restyled(&written, &texts);
        let meant = (shown.iter().zip(&texts))
            .find(|(choice, text)| restyled == Some(text) || choice.name == written);
        let message = format!("{:?} is not a choice for {}", excerpt(&written), property.name);
        // Services have more AI models than n8n lists, and it passes any name on.
        let is_model =
            property.name.starts_with("model") && written.contains(|it: char| it.is_ascii_digit());
        self.error(path, "invalid-option", message)
            .only_if(!written.is_empty() && !is_model)
            .choices(&written, texts.iter().copied())
            .repair(meant.map(|(choice, _)| choice.value.clone()));
    }

    fn credential_type(&mut self, property: &Property, value: &Value, path: &Path<'_>) {
        let (catalog, name) = (self.catalog, literal(value).unwrap_or_default());
        let fits = |name: &&str| catalog.credential(name).is_some_and(|it| it.fits(property));
        let is_generic = property.name == "genericAuthType";
        if catalog.credential(name).is_some() && (!is_generic || fits(&name)) {
            return;
        }
        let message = format!("{value} is not a credential type for {}", property.name);
        let names = catalog.credential_names().filter(|name| !is_generic || fits(name));
        self.error(path, "invalid-option", message).value_choices(name, names);
    }

    /// Holds a literal to a type that n8n converts it to, such as `number` or `array`.
    pub(super) fn typed(&mut self, wanted: &str, value: &Value, path: &Path<'_>) {
        if let Some(expected) = unconvertible(wanted, value) {
            let message = format!("{} is not {expected}", excerpt(&value.to_string()));
            self.error(path, "wrong-type", message);
        }
    }
}

/// What the value should have been, if n8n cannot convert it.
fn unconvertible(wanted: &str, value: &Value) -> Option<&'static str> {
    let text = match value {
        Value::Null => return None,
        Value::String(_) => {
            literal(value).filter(|text| !text.trim().is_empty())?.trim().to_owned()
        }
        other => other.to_string(),
    };
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let (fits, expected) = match wanted {
        "number" => (text.parse::<f64>().is_ok() || value.is_boolean(), "a number"),
        "boolean" => {
            (matches!(&*text.to_lowercase(), "true" | "false" | "0" | "1"), "true or false")
        }
        "dateTime" => {
            (text.contains(|it: char| it.is_ascii_digit()) && !value.is_object(), "a date")
        }
        "array" => (text.starts_with('[') && text.ends_with(']'), "a list"),
        "object" => (text.starts_with('{') && text.ends_with('}'), "an object"),
        "string-alphanumeric" => (text.chars().all(is_word), "a name of letters, digits and _"),
        _ => return None,
    };
    (!fits).then_some(expected)
}
