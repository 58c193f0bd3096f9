//! A game's own scripts as a workload, with a step for each call that a server can make.

use quotasim_engine::model::{CallId, Owners, Piece, Step, Template, Trigger, Variable, Workload};
use quotasim_engine::{Share, Span, Varying};

use super::Lowering;
use crate::game::{AuditSetup, AuditedValue, GameSetup, OwnScript, ScriptRules, WORKLOAD};
use crate::loader::Loader;
use crate::names::text;
use crate::scenario::WorkloadSettings;
use crate::syntax::{At, AuditSpec, BoundSpec, Caller, Field, FieldExt, Name, items, yaml};

/// `None` if the text is neither Luau nor the name of a Luau file.
fn own_script(written: &At<Name>, name: &str) -> Option<OwnScript> {
    let source = written.trim();
    if source.strip_prefix("function").is_some_and(|rest| rest.trim_start().starts_with('(')) {
        return Some(OwnScript::Inline { name: name.to_owned(), text: format!("return {source}") });
    }
    let extension = source.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    matches!(extension.as_deref(), Some("lua" | "luau")).then(|| OwnScript::File(written.at.resolve(source)))
}

impl Lowering<'_> {
    pub(super) fn add_game(&mut self, files: &mut Loader<'_>) -> Option<GameSetup> {
        let Some(spec) = &self.spec.game else {
            let help = "add it, as in `game: {project: default.project.json}`";
            self.sink.refuse(self.spec.audit.at(), "an audit needs a `game` whose scripts keep the values", help);
            return None;
        };
        let errors_before = self.sink.error_count;
        let project = spec.need(&spec.project, "project: default.project.json", self.sink)?;
        let play = spec.play.as_ref().and_then(|play| {
            let error = || play.at.error("`play` is neither a Luau file nor a function");
            own_script(play, "play").or_else(|| self.sink.fail(error().help("name a file, as in `play: play.luau`")))
        });
        let audits = items(&self.spec.audit).iter().filter_map(|(name, audit)| self.audit(name, audit)).collect();
        let clash = items(&self.spec.workloads).iter().find(|(name, _)| yaml::same_name(name, WORKLOAD));
        let help = "give this workload another name";
        self.sink.refuse(
            clash.map(|(name, _)| &name.at),
            "the name `game` is reserved for the scripts' requests",
            help,
        );
        let steps = self.script_steps(&spec.at)?;
        if self.sink.error_count > errors_before || errors_before > 0 {
            return None;
        } else if self.model.people.places.is_empty() {
            return self
                .sink
                .fail(spec.at.error("scripts need servers to run on").help("add `servers: {capacity: 30}`"));
        } else if steps.is_empty() {
            let error = spec.at.error("the platform has no call that a script could make");
            return self.sink.fail(error.help("write `platform: roblox`"));
        }
        let run = items(&spec.run).iter().map(|path| path.to_string()).collect();
        let setup = GameSetup { project: project.at.resolve(project), run, play, audits, rules: self.script_rules() };
        let factory = self.sink.ok(files.game(&setup).map_err(|error| error.at(&project.at)))?;
        let path = WORKLOAD.to_owned();
        let settings =
            WorkloadSettings { steps: vec![path.clone(); steps.len()], path, only_overwrites: false, library: None };
        self.settings.push(settings);
        self.model.workloads.push(Workload::new(WORKLOAD, Owners::Rows, Trigger::Driver(factory), steps));
        Some(setup)
    }

    fn audit(&mut self, name: &At<Name>, spec: &AuditSpec) -> Option<AuditSetup> {
        let written = spec.need(&spec.value, "value: leaderstats.Coins", self.sink)?;
        let value =
            own_script(written, &format!("audit.{}", name.value)).map(AuditedValue::Function).unwrap_or_else(|| {
                let path = written.trim();
                AuditedValue::Path(path.strip_prefix("player.").unwrap_or(path).split('.').map(str::to_owned).collect())
            });
        if let Some(amount) = &spec.per_purchase {
            let not_positive = Some(&amount.at).filter(|_| amount.value <= 0.0);
            self.sink.refuse(not_positive, "`per_purchase` must be above zero", "write what one purchase adds");
            let other = spec.grows.at().or(spec.conserved.at());
            self.sink.refuse(other, "this does not apply to a value that only purchases change", "remove it");
        }
        Some(AuditSetup {
            name: name.to_string(),
            value,
            grows: spec.grows.or_default(false),
            conserved: spec.conserved.or_default(false),
            per_purchase: spec.per_purchase.get(),
        })
    }

    /// A call that the cache may answer has a second step, which skips the cache.
    fn script_steps(&mut self, at: &crate::syntax::Location) -> Option<Vec<Step>> {
        // Scripts name their own stores. The variable makes the limits count by those names.
        let name = Template(vec![Piece::Text(format!("{WORKLOAD}/")), Piece::Variable(Variable::Action)]);
        let mut steps = Vec::new();
        for call in (0..self.model.service.calls.len()).map(CallId::from_index) {
            let spec = self.platform.call_spec(call);
            if spec.caller.get() == Some(Caller::Server) {
                let step =
                    Step::new(call, self.store(text(&spec.family), name.clone(), at)?, Template::literal(WORKLOAD));
                let uncached = spec.cached.or_default(false).then(|| Step { use_cache: false, ..step.clone() });
                steps.extend([step].into_iter().chain(uncached));
            }
        }
        Some(steps)
    }

    fn script_rules(&self) -> ScriptRules {
        let (data, scripts) = (self.platform.spec.data.as_ref(), self.platform.spec.scripts.as_ref());
        let most = |bound: Option<&Field<BoundSpec>>| Some(bound?.as_ref()?.most.get()?.0);
        let batch = |(index, call): (usize, &quotasim_engine::model::Call)| {
            let spec = self.platform.call_spec(CallId::from_index(index));
            let (each, besides) = (spec.per_key.get().map_or(1, |it| it.0), spec.per_batch.get().map_or(0, |it| it.0));
            spec.batch.as_ref().map(|_| (call.name.clone(), each, besides))
        };
        ScriptRules {
            store: most(data.map(|data| &data.store)),
            scope: most(data.map(|data| &data.scope)),
            key: most(data.map(|data| &data.key)),
            metadata: most(data.map(|data| &data.metadata)),
            default_scope: data
                .and_then(|data| data.default_scope.get())
                .map_or("global".into(), |name| name.to_string()),
            failed_writes_applied: scripts.and_then(|of| of.failed_writes_applied.get()).unwrap_or(Share::NONE),
            message_delay: scripts.and_then(|of| of.message_delay.get()).unwrap_or(Varying::Fixed(Span::ZERO)),
            receipts_repeated: scripts.and_then(|of| of.receipts_repeated.get()).unwrap_or(Share::NONE),
            setter: self.platform.facts.setter.clone(),
            batches: self.model.service.calls.iter().enumerate().filter_map(batch).collect(),
        }
    }
}
