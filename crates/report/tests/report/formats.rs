//! Users' text stays text in every format.

use quotasim_report::{Cell, Check, Csv, Page, Status, Table, Unit, shell_command};
use resvg::usvg::roxmltree;

use crate::samples::{page_named, page_of, text, written};

const MARKUP: &str = "</script><img src=x onerror=alert(1)> & \"q\" ]]>";
const CONTROLS: &str = "a\u{1b}]0;title\u{7}\r\n\u{0}\u{9b}\u{202e}\u{ffff}b";

/// The text without the styles that we add, which all end in `m`.
fn unstyled(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |plain, part| plain + part.split_once('m').expect("a style ends").1)
}

#[test]
fn names_add_no_elements_to_the_page() {
    let tags = |name: &str| {
        let files = written(&page_named(name));
        let tags = text(&files, "report.html").split('<').map(|tag| tag.split([' ', '>']).next().unwrap().to_owned());
        // A longer name takes more lines of a chart, and more words of a command.
        tags.filter(|tag| !["text", "/text", "span", "/span", "g", "/g"].contains(&tag.as_str())).collect::<Vec<_>>()
    };
    assert_eq!(tags(MARKUP), tags("plain"));
}

#[test]
fn no_format_passes_control_characters() {
    let page = page_named(CONTROLS);
    let files = written(&page);
    let terminal = unstyled(&page.terminal(Some(80)));
    for shown in ["report.html", "summary.md", "junit.xml", "names.csv"]
        .map(|name| text(&files, name))
        .into_iter()
        .chain([&*terminal])
    {
        assert!(shown.contains(r"a\u{1b}]0"));
        let acts = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}' || c == '\u{ffff}';
        assert_eq!(shown.chars().find(|c| acts(*c)), None);
    }
}

#[test]
fn junit_has_a_test_for_each_threshold() {
    let check = |threshold: &str, passed| Check { threshold: threshold.into(), measured: "2%".into(), passed };
    let page = Page {
        status: Status::Fail,
        thresholds: vec![check("drop_rate < 1%", false), check(MARKUP, true)],
        ..page_named(MARKUP)
    };
    let files = written(&page);
    let xml = roxmltree::Document::parse(text(&files, "junit.xml")).unwrap();
    let cases = xml.descendants().filter(|node| node.has_tag_name("testcase"));
    let fails = |case: roxmltree::Node<'_, '_>| case.children().any(|node| node.has_tag_name("failure"));
    let cases: Vec<_> = cases.map(|case| (case.attribute("name").unwrap(), fails(case))).collect();
    assert_eq!(cases, [("drop_rate < 1%", true), (MARKUP, false)]);
}

#[test]
fn junit_suits_jenkins_and_gitlab() {
    let thresholds = vec![Check { threshold: "drop_rate < 1%".into(), measured: "2%".into(), passed: false }];
    let page = Page { status: Status::Fail, thresholds, verdict: "A limit drops.".into(), ..page_named("Launch v1.2") };
    let files = written(&page);
    let xml = roxmltree::Document::parse(text(&files, "junit.xml")).unwrap();
    let element = |name| xml.descendants().find(|node| node.has_tag_name(name)).unwrap();
    // junit-10.xsd of Jenkins' xUnit plugin allows only these, and `time`.
    let attributes: Vec<_> = element("testsuites").attributes().map(|attribute| attribute.name()).collect();
    assert_eq!(attributes, ["name", "tests", "failures", "errors"]);
    assert_eq!(element("testcase").attribute("classname"), Some("quotasim.Launch v1_2"));
    assert_eq!(element("failure").text(), Some("measured: 2%\nA limit drops."));
}

#[test]
fn junit_fails_with_a_verdict_that_no_threshold_tells() {
    let junit = |status| text(&written(&Page { status, ..page_of(Vec::new()) }), "junit.xml").to_owned();
    assert!(junit(Status::Fail).contains("<failure"));
    assert!(junit(Status::Neutral).contains("<skipped"));
    assert!(!junit(Status::Pass).contains("<failure"));
}

