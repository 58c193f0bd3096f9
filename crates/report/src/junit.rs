//! Thresholds as JUnit tests.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{Page, Status, printable};

/// A test for each threshold; and one for the verdict where those would not tell CI what it is.
///
/// A test fails only on a page that fails, since only then does the command exit with a failure.
pub fn junit(page: &Page) -> String {
    let title = printable(&page.title);
    let test = |name: &str, status: Status, message: &str| {
        let mut status = match status {
            Status::Pass => TestCaseStatus::success(),
            Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::Neutral => TestCaseStatus::skipped(),
        };
        status.set_message(printable(message));
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(title.as_str()).set_system_out(printable(message));
        case
    };
    let mut suite = TestSuite::new(title.as_str());
    for check in &page.thresholds {
        let (status, message) = match (check.passed, page.status) {
            (false, Status::Pass | Status::Neutral) => (Status::Neutral, "does not hold; measured"),
            (passed, _) => (passed.into(), "measured"),
        };
        suite.add_test_case(test(&check.threshold, status, &format!("{message}: {}", check.measured)));
    }
    if page.thresholds.is_empty() || page.status != page.thresholds.iter().all(|check| check.passed).into() {
        suite.add_test_case(test(page.kind, page.status, &page.verdict));
    }
    let mut report = Report::new(format!("quotasim {}", page.kind));
    report.add_test_suite(suite);
    report.to_string().expect("memory takes any write")
}
