//! The fields of a credential: n8n's schema says which there are, and the catalog how to ask.

use crate::catalog::{Catalog, Kind, Property};
use crate::config::PolicySettings;
use crate::n8n::CredentialSchema;
use crate::policy::is_closed_host;
use crate::redact;
use crate::workflow::compile::text_of;
use serde_json::{Map, Value};
use std::collections::HashMap;

/// We fill these in, so that n8n itself keeps a credential from other hosts.
pub(super) const RESTRICTION: &str = "allowedHttpRequestDomains";
pub(super) const ALLOWED_HOSTS: &str = "allowedDomains";

/// What someone typed, by field name.
pub type Entries = HashMap<String, String>;

pub struct Form<'a> {
    pub type_name: &'a str,
    pub fields: Vec<Field<'a>>,
    pub(super) takes_restriction: bool,
}

pub struct Field<'a> {
    pub name: String,
    pub label: String,
    pub input: Input,
    pub default: String,
    pub is_required: bool,
    pub is_secret: bool,
    /// A name can be declared several times, under different conditions.
    declared: Vec<&'a Property>,
}

#[derive(PartialEq)]
pub enum Input {
    Line,
    /// Keys and certificates, whose line breaks matter.
    Lines,
    Number,
    Switch,
    /// Values with their labels.
    Choice(Vec<(String, String)>),
}

impl<'a> Form<'a> {
    pub(super) fn new(catalog: &'a Catalog, type_name: &'a str, schema: &CredentialSchema) -> Self {
        let kind = catalog.credential(type_name);
        let parents =
            kind.iter().flat_map(|it| &it.extends).filter_map(|it| catalog.credential(it));
        let properties: Vec<_> =
            kind.into_iter().chain(parents).flat_map(|it| &it.properties).collect();
        // n8n marks nothing as required in these, and would take a header with no name.
        let needs_all = kind.is_some_and(|kind| kind.generic) && type_name != "httpSslAuth";
        let own = schema
            .properties
            .iter()
            .filter(|(name, _)| ![RESTRICTION, ALLOWED_HOSTS].contains(&name.as_str()));
        let fields = own.filter_map(|(name, shape)| {
            let declared = properties.iter().copied().filter(|it| it.name == *name).collect();
            Field::new(name, shape, declared, needs_all || schema.required.contains(name))
        });
        let takes_restriction = schema.properties.contains_key(RESTRICTION);
        Self { type_name, fields: fields.collect(), takes_restriction }
    }

    /// The entries that one key makes, if there is a place for it.
    pub(super) fn filled_with(&self, key: &str) -> Option<Entries> {
        let secrets = || self.fields.iter().filter(|field| field.is_secret);
        let field = secrets().find(|field| field.is_required).or_else(|| secrets().next())?;
        Some([(field.name.clone(), key.to_owned())].into())
    }

    /// The credential's data, or what is wrong with the entries, without quoting them. With a
    /// `policy`, it may not point n8n at a private host.
    pub(super) fn read(
        &self,
        entries: &Entries,
        policy: Option<&PolicySettings>,
    ) -> Result<Map<String, Value>, String> {
        let mut all = Map::new();
        for field in &self.fields {
            let entry = entries.get(&field.name).map(|entry| entry.trim().replace("\r\n", "\n"));
            let entry = entry.filter(|entry| !entry.is_empty());
            all.insert(
                field.name.clone(),
                field.value(entry.as_deref().unwrap_or(&field.default))?,
            );
        }
        let mut data = Map::new();
        for field in self.fields.iter().filter(|field| field.counts(&all)) {
            let (label, value) = (&field.label, &all[&field.name]);
            if value.is_null() && field.is_required {
                return Err(format!("{label} is needed."));
            }
            if let (Some(text), Some(policy)) = (value.as_str(), policy)
                && field.leads_somewhere_closed(text, all.get("port"), policy)
            {
                return Err(format!(
                    "{label} is not a public address. An admin can allow it in `policy.allowed_hosts`."
                ));
            }
            if !value.is_null() {
                data.insert(field.name.clone(), value.clone());
            }
        }
        Ok(data)
    }

    /// When a field counts, such as "SSH Tunnel is yes".
    pub fn condition(&self, field: &Field<'_>) -> Option<String> {
        let [declared] = field.declared.as_slice() else { return None };
        let (name, wanted) = declared.display.show.iter().next()?;
        let other = self.fields.iter().find(|other| other.name == *name)?;
        let word = |value: &Value| match value {
            Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.to_owned(),
            other => text_of(other),
        };
        let wanted: Vec<_> = wanted.iter().map(word).collect();
        Some(format!("{} is {}", other.label, wanted.join(" or ")))
    }
}

