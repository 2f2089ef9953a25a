//! Reads one of n8n's npm packages, as `npm pack` writes it. None of its code is run.

use super::{Import, ImportError, schemas};
use serde_json::Value;
use std::collections::HashMap;
use std::io::{Read, read_to_string};

impl Import {
    pub fn add_package(&mut self, package: &str, tarball: impl Read) -> Result<(), ImportError> {
        self.from_packages = true;
        let known_before = self.nodes.len();
        let mut sources: HashMap<String, Value> = HashMap::new();
        let mut rules_by_folder: HashMap<String, Vec<_>> = HashMap::new();
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(tarball)).entries()? {
            let entry = entry?;
            let path = entry.path()?.to_string_lossy().into_owned();
            let path = path.strip_prefix("package/").unwrap_or_default();
            if path == "dist/types/nodes.json" {
                self.add_descriptions(&read_to_string(entry)?, &format!("{package}."))?;
            } else if path == "dist/types/credentials.json" {
                self.add_credentials(&read_to_string(entry)?)?;
            } else if path == "dist/known/nodes.json" {
                sources = serde_json::from_str(&read_to_string(entry)?)?;
            } else if let Some((folder, file)) = path.split_once("/__schema__/") {
                let schema = serde_json::from_str(&read_to_string(entry)?).unwrap_or_default();
                let rules = rules_by_folder.entry(folder.to_owned()).or_default();
                rules.extend(schemas::rule(file, &schema));
            }
        }
        for (name, source) in sources {
            let folder = source["sourcePath"].as_str().and_then(|path| path.rsplit_once('/'));
            if let Some(rules) = folder.and_then(|(folder, _)| rules_by_folder.get(folder)) {
                self.outputs.insert(format!("{package}.{name}"), rules.clone());
            }
        }
        if self.nodes.len() == known_before {
            return Err(ImportError::Empty);
        }
        Ok(())
    }
}
