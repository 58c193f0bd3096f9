//! A summary for a pull request.

use crate::page::BRIEF_ROWS;
use crate::text::{printable, printable_lines, spans};
use crate::{Cell, Page, Status, Table, Term};

pub fn markdown(page: &Page) -> String {
    let mut blocks = vec![
        format!("## {}{}", if page.has_warning { "⚠️ " } else { badge(page.status) }, escape(&page.title)),
        format!("**{}**", sentence(&page.verdict).trim()),
    ];
    blocks.extend(page.answers.iter().map(|answer| format!("**{}.** {}", answer.question, sentence(&answer.text))));
    blocks.push(terms(&page.opening_terms()));
    blocks.extend((!page.steps.is_empty()).then(|| "### What to do next".to_owned()));
    for step in &page.steps {
        blocks.push(sentence(&step.text));
        blocks.extend(page.command_of(step).map(|command| fenced(&command)));
        blocks.extend((!step.code.is_empty()).then(|| fenced(&step.code.join("\n"))));
    }
    blocks.extend((!page.steps.is_empty()).then(|| "### Details".to_owned()));
    blocks.push(page.findings.iter().map(|finding| format!("- {}", sentence(finding))).collect::<Vec<_>>().join("\n"));
    blocks.extend(page.notes.iter().map(|note| format!("> {}", sentence(note))));
    if !page.figures.is_empty() {
        let mut figures = Table::new("", page.figures.iter().map(|figure| &figure.label));
        figures.row(page.figures.iter().map(|figure| Cell::Numeric(figure.value.clone())));
        blocks.push(table(&figures));
    }
    if !page.thresholds.is_empty() {
        blocks.push(table(&page.threshold_table()));
    }
    for listing in &page.listings {
        blocks.push(format!("{}\n\n{}", sentence(&listing.title), fenced(&listing.text)));
    }
    for shown in page.brief_tables() {
        let title = printable(&shown.title).replace('&', "&amp;").replace('<', "&lt;");
        let body = [sentence(&shown.caption), table(shown), terms(&page.errors_in(shown))].join("\n\n");
        blocks.push(format!("<details><summary>{title}</summary>\n\n{}\n\n</details>", body.trim()));
    }
    blocks.push(escape(&page.about.join(" · ")));
    if !page.source.command.is_empty() {
        blocks.push(fenced(&page.source.command));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn terms(terms: &[&Term]) -> String {
    let line = |term: &&Term| format!("- {}: {}", escape(&term.name), sentence(&term.meaning));
    terms.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn badge(status: Status) -> &'static str {
    match status {
        Status::Pass => "✅ ",
        Status::Fail => "❌ ",
        Status::Neutral => "",
    }
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let cell = |cell: &Cell| match cell {
        Cell::Status(status) => format!("{}{}", badge(*status), status.word()),
        _ => escape(&cell.shown()),
    };
    let alignment = |column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned();
    let mut lines = vec![
        line(table.columns.iter().map(|name| escape(name)).collect()),
        line((0..table.columns.len()).map(alignment).collect()),
    ];
    lines.extend(table.rows.iter().take(BRIEF_ROWS).map(|row| line(row.iter().map(cell).collect())));
    lines.extend(table.left_out(BRIEF_ROWS).map(|left_out| format!("\n{left_out}")));
    lines.join("\n")
}

fn sentence(text: &str) -> String {
    let span = |(is_code, text): (bool, String)| if is_code { format!("`{text}`") } else { escape(&text) };
    spans(text).into_iter().map(span).collect()
}

/// Text that makes no markup, link, formula or mention.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if r"\`*_[]<>|#&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped.replace("://", r"\://").replace("www.", r"www\.").replace('@', "@&#8288;")
}

/// The lines within a fence that is longer than any they hold.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", printable_lines(text))
}