impl<'a> Field<'a> {
    fn new(
        name: &str,
        shape: &Value,
        declared: Vec<&'a Property>,
        is_required: bool,
    ) -> Option<Self> {
        let first = declared.first();
        let label_of = |value: &Value| {
            let choice = first.and_then(|it| it.choice(value)).map(|choice| choice.name.clone());
            (text_of(value), choice.filter(|it| !it.is_empty()).unwrap_or_else(|| text_of(value)))
        };
        let lower = name.to_lowercase();
        let is_long = matches!(name, "ca" | "cert" | "key" | "json")
            || ["privatekey", "publickey", "certificate"].iter().any(|part| lower.contains(part));
        let input = match (shape["type"].as_str()?, shape["enum"].as_array()) {
            _ if first.is_some_and(|it| it.kind == Kind::Hidden) => return None,
            // n8n wants text for these, and then one of its numbers. Left out, they take their default.
            (_, Some(values)) if !values.iter().all(Value::is_string) => return None,
            (_, Some(values)) => Input::Choice(values.iter().map(label_of).collect()),
            ("string", _) if !is_long => Input::Line,
            ("string" | "json", _) => Input::Lines,
            ("number", _) => Input::Number,
            ("boolean", _) => Input::Switch,
            _ => return None,
        };
        let label = first.map(|it| it.display_name.as_str()).filter(|label| !label.is_empty());
        let default = first.map(|it| text_of(&it.default)).filter(|it| !it.starts_with('='));
        Some(Self {
            name: name.to_owned(),
            label: label.unwrap_or(name).to_owned(),
            default: default.unwrap_or_default(),
            is_required,
            is_secret: first.is_none_or(|it| it.password)
                && matches!(input, Input::Line | Input::Lines),
            input,
            declared,
        })
    }

    /// Null if it is empty.
    fn value(&self, entry: &str) -> Result<Value, String> {
        let wrong = |what: &str| format!("{} {what}.", self.label);
        match &self.input {
            _ if entry.is_empty() => Ok(Value::Null),
            Input::Switch => Ok((entry == "true").into()),
            Input::Number => {
                entry.parse().map(Value::Number).map_err(|_| wrong("must be a number"))
            }
            Input::Choice(choices) if choices.iter().all(|(value, _)| value != entry) => {
                Err(wrong("must be one of its choices"))
            }
            // n8n would run it as an expression.
            _ if entry.starts_with('=') || entry.contains("={{") => {
                Err(wrong("cannot be an expression, which starts with ="))
            }
            _ if redact::holds_own_secret(entry) => {
                Err(wrong("is one of Flowright's own keys, which no workflow may use"))
            }
            _ => Ok(entry.into()),
        }
    }

    fn counts(&self, all: &Map<String, Value>) -> bool {
        let is_so =
            |name: &str, wanted: &[Value]| all.get(name).map(|value| wanted.contains(value));
        let is_shown = |property: &&Property| {
            let (show, hide) = (&property.display.show, &property.display.hide);
            // A condition that we cannot read hides nothing from the check of addresses.
            show.iter().all(|(name, wanted)| {
                wanted.iter().any(Value::is_object) || is_so(name, wanted) != Some(false)
            }) && hide.iter().all(|(name, wanted)| is_so(name, wanted) != Some(true))
        };
        self.declared.is_empty() || self.declared.iter().any(is_shown)
    }

    fn leads_somewhere_closed(
        &self,
        text: &str,
        port: Option<&Value>,
        policy: &PolicySettings,
    ) -> bool {
        let name = self.name.to_lowercase();
        let is_called = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let is_address =
            is_called(&["url", "uri", "host", "hostname", "server", "endpoint", "brokers"])
                && name != "vhost";
        // A bare label, as in `acme` for acme.zendesk.com, is only part of an address.
        let is_label = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let is_place = is_called(&["domain", "instance", "account", "region"])
            && !is_label
            && !text.contains('@');
        match (&self.input, port.filter(|port| port.is_number() && !text.contains(':'))) {
            (Input::Line, Some(port)) if is_address => {
                is_closed_host(&format!("{text}:{port}"), policy)
            }
            (Input::Line, _) if is_address || is_place || text.contains("://") => {
                text.split(',').any(|address| is_closed_host(address, policy))
            }
            _ => false,
        }
    }
}
