//! Reading, checking and replaying a log of calls.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, Throughput};
use quotasim_scenario::Document;

use crate::support::{Disk, run, slow_group};

const ROWS_PER_SECOND: u64 = 100;

fn write_log(path: &Path, rows: u64) -> std::io::Result<()> {
    let mut log = BufWriter::new(std::fs::File::create(path)?);
    writeln!(log, "time,call,server,key,size")?;
    for row in 0..rows {
        let call = if row % 3 == 0 { "SetAsync" } else { "GetAsync" };
        let (second, hundredths, player) = (row / ROWS_PER_SECOND, row % ROWS_PER_SECOND, row * 7919 % 5000);
        writeln!(log, "{second}.{hundredths:02},{call},s{},player_{player},2048", player % 100)?;
    }
    log.flush()
}

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "replay");
    let folder = tempfile::tempdir().expect("a scratch folder");
    for rows in [10_000, 10_000_000] {
        let log = folder.path().join(format!("{rows}.csv"));
        let text = format!(
            "platform: roblox\nduration: {}s\nusers: {{concurrent: 5000}}\nservers: {{count: 100}}\nreplay: {rows}.csv\n",
            rows / ROWS_PER_SECOND
        );
        group.throughput(Throughput::Elements(rows));
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            if !log.exists() {
                write_log(&log, rows).expect("a log");
            }
            bencher.iter(|| {
                let document = Document::from_text(&text, &folder.path().join("replay.yaml"));
                run(&document
                    .and_then(|document| document.with_files(Arc::new(Disk)).compile(&[]))
                    .expect("a sound scenario"))
            });
        });
    }
}
