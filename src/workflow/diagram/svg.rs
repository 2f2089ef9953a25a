//! Draws cards and arrows as SVG.

use super::arrange::{Arrangement, CARD_WIDTH, arrange};
use super::{Arrow, Card, Role, font};
use crate::escape;

const MARGIN: f32 = 28.0;
const MIN_WIDTH: f32 = 400.0;
const HEADING_HEIGHT: f32 = 72.0;
/// Between two rows, and where arrows part or carry labels.
const ROW_GAP: f32 = 32.0;
const WIDE_ROW_GAP: f32 = 64.0;
const PADDING: f32 = 12.0;
const TEXT_WIDTH: f32 = CARD_WIDTH - 2.0 * PADDING;
const LINE_HEIGHT: f32 = 18.0;
const HELPER_HEIGHT: f32 = 24.0;
const ARROWHEAD: f32 = 7.0;

const HEADING_SIZE: f32 = 17.0;
const NAME_SIZE: f32 = 14.0;
const DETAIL_SIZE: f32 = 11.5;

const INK: &str = "#1c2430";
const FAINT_INK: &str = "#566173";
const ARROW_INK: &str = "#7b8698";
const ERROR_INK: &str = "#c9372c";

/// Where a row begins and ends.
#[derive(Clone, Copy)]
struct Band {
    top: f32,
    bottom: f32,
}

struct Canvas<'a> {
    cards: &'a [Card],
    arrows: &'a [Arrow],
    arrangement: Arrangement,
    bands: Vec<Band>,
    svg: String,
}

pub fn write(heading: &str, cards: &[Card], arrows: &[Arrow]) -> String {
    let mut arrangement = arrange(cards.len(), arrows);
    let width = MIN_WIDTH.max(arrangement.width + 2.0 * MARGIN);
    let indent = (width - arrangement.width) / 2.0;
    arrangement.slots.iter_mut().for_each(|slot| slot.x = (slot.x + indent).round());
    let bands = bands(cards, arrows, &arrangement);
    let height = bands.last().map_or(0.0, |band| band.bottom) + MARGIN + 8.0;

    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Inter, system-ui, sans-serif">"#
    );
    let mut canvas = Canvas { cards, arrows, arrangement, bands, svg };
    let heading = font::shorten(&font::legible(heading), HEADING_SIZE, width - MARGIN);
    canvas.text(&heading, (width / 2.0, 36.0), HEADING_SIZE, INK);
    let labels: Vec<_> = (0..arrows.len()).map(|at| canvas.arrow(at)).collect();
    (0..cards.len()).for_each(|at| canvas.card(at));
    arrows.iter().zip(labels).for_each(|(arrow, spot)| canvas.label(arrow, spot));
    canvas.svg + "</svg>"
}

fn bands(cards: &[Card], arrows: &[Arrow], arrangement: &Arrangement) -> Vec<Band> {
    let slots = &arrangement.slots;
    let mut top = HEADING_HEIGHT;
    let rows = slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0);
    let band = |row| {
        let in_row = cards.iter().zip(slots).filter(|(_, slot)| slot.row == row);
        let bottom = top + in_row.map(|(card, _)| card_height(card)).fold(0.0, f32::max);
        let busy = arrows.iter().any(|arrow| {
            let (from, to) = (&slots[arrow.from], &slots[arrow.to]);
            let plain =
                arrow.label.is_none() && !arrow.loops_back() && (from.x - to.x).abs() < 60.0;
            !plain && (from.row == row || to.row == row + 1)
        });
        let band = Band { top, bottom };
        top = bottom + if busy { WIDE_ROW_GAP } else { ROW_GAP };
        band
    };
    (0..rows).map(band).collect()
}

fn card_height(card: &Card) -> f32 {
    let lines = font::wrap(&card.name, NAME_SIZE, TEXT_WIDTH).len() + usize::from(shows_kind(card));
    PADDING * 1.5 + lines as f32 * LINE_HEIGHT + card.helpers.len() as f32 * HELPER_HEIGHT
}

fn shows_kind(card: &Card) -> bool {
    card.kind != card.name
}

