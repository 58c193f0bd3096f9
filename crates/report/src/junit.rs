//! Thresholds as JUnit tests, in the form that Jenkins' xUnit schema accepts and GitLab shows.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::{Page, Status, printable};

struct Test {
    name: String,
    status: Status,
    message: String,
}

/// A test for each threshold; and one for the verdict where those would not tell CI what it is.
///
/// A test fails only on a page that fails, since only then does the command exit with a failure.
pub fn junit(page: &Page) -> String {
    let mut tests = Vec::new();
    for check in &page.thresholds {
        let (status, message) = match (check.passed, page.status) {
            (false, Status::Pass | Status::Neutral) => (Status::Neutral, "does not hold; measured"),
            (passed, _) => (passed.into(), "measured"),
        };
        let message = format!("{message}: {}", printable(&check.measured));
        tests.push(Test { name: printable(&check.threshold), status, message });
    }
    if page.thresholds.is_empty() || page.status != page.thresholds.iter().all(|check| check.passed).into() {
        tests.push(Test { name: page.kind.to_owned(), status: page.status, message: printable(&page.verdict) });
    }
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 4);
    write_suites(&mut xml, page, &tests).expect("memory takes any write");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn write_suites(xml: &mut Writer<Vec<u8>>, page: &Page, tests: &[Test]) -> io::Result<()> {
    let count = |status| tests.iter().filter(|test| test.status == status).count().to_string();
    let (all, failures, skipped) = (tests.len().to_string(), count(Status::Fail), count(Status::Neutral));
    let counts = [("tests", all.as_str()), ("failures", &failures), ("errors", "0")];
    let (name, title) = (format!("quotasim {}", page.kind), printable(&page.title));
    // Jenkins takes all before a class name's last dot as its package.
    let class = format!("quotasim.{}", title.replace('.', "_"));
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attribute(("name", name.as_str())).with_attributes(counts);
    suites.write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attribute(("name", title.as_str())).with_attributes(counts);
        let suite = suite.with_attribute(("skipped", skipped.as_str()));
        suite.write_inner_content(|xml| tests.iter().try_for_each(|test| write_test(xml, page, &class, test)))?;
        Ok(())
    })?;
    Ok(())
}

fn write_test(xml: &mut Writer<Vec<u8>>, page: &Page, class: &str, test: &Test) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes([("name", test.name.as_str()), ("classname", class)]);
    case.write_inner_content(|xml| {
        if test.status != Status::Pass {
            // GitLab shows an element's text, and not its `message`.
            let mut lines = vec![test.message.clone(), printable(&page.verdict)];
            lines.dedup();
            let element = xml.create_element(if test.status == Status::Fail { "failure" } else { "skipped" });
            let element = element.with_attribute(("message", test.message.as_str()));
            element.write_text_content(BytesText::new(&lines.join("\n")))?;
        }
        xml.create_element("system-out").write_text_content(BytesText::new(&test.message)).map(drop)
    })?;
    Ok(())
}
