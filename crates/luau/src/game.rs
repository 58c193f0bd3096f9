//! A game with its scripts, ready for any number of runs.

use std::sync::Arc;

use quotasim_engine::RunError;
use quotasim_engine::driver::{Driver, DriverFactory, SharedFactory};
use quotasim_engine::model::Workload;
use quotasim_scenario::game::{AuditedValue, GameSetup, LoadedGame, OwnScript};
use quotasim_scenario::{Diagnostic, Files};

use crate::project::{InstanceId, Project, read_text};
use crate::script::Script;
use crate::value::{Value, View};
use crate::world::ScriptDriver;

#[derive(Debug)]
pub(crate) struct Game {
    pub(crate) setup: GameSetup,
    pub(crate) project: Project,
    pub(crate) scripts_to_run: Vec<InstanceId>,
    /// The scenario's `play`, and then the function of each audit. They are numbered after the project's instances.
    own_scripts: Vec<Option<Script>>,
}

/// Reads a game's project and the scenario's own scripts.
pub fn load(setup: &GameSetup, files: &dyn Files) -> Result<LoadedGame, Diagnostic> {
    let game = Arc::new(Game::read(setup, files)?);
    Ok(LoadedGame { files: game.project.files.clone(), factory: SharedFactory(Arc::new(Factory(game))) })
}

impl Game {
    pub(crate) fn read(setup: &GameSetup, files: &dyn Files) -> Result<Self, Diagnostic> {
        let mut project = Project::read(&setup.project, files)?;
        let functions = setup.audits.iter().map(|audit| match &audit.value {
            AuditedValue::Function(script) => Some(script),
            AuditedValue::Path(_) => None,
        });
        let mut read = |own: &OwnScript| {
            let script = match own {
                OwnScript::Inline { name, text } => Script::new(name.clone(), text.clone().into_bytes()),
                OwnScript::File(path) => {
                    project.files.push(path.clone());
                    Script::new(path.file_name().unwrap_or_default().display().to_string(), read_text(files, path)?)
                }
            };
            script.bytecode().map_err(Diagnostic::new)?;
            Ok::<_, Diagnostic>(script)
        };
        let own_scripts = [setup.play.as_ref()].into_iter().chain(functions).map(|own| own.map(&mut read).transpose());
        let own_scripts = own_scripts.collect::<Result<_, _>>()?;
        Ok(Self { setup: setup.clone(), scripts_to_run: project.scripts_to_run(&setup.run)?, project, own_scripts })
    }

    pub(crate) fn script(&self, id: usize) -> Option<&Script> {
        match self.project.instances.get(id) {
            Some(instance) => instance.script.as_ref(),
            None => self.own_scripts.get(id - self.project.instances.len())?.as_ref(),
        }
    }

    /// What `Play.load` takes: the `play` script, and the audited values.
    pub(crate) fn play_and_values(&self) -> (Value, Value) {
        let own = |position: usize| {
            let id = self.project.instances.len() + position;
            let described =
                |script: &Script| Value::map([("id", View::Number(id as f64)), ("name", script.name.as_str().into())]);
            self.script(id).map(described).unwrap_or_default()
        };
        let values = (1..).zip(&self.setup.audits).map(|(position, audit)| match &audit.value {
            AuditedValue::Function(_) => own(position),
            AuditedValue::Path(parts) => {
                Value::map([("path", Value::array(parts.iter().map(|part| View::from(part.as_str()).into())).view())])
            }
        });
        (own(0), Value::array(values))
    }
}

#[derive(Debug)]
struct Factory(Arc<Game>);

impl DriverFactory for Factory {
    fn create(&self, workload: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
        Ok(Box::new(ScriptDriver::new(&self.0, workload, None)))
    }
}
