//! Reads one description of a node. Community nodes are loosely written, so nothing here fails.

use super::Prose;
use crate::catalog::{
    Choice, CredentialSlot, Definition, Display, Group, Kind, LocatorMode, Port, Ports, Property,
    WITHHELD,
};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

/// A choice that an instance adds for its editor. It only points the user to HTTP Request.
const CUSTOM_API_CALL: &str = "__CUSTOM_API_CALL__";

/// A default of this many words is a sentence rather than a setting.
const WORDS_OF_PROSE: usize = 5;

pub fn read(description: &Value, prose: Prose) -> Definition {
    let slot = |credential: &Value| CredentialSlot {
        name: text(&credential["name"]),
        required: credential["required"] == true,
        display: display(credential),
    };
    let features = description["features"].as_object().into_iter().flatten();
    Definition {
        type_name: String::new(),
        versions: versions(description),
        display_name: text(&description["displayName"]),
        hidden: description["hidden"] == true,
        trigger: list(&description["group"]).iter().any(|group| group == "trigger"),
        polling: description["polling"] == true,
        webhooks: !list(&description["webhooks"]).is_empty(),
        usable_as_tool: matches!(description["usableAsTool"], Value::Bool(true) | Value::Object(_)),
        max_nodes: count(&description["maxNodes"]),
        features: features.map(|(name, it)| (name.clone(), list(&it["@version"]).into())).collect(),
        inputs: ports(&description["inputs"], &description["inputNames"]),
        outputs: ports(&description["outputs"], &description["outputNames"]),
        credentials: list(&description["credentials"]).iter().map(slot).collect(),
        properties: properties(&description["properties"], prose),
    }
}

pub fn versions(description: &Value) -> Vec<f64> {
    let mut versions: Vec<_> =
        list(&description["version"]).iter().filter_map(Value::as_f64).collect();
    versions.sort_by(f64::total_cmp);
    versions
}

pub fn properties(descriptions: &Value, prose: Prose) -> Vec<Property> {
    list(descriptions).iter().map(|description| property(description, prose)).collect()
}

fn property(description: &Value, prose: Prose) -> Property {
    let kind = Kind::deserialize(&description["type"]).unwrap_or(Kind::Other);
    let base = Property {
        name: text(&description["name"]),
        kind,
        default: "".into(),
        display: display(description),
        ..Property::default()
    };
    if kind == Kind::Notice {
        return base;
    }
    let settings = &description["typeOptions"];
    let optional = |value: &Value| value.as_str().map(str::to_owned);
    let mut property = Property {
        display_name: text(&description["displayName"]),
        description: prose.filter(&description["description"]),
        default: description["default"].clone(),
        required: description["required"] == true,
        modes: list(&description["modes"]).iter().map(locator_mode).collect(),
        multiple: settings["multipleValues"] == true,
        loads_options: !settings["loadOptionsMethod"].is_null()
            || !settings["loadOptions"].is_null()
            || description["allowArbitraryValues"] == true,
        min: settings["minValue"].as_f64(),
        max: settings["maxValue"].as_f64(),
        min_entries: count(&settings["minRequiredFields"]),
        max_entries: count(&settings["maxAllowedFields"]),
        no_expression: description["noDataExpression"] == true,
        password: settings["password"] == true,
        names_fields: description["requiresDataPath"].is_string(),
        validate_type: optional(&description["validateType"]),
        editor: optional(&settings["editor"]),
        language: optional(&settings["editorLanguage"]),
        mapper_mode: optional(&settings["resourceMapper"]["mode"]),
        credential_types: list(&description["credentialTypes"]).iter().map(text).collect(),
        ..base
    };
    let options = &description["options"];
    match kind {
        Kind::Collection => {
            property.children = properties(options, prose);
            // Such a default is the editor's template for a new entry.
            if property.multiple && !property.default.is_array() {
                property.default = Value::Array(Vec::new());
            }
        }
        Kind::FixedCollection => {
            let group = |group: &Value| Group {
                name: text(&group["name"]),
                display_name: text(&group["displayName"]),
                properties: properties(&group["values"], prose),
            };
            property.groups = list(options).iter().map(group).collect();
        }
        Kind::Options | Kind::MultiOptions => {
            let real = list(options).iter().filter(|option| option["value"] != CUSTOM_API_CALL);
            property.choices = real.map(choice).collect();
        }
        Kind::ResourceLocator => {
            if let Some(default) = property.default.as_object_mut() {
                default.insert("__rl".to_owned(), true.into());
            }
        }
        _ => {}
    }
    if prose == Prose::Omitted && !matches!(kind, Kind::Options | Kind::MultiOptions) {
        withhold_prose(&mut property.default, kind == Kind::Json || property.editor.is_some());
    }
    property
}

fn withhold_prose(default: &mut Value, is_code: bool) {
    match default {
        Value::String(text) => {
            let reads_a_value = text.starts_with("={{") && !text.contains('\n');
            let sample = is_code && text.contains(char::is_alphabetic);
            let sentence = text.split_whitespace().count() >= WORDS_OF_PROSE;
            if !reads_a_value && (sample || sentence) {
                WITHHELD.clone_into(text);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| withhold_prose(item, false)),
        Value::Object(fields) => fields.values_mut().for_each(|field| withhold_prose(field, false)),
        _ => {}
    }
}

fn choice(option: &Value) -> Choice {
    Choice {
        value: option["value"].clone(),
        name: text(&option["name"]),
        action: option["action"].as_str().map(str::to_owned),
        display: option.get("displayOptions").map(|_| Box::new(display(option))),
    }
}

fn locator_mode(mode: &Value) -> LocatorMode {
    let pattern = |rule: &Value| rule["properties"]["regex"].as_str().map(str::to_owned);
    LocatorMode {
        name: text(&mode["name"]),
        patterns: list(&mode["validation"]).iter().filter_map(pattern).collect(),
        extract: mode["extractValue"]["regex"].as_str().map(str::to_owned),
        ..LocatorMode::default()
    }
}

fn display(owner: &Value) -> Display {
    let conditions = |side: &str| -> IndexMap<_, _> {
        let conditions = owner["displayOptions"][side].as_object().into_iter().flatten();
        conditions.map(|(key, tests)| (key.clone(), list(tests).to_vec())).collect()
    };
    Display { show: conditions("show"), hide: conditions("hide") }
}

fn ports(declared: &Value, names: &Value) -> Ports {
    if declared.is_string() {
        return Ports::Computed;
    }
    let port = |(index, port): (usize, &Value)| Port {
        kind: text(port.get("type").unwrap_or(port)),
        name: text(port.get("displayName").unwrap_or(&names[index])),
        required: port["required"] == true,
        max_connections: count(&port["maxConnections"]),
        chat_model_only: false,
    };
    Ports::Fixed(list(declared).iter().enumerate().map(port).collect())
}

/// A list; one value stands for a list of it.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}
