// Typesets and checks formulas as they are typed, and sends the form without losing the chosen files.
"use strict";

(() => {
  const form = document.getElementById("formulas");
  if (!form) return;
  const PAUSE_MS = 300;
  const NARROW_PX = 512; // as in formulas.css
  const fields = [...form.querySelectorAll("textarea[data-check]")];
  const error = document.getElementById("formulas-error");
  const button = form.querySelector(".button.primary");
  const token = { "X-CSRF-Token": form.elements.csrf_token.value };

  function verdictOf({ fault, nodes, rows, undefined: undefinedOn, r2 }) {
    const tried = `${rows.toLocaleString("en")} training rows`;
    if (fault) return ["bad", fault];
    if (undefinedOn) {
      return ["warn", `It is not finite on ${undefinedOn.toLocaleString("en")} of ${tried}. One such test row fails the dataset.`];
    }
    const fit = r2 === null ? "far below 0" : Math.abs(r2) < 1000 ? r2.toFixed(4) : r2.toExponential(1);
    return ["", `R² is ${fit.replace("-", "−")} on ${tried}.${nodes ? ` Nodes as written: ${nodes}.` : ""}`];
  }

  function watch(field) {
    const box = document.getElementById(`${field.id}-checked`);
    const [typeset, line] = box.children;
    let timer;
    let asked = 0;

    function show(tone, text, mathml) {
      box.removeAttribute("aria-busy");
      field.setAttribute("aria-invalid", tone === "bad");
      line.className = `small ${tone}`;
      line.textContent = text;
      typeset.hidden = !mathml;
      typeset.innerHTML = mathml ?? ""; // the portal's own markup, in which a team's text is escaped
    }

    async function check() {
      const turn = ++asked;
      if (!field.value.trim()) return show("", "");
      try {
        const response = await fetch(field.dataset.check, {
          method: "POST",
          headers: { ...token, "Content-Type": "application/json" },
          body: JSON.stringify({ formula: field.value }),
        });
        const answer = await response.json();
        if (turn !== asked) return;
        if (response.ok) show(...verdictOf(answer), (box.clientWidth <= NARROW_PX && answer.narrow_mathml) || answer.mathml);
        else show("warn", answer.detail);
      } catch {
        if (turn === asked) show("warn", "It could not be checked just now. You can submit it all the same.");
      }
    }

    field.addEventListener("input", () => {
      asked += 1;
      box.setAttribute("aria-busy", "true");
      clearTimeout(timer);
      timer = setTimeout(check, PAUSE_MS);
    });
    check();
  }

  // A chosen formula moves into its field, where it is checked and can be changed. Other files stay chosen.
  async function takeFormulas({ target }) {
    const others = new DataTransfer();
    const filled = new Set();
    for (const file of [...target.files]) {
      const name = file.name.toLowerCase().match(/^(.+?)(?:_best_models?(?:\.txt)?|\.txt)$/)?.[1];
      const field = fields.find((each) => each.dataset.dataset.toLowerCase() === name);
      const text = field && !filled.has(field) && file.size < 200_000 ? await file.text() : null;
      if (text === null || /[\0\ufffd]/.test(text)) {
        others.items.add(file);
        continue;
      }
      filled.add(field);
      field.value = text.trim();
      field.dispatchEvent(new Event("input"));
    }
    target.files = others.files;
    [...filled][0]?.focus();
  }

  async function send(event) {
    event.preventDefault();
    const body = new FormData();
    body.append("track", form.dataset.track);
    body.append("name", form.elements.name.value);
    for (const field of fields) body.append("formula", `${field.dataset.dataset}=${field.value}`);
    for (const input of form.querySelectorAll("input[type=file]")) {
      for (const file of input.files) body.append("file", file);
    }
    button.disabled = true;
    try {
      const response = await fetch(form.dataset.api, { method: "POST", headers: token, body });
      const answer = await response.json();
      if (response.ok) return location.assign(form.dataset.submissionPage + answer.id);
      error.textContent = answer.detail;
    } catch {
      error.textContent = "It could not be sent. If you changed a file after choosing it, choose it again.";
    }
    button.disabled = error.hidden = false;
    error.focus();
  }

  fields.forEach(watch);
  document.getElementById("field-file").addEventListener("change", takeFormulas);
  form.addEventListener("submit", send);
  // Going back may bring the page as it was left, with the quota from before.
  window.addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });
})();
