//! Encrypts what the store writes, under `FLOWRIGHT_SECRET_KEY` or a private key file.

use super::StoreError;
use crate::config::Settings;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SystemRandom, generate};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{ErrorKind, Write};
use std::path::Path;

pub(super) const KEY_FILE: &str = "secret.key";
const KEY_CHECK: &str = "key check";
const SHORTEST_KEY: usize = 16;

pub(super) struct Sealer(LessSafeKey);

impl Sealer {
    /// `check` is what [`Self::key_check`] gave when the database was made. A key file is made only
    /// for a new database, so that a lost key is never papered over.
    pub(super) fn load(settings: &Settings, check: Option<&str>) -> Result<Self, StoreError> {
        let path = settings.data_dir.join(KEY_FILE);
        let (key, source) = match &settings.secret_key {
            Some(key) => (key.expose().to_owned(), "FLOWRIGHT_SECRET_KEY".to_owned()),
            None => (read_key_file(&path, check.is_none())?, path.display().to_string()),
        };
        if key.trim().len() < SHORTEST_KEY {
            return Err(StoreError::WeakKey(source));
        }
        let material = Salt::new(HKDF_SHA256, b"flowright").extract(key.trim().as_bytes());
        let derived = material.expand(&[b"store"], &CHACHA20_POLY1305).map_err(cipher_failed)?;
        let sealer = Self(LessSafeKey::new(derived.into()));
        if check.is_some_and(|check| sealer.open::<()>(KEY_CHECK, check).is_err()) {
            return Err(StoreError::WrongKey(source));
        }
        Ok(sealer)
    }

    pub(super) fn key_check(&self) -> Result<String, StoreError> {
        self.seal(KEY_CHECK, &())
    }

    /// `context` names the value's place, so that it cannot be opened after a move to another.
    pub(super) fn seal(&self, context: &str, value: &impl Serialize) -> Result<String, StoreError> {
        let mut bytes = serde_json::to_vec(value).map_err(wrong_shape)?;
        let nonce: [u8; NONCE_LEN] = random()?;
        self.0
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(context),
                &mut bytes,
            )
            .map_err(cipher_failed)?;
        bytes.extend(nonce);
        Ok(BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn open<T: DeserializeOwned>(
        &self,
        context: &str,
        sealed: &str,
    ) -> Result<T, StoreError> {
        let mut bytes = BASE64_STANDARD.decode(sealed).map_err(cipher_failed)?;
        let (body, nonce) = bytes.split_last_chunk_mut().ok_or_else(|| cipher_failed(()))?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let plain = self.0.open_in_place(nonce, Aad::from(context), body).map_err(cipher_failed)?;
        serde_json::from_slice(plain).map_err(wrong_shape)
    }
}

fn read_key_file(path: &Path, may_create: bool) -> Result<String, StoreError> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && may_create => {
            let key = hex::encode(random::<32>()?);
            create_whole(path, &key).map_err(|error| StoreError::file(path, error))?;
            read_key_file(path, false)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(StoreError::LostKey(path.into())),
        read => read.map_err(|error| StoreError::file(path, error)),
    }
}

/// A temporary file is private, and gets its name only once it is whole.
fn create_whole(path: &Path, key: &str) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{key}")?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}

fn random<const N: usize>() -> Result<[u8; N], StoreError>
where
    [u8; N]: ring::rand::RandomlyConstructable,
{
    Ok(generate(&SystemRandom::new()).map_err(cipher_failed)?.expose())
}

fn cipher_failed<E>(_: E) -> StoreError {
    StoreError::Unreadable("it is damaged, or sealed under another key".into())
}

/// The parser's own message would quote the value.
fn wrong_shape(_: serde_json::Error) -> StoreError {
    StoreError::Unreadable("it does not have the shape that this version expects".into())
}
