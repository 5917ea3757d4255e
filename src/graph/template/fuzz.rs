//! Any text as a template, and commands of many shapes with a real shell as the judge.

use canopy_fuzz::Fuzzer;

use super::tests::printed;
use super::*;

#[test]
fn any_text_is_a_template_with_a_quoting_for_each_marker() {
    let words = r#"{{ }} {{x}} {{x}} \{{ { } $( $(( ( ) ` # ; $ << <<- <<< <<A <<'A' A"#;
    let words: Vec<_> = words.split(' ').chain(["\n", "\nA\n", "'", "\"", "\\", " "]).collect();
    canopy_fuzz::run(5000, |fuzzer| {
        let source = fuzzer.text(&words, 25);
        let template = Template::parse(&source);
        let count = template.markers().count();
        assert_eq!(template.quotings().len(), count, "{source:?}");
        assert_eq!(template.render_command(|_| "☃".into()).matches('☃').count(), count);
        assert_eq!(template.render(|_| "{{☃}}".into()).matches("{{☃}}").count(), count);
        if !source.contains('\\') {
            assert_eq!(count == 0, template.text() == source, "{source:?}");
        }
    });
}

/// Shell source, and the text that it makes. `V` stands for the value.
type Sample = (String, String);

fn several(fuzzer: &mut Fuzzer, mut one: impl FnMut(&mut Fuzzer) -> Sample) -> Sample {
    (0..=fuzzer.below(3)).map(|_| one(fuzzer)).collect()
}

fn any_of(fuzzer: &mut Fuzzer, samples: &[(&str, &str)]) -> Sample {
    let (source, text) = if fuzzer.one_in(2) { ("{{x}}", "V") } else { fuzzer.pick(samples) };
    (source.into(), text.into())
}

fn wrapped(before: &str, (source, text): Sample, after: &str) -> Sample {
    (format!("{before}{source}{after}"), text)
}

/// What may stand between double quotes, or in a heredoc.
fn expanding(fuzzer: &mut Fuzzer, depth: usize) -> Sample {
    several(fuzzer, |fuzzer| match fuzzer.below(6) {
        0 if depth > 0 => wrapped("$( ", script(fuzzer, depth - 1), ")"),
        1 => any_of(fuzzer, &[("`printf %s {{x}}`", "V"), ("`printf a # it's`", "a")]),
        2 => any_of(fuzzer, &[("$(((1) << 2))", "4"), (r"\$(", "$("), ("${{x}}", "$V")]),
        _ => any_of(fuzzer, &[("'", "'"), (" #", " #"), ("(", "("), (")", ")"), ("<<A", "<<A")]),
    })
}

fn word(fuzzer: &mut Fuzzer, depth: usize) -> Sample {
    let single = [("\"", "\""), ("$(", "$("), ("`", "`"), (" #", " #"), ("$", "$")];
    several(fuzzer, |fuzzer| match fuzzer.below(4) {
        0 => wrapped("'", several(fuzzer, |it| any_of(it, &single)), "'"),
        1 => wrapped("\"", expanding(fuzzer, depth), "\""),
        2 => any_of(fuzzer, &[("${{x}}", "$V"), ("${unset:-{{x}}}", "V"), ("$(printf a)#", "a#")]),
        _ => any_of(fuzzer, &[("a#", "a#"), (r"\'", "'"), (r#"\""#, "\""), (r"\ #", " #")]),
    })
}

/// Commands, each with what ends it. They print no line break at their end.
fn script(fuzzer: &mut Fuzzer, depth: usize) -> Sample {
    several(fuzzer, |fuzzer| {
        let end = fuzzer.pick(&["\n", "; ", " # it's\n", ";# \"\n", " &&#(\n:\n"]);
        match fuzzer.below(8) {
            0 if depth > 0 => wrapped("(#'\n", script(fuzzer, depth - 1), &format!("){end}")),
            1 if depth > 0 => {
                let opening = fuzzer.pick(&["case a in a) ", "case a in b) ;; (a) "]);
                wrapped(opening, script(fuzzer, depth - 1), &format!(";; esac{end}"))
            }
            2 => {
                let (source, text) = expanding(fuzzer, depth);
                (format!("cat <<E{depth}\n{source}\nE{depth}\nprintf .\n"), format!("{text}\n."))
            }
            // Brackets show where each word ends.
            _ => {
                let (source, text) = word(fuzzer, depth);
                (format!("printf '[%s]' {source}{end}"), format!("[{text}]"))
            }
        }
    })
}

#[test]
fn the_shell_takes_a_value_for_text_in_a_command_of_any_shape() {
    canopy_fuzz::run(200, |fuzzer| {
        let (source, text) = script(fuzzer, 2);
        assert_eq!(printed(&source), text, "from:\n{source}");
    });
}