impl Canvas<'_> {
    fn card(&mut self, at: usize) {
        let card = &self.cards[at];
        let (x, band) = self.place(at);
        let (fill, outline, ink) = match card.role {
            Role::Trigger => ("#e4f7ec", "#2f9e62", INK),
            Role::Step => ("#ebf2ff", "#4c80db", INK),
            Role::Fork => ("#fff4dc", "#d18f16", INK),
            Role::Ai => ("#f3edff", "#8a63d9", INK),
            Role::Disabled => ("#f4f5f7", "#c3c9d2", ARROW_INK),
        };
        self.rectangle((x, band.top), (CARD_WIDTH, card_height(card)), fill, outline);
        let mut y = band.top + 4.0;
        for line in font::wrap(&card.name, NAME_SIZE, TEXT_WIDTH) {
            y += LINE_HEIGHT;
            self.text(&line, (x, y), NAME_SIZE, ink);
        }
        if shows_kind(card) {
            y += LINE_HEIGHT;
            self.text(
                &font::shorten(&card.kind, DETAIL_SIZE, TEXT_WIDTH),
                (x, y),
                DETAIL_SIZE,
                FAINT_INK,
            );
        }
        for (depth, name) in &card.helpers {
            let indent = PADDING * (*depth).min(4) as f32;
            let (x, width) = (x + indent / 2.0, TEXT_WIDTH - indent);
            self.rectangle((x, y + 9.0), (width, HELPER_HEIGHT - 4.0), "#fff", outline);
            y += HELPER_HEIGHT;
            self.text(
                &font::shorten(name, DETAIL_SIZE, width - PADDING),
                (x, y - 1.0),
                DETAIL_SIZE,
                ink,
            );
        }
    }

    /// Returns the spot for its label.
    fn arrow(&mut self, at: usize) -> (f32, f32) {
        let arrow = &self.arrows[at];
        let (from, source) = self.place(arrow.from);
        let (mut to, target) = self.place(arrow.to);
        let start = from + self.output_offset(arrow);
        let bottom = source.top + card_height(&self.cards[arrow.from]);
        let mut pen = Pen { path: format!("M{start} {bottom}"), x: start, y: bottom };
        pen.straight(source.bottom);
        let lanes = self.arrangement.lanes[at].iter().map(|&lane| self.place(lane));
        let tip = target.top - ARROWHEAD;
        let mut bends = Vec::new();
        if arrow.loops_back() {
            to += CARD_WIDTH / 4.0;
            for (x, band) in lanes.rev() {
                bends.push(if bends.is_empty() {
                    pen.turn(x, 30.0)
                } else {
                    pen.curve(x, band.bottom)
                });
                pen.straight(band.top);
            }
            pen.straight(tip);
            pen.turn(to, -24.0);
        } else {
            for (x, band) in lanes {
                bends.push(pen.curve(x, band.top));
                pen.straight(band.bottom);
            }
            bends.push(pen.curve(to, tip));
        }
        let ink = if arrow.carries_errors { ERROR_INK } else { ARROW_INK };
        let dashes = if arrow.loops_back() { "5 4" } else { "none" };
        self.svg += &format!(
            r#"<path d="{}" fill="none" stroke="{ink}" stroke-width="1.6" stroke-dasharray="{dashes}"/><path d="M{to} {} l-4.5 -8 h9 z" fill="{ink}"/>"#,
            pen.path, target.top
        );
        bends[0]
    }

    /// Spreads the outputs that are in use along the card's lower edge.
    fn output_offset(&self, arrow: &Arrow) -> f32 {
        let siblings = self.arrows.iter().filter(|other| other.from == arrow.from);
        let mut outputs: Vec<_> = siblings.map(|other| other.output).collect();
        outputs.sort_unstable();
        outputs.dedup();
        let place = outputs.partition_point(|&output| output < arrow.output);
        ((place as f32 + 0.5) / outputs.len() as f32 - 0.5) * TEXT_WIDTH
    }

    fn label(&mut self, arrow: &Arrow, (x, y): (f32, f32)) {
        let Some(label) = &arrow.label else { return };
        let label = font::shorten(&font::legible(label), DETAIL_SIZE, CARD_WIDTH / 2.0);
        let ink = if arrow.carries_errors { ERROR_INK } else { INK };
        self.rectangle(
            (x, y - 9.0),
            (font::width(&label, DETAIL_SIZE) + 8.0, 18.0),
            "#fff",
            "none",
        );
        self.text(&label, (x, y + 4.0), DETAIL_SIZE, ink);
    }

    fn place(&self, slot: usize) -> (f32, Band) {
        let slot = &self.arrangement.slots[slot];
        (slot.x, self.bands[slot.row])
    }

    fn rectangle(
        &mut self,
        (middle, top): (f32, f32),
        (width, height): (f32, f32),
        fill: &str,
        outline: &str,
    ) {
        let left = middle - width / 2.0;
        self.svg += &format!(
            r#"<rect x="{left}" y="{top}" width="{width}" height="{height}" rx="8" fill="{fill}" stroke="{outline}" stroke-width="1.2"/>"#
        );
    }

    fn text(&mut self, text: &str, (middle, baseline): (f32, f32), size: f32, ink: &str) {
        self.svg += &format!(
            r#"<text x="{middle}" y="{baseline}" font-size="{size}" fill="{ink}" text-anchor="middle">{}</text>"#,
            escape::html(text)
        );
    }
}

struct Pen {
    path: String,
    x: f32,
    y: f32,
}

impl Pen {
    fn straight(&mut self, y: f32) {
        self.path += &format!(" V{y}");
        self.y = y;
    }

    /// Moves sideways on its way up or down. Returns the middle of the bend.
    fn curve(&mut self, x: f32, y: f32) -> (f32, f32) {
        let middle = (self.x.midpoint(x), self.y.midpoint(y));
        self.path += &format!(" C{} {} {x} {} {x} {y}", self.x, middle.1, middle.1);
        (self.x, self.y) = (x, y);
        middle
    }

    /// Turns round, reaching `depth` further on its way. Returns the middle of the bend.
    fn turn(&mut self, x: f32, depth: f32) -> (f32, f32) {
        let middle = (self.x.midpoint(x), self.y + depth * 0.75);
        self.path += &format!(" c0 {depth} {side} {depth} {side} 0", side = x - self.x);
        self.x = x;
        middle
    }
}
