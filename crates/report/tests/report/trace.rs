//! The trace of requests.

use std::io;

use quotasim_engine::model::{Call, CallId, ErrorId, ErrorKind, Owners, ProjectId, Trigger, Workload, WorkloadId};
use quotasim_engine::{Bytes, Model, Observer, Outcome, RequestResult, Span, Time, TracedRequest};
use quotasim_report::{Trace, TraceFilter};

fn model(workload: &str) -> Model {
    let mut model = Model::default();
    model.workloads.push(Workload::new(workload, Owners::Users, Trigger::Called, Vec::new()));
    model.service.calls.push(Call { name: "SetAsync".into(), ..Call::default() });
    model.service.errors.push(ErrorKind { key: "502".into(), ..ErrorKind::default() });
    model
}

fn request(server: u32, key: &str) -> TracedRequest<'_> {
    TracedRequest {
        made: Time::at(Span::from_millis(1500)),
        sent: None,
        answered: Some(Time::at(Span::from_secs(2))),
        counted: true,
        workload: WorkloadId(0),
        action: 7,
        step: 1,
        part: 1,
        attempt: 2,
        server: Some(server),
        user: None,
        client: None,
        home: None,
        device: None,
        project: ProjectId(0),
        call: CallId(0),
        store: "",
        key,
        size: Bytes(1024),
        verdict: RequestResult::Failed(ErrorId(0)),
        waited_for: None,
        filled_by: &[],
    }
}

#[test]
fn only_the_requests_that_match_are_kept_under_their_columns() {
    let (model, mut bytes) = (model("저장"), Vec::new());
    let filter = TraceFilter { server: Some(2), key: Some("=key".into()), ..TraceFilter::default() };
    let mut trace = Trace::new(&mut bytes, &model, filter).unwrap();
    for (server, key) in [(1, "=key"), (2, "=key"), (2, "other")] {
        trace.request(&request(server, key));
    }
    assert_eq!(trace.finish().unwrap(), 1);
    assert!(bytes.starts_with("\u{feff}".as_bytes()));
    let mut reader = csv::Reader::from_reader(&bytes[..]);
    let row: std::collections::HashMap<String, String> = reader.deserialize().next().unwrap().unwrap();
    let fields = ["made", "sent", "workload", "attempt", "server", "key", "outcome", "error"].map(|name| &row[name]);
    assert_eq!(fields, ["1.5", "", "저장", "2", "2", "'=key", "failed", "502"]);
}

#[test]
fn a_full_disk_ends_the_run_with_its_error() {
    let (model, mut disk) = (model("save"), [0u8; 1000]);
    let mut trace = Trace::new(&mut disk[..], &model, TraceFilter::default()).unwrap();
    assert!(trace.progress(Time::ZERO, &Outcome::default()).is_continue());
    (0..10_000).for_each(|_| trace.request(&request(1, "key")));
    assert!(trace.progress(Time::ZERO, &Outcome::default()).is_break());
    assert_eq!(
        trace.finish().unwrap_err().to_string(),
        io::Write::write_all(&mut &mut [0u8; 0][..], b"x").unwrap_err().to_string()
    );
}
