//! Makes and deletes credentials. Their secrets cannot be read back.

use super::{Credential, N8n, N8nError};
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

/// The JSON Schema of a credential type's data.
#[derive(Debug, Clone, Deserialize)]
pub struct CredentialSchema {
    pub properties: Map<String, Value>,
    #[serde(default)]
    pub required: Vec<String>,
}

impl N8n {
    pub async fn credential_schema(&self, type_name: &str) -> Result<CredentialSchema, N8nError> {
        self.send(self.request(Method::GET, &["credentials", "schema", type_name])).await
    }

    pub async fn create_credential(
        &self,
        name: &str,
        type_name: &str,
        data: &Map<String, Value>,
    ) -> Result<Credential, N8nError> {
        let body = json!({ "name": name, "type": type_name, "data": data });
        self.send(self.request(Method::POST, &["credentials"]).json(&body)).await
    }

    /// Replaces all of its data.
    pub async fn update_credential(
        &self,
        id: &str,
        data: &Map<String, Value>,
    ) -> Result<(), N8nError> {
        let request =
            self.request(Method::PATCH, &["credentials", id]).json(&json!({ "data": data }));
        self.send::<IgnoredAny>(request).await.map(drop)
    }

    /// One that is already gone is no error.
    pub async fn delete_credential(&self, id: &str) -> Result<(), N8nError> {
        match self.send::<IgnoredAny>(self.request(Method::DELETE, &["credentials", id])).await {
            Ok(_) | Err(N8nError::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
