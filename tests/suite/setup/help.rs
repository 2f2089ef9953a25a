use crate::support::Sandbox;
use clap::{Command, CommandFactory};
use flowright::cli::Cli;

/// The words from the last `flowright`, up to a pipe or a redirection.
pub fn arguments(example: &str) -> Vec<&str> {
    let word = regex::Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap();
    let words: Vec<_> = word.captures_iter(example).map(|it| it.extract::<1>().1[0]).collect();
    let words = &words[words.iter().rposition(|word| *word == "flowright").unwrap()..];
    words.iter().copied().take_while(|word| !matches!(*word, "|" | ">" | "<" | "#")).collect()
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let own = help.lines().filter(|line| line.starts_with("  ") && line.contains("flowright "));
    own.map(str::to_owned).chain(command.get_subcommands().flat_map(examples)).collect()
}

#[test]
fn every_command_has_examples_that_parse() {
    let cli = Cli::command();
    for command in cli.get_subcommands() {
        assert!(!examples(command).is_empty(), "`{command}` has no example");
    }
    for example in examples(&cli) {
        let parsed = cli.clone().try_get_matches_from(arguments(&example));
        parsed.unwrap_or_else(|error| panic!("{example}\n{error}"));
    }
}

#[tokio::test]
async fn bash_completes_commands_and_options() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("script", sandbox.run(&["completions", "bash"]).await.stdout);
    let complete = "source $0; COMP_WORDS=(flowright $@); COMP_CWORD=$#; \
                    _flowright flowright ${!#} ${COMP_WORDS[-2]}; echo ${COMPREPLY[@]}";
    for (typed, offered) in [(&["doc"][..], "doctor\n"), (&["auto", "--dry"][..], "--dry-run\n")] {
        let mut bash = std::process::Command::new("bash");
        let output = bash.args(["-c", complete]).arg(&script).args(typed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), offered);
    }
}
