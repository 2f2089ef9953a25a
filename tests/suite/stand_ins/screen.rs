//! What the bot has shown in each chat.

use super::{Person, Place};
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;
use tokio::sync::watch;

const PATIENCE: Duration = Duration::from_secs(120);

/// A message of the bot's, as it was posted or as an edit left it.
#[derive(Debug, Clone, Default)]
pub struct Post {
    pub id: u64,
    /// As people see it, with each link's address after its label.
    pub text: String,
    pub buttons: Vec<Button>,
    /// On Telegram, those sent just before the text.
    pub files: Vec<File>,
    /// It notifies nobody.
    pub silent: bool,
    /// Only the person who asked can see it.
    pub ephemeral: bool,
    pub forces_reply: bool,
    pub is_edit: bool,
}

#[derive(Debug, Clone)]
pub struct Button {
    pub label: String,
    pub id: String,
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub content: Vec<u8>,
}

#[derive(Default)]
pub struct Screen {
    chats: Mutex<HashMap<Person, watch::Sender<Chat>>>,
}

#[derive(Default)]
struct Chat {
    posts: Vec<Post>,
    read: usize,
    deleted: Vec<u64>,
    typing: usize,
}

impl Post {
    pub fn holds(&self, words: &str) -> bool {
        self.text.contains(words) || self.buttons.iter().any(|button| button.label.contains(words))
    }

    pub fn button(&self, label: &str) -> &Button {
        let found = self.buttons.iter().find(|button| button.label.contains(label));
        found.unwrap_or_else(|| panic!("no button `{label}` on {self:#?}"))
    }

    pub fn file(&self, ending: &str) -> &[u8] {
        let found = self.files.iter().find(|file| file.name.ends_with(ending));
        &found.unwrap_or_else(|| panic!("no `{ending}` file on {self:#?}")).content
    }
}

impl Screen {
    /// Waits for a post that is `wanted`, passing over the others.
    pub async fn next(&self, person: Person, wanted: impl Fn(&Post) -> bool) -> Post {
        let find = |chat: &Chat| chat.posts.iter().skip(chat.read).position(&wanted);
        self.wait(person, |chat| find(chat).is_some()).await;
        let mut post = Post::default();
        self.chat(person).send_modify(|chat| {
            chat.read += find(chat).unwrap() + 1;
            post = chat.posts[chat.read - 1].clone();
        });
        post
    }

    pub async fn wait_until_deleted(&self, person: Person, post: &Post) {
        self.wait(person, |chat| chat.deleted.contains(&post.id)).await;
    }

    pub async fn wait_for_typing(&self, person: Person) {
        self.wait(person, |chat| chat.typing > 0).await;
    }

    /// Every post and edit so far.
    pub fn history(&self, person: Person) -> Vec<Post> {
        self.chat(person).borrow().posts.clone()
    }

    pub(super) fn show(&self, person: Person, post: Post) {
        self.chat(person).send_modify(|chat| chat.posts.push(post));
    }

    pub(super) fn delete(&self, person: Person, id: u64) {
        self.chat(person).send_modify(|chat| chat.deleted.push(id));
    }

    pub(super) fn show_typing(&self, person: Person) {
        self.chat(person).send_modify(|chat| chat.typing += 1);
    }

    async fn wait(&self, person: Person, until: impl Fn(&Chat) -> bool) {
        let mut chat = self.chat(person).subscribe();
        if tokio::time::timeout(PATIENCE, chat.wait_for(until)).await.is_err() {
            let chat = chat.borrow();
            panic!("{person:?} waited in vain; unread: {:#?}", &chat.posts[chat.read..]);
        }
    }

    fn chat(&self, person: Person) -> watch::Sender<Chat> {
        let room = if person.place == Place::Private { person } else { Person { id: 0, ..person } };
        self.chats.lock().unwrap().entry(room).or_default().clone()
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.content.len())
    }
}
