//! The scenario in the editor.

use std::path::PathBuf;
use std::sync::Arc;

use quotasim_scenario::{Diagnostic, Diagnostics, Document, Draft, Override};
use serde::Deserialize;

use crate::host::Attachments;

#[derive(Debug, Deserialize)]
pub(crate) struct Source {
    pub(crate) name: PathBuf,
    text: String,
    files: Vec<PathBuf>,
}

impl Source {
    pub(crate) fn draft(&self) -> Result<Draft<'_>, Diagnostics> {
        Draft::parse(&self.text, &self.name)
    }

    pub(crate) fn attachments(&self) -> Arc<Attachments> {
        Arc::new(Attachments(self.files.clone()))
    }

    fn parse(&self) -> Result<Document, Diagnostics> {
        Ok(Document::from_text(&self.text, &self.name)?.with_files(self.attachments()))
    }

    pub(crate) fn has_scripts(&self) -> bool {
        self.parse().is_ok_and(|document| document.setting("game").text.is_some())
    }

    pub(crate) fn document(&self) -> Result<Document, Diagnostics> {
        let document = self.parse()?;
        if self.has_scripts() {
            let error = document.error("game", "a game's scripts do not run in a browser");
            return Err(error.help("download the scenario, and run it with the quotasim program").into());
        }
        Ok(document)
    }

    /// The text with each setting, written as `--set` takes it.
    pub(crate) fn text_with(&self, settings: &[String]) -> Result<String, Diagnostics> {
        let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse()).collect::<Result<_, _>>()?;
        let draft = self.draft().map_err(|_| Diagnostic::new("fix the YAML's errors before you change a setting"))?;
        draft.text_with(&overrides, self.attachments())
    }
}
