// The server draws everything; this sends it the form and puts its HTML in place.
const [form, result, error, token] = ["form", "#result", "#error", "#token"].map((selector) =>
  document.querySelector(selector),
);
let shown = {}; // the question that the result answers, which the form may no longer hold
let latest = 0;

async function show(view, question, target) {
  const turn = ++latest;
  target.ariaBusy = true;
  try {
    const secret = token.querySelector("input").value.trim();
    const response = await fetch(`view/${view}`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(secret && { Authorization: `Bearer ${secret}` }),
      },
      body: JSON.stringify(question),
    });
    const text = await response.text();
    if (turn !== latest) return;
    if (response.status === 401) {
      token.hidden = false;
      throw new Error("Enter this service's token.");
    }
    if (!response.ok) throw new Error(text.startsWith("{") ? JSON.parse(text).error : text);
    target.innerHTML = text;
    error.hidden = true;
    for (const atom of result.querySelectorAll("[data-atom]:not(.atom *)")) atom.tabIndex = 0;
  } catch (failure) {
    if (turn !== latest) return;
    target.replaceChildren();
    error.textContent = failure.message;
    error.hidden = false;
  } finally {
    target.ariaBusy = false;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  shown = Object.fromEntries([...new FormData(form)].filter(([, text]) => text.trim()));
  show(event.submitter?.value ?? "structures", shown, result);
});

async function choose({ target }) {
  if (target.dataset.smiles) {
    form.elements.structure.value = target.dataset.smiles;
    form.requestSubmit();
  }
  const clicked = target.closest("[data-atom]");
  const section = clicked?.closest("[data-candidate]");
  if (!section) return;
  for (const atom of section.querySelectorAll("[data-atom]")) {
    atom.classList.toggle("chosen", atom.dataset.atom === clicked.dataset.atom);
  }
  const panel = section.querySelector(".atom");
  const place = { candidate: +section.dataset.candidate, atom: +clicked.dataset.atom };
  await show("structures", { ...shown, ...place }, panel);
  panel.scrollIntoView({ block: "nearest" });
}

result.addEventListener("click", choose);
result.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.atom) choose(event);
});
