//! Takes ids from pasted links, so that nobody has to dig for one.

use url::Url;

/// The part of `link` that the parameter called `parameter` wants, if we know the service.
pub fn id_in(link: &str, parameter: &str) -> Option<String> {
    let url = Url::parse(link).ok()?;
    let host = url.host_str()?;
    let path: Vec<&str> = url.path_segments()?.filter(|part| !part.is_empty()).collect();
    let parameter = parameter.to_lowercase();
    let wants = |words: &[&str]| words.iter().any(|word| parameter.contains(word));
    let on = |domain: &str| host == domain || host.ends_with(&format!(".{domain}"));
    let following = |marks: &[&str]| path.windows(2).find(|w| marks.contains(&w[0])).map(|w| w[1]);
    let prefixed = |prefix: &str| path.iter().copied().find(|part| part.starts_with(prefix));

    let id = if on("google.com") && wants(&["sheetname"]) {
        let tail = url.fragment().into_iter().chain(url.query()).flat_map(|text| text.split('&'));
        tail.filter_map(|pair| pair.strip_prefix("gid=")).next().or(Some("0"))
    } else if on("google.com") && wants(&["document", "file", "folder", "presentation"]) {
        following(&["d", "folders"])
    } else if (on("github.com") || on("gitlab.com")) && wants(&["owner"]) {
        path.first().copied()
    } else if (on("github.com") || on("gitlab.com")) && wants(&["repository"]) {
        path.get(1).map(|name| name.trim_end_matches(".git"))
    } else if on("slack.com") && wants(&["channel"]) {
        following(&["archives"]).or_else(|| path.get(2).copied())
    } else if on("discord.com") && path.first() == Some(&"channels") {
        path.get(if wants(&["guild"]) { 1 } else { 2 }).copied()
    } else if on("airtable.com") && wants(&["base", "table", "view"]) {
        let kinds = [("base", "app"), ("table", "tbl"), ("view", "viw")];
        kinds.iter().find(|(word, _)| wants(&[word])).and_then(|(_, prefix)| prefixed(prefix))
    } else if on("typeform.com") && wants(&["form"]) {
        following(&["to", "form"])
    } else if on("notion.so") && wants(&["id"]) {
        path.last().and_then(|slug| slug.rsplit('-').next())
    } else if on("t.me") && wants(&["chat"]) {
        return match path[..] {
            ["c", id, ..] => Some(format!("-100{id}")),
            [name, ..] if !name.starts_with('+') => Some(format!("@{name}")),
            _ => None,
        };
    } else {
        None
    };
    id.map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::id_in;

    #[test]
    fn each_parameter_gets_its_own_part_of_a_link() {
        let sheet = "https://docs.google.com/spreadsheets/d/1AbC-d_9/edit?gid=77#gid=77";
        for (link, parameter, id) in [
            (sheet, "documentId", Some("1AbC-d_9")),
            (sheet, "sheetName", Some("77")),
            (sheet, "text", None),
            ("https://github.com/octo/site.git", "owner", Some("octo")),
            ("https://github.com/octo/site.git", "repository", Some("site")),
            ("https://team.slack.com/archives/C024BE91L/p1", "channelId", Some("C024BE91L")),
            ("https://discord.com/channels/11/22", "guildId", Some("11")),
            ("https://discord.com/channels/11/22", "channelId", Some("22")),
            ("https://airtable.com/appA1/tblB2/viwC3", "table", Some("tblB2")),
            ("https://t.me/c/1234/5", "chatId", Some("-1001234")),
            ("https://notgithub.com/octo/site", "owner", None),
        ] {
            assert_eq!(id_in(link, parameter).as_deref(), id, "{parameter} in {link}");
        }
    }
}
