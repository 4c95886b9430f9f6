// Shows the page that the address names, and fetches its answer. The server writes the HTML.
import "./account.js";
import "./curate.js";
import "./editor.js";
import { addressOf, completeLinks, go, parse, valuesOf } from "./address.js";
import { closeEvidence } from "./evidence.js";
import { bodyOf, showAttached } from "./files.js";
import { attempt, clearError, confirm, send } from "./requests.js";
import { linkSheets } from "./sheet.js";

const DOING = { predict: "Predicting", verify: "Verifying", review: "Verifying", propose: "Searching", search: "Searching", submit: "Assigning" };
const pages = Object.fromEntries([...document.querySelectorAll("[data-view]")].map((section) => [
  section.dataset.view,
  // `shown` is the question that the result answers, and `filled` what the form then held.
  { view: section.dataset.view, section, form: section.querySelector("form"), result: section.querySelector(".result"), shown: null },
]));
let loading;

function route(afresh) {
  const { view, question, bare } = parse(location.hash);
  const page = Object.hasOwn(pages, view) ? pages[view] : pages.start;
  const arriving = page.section.hidden;
  loading?.abort();
  clearError();
  closeEvidence();
  for (const other of Object.values(pages)) other.section.hidden = other !== page;
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  const heading = page.section.querySelector("h1");
  document.title = page === pages.start ? "shiftdb" : `${heading.textContent} · shiftdb`;
  if (arriving) heading.focus({ preventScroll: true });
  if (!page.result) return;
  if (page.form.querySelector("[list=sources]")) listSources();
  if (bare && page.shown) return location.replace(addressOf(view, page.shown));
  if (!bare) fill(page.form, question);
  if (!isComplete(page, question)) {
    page.shown = null;
    page.result.replaceChildren();
  } else if (afresh || page.outdated || addressOf(view, question) !== addressOf(view, page.shown ?? { none: "" })) {
    return answer(page, question);
  }
  markStale(page);
}

function isComplete({ section }, question) {
  const { needs, alsoNeeds } = section.dataset;
  return [needs, alsoNeeds].every((names) => !names || names.split(" ").some((name) => question[name]));
}

function fill(form, question) {
  for (const field of form.querySelectorAll("[name]")) {
    const value = question[field.name] ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.matches("select") && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value, false, true));
    else field.value = value;
  }
  if (question.peaks || question.picked) form.querySelector("details")?.setAttribute("open", "");
  showAttached(form);
}

async function answer(page, question) {
  const controller = (loading = new AbortController());
  const filled = JSON.stringify(valuesOf(page.form));
  page.result.ariaBusy = true;
  const work = async (signal) => {
    const response = await send(`view/${page.view}`, await bodyOf(question), { signal });
    const html = await response.text();
    signal.throwIfAborted();
    const isNew = addressOf("", question) !== addressOf("", page.shown ?? {});
    closeEvidence();
    Object.assign(page, { shown: question, filled, outdated: false });
    page.result.innerHTML = html;
    completeLinks(page.result, page.view, question);
    linkSheets(page.result, (root) => completeLinks(root, page.view, question));
    const { top } = page.result.getBoundingClientRect();
    if (isNew && top < 0) page.section.scrollIntoView();
    if (isNew && page.result.getBoundingClientRect().top > 0.55 * innerHeight) page.result.scrollIntoView();
  };
  await attempt(DOING[page.view] ?? "Loading", work, { controller, again: () => route(true) });
  if (loading === controller || page.section.hidden || loading.signal.aborted) page.result.ariaBusy = false;
  markStale(page);
}

function markStale(page) {
  const banner = page.section.querySelector(".stale");
  if (!banner) return;
  const asked = addressOf("", parse(location.hash).question);
  const isOld = page.filled !== JSON.stringify(valuesOf(page.form)) || asked !== addressOf("", page.shown ?? {});
  banner.textContent = "This is the answer to your earlier question, not to the one above.";
  banner.hidden = !page.shown || !isOld || page.result.ariaBusy === "true";
}

async function listSources() {
  const list = document.getElementById("sources");
  if (list.options.length) return;
  const { sources } = await send("sources", null, { method: "GET" }).then((response) => response.json(), () => ({}));
  list.replaceChildren(...Object.keys(sources ?? {}).map((name) => new Option(name)));
}

function submit(page) {
  const question = valuesOf(page.form);
  if (page === pages.start) {
    const work = async (signal) => go((await (await send("view/start", question, { signal })).json()).address);
    loading?.abort();
    return attempt("Reading", work, { controller: (loading = new AbortController()), again: () => submit(page) });
  }
  // The server says what an incomplete question lacks.
  if (isComplete(page, question)) go(addressOf(page.view, question));
  else answer(page, question);
}

async function download(page, kind) {
  await attempt("Preparing the file", async (signal) => {
    const response = await send(`view/${page.view}`, await bodyOf({ ...page.shown, download: kind }), { signal });
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition").match(/"(.*)"/)[1];
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }, { again: () => download(page, kind) });
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    confirm("Copied.");
  } catch {
    prompt("Copy this:", text); // browsers offer the clipboard only over HTTPS and on localhost
  }
}

for (const page of Object.values(pages)) {
  const { form, result } = page;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(page);
  });
  form.addEventListener("input", () => markStale(page));
  form.addEventListener("change", ({ target }) => {
    if ("atOnce" in target.dataset && page.shown && isComplete(page, valuesOf(form))) form.requestSubmit();
  });
  form.addEventListener("keydown", (event) => {
    const isOneLine = event.target.rows === 1 && !event.shiftKey;
    if (event.key !== "Enter" || !(isOneLine || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  result?.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.download) download(page, dataset.download);
    if (dataset.copy) copy(dataset.copy);
    if ("copyAddress" in dataset) copy(new URL(addressOf(page.view, page.shown), location).href);
  });
}
addEventListener("hashchange", () => route(false));
addEventListener("refresh", () => route(true));
addEventListener("edited", () => {
  for (const page of Object.values(pages)) page.outdated = true;
  route(true);
});
route(false);
