//! JUnit XML, with a suite for each test file.

use std::path::{Component, Path};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{COULD_NOT_START, Report};

pub fn render(reports: &[Report]) -> String {
    let mut all = quick_junit::Report::new("stlc");
    for reports in reports.chunk_by(|a, b| a.file == b.file) {
        let mut suite = TestSuite::new(&reports[0].file);
        suite.add_test_cases(reports.iter().map(case));
        all.add_test_suite(suite);
    }
    all.to_string().expect("writing to a string cannot fail")
}

/// One case in error, for a run in which the program or its tests could not be read.
pub fn render_failure_to_start(reason: &str) -> String {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(COULD_NOT_START).set_description(reason);
    let mut case = TestCase::new("the program and its tests compile", status);
    case.set_classname("stlc");
    let mut suite = TestSuite::new("stlc");
    suite.add_test_case(case);
    let mut all = quick_junit::Report::new("stlc");
    all.add_test_suite(suite);
    all.to_string().expect("writing to a string cannot fail")
}

fn case(report: &Report) -> TestCase {
    let status = report.verdict.failure.as_ref().map_or_else(TestCaseStatus::success, |failure| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_message(&failure.message)
            .set_description(report.explanation().unwrap_or_default());
        status
    });
    let mut case = TestCase::new(&report.name, status);
    case.set_classname(class_name(&report.file)).set_time(report.verdict.elapsed);
    let remarks = report.remarks();
    if !remarks.is_empty() {
        case.set_system_err(remarks.join("\n"));
    }
    case
}

/// CI servers split it at its last dot into a package and a class, so those are the folders and the file.
fn class_name(file: &str) -> String {
    let path = Path::new(file).with_extension("");
    let names = path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy().replace('.', "_")),
        _ => None,
    });
    names.collect::<Vec<_>>().join(".")
}
