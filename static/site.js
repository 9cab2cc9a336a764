// What scripts add to every page. Each page also works without them.
"use strict";

document.documentElement.classList.add("scripted");

const site = (() => {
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

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !window.confirm(question)) event.preventDefault();
  });

  // The clipboard is closed to pages that come over plain HTTP. There the text is selected instead.
  async function copy(button, text, select) {
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (!copied) select();
    const label = button.dataset.label ??= button.textContent;
    button.textContent = copied ? "Copied" : "Selected";
    announce(button.textContent);
    setTimeout(() => { button.textContent = label; }, 2000);
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-copy], [data-copy-form]");
    if (!button) return;
    const input = button.previousElementSibling;
    if (!button.dataset.copyForm) return copy(button, input.value, () => input.select());
    const source = button.closest(".typeset").querySelector(`[data-form="${button.dataset.copyForm}"]`);
    copy(button, source.textContent, () => {
      source.closest("details")?.setAttribute("open", "");
      getSelection().selectAllChildren(source);
    });
  });

  // A refused form stands at the address that it was sent to, where a reload would send it again.
  if ("refused" in document.body.dataset) history.replaceState(null, "", document.body.dataset.page);

  for (const tab of document.querySelectorAll(":is(.tabs, .views, .sorts) > [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.offsetWidth) / 2;
  }
  localiseInstants(document);
  return { localiseInstants, announce };
})();
