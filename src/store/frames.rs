//! Translations of the bot's sentences. They hold placeholders, and nothing of any user's.

use super::{Store, StoreError};
use std::collections::HashMap;

impl Store {
    /// By English frame.
    pub async fn frames(&self, language: &str) -> Result<HashMap<String, String>, StoreError> {
        let select = sqlx::query_as("SELECT english, worded FROM frames WHERE language = $1");
        let rows: Vec<(String, String)> =
            select.bind(language).fetch_all(&mut *self.reader().await?).await?;
        Ok(rows.into_iter().collect())
    }

    pub async fn save_frames(
        &self,
        language: &str,
        frames: &[(&str, &str)],
    ) -> Result<(), StoreError> {
        for (english, worded) in frames {
            let insert = sqlx::query(
                "INSERT INTO frames (language, english, worded) VALUES ($1, $2, $3)
                 ON CONFLICT (language, english) DO NOTHING",
            );
            insert
                .bind(language)
                .bind(*english)
                .bind(*worded)
                .execute(&mut *self.writer().await?)
                .await?;
        }
        Ok(())
    }
}