#[test]
fn markdown_keeps_names_from_becoming_markup() {
    let mut page = page_named("a|b <i> [x](https://e.test) @team ```");
    page.listings.clear();
    page.steps.clear();
    let files = written(&page);
    let (prose, command) = text(&files, "summary.md").split_once("````\n").unwrap();
    assert_eq!(command, "a|b <i> [x](https://e.test) @team ```\n````\n");
    for line in prose.lines().filter(|line| !line.starts_with("<details>")) {
        for markup in ["a|b", "<i>", "[x]", "https://", "@team", "``"] {
            assert!(!line.contains(markup), "{markup} in {line}");
        }
    }
}

#[test]
fn csv_text_cannot_become_a_formula_and_numbers_stay_plain() {
    let mut csv = Csv::new(["name", "value"]);
    for name in ["=1+1", " @SUM(A1)", "-x", "a;=1", "save-all"] {
        csv.row([name.into(), Cell::Number(-1234.5, Unit::Share)]);
    }
    let expected = "name,value\n'=1+1,-1234.5\n' @SUM(A1),-1234.5\n'-x,-1234.5\na;'=1,-1234.5\nsave-all,-1234.5\n";
    assert_eq!(String::from_utf8(csv.finish("a.csv").bytes).unwrap(), expected);
}

#[test]
fn csv_tells_excel_its_encoding_when_that_matters() {
    assert_eq!(Csv::new(["저장"]).finish("a.csv").bytes, "\u{feff}저장\n".as_bytes());
}

#[test]
fn wide_characters_line_up_in_the_terminal() {
    let mut table = Table::new("", ["Name", "N"]);
    table.row(["저장하기".into(), Cell::Number(1.0, Unit::Count)]);
    table.row(["autosave".into(), Cell::Number(1.0, Unit::Count)]);
    let shown = unstyled(&table.terminal(None));
    let rows: Vec<&str> = shown.lines().skip(1).collect();
    assert_eq!(rows[0].replace("저장하기", "autosave"), rows[1]);
}

#[cfg(unix)]
#[test]
fn a_shell_splits_the_command_into_the_same_words() {
    let words = ["my game.yaml", "name=it's $HOME `id` *", "", "users.shape={0s: 5%}", "a\nb", "a\\", "it's; (a) & b*"];
    let line = format!("printf '%s|' {}", shell_command(words));
    let printed = std::process::Command::new("sh").args(["-c", &line]).output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap(), words.join("|") + "|");
}

#[test]
fn a_command_has_the_double_quotes_that_windows_shells_read_too() {
    assert_eq!(
        shell_command(["run", "my game.yaml", "a=1,2", "@b", "c=5%"]),
        r#"run "my game.yaml" "a=1,2" "@b" c=5%"#
    );
}

#[test]
fn a_table_fits_a_narrow_terminal_without_breaking_names_or_numbers() {
    let mut table = Table::new("", ["Workload", "users.concurrent", "Worst minute", "Limit that binds", "Last"]);
    let numbers = [1_234_567.0, 0.125].map(|number| Cell::Number(number, Unit::Count));
    table.row(
        ["ProfileStore/autosave".into()]
            .into_iter()
            .chain(numbers)
            .chain(["experience.StandardWrite".into(), "the end".into()]),
    );
    let shown = unstyled(&table.terminal(Some(72)));
    assert!(shown.lines().all(|line| line.len() <= 72), "{shown}");
    for whole in ["ProfileStore/autosave", "1,234,567", "0.125", "experience.StandardWrite", "the end"] {
        assert!(shown.contains(whole), "{whole} is not in\n{shown}");
    }
}

#[test]
fn a_page_needs_only_the_script_and_the_style_sheet_that_a_site_can_hash() {
    let html = page_named("plain").html(&[]);
    let script = format!("<script>{}</script>", quotasim_report::SCRIPT);
    let style = format!("<style>{}</style>", quotasim_report::style_sheet());
    let rest = html.replacen(&script, "", 1).replacen(&style, "", 1).replace("<script type=\"application/json\"", "");
    for inline in ["<script", "<style", " style=", " onclick=", " src="] {
        assert!(!rest.contains(inline), "{inline}");
    }
}
