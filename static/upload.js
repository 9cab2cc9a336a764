// Drag and drop, and a progress bar, for the upload form.
"use strict";

(() => {
  const form = document.getElementById("upload");
  if (!form) return;
  const [zone, summary, bar, error, stop] = ["dropzone", "upload-chosen", "upload-progress", "upload-error", "upload-stop"]
    .map((id) => document.getElementById(id));
  const button = form.querySelector(".button.primary");
  const MB = 1024 * 1024;
  // The portal ignores these, and they can be far larger than the entry.
  const CLUTTER = /(^|\/)(\.git|__MACOSX|__pycache__|\.DS_Store)(\/|$)/;
  let chosen = []; // of [path, File]
  let request = null;

  const totalBytes = () => chosen.reduce((sum, [, file]) => sum + file.size, 0);
  const size = (bytes) => (bytes < MB ? `${Math.ceil(bytes / 1024)} kB` : `${(bytes / MB).toFixed(1)} MB`);

  function describe() {
    const names = chosen.slice(0, 4).map(([path]) => path).join(", ");
    const more = chosen.length > 4 ? ` and ${chosen.length - 4} more` : "";
    summary.textContent = chosen.length ? `${names}${more} (${size(totalBytes())})` : "";
  }

  function choose(files) {
    if (request) return;
    chosen = files.filter(([path]) => !CLUTTER.test(path));
    for (const note of form.querySelectorAll(".note")) note.hidden = true;
    describe();
  }

  function setBusy(busy) {
    bar.hidden = stop.hidden = !busy;
    button.disabled = busy;
    if (!busy) request = null;
  }

  function fail(message) {
    setBusy(false);
    describe();
    error.textContent = message.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (_, day, time) =>
      new Date(`${day}T${time}Z`).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
    error.hidden = false;
    error.focus();
  }

  async function filesUnder(entry) {
    if (CLUTTER.test(entry.name)) return [];
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
    const reader = entry.createReader();
    const found = [];
    for (;;) {
      const batch = await new Promise((...ends) => reader.readEntries(...ends));
      if (!batch.length) return found.flat();
      for (const child of batch) found.push(await filesUnder(child));
    }
  }

  function send() {
    const body = new FormData();
    for (const [path, file] of chosen) body.append("file", file, path);
    if (form.elements.method) body.append("method", form.elements.method.value);
    request = new XMLHttpRequest();
    request.open("POST", form.dataset.api);
    request.setRequestHeader("X-CSRF-Token", form.elements.csrf_token.value);
    request.responseType = "json";
    request.upload.onprogress = (event) => { bar.value = event.loaded / event.total; };
    request.upload.onload = () => {
      stop.hidden = true;
      summary.textContent = "Checking the files…";
    };
    request.onload = () => {
      if (request.status === 201) location.assign(form.dataset.submissionPage + request.response.id);
      else fail(request.response?.detail ?? `The upload was refused, with status ${request.status}.`);
    };
    request.onerror = () => fail("The upload broke off. If you changed a file after choosing it, choose it again.");
    request.onabort = () => fail("The upload is stopped.");
    bar.value = 0;
    setBusy(true);
    summary.textContent = `Uploading ${size(totalBytes())}…`;
    request.send(body);
  }

  form.addEventListener("change", ({ target }) => {
    choose([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = ""; // so that the same file can be chosen again after it is fixed
  });

  // On the whole page: a drop beside the zone would make the browser open the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const reading = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesUnder(entry) : [[file.name, file]];
    });
    try {
      if (items.length) choose((await Promise.all(reading)).flat());
    } catch {
      fail("That could not be read. Use one of the two buttons instead.");
    }
  });

  stop.addEventListener("click", () => request?.abort());
  // Going back may bring the page as it was left, with the quota from before the upload.
  window.addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { maxMb, maxFiles } = form.dataset;
    if (!chosen.length) fail("Choose an archive, a folder or the entry's files first.");
    else if (totalBytes() > maxMb * MB) fail(`This is ${size(totalBytes())}, and the limit is ${maxMb} MB.`);
    else if (chosen.length > maxFiles) fail(`These are ${chosen.length} files, and the limit is ${maxFiles}.`);
    else send();
  });
})();
