//! Runs the code blocks that the README and the pages of `docs/` mark as runnable.

use libtest_mimic::Trial;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use rootle_tests::{Scratch, Target, checkout, release_folder};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

enum Step {
    /// A block marked `file=NAME`.
    Write { name: String, contents: String },
    /// A block marked `sh run`, or one command of a block marked `console run`.
    Run { script: String, output: Option<String> },
}

/// One test for each page. The manual's commands build for the host.
pub fn trials() -> Vec<Trial> {
    if Target::current() != Target::Host {
        return Vec::new();
    }
    let docs = fs::read_dir(checkout().join("docs")).expect("docs/ can be listed");
    let mut pages: Vec<_> = docs.map(|entry| entry.expect("docs/ can be listed").path()).collect();
    pages.push(checkout().join("README.md"));
    pages.retain(|page| page.is_file() && page.extension().is_some_and(|kind| kind == "md"));
    pages.sort();
    pages.iter().filter_map(|page| trial(page)).collect()
}

fn trial(page: &Path) -> Option<Trial> {
    let steps = steps(&fs::read_to_string(page).expect("the page is text"));
    let name = format!("manual/{}", page.file_name()?.display());
    (!steps.is_empty()).then(|| {
        Trial::test(name.clone(), move || {
            follow(&Scratch::named(&name), &steps);
            Ok(())
        })
    })
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let (mut marks, mut text) = (String::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                text.clear();
                marks = match kind {
                    CodeBlockKind::Fenced(marks) => marks.into_string(),
                    CodeBlockKind::Indented => String::new(),
                };
            }
            Event::Text(piece) => text.push_str(&piece),
            Event::End(TagEnd::CodeBlock) => match marks.split_once(" file=") {
                Some((_, name)) => {
                    steps.push(Step::Write { name: name.into(), contents: text.clone() })
                }
                None if marks == "sh run" => {
                    steps.push(Step::Run { script: text.clone(), output: None })
                }
                None if marks == "console run" => steps.extend(transcript(&text)),
                None => assert!(!marks.contains(' '), "unknown marks on a code block: `{marks}`"),
            },
            _ => {}
        }
    }
    steps
}

/// Splits a block of `$ command` lines, each followed by what it prints.
fn transcript(block: &str) -> Vec<Step> {
    let block = format!("\n{block}");
    let commands = block.split("\n$ ").skip(1).map(|entry| {
        let entry = entry.replace("\\\n", "");
        let (command, output) = entry.split_once('\n').unwrap_or((&entry, ""));
        // A transcript may show a failure, so it is judged by what it prints.
        let script = format!("set +e; exec 2>&1; {command}\ntrue");
        Step::Run { script, output: Some(output.into()) }
    });
    commands.collect()
}

fn follow(scratch: &Scratch, steps: &[Step]) {
    fs::create_dir(scratch.path("target")).expect("the scratch folder is empty");
    let links = [
        ("examples", checkout().join("examples")),
        ("ffi", checkout().join("ffi")),
        ("target/release", release_folder()),
    ];
    for (name, original) in links {
        symlink(original, scratch.path(name)).expect("the scratch folder is empty");
    }
    let python = checkout().join("target/venv/bin");
    for step in steps {
        match step {
            Step::Write { name, contents } => {
                scratch.write(name, contents);
            }
            Step::Run { script, output } => {
                let outcome =
                    scratch.shell(script).also_on_path(&python.to_string_lossy()).succeeds();
                if let Some(output) = output {
                    outcome.prints(output);
                }
            }
        }
    }
}
