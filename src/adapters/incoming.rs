//! Hands the chat platforms' messages and files to the agent.

use crate::agent::Runtime;
use crate::message::{ChannelError, MAX_FILE_BYTES, Message};
use crate::store::StoreError;
use futures::{Stream, StreamExt};
use indexmap::IndexMap;

/// Stores each sender's messages in order, and those of different senders side by side.
pub async fn accept_all(runtime: &Runtime, messages: Vec<Message>) -> Result<(), StoreError> {
    let mut by_sender: IndexMap<_, Vec<_>> = IndexMap::new();
    for message in messages {
        by_sender.entry(message.sender.as_ref().map(|sender| sender.id)).or_default().push(message);
    }
    let accepted = by_sender.into_values().map(|messages| async {
        for message in messages {
            runtime.accept(message).await?;
        }
        Ok(())
    });
    futures::future::join_all(accepted).await.into_iter().collect()
}

/// Reads a download to its end, or to the limit: the size that a platform announces is optional.
pub async fn read_file(
    chunks: impl Stream<Item = Result<impl AsRef<[u8]>, ChannelError>>,
) -> Result<Vec<u8>, ChannelError> {
    let mut chunks = std::pin::pin!(chunks);
    let mut file = Vec::new();
    while let Some(chunk) = chunks.next().await {
        file.extend_from_slice(chunk?.as_ref());
        if file.len() as u64 > MAX_FILE_BYTES {
            return Err(ChannelError::Refused(format!("the file is over {MAX_FILE_BYTES} bytes")));
        }
    }
    Ok(file)
}
