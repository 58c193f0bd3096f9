//! Commands that a reader can paste into a shell.

/// Words joined into a line that sh, PowerShell and cmd.exe all split into the same words.
///
/// The shells have no common way to write a few characters, such as `$` and `"`. A word with one of them is written for
/// the shells of this system.
pub fn shell_command(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// PowerShell takes typographic quotes for plain ones.
const TYPOGRAPHIC_QUOTES: [char; 3] = ['“', '”', '„'];

fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-+=./:%".contains(c)) {
        word.to_owned()
    } else if !word.contains(['"', '$', '`', '\\', '!']) && !word.contains(TYPOGRAPHIC_QUOTES) {
        format!("\"{word}\"")
    } else if cfg!(windows) {
        quote_for_windows(word)
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Neither shell runs any part of the word. But cmd.exe keeps any backtick that PowerShell needs.
fn quote_for_windows(word: &str) -> String {
    // Both shells take a dollar sign before a quote as text. PowerShell joins such parts if the word begins bare.
    let first = word.chars().next().filter(|first| word.contains('$') && (first.is_alphanumeric() || *first == '$'));
    let Some(first) = first else { return in_quotes(word) };
    let mut parts: Vec<&str> = word[first.len_utf8()..].split('$').collect();
    let last = in_quotes(parts.pop().unwrap_or_default());
    let before_dollar = |part: &&str| {
        let inside = part.trim_end_matches('\\');
        format!("{}{}$", in_quotes(inside), &part[inside.len()..])
    };
    format!("{first}{}{last}", parts.iter().map(before_dollar).collect::<String>())
}

fn in_quotes(text: &str) -> String {
    // The program reads backslashes before a quote in pairs.
    let part = |part: &str| format!("\"{part}{}\"", &part[part.trim_end_matches('\\').len()..]);
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '$' | '`') || TYPOGRAPHIC_QUOTES.contains(&character) {
            escaped.push('`');
        }
        escaped.push(character);
    }
    // Where two parts meet, the doubled quote stands for one.
    escaped.split('"').map(part).collect()
}

/// A path with forward slashes, which every system reads, so that reports are the same on all of them.
pub fn portable_path(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
