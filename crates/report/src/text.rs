//! Escaping users' text.

/// The text on one line, with the characters that could drive a terminal, reorder text or break XML escaped.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// As [`printable`], but keeps lines and tabs.
pub(crate) fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.trim_start_matches('\u{feff}').lines().map(line).collect::<Vec<_>>().join("\n")
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The parts of a sentence, each with whether it is between backticks.
pub(crate) fn spans(sentence: &str) -> Vec<(bool, String)> {
    let sentence = printable(sentence);
    let parts: Vec<&str> = sentence.split('`').collect();
    // Backticks that do not pair up neatly belong to a name, and stay.
    if parts.len().is_multiple_of(2) || sentence.contains("``") {
        return vec![(false, sentence)];
    }
    parts.iter().enumerate().map(|(index, part)| (index % 2 == 1, (*part).to_owned())).collect()
}
