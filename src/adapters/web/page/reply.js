// Shows one entry of the conversation.

/** @import { Block, Button, Entry, Span } from "./api.js" */

import { button, codeBlock, download, figure, link, make } from "./dom.js";

/**
 * @param {Entry} entry
 * @param {(pressed: Button) => unknown} press
 * @returns {HTMLElement}
 */
export function render({ from, text, buttons = [], files = [], diagram, expectsAnswer }, press) {
  // Where an answer is awaited, typing it is enough.
  const offered = buttons.filter(({ asks }) => !(asks && expectsAnswer));
  const actions = [
    ...offered.map((it) => button(it.label, () => press(it), it.style.toLowerCase())),
    ...files.map((file) => button(`Download ${file.name}`, () => download(file))),
  ];
  return make(
    "article",
    { className: `entry ${from}`, ariaLabel: from === "user" ? "You" : "Flowright" },
    make("div", {}, ...text.map(block)),
    diagram && figure(diagram),
    actions.length > 0 && make("div", { className: "actions" }, ...actions),
  );
}

/**
 * The agent writes lists as a chat shows them. Here they get hanging indents.
 * @param {Block} shown
 * @returns {HTMLElement}
 */
function block(shown) {
  if ("Code" in shown) return codeBlock(shown.Code.code);
  const [first, ...rest] = shown.Line;
  const opening = first && "Plain" in first ? first.Plain : undefined;
  if (!first || (opening === "" && rest.length === 0)) return line("gap");
  const marker = opening?.match(/^(?:•|\d{1,2}\.) |^ {4}/u)?.[0];
  if (!opening || !marker) return line("", ...shown.Line.map(span));
  const content = make("span", {}, opening.slice(marker.length), ...rest.map(span));
  return marker.trim() ? line("listed", make("span", {}, marker), content) : line("indented", content);
}

/**
 * @param {Span} shown
 * @returns {Node | string}
 */
function span(shown) {
  if ("Bold" in shown) return make("strong", { dir: "auto" }, shown.Bold);
  if ("Code" in shown) return make("code", { dir: "ltr" }, shown.Code);
  if ("Link" in shown) return link(shown.Link.label, shown.Link.url);
  return shown.Plain;
}

/** @type {(className: string, ...content: (Node | string)[]) => HTMLElement} */
const line = (className, ...content) => make("p", { className, dir: "auto" }, ...content);
