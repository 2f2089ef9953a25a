use crate::support::Sandbox;
use clap::{Command, CommandFactory};
use flowright::cli::Cli;

/// The arguments after `flowright`, up to a pipe or a redirection.
fn arguments(example: &str) -> Vec<&str> {
    let word = regex::Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap();
    let words = word.captures_iter(example).map(|found| found.extract::<1>().1[0]);
    let words = words.skip_while(|word| *word != "flowright");
    words.take_while(|word| !matches!(*word, "|" | ">" | "<" | "#")).collect()
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let own = help.lines().filter(|line| line.starts_with("  ") && line.contains("flowright "));
    own.map(str::to_owned).chain(command.get_subcommands().flat_map(examples)).collect()
}

#[test]
fn the_examples_parse() {
    let cli = Cli::command();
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
