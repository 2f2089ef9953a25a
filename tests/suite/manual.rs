//! The README and `docs/`, held to the code.

mod examples;
mod references;

use regex::Regex;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

struct Page {
    /// From the top of the repository.
    path: PathBuf,
    text: String,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

/// The files below a folder whose names end so.
fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<Page> {
    let mut found = Vec::new();
    for entry in root().join(&folder).read_dir().unwrap() {
        let path = folder.as_ref().join(entry.unwrap().file_name());
        if root().join(&path).is_dir() {
            found.extend(files(path, ending));
        } else if path.extension().is_some_and(|it| it == ending) {
            found.push(Page { text: read(&path), path });
        }
    }
    found
}

fn pages() -> Vec<Page> {
    let readme = Page { path: "README.md".into(), text: read("README.md") };
    [readme].into_iter().chain(files("docs", "md")).collect()
}

/// The first group of each match.
fn matches(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
}

/// What stands under a second-level heading.
fn section(path: &str, heading: &str) -> String {
    let text = read(path);
    let (_, rest) = text.split_once(&format!("\n## {heading}\n")).unwrap();
    rest.split("\n## ").next().unwrap().to_owned()
}

/// The cells of each table row that starts with code or with an empty cell.
fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = text.lines().filter(|line| line.starts_with("| `") || line.starts_with("| | `"));
    rows.map(|row| row.trim_matches('|').split('|').map(str::trim).collect())
}

/// The codes that `docs/diagnostics.md` lists under this heading.
pub fn codes_under(heading: &str) -> BTreeSet<String> {
    matches(r"(?m)^\| `([^`]+)`", &section("docs/diagnostics.md", heading))
}

impl Page {
    /// Each fenced block, with its language.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    }

    fn prose(&self) -> String {
        self.text.split("\n```").step_by(2).collect()
    }

    /// As GitHub makes them from the headings.
    fn anchors(&self) -> BTreeSet<String> {
        let is_kept = |it: char| it.is_alphanumeric() || " -_".contains(it);
        let anchor =
            |title: String| title.to_lowercase().replace(|it| !is_kept(it), "").replace(' ', "-");
        matches(r"(?m)^#+ (.+)", &self.prose()).into_iter().map(anchor).collect()
    }
}

#[test]
fn links_and_anchors_resolve() {
    let (pages, mut broken) = (pages(), Vec::new());
    let real = |path: &Path| root().join(path).canonicalize().ok();
    for page in &pages {
        for link in matches(r"\]\(([^):]+)\)", &page.prose()) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let own = page.path.clone();
            let target = real(&if file.is_empty() { own } else { own.with_file_name(file) });
            let has_anchor = |it: &Page| real(&it.path) == target && it.anchors().contains(anchor);
            if target.is_none() || !anchor.is_empty() && !pages.iter().any(has_anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    for page in files("src", "rs").iter().chain(&files("config", "toml")).chain(&pages) {
        let named = matches(r"[` ]((?:docs|src|deploy|catalog|prompts)/[\w/.]*\w)", &page.text);
        broken.extend(named.into_iter().filter(|path| real(Path::new(path)).is_none()));
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_leads_to_every_page() {
    let all = files("docs", "md").iter().map(|it| it.path.display().to_string()).collect();
    assert_eq!(matches(r"\]\((docs/\w+\.md)", &read("README.md")), all);
}
