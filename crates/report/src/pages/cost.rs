//! What a load costs, in words and in a table.

use quotasim_planner::Summary;
use quotasim_planner::cost::Cost;

use super::parts::{counted, joined};
use crate::{Answer, Cell, Figure, Table, Unit};

/// With cents only where they matter.
fn money(cost: &Cost, amount: f64) -> String {
    let number = match amount {
        100.0.. => Unit::Count.format(amount.round()),
        0.005.. => format!("{amount:.2}"),
        _ => "under 0.01".to_owned(),
    };
    format!("{number} {}", cost.currency)
}

/// A budget that does not last the month, as a clause.
pub(super) fn spent_budget(result: &Summary) -> Option<String> {
    let cost = result.cost.as_ref()?;
    let (name, item) = cost.spent_budget()?;
    let days = counted((item.budget_lasts_days? * 10.0).round() / 10.0, "day");
    Some(format!("the budget of {} for `{name}` is spent after {days} of each month", money(cost, item.budget?)))
}

pub(super) fn answer(result: &Summary) -> Option<Answer> {
    let cost = result.cost.as_ref()?;
    let paid = (!cost.items.is_empty()).then(|| {
        let (total, monthly) = (money(cost, cost.total), money(cost, cost.monthly));
        format!("This run costs {total}. The same load for 30 days costs {monthly}.")
    });
    let to_lift = (!cost.to_lift.is_empty()).then(|| {
        let each = cost.to_lift.iter().map(|(name, monthly)| format!("{} for `{name}`", money(cost, *monthly)));
        format!(
            "This load needs more than is free. For 30 days, the extra use would cost {}. \
             A `budget` under `prices` buys that, and lifts no other limit.",
            joined(each.collect())
        )
    });
    let spent = spent_budget(result).filter(|_| result.passed.is_none());
    Answer::of("Cost", [paid, spent.map(|spent| format!("The limit returns, because {spent}.")), to_lift])
}

pub(super) fn figure(result: &Summary) -> Option<Figure> {
    let cost = result.cost.as_ref().filter(|cost| !cost.items.is_empty())?;
    Some(Figure::new("Cost", money(cost, cost.monthly), "for 30 days of this load"))
}

pub(super) fn table(result: &Summary) -> Table {
    let mut table = Table::new("Cost", ["Price", "This run", "30 days", "Monthly budget"]);
    for cost in result.cost.iter().filter(|cost| cost.items.len() > 1) {
        for (name, item) in &cost.items {
            let amounts = [Some(item.total), Some(item.monthly), item.budget];
            let cells = amounts.map(|amount| amount.map_or(Cell::Empty, |amount| Cell::Numeric(money(cost, amount))));
            table.row([name.into()].into_iter().chain(cells));
        }
    }
    table
}
