//! Reads `catalog/aliases.txt` and `catalog/words.txt`, whose first lines explain their forms.

use std::collections::HashSet;
use std::sync::LazyLock;

const ALIASES: &str = include_str!("../../../catalog/aliases.txt");
const WORDS: &str = include_str!("../../../catalog/words.txt");

/// A line such as `left words SIGN right, phrases`.
pub struct Line {
    left: &'static str,
    pub sign: char,
    right: &'static str,
}

impl Line {
    pub fn subjects(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.left.split_whitespace()
    }

    pub fn phrases(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.right.split(',').map(str::trim)
    }

    pub fn words(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.right.split_whitespace()
    }

    /// The words of every line of this file that reads `name > …`.
    fn list(file: &'static str, name: &'static str) -> impl Iterator<Item = &'static str> {
        lines(file).filter(move |it| it.sign == '>' && it.left == name).flat_map(|it| it.words())
    }
}

pub fn about_nodes() -> impl Iterator<Item = Line> {
    lines(ALIASES)
}

pub fn about_words() -> impl Iterator<Item = Line> {
    lines(WORDS)
}

pub fn node_list(name: &'static str) -> impl Iterator<Item = &'static str> {
    Line::list(ALIASES, name)
}

pub fn word_list(name: &'static str) -> impl Iterator<Item = &'static str> {
    Line::list(WORDS, name)
}

pub fn is_listed(list: &str, word: &str) -> bool {
    static LISTED: LazyLock<HashSet<(&str, &str)>> = LazyLock::new(|| {
        let lists = lines(WORDS).filter(|line| line.sign == '>');
        lists.flat_map(|line| line.words().map(move |word| (line.left, word))).collect()
    });
    LISTED.contains(&(list, word))
}

fn lines(file: &'static str) -> impl Iterator<Item = Line> {
    file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (at, sign) = line.char_indices().find(|(_, c)| "=!:>~".contains(*c))?;
        Some(Line { left: line[..at].trim(), sign, right: &line[at + 1..] })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn every_alias_is_for_an_operation_that_exists() {
        let subjects = about_nodes().filter(|line| line.sign != '>').flat_map(|it| it.subjects());
        let listed = ["popular", "usual", "core", "starting"].into_iter().flat_map(node_list);
        let unknown: Vec<_> = subjects
            .chain(listed)
            .filter(|id| Catalog::builtin().operation(id).is_none())
            .collect();
        assert_eq!(unknown, [""; 0]);
    }

    #[test]
    fn every_line_has_a_sign() {
        for file in [ALIASES, WORDS] {
            let meant = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            assert_eq!(lines(file).count(), meant.count());
        }
    }
}
