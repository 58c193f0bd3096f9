//! What some requests say beside their key and their size. It is kept apart, so that other requests stay small.

use super::{Request, Service};
use crate::compiled::CompiledCharge;
use crate::model::Measure;
use crate::sim::ids::DetailsSlot;
use crate::units::{Amount, Bytes, Span, Units};

/// The fields are those of [`Step`](crate::model::Step), for one request.
#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Details {
    pub(in crate::sim) units: u32,
    pub(in crate::sim) subscribers: u32,
    pub(in crate::sim) items: u32,
    pub(in crate::sim) expires: Option<Span>,
    /// For each of the model's amounts.
    pub(in crate::sim) amounts: Vec<Units>,
}

impl Service<'_> {
    /// The sender must call [`Service::forget_details`] when the request is over.
    pub(in crate::sim) fn keep_details(&mut self, details: Details) -> DetailsSlot {
        self.details.insert(details)
    }

    #[inline(always)]
    pub(in crate::sim) fn forget_details(&mut self, request: &Request<'_>) {
        if request.details != DetailsSlot::NONE {
            self.details.free(request.details);
        }
    }

    pub(in crate::sim) fn amounts(&self, request: &Request<'_>) -> &[Units] {
        &self.details[request.details].amounts
    }

    /// What a request costs at one limit.
    #[inline(always)]
    pub(in crate::sim) fn units(&self, request: &Request<'_>, charge: &CompiledCharge) -> u64 {
        let measured = match charge.measure {
            None => return charge.units,
            Some(Measure::Bytes(Bytes(round))) if round & (round - 1) == 0 => {
                (request.size.0 + round - 1) & !(round - 1)
            }
            Some(measure) => self.measure(request, measure),
        };
        measured.saturating_mul(charge.units).min(Amount::UNLIMITED.floor())
    }

    #[inline(never)]
    fn measure(&self, request: &Request<'_>, measure: Measure) -> u64 {
        let details = &self.details[request.details];
        match measure {
            Measure::Requests => details.units.into(),
            Measure::Bytes(round) => request.size.0.next_multiple_of(round.0),
            Measure::Copies => u64::from(details.units) * u64::from(details.subscribers),
            Measure::Amount(id) => details.amounts[id.index()].0,
        }
    }
}
