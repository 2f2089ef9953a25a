// Two people use the page in Chromium: Ana at a wide screen, and Ben on a phone.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";

const { ana: anasLink, ben: bensLink, hostileName } = JSON.parse(process.argv[2]);
const { FLOWRIGHT_TEST_CHROMIUM: executablePath, FLOWRIGHT_TEST_SCREENSHOTS: folder } = process.env;
const { origin } = new URL(anasLink);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const complaints = [];

async function visit(link, options) {
  const page = await (await browser.newContext({ reducedMotion: "reduce", ...options })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("console", (message) => /Policy|Trusted/u.test(message.text()) && complaints.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin === origin || complaints.push(request.url()));
  await page.goto(link);
  return page;
}

const overflows = () =>
  [document.documentElement, ...document.querySelectorAll("section, #scroller")].some(
    (element) => element.scrollWidth > element.clientWidth,
  );

/** Nothing may be wider than the screen. */
async function look(page, name) {
  assert.ok(!(await page.evaluate(overflows)), `${name} is too wide`);
  for (const colorScheme of folder ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
  }
}

const idle = (page) => page.locator("#send:enabled").waitFor();
const latest = (page, hasText) => page.locator(".entry.bot:last-child", { hasText });
const button = (within, name) => within.getByRole("button", { name: new RegExp(`${name}$`, "u") });

async function type(page, text) {
  await idle(page);
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

async function deploy(page) {
  await button(latest(page), "Deploy").waitFor();
  await idle(page);
  await button(latest(page), "Deploy").press("Enter");
  await latest(page, "is live").waitFor();
  return latest(page).locator("code", { hasText: "/webhook/" }).first().textContent();
}

async function order(webhook, total) {
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify({ customer: "Ada", total });
  return (await fetch(webhook, { method: "POST", headers, body })).json();
}

/** n8n lists a run neither as running nor as ended for a moment, and the page asks only once. */
async function showsARun(page, triesLeft = 20) {
  const first = await page.locator("#workflow .rows .row").first().textContent();
  if (first.includes("not run yet") && triesLeft > 0) {
    await page.reload();
    return showsARun(page, triesLeft - 1);
  }
  return assert.match(first, /^(?:Succeeded|Running)/u);
}

try {
  const ana = await visit(anasLink, { viewport: { width: 1360, height: 820 } });
  await ana.getByRole("heading", { name: "What shall we automate?" }).waitFor();
  await look(ana, "wide-empty");

  await type(ana, "When an order comes in, give free shipping from 50 euros and otherwise charge 4.90");
  await latest(ana, "Shipping quote").getByRole("img", { name: "Diagram of Shipping quote" }).waitFor();
  assert.match(await latest(ana).textContent(), /trial|test run/iu);
  await idle(ana);
  await look(ana, "wide-draft");
  await ana.reload();
  const webhook = await deploy(ana);
  assert.deepEqual(await order(webhook, 20), { customer: "Ada", shipping: 4.9 });

  await ana.getByRole("link", { name: "Shipping quote" }).first().click();
  await showsARun(ana);
  await look(ana, "wide-workflow");
  const anasWorkflow = ana.url();
  const downloading = ana.waitForEvent("download");
  await button(ana, "Download JSON").click();
  const file = JSON.parse(await readFile(await (await downloading).path(), "utf8"));
  assert.equal(file.name, "Shipping quote");

  await button(ana.locator("#workflow"), "Change").click();
  await latest(ana, "What should I change").waitFor();
  await type(ana, "Charge 6.50 instead");
  await latest(ana, /4\.9[^]*6\.5/u).waitFor();
  await look(ana, "wide-edit");

  // The model never answers this, so that its progress shows and it can be stopped.
  await idle(ana);
  await button(latest(ana), "Change").click();
  await type(ana, "Something slow");
  await ana.getByText("Planning the steps").waitFor();
  await look(ana, "wide-working");
  await button(ana, "Stop").click();
  await latest(ana, "Stopped").waitFor();

  await ana.getByRole("link", { name: "Nodes" }).click();
  await ana.getByLabel("Search nodes").fill("add a row to a spreadsheet");
  await ana.getByText("Google Sheets", { exact: true }).waitFor();
  await look(ana, "wide-nodes");

  const phone = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };
  const ben = await visit(anasLink, phone);
  await ben.getByText("has been used").waitFor();
  await look(ben, "narrow-sign-in");
  await ben.goto(bensLink);
  await ben.getByRole("heading", { name: "What shall we automate?" }).waitFor();
  await ben.getByLabel("Message").pressSequentially("/li");
  await ben.getByRole("option").waitFor();
  await look(ben, "narrow-commands");
  await ben.keyboard.press("Tab");
  await type(ben, "");
  await latest(ben, "no workflows yet").waitFor();
  await ben.goto(anasWorkflow);
  await ben.getByText("You have no such workflow").waitFor();

  const hook = file.nodes[0];
  Object.assign(hook, { webhookId: crypto.randomUUID() }).parameters.path = crypto.randomUUID();
  const buffer = Buffer.from(`\uFEFF${JSON.stringify({ ...file, name: hostileName })}`);
  await ben.locator("#file").setInputFiles({ name: "mine.json", mimeType: "application/json", buffer });
  await latest(ben, hostileName).waitFor();
  await look(ben, "narrow-draft");
  await deploy(ben);
  await ben.getByRole("link", { name: "Workflows" }).click();
  await ben.getByRole("link", { name: hostileName }).waitFor();
  await look(ben, "narrow-list");
  await ben.getByRole("link", { name: hostileName }).click();
  await ben.getByRole("heading", { name: hostileName }).waitFor();
  await look(ben, "narrow-workflow");
  assert.equal(await ben.locator("img[onerror]").count(), 0);

  await ana.getByRole("link", { name: "Workflows" }).click();
  await ana.reload();
  await ana.locator("#workflow-list").getByText("Shipping quote").waitFor();
  assert.ok(!(await ana.locator("body").textContent()).includes("onerror"));
  assert.ok(!(await ben.locator("body").textContent()).includes("Shipping quote"));

  await ana.getByRole("link", { name: "Chat" }).click();
  await ana.getByLabel("Message").focus();
  await type(ana, "/share telegram:3 Shipping quote");
  await latest(ana, "can now look").waitFor();
  await ben.getByRole("link", { name: "Workflows" }).click();
  await ben.reload();
  await ben.getByRole("link", { name: "Shared by telegram:2" }).click();
  await ben.locator("#workflow").getByRole("img", { name: "Diagram of Shipping quote" }).waitFor();
  await look(ben, "narrow-shared");
  assert.equal(await button(ben.locator("#workflow"), "Delete").count(), 0);
  await button(ben, "Show steps").click();
  await latest(ben, "Large order").waitFor();
  assert.ok(!(await ben.locator("body").textContent()).includes(webhook.split("/").at(-1)));

  await button(ben, "Sign out").click();
  await ben.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.deepEqual(complaints, []);
} catch (error) {
  for (const page of browser.contexts().flatMap((context) => context.pages())) {
    console.error(await page.locator("body").innerText());
  }
  throw error;
} finally {
  await browser.close();
}
