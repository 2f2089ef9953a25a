// Searches n8n's nodes.

import * as api from "./api.js";
import { find, make, remark } from "./dom.js";

const PAUSE_MS = 150;
const LONGEST_QUERY = 300;

const query = find("node-query", HTMLInputElement);
const list = find("node-list", HTMLUListElement);
let timer = 0;

query.maxLength = LONGEST_QUERY;
query.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});

async function search() {
  const asked = query.value;
  const none = "No node fits those words. Any service with an API can still be called.";
  const rows = await api.nodes(asked).then(
    (hits) => (hits.length > 0 || !asked.trim() ? hits.map(row) : [remark(none)]),
    (error) => [remark(api.explain(error), "problem")],
  );
  if (asked === query.value) list.replaceChildren(...rows);
}

/**
 * @param {api.NodeHit} hit
 * @returns {HTMLElement}
 */
function row({ name, job, isTrigger, otherJobs }) {
  const more = make(
    "details",
    {},
    make("summary", {}, `${otherJobs.length} more`),
    otherJobs.join(" · "),
  );
  const text = make(
    "div",
    {},
    make("strong", {}, name),
    job !== name && make("p", {}, job),
    otherJobs.length > 0 && more,
  );
  const badge = isTrigger && make("span", { className: "badge" }, "Starts a workflow");
  return make("li", { className: "row" }, text, badge);
}

export function focus() {
  query.focus();
}
