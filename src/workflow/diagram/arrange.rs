//! Puts cards in rows. An arrow that passes a row gets a lane of its own there, so that it never
//! crosses a card.

use super::Arrow;

pub const CARD_WIDTH: f32 = 216.0;
const LANE_WIDTH: f32 = 4.0;
const GAP: f32 = 24.0;

pub struct Arrangement {
    /// One for each card, then the lanes.
    pub slots: Vec<Slot>,
    /// For each arrow, the lanes that it passes, from the top down.
    pub lanes: Vec<Vec<usize>>,
    pub width: f32,
}

#[derive(Default)]
pub struct Slot {
    pub row: usize,
    /// Of its middle.
    pub x: f32,
    width: f32,
    /// The slots in the row above that lead here, each with the output that does.
    above: Vec<(usize, usize)>,
    below: Vec<usize>,
    /// The card that a loop's top lane turns into.
    beside: Option<usize>,
}

impl Arrow {
    pub fn loops_back(&self) -> bool {
        self.to <= self.from
    }
}

pub fn arrange(cards: usize, arrows: &[Arrow]) -> Arrangement {
    let card = |row| Slot { row, width: CARD_WIDTH, ..Slot::default() };
    let mut slots: Vec<_> = card_rows(cards, arrows).into_iter().map(card).collect();
    let lanes = arrows.iter().map(|arrow| add_lanes(&mut slots, arrow)).collect();
    let rows = order_rows(&mut slots);
    for _ in 0..4 {
        rows.iter().rev().for_each(|row| pull(&mut slots, row, over_its_targets));
        rows.iter().for_each(|row| pull(&mut slots, row, under_its_sources));
    }
    let left = slots.iter().map(|slot| slot.x - slot.width / 2.0).fold(f32::MAX, f32::min);
    slots.iter_mut().for_each(|slot| slot.x -= left);
    let width = slots.iter().map(|slot| slot.x + slot.width / 2.0).fold(0.0, f32::max);
    Arrangement { slots, lanes, width }
}

/// Each card lies below all that lead to it.
fn card_rows(cards: usize, arrows: &[Arrow]) -> Vec<usize> {
    let mut forward: Vec<_> = arrows.iter().filter(|arrow| !arrow.loops_back()).collect();
    forward.sort_by_key(|arrow| arrow.from);
    let mut rows = vec![0; cards];
    for arrow in forward {
        rows[arrow.to] = rows[arrow.to].max(rows[arrow.from] + 1);
    }
    rows
}

fn add_lanes(slots: &mut Vec<Slot>, arrow: &Arrow) -> Vec<usize> {
    let (from, to) = (slots[arrow.from].row, slots[arrow.to].row);
    let rows = if arrow.loops_back() { to.min(from)..to.max(from) + 1 } else { from + 1..to };
    let lanes: Vec<_> = (slots.len()..slots.len() + rows.len()).collect();
    slots.extend(rows.map(|row| Slot { row, width: LANE_WIDTH, ..Slot::default() }));
    let path = if arrow.loops_back() {
        slots[lanes[0]].beside = Some(arrow.to);
        lanes.clone()
    } else {
        [&[arrow.from], &lanes[..], &[arrow.to]].concat()
    };
    for step in path.windows(2) {
        slots[step[0]].below.push(step[1]);
        slots[step[1]].above.push((step[0], arrow.output));
    }
    lanes
}

/// Sorts each row by where its arrows come from, which keeps them from crossing in any tree.
fn order_rows(slots: &mut [Slot]) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    for (at, slot) in slots.iter().enumerate() {
        rows[slot.row].push(at);
    }
    for row in &mut rows {
        let origin = |at: usize| {
            let at = slots[at].beside.unwrap_or(at);
            let origins =
                slots[at].above.iter().map(|&(above, output)| slots[above].x + output as f32);
            (mean(origins).unwrap_or_default(), at)
        };
        row.sort_by(|&a, &b| {
            let (a, b) = (origin(a), origin(b));
            a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
        });
        pull(slots, row, under_its_sources);
    }
    rows
}

fn under_its_sources(slot: &Slot, slots: &[Slot]) -> Option<f32> {
    match slot.beside {
        Some(card) => Some(slots[card].x + (CARD_WIDTH + LANE_WIDTH) / 2.0 + GAP),
        None => mean(slot.above.iter().map(|&(above, _)| slots[above].x)),
    }
}

fn over_its_targets(slot: &Slot, slots: &[Slot]) -> Option<f32> {
    mean(slot.below.iter().map(|&below| slots[below].x))
}

/// Moves each slot of a row as near to its wish as the row's order allows.
fn pull(slots: &mut [Slot], row: &[usize], wish: impl Fn(&Slot, &[Slot]) -> Option<f32>) {
    /// Neighbours that are in each other's way, and move as one from where a tight row has them.
    /// Each has a say by its width, so that lanes give way to cards.
    struct Run {
        slots: usize,
        width: f32,
        shift: f32,
    }
    let mut packed = Vec::new();
    let mut runs: Vec<Run> = Vec::new();
    let mut edge = 0.0;
    for slot in row.iter().map(|&at| &slots[at]) {
        let middle = edge + slot.width / 2.0;
        edge += slot.width + GAP;
        packed.push(middle);
        let shift = wish(slot, slots).unwrap_or(slot.x) - middle;
        let mut run = Run { slots: 1, width: slot.width, shift };
        while let Some(left) = runs.pop_if(|left| left.shift > run.shift) {
            let width = left.width + run.width;
            let shift = (left.shift * left.width + run.shift * run.width) / width;
            run = Run { slots: left.slots + run.slots, width, shift };
        }
        runs.push(run);
    }
    let shifts = runs.iter().flat_map(|run| std::iter::repeat_n(run.shift, run.slots));
    for ((&at, middle), shift) in row.iter().zip(packed).zip(shifts) {
        slots[at].x = middle + shift;
    }
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> Option<f32> {
    let count = values.len();
    (count > 0).then(|| values.sum::<f32>() / count as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn arrow((from, to, output): (usize, usize, usize)) -> Arrow {
        Arrow { from, to, output, label: None, carries_errors: false }
    }

    #[test]
    fn branches_follow_the_order_of_their_outputs() {
        let Arrangement { slots, .. } = arrange(3, &[(0, 1, 1), (0, 2, 0)].map(arrow));
        assert!(slots[2].x < slots[0].x && slots[0].x < slots[1].x);
    }

    proptest! {
        #[test]
        fn nothing_overlaps_or_leaves_the_picture(
            arrows in prop::collection::vec((0..12_usize, 0..12_usize, 0..3_usize), 0..30)
        ) {
            let arrows: Vec<_> = arrows.into_iter().map(arrow).collect();
            let Arrangement { slots, width, .. } = arrange(12, &arrows);
            for (at, a) in slots.iter().enumerate() {
                prop_assert!(a.x - a.width / 2.0 > -0.1 && a.x + a.width / 2.0 < width + 0.1);
                for b in slots[..at].iter().filter(|b| b.row == a.row) {
                    prop_assert!((a.x - b.x).abs() > (a.width + b.width) / 2.0);
                }
            }
        }
    }
}
