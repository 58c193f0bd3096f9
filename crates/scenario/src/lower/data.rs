//! Checks names, keys and values against the platform's maximum lengths.

use quotasim_engine::model::{CallId, Piece, Template, Variable};
use quotasim_engine::{Bytes, Varying};

use super::Lowering;
use crate::syntax::{At, BoundSpec, Field, FieldExt, Location, Name, Sink, StepSpec, items};

/// The length in characters, if each variable has so many.
fn length(template: &Template, of_variable: impl Fn(Variable) -> usize) -> usize {
    let of_piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.chars().count(),
        Piece::Variable(variable) => of_variable(*variable),
    };
    template.0.iter().map(of_piece).sum()
}

fn with_code(message: String, error: &Field<Name>) -> String {
    error.as_ref().map_or(message.clone(), |error| format!("{message} (error {})", error.value))
}

fn check(bound: &Field<BoundSpec>, what: &str, found: usize, unit: &str, at: &Location, sink: &mut Sink) {
    if let Some((bound, most)) =
        bound.as_ref().and_then(|bound| Some((bound, bound.most.get()?.0))).filter(|(_, most)| found as u64 > *most)
    {
        let message = format!("{what} can have at most {most} {unit}, and this has at least {found}");
        sink.report(at.error(with_code(message, &bound.error)).help("make it smaller, or split it"));
    }
}

impl Lowering<'_> {
    pub(super) fn check_data(
        &mut self,
        call: CallId,
        step: &StepSpec,
        store: &Template,
        scope: &Template,
        key: &Template,
    ) {
        let (Some(data), sink) = (&self.platform.service_of(call).spec.data, &mut *self.sink) else { return };
        // The simulation numbers its users from 1, but the service would see their real ids.
        let id_length = data.id_length.get().map_or(1, |length| length.0 as usize);
        let least = |variable| {
            if matches!(variable, Variable::User | Variable::Peer | Variable::Other) { id_length } else { 1 }
        };
        let names = [
            (&data.store, "a store's name", store, &step.store),
            (&data.scope, "a scope", scope, &step.scope),
            (&data.key, "a key", key, &step.key),
        ];
        for (bound, what, template, written) in names {
            let Some(at) = written.at() else { continue };
            check(bound, what, length(template, least), "characters", at, sink);
            let most = bound.as_ref().and_then(|bound| bound.most.get());
            if let Some(Bytes(most)) = most.filter(|most| length(template, |_| id_length) as u64 > most.0) {
                let warning = format!(
                    "{what} can have at most {most} characters, and this has more with ids of {id_length} digits"
                );
                sink.warn(at.error(warning).help("make it shorter; the simulation does not fail such requests"));
            }
            if template.0.is_empty() {
                let error = if written.at() == step.key.at() { &data.empty_key_error } else { &None };
                let error = at.error(with_code(format!("{what} cannot be empty"), error));
                sink.report(error.help("write a name, or leave it out"));
            }
        }
        if let Some(At { value: Varying::Fixed(Bytes(least)) | Varying::Uniform(Bytes(least), _), at }) = &step.size {
            check(&data.value.value, "a value", *least as usize, "bytes", at, sink);
        }
        let mut total = 0;
        for (name, value) in items(&step.metadata) {
            let (name_length, value_length) = (name.chars().count(), value.chars().count());
            check(&data.metadata_key, "a metadata key", name_length, "characters", &name.at, sink);
            check(&data.metadata_value, "a metadata value", value_length, "characters", &name.at, sink);
            total += name_length + value_length;
        }
        if let Some(at) = step.metadata.at() {
            check(&data.metadata, "metadata", total, "characters in all", at, sink);
        }
    }
}
