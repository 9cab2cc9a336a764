// What scripts add to every page. Each page also works without them.
"use strict";

document.documentElement.classList.add("scripted");

(() => {
  const day = { year: "numeric", month: "short", day: "numeric" };
  const minute = { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
  const toMinute = new Intl.DateTimeFormat(undefined, minute);
  const toSecond = new Intl.DateTimeFormat(undefined, { ...minute, second: "2-digit" });

  function localiseInstants(root) {
    for (const time of root.querySelectorAll("time[datetime]")) {
      const at = new Date(time.dateTime);
      if (Number.isNaN(at.getTime())) continue;
      time.title = time.textContent;
      time.textContent = ("seconds" in time.dataset ? toSecond : toMinute).format(at);
    }
  }

  const announce = (text) => { document.getElementById("announcer").textContent = text; };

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

  function update(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    localiseInstants(fresh);
    for (const region of document.querySelectorAll("[data-live], [data-live-along]")) {
      const twin = fresh.getElementById(region.id);
      if (!twin) {
        region.removeAttribute("data-live");
        continue;
      }
      if (twin.dataset.announce && twin.dataset.announce !== region.dataset.announce) announce(twin.dataset.announce);
      morph(region, twin);
    }
    document.title = fresh.title;
    scrollNewLogsToTheirEnd();
    document.dispatchEvent(new CustomEvent("live-update"));
  }

  async function keepLive() {
    let etag = "";
    let failures = 0;
    for (;;) {
      const periods = [...document.querySelectorAll("[data-live]")].map((region) => Number(region.dataset.live) || 2);
      if (!periods.length) return;
      await new Promise((wake) => setTimeout(wake, 1000 * Math.min(...periods) * 2 ** Math.min(failures, 4)));
      if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
      try {
        const headers = { "X-Live": "1", ...(etag && { "If-None-Match": etag }) };
        const response = await fetch(document.body.dataset.page, { headers, cache: "no-store", redirect: "manual" });
        if (response.type === "opaqueredirect" || [401, 403, 404].includes(response.status)) return;
        failures = response.status < 400 ? 0 : failures + 1;
        if (response.status !== 200) continue;
        const html = await response.text();
        etag = response.headers.get("ETag");
        update(html);
      } catch {
        failures += 1;
      }
    }
  }

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !window.confirm(question)) event.preventDefault();
  });

  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const input = button.previousElementSibling;
    input.select();
    // The clipboard is closed to pages that come over plain HTTP. The text is selected either way.
    const copied = await navigator.clipboard?.writeText(input.value).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
    announce(button.textContent);
  });

  // A refused form stands at the address that it was sent to, where a reload would send it again.
  if ("refused" in document.body.dataset) history.replaceState(null, "", document.body.dataset.page);

  const tab = document.querySelector(".tabs [aria-current]");
  if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.offsetWidth) / 2;
  localiseInstants(document);
  scrollNewLogsToTheirEnd();
  keepLive();
})();
