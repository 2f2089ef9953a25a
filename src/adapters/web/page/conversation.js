// Keeps the transcript on the page in step with the server's.

import * as api from "./api.js";
import * as composer from "./composer.js";
import { find } from "./dom.js";
import { render } from "./reply.js";

const RETRY_MS = 2000;

const transcript = find("transcript", HTMLDivElement);
const working = find("working", HTMLDivElement);
const offline = find("offline", HTMLParagraphElement);

find("stop", HTMLButtonElement).addEventListener("click", () => composer.attempt(api.stop));

/**
 * Runs until the visitor is signed out, and then throws the refusal.
 * @param {() => unknown} afterReply
 * @returns {Promise<never>}
 */
export async function follow(afterReply) {
  /** @type {number | undefined} */
  let seen;
  for (;;) {
    try {
      const update = await api.news(seen);
      offline.hidden = true;
      seen = update.version;
      await show(update);
      if (update.entries.some(({ from }) => from === "bot")) afterReply();
    } catch (error) {
      if (api.isSignedOut(error)) throw error;
      offline.hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      // The next call may wait long for news, so a quick one tells whether the server is back.
      offline.hidden = await api.session().then(Boolean, () => false);
    }
  }
}

/** @param {api.Update} update */
async function show({ entries, progress }) {
  const added = entries.map((entry) => render(entry, composer.press));
  // A diagram has no height until it is decoded, and scrolling needs it.
  const images = added.flatMap((entry) => [...entry.querySelectorAll("img")]);
  await Promise.allSettled(images.map((image) => image.decode()));
  transcript.append(...added);
  find("empty", HTMLDivElement).hidden = transcript.hasChildNodes();
  working.hidden = progress === null;
  find("progress", HTMLSpanElement).textContent = progress || "Working…";
  composer.setBusy(progress !== null);
  if (added.length > 0) scrollToLatest();
  if (entries.at(-1)?.expectsAnswer) composer.focus();
}

/** A long reply is read from its beginning. */
export function scrollToLatest() {
  transcript.lastElementChild?.scrollIntoView({ block: "start" });
}
