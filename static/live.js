// Keeps a page's live regions up to date, applies its filters in place, and says when it cannot.
"use strict";

(() => {
  const LONGEST_WAIT = 30_000; // milliseconds, for one answer
  const warning = document.getElementById("out-of-date");
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
  let etag = "";
  let failures = 0;
  let heardAt = new Date();
  let latest = 0; // the number of the newest request; an older one's answer is dropped
  let isOver = false;

  // Changes only what differs, so focus, selection, scrolling and what was typed all stay.
  function morph(old, fresh) {
    if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data === fresh.data) return;
      if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
      else old.data = fresh.data;
      return;
    }
    if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
    const following = old.hasAttribute("data-follow") && old.scrollHeight - old.scrollTop - old.clientHeight < 8;
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      if (name === "open") continue;
      if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    }
    morphChildren(old, [...fresh.childNodes]);
    if (following) old.scrollTop = old.scrollHeight;
  }

  // A child with an id is matched by it, so that it outlives a sibling's coming or going.
  function morphChildren(parent, wanted) {
    const wantedIds = new Set(wanted.map((child) => child.id).filter(Boolean));
    const kept = new Map();
    for (const child of [...parent.children]) {
      if (wantedIds.has(child.id)) kept.set(child.id, child);
      else if (child.id) child.remove();
    }
    let next = parent.firstChild;
    const dropNext = () => { const gone = next; next = next.nextSibling; gone.remove(); };
    for (const child of wanted) {
      const twin = kept.get(child.id);
      while (twin && next && !next.id) dropNext();
      if (next && (child.id ? next === twin : !next.id)) {
        const current = next;
        next = next.nextSibling;
        morph(current, child);
      } else {
        parent.insertBefore(twin ?? child, next);
        if (twin) morph(twin, child);
      }
    }
    while (next) dropNext();
  }

  const followed = new WeakSet();
  function scrollNewLogsToTheirEnd() {
    for (const log of document.querySelectorAll("[data-follow]")) {
      if (!followed.has(log)) log.scrollTop = log.scrollHeight;
      followed.add(log);
    }
  }

  // A filter's controls go back to what the server wrote, which is what the page shows.
  const resetFilters = () => { for (const form of document.querySelectorAll("form[data-instant]")) form.reset(); };

  function update(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    site.localiseInstants(fresh);
    for (const region of document.querySelectorAll("[data-live], [data-live-along]")) {
      const twin = fresh.getElementById(region.id);
      if (!twin) {
        region.removeAttribute("data-live");
        continue;
      }
      if (twin.dataset.announce && twin.dataset.announce !== region.dataset.announce) site.announce(twin.dataset.announce);
      morph(region, twin);
    }
    document.title = fresh.title;
    document.body.dataset.page = fresh.body.dataset.page;
    resetFilters();
    scrollNewLogsToTheirEnd();
    document.dispatchEvent(new CustomEvent("live-update"));
  }

  function warn(text, action) {
    const said = `${text} This page is as it was at ${clock.format(heardAt)}. `;
    if (warning.firstChild?.data === said) return;
    warning.replaceChildren(said, action ? Object.assign(document.createElement("a"), { href: document.body.dataset.page, text: action }) : "It keeps trying.");
  }

  // Resolves to "shown", "refused", "failed", or "dropped" where a newer request has been made.
  async function load(address, tag = "") {
    const number = ++latest;
    try {
      const headers = { "X-Live": "1", ...(tag && { "If-None-Match": tag }) };
      const response = await fetch(address, { headers, cache: "no-store", signal: AbortSignal.timeout(LONGEST_WAIT) });
      const html = await response.text();
      if (number !== latest) return "dropped";
      if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
      if (response.status >= 400 || new URL(response.url).pathname === document.body.dataset.signIn) return "refused";
      if (response.redirected) location.replace(response.url);
      else if (response.status === 200) {
        etag = response.headers.get("ETag");
        update(html);
      }
      [failures, heardAt] = [0, new Date()];
      warning.replaceChildren();
      return "shown";
    } catch {
      if (number !== latest) return "dropped";
      failures += 1;
      warn("The connection to the portal is lost.");
      return "failed";
    }
  }

  let filtering = Promise.resolve();
  async function poll() {
    for (let awaited; awaited !== filtering;) await (awaited = filtering);
    if (await load(document.body.dataset.page, etag) !== "refused") return;
    isOver = true;
    warn("What it shows is gone, or you are signed out.", "Load it again");
  }

  // A page without live regions is only fetched again after a failure, to learn that the portal is back.
  let isPolling = false;
  async function keepLive() {
    if (isPolling) return;
    isPolling = true;
    while (!isOver) {
      const periods = [...document.querySelectorAll("[data-live]")].map((region) => Number(region.dataset.live) || 2);
      if (failures) periods.push(2);
      if (!periods.length) break;
      const seconds = Math.min(Math.min(...periods) * 2 ** failures, 30);
      await new Promise((wake) => { setTimeout(wake, 1000 * seconds); window.ononline = window.onoffline = wake; });
      if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
      await poll();
    }
    isPolling = false;
  }

  async function applyFilter(form) {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const address = form.getAttribute("action") + (query.size ? `?${query}` : "");
    const result = await load(address);
    if (result === "shown") history.pushState(null, "", address);
    else if (result === "refused") location.assign(address);
    else if (result === "failed") {
      resetFilters();
      keepLive();
    }
  }

  let shownSearch = location.search;
  document.addEventListener("change", ({ target: { form } }) => {
    if (form?.matches("[data-instant]")) filtering = applyFilter(form).then(() => { shownSearch = location.search; });
  });
  window.addEventListener("popstate", () => {
    if (location.search === shownSearch) return; // only the fragment differs
    shownSearch = location.search;
    filtering = load(location.pathname + location.search).then((result) => { if (["failed", "refused"].includes(result)) location.reload(); });
  });
  // Going back restores what was chosen last, and may restore a page whose results are old.
  window.addEventListener("pageshow", ({ persisted }) => {
    resetFilters();
    if (persisted && document.querySelector("[data-live]")) poll();
  });

  scrollNewLogsToTheirEnd();
  keepLive();
})();
