//! Runs one condition twice, with the same players: on a library's real code, and on its model.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

pub(crate) struct Library {
    /// Of the built-in model, and of the adapter.
    pub name: &'static str,
    pub source: PathBuf,
    /// The modules that it expects beside itself.
    pub packages: Vec<(&'static str, PathBuf)>,
}

pub(crate) struct Condition {
    pub name: &'static str,
    /// YAML that is merged over the common scenario.
    pub changes: String,
    /// The seconds between the saves that the game itself asks for.
    pub save_interval: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Figures {
    /// Requests by call.
    pub calls: BTreeMap<String, f64>,
    /// The seconds that each completed load took.
    pub loads: Vec<f64>,
    pub lost_saves: f64,
}

impl Figures {
    pub(crate) fn requests(&self) -> f64 {
        self.calls.values().sum()
    }
}

type Row = BTreeMap<String, String>;

/// The result and the trace of a scenario.
fn run(folder: &Path, scenario: &str) -> (Value, Vec<Row>) {
    fs::write(folder.join("run.yaml"), format!("extends: condition.yaml\n{scenario}")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_quotasim"));
    let ran = command.current_dir(folder).args(["run", "run.yaml", "--json", "--trace", "--out", "report"]);
    let ran = ran.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let rows = csv::Reader::from_path(folder.join("report/trace.csv")).unwrap().into_deserialize().map(Result::unwrap);
    (serde_json::from_slice(&ran.stdout).unwrap(), rows.filter(|row: &Row| row["counted"] == "true").collect())
}

fn count_calls<'a>(rows: impl IntoIterator<Item = &'a Row>) -> BTreeMap<String, f64> {
    let mut calls = BTreeMap::new();
    // A script's disconnection is not a request.
    for row in rows.into_iter().filter(|row| row["call"] != "Unsubscribe") {
        *calls.entry(row["call"].clone()).or_default() += 1.0;
    }
    calls
}

impl Library {
    /// The figures of the real code, and those of the model.
    pub(crate) fn measure(&self, common: &str, condition: &Condition) -> (Figures, Figures) {
        let scratch = tempfile::tempdir().unwrap();
        fs::write(scratch.path().join("common.yaml"), common).unwrap();
        fs::write(scratch.path().join("condition.yaml"), format!("extends: common.yaml\n{}", condition.changes))
            .unwrap();
        let real = self.run_code(scratch.path(), condition);
        let model = self.run_model(scratch.path(), condition, &real);
        (real, model)
    }

    fn run_code(&self, folder: &Path, condition: &Condition) -> Figures {
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
        let interval = condition.save_interval.map_or("false".to_owned(), |seconds| seconds.to_string());
        fs::write(folder.join("SaveInterval.luau"), format!("return {interval}")).unwrap();
        let mut storage = json!({
            "Earn": {"$className": "RemoteEvent"},
            "Library": {"$path": self.source},
            "Adapter": {"$path": own.join(format!("adapters/{}.luau", self.name))},
            "SaveInterval": {"$path": "SaveInterval.luau"},
        });
        self.packages.iter().for_each(|(name, path)| storage[name] = json!({"$path": path}));
        let scripts = json!({"Data": {"$path": own.join("game/Data.server.luau")}});
        let tree = json!({"$className": "DataModel", "ReplicatedStorage": storage, "ServerScriptService": scripts});
        fs::write(folder.join("game.project.json"), json!({"name": "game", "tree": tree}).to_string()).unwrap();

        let game = json!({"project": "game.project.json", "play": own.join("game/play.luau")});
        let (result, rows) = run(folder, &format!("game: {game}\naudit: {{coins: {{value: leaderstats.Coins}}}}"));
        let load_time = |row: &Row| row["key"].strip_prefix("loaded in ")?.parse::<f64>().ok();

        // A lost final save shows as a rollback or, for as long as its lock is held, as a lockout. One may show as both.
        let [rollbacks, lockouts] =
            ["rollbacks", "locked_out"].map(|loss| result["audit"]["coins"][loss].as_f64().unwrap());
        Figures {
            calls: count_calls(rows.iter().filter(|row| load_time(row).is_none())),
            loads: rows.iter().filter_map(load_time).collect(),
            lost_saves: rollbacks.max(lockouts),
        }
    }

    fn run_model(&self, folder: &Path, condition: &Condition, real: &Figures) -> Figures {
        // How many players have a backup is a fact about the game, which DataStore2's model takes as a parameter.
        let returning = (real.calls.get("GetAsync").unwrap_or(&0.0) / real.loads.len() as f64).min(1.0);
        let parameters =
            if self.name == "DataStore2" { format!(", returning: {:.2}%", 100.0 * returning) } else { String::new() };
        let mut scenario = format!("libraries: {{data: {{use: {}{parameters}}}}}\n", self.name);
        // A load may wait for budget before its first request, so a message marks each join.
        scenario += "workloads:\n  joined: {per: user, when: join, call: PublishAsync, key: 'joined {n}'}\n";
        if let Some(seconds) = condition.save_interval {
            scenario += &format!("  buy: {{per: user, every: {seconds}s, call: data/save}}");
        }
        let (result, rows) = run(folder, &scenario);
        let (joins, rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row["workload"] == "joined");
        let loads = rows.iter().filter(|row| row["workload"] == "data/load");
        let last_requests: BTreeMap<_, _> = loads.map(|row| (&row["action"], row)).collect();
        let seconds = |row: &Row, column: &str| row[column].parse::<f64>().unwrap();
        let load_time = |join: &Row| {
            let last = last_requests
                .get(&join["action"])
                .filter(|last| matches!(last["outcome"].as_str(), "ok" | "cached"))?;
            assert_eq!(last["user"], join["user"]);
            Some(seconds(last, "answered") - seconds(join, "made"))
        };
        Figures {
            calls: count_calls(&rows),
            loads: joins.iter().filter_map(load_time).collect(),
            lost_saves: result["players"]["final_saves_lost"].as_f64().unwrap(),
        }
    }
}

/// The cells of a table row, each with the real figure and then the model's.
pub(crate) fn cells(real: &Figures, model: &Figures) -> String {
    let cells = [real, model].map(|figures| {
        let mut loads = figures.loads.clone();
        loads.sort_by(f64::total_cmp);
        let p95 = loads.get(loads.len() * 95 / 100).map_or("none".to_owned(), |time| format!("{time:.1} s"));
        [figures.requests().to_string(), p95, figures.lost_saves.to_string()]
    });
    let pairs = cells[0].iter().zip(&cells[1]).map(|(real, model)| format!("{real} / {model}"));
    pairs.collect::<Vec<_>>().join(" | ")
}
