// Dates in the organizer's own zone, and choosing every row at once.
"use strict";

(() => {
  const offsetOf = (at) => {
    const minutes = -at.getTimezoneOffset();
    const two = (number) => String(Math.floor(number)).padStart(2, "0");
    return `${minutes < 0 ? "-" : "+"}${two(Math.abs(minutes) / 60)}:${two(Math.abs(minutes) % 60)}`;
  };
  const nearClockChange = (at) => new Set([-1, 1].map((side) => new Date(+at + side * 7.2e6).getTimezoneOffset())).size > 1;

  const place = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
  for (const moment of document.querySelectorAll(".moment[data-in-utc]")) {
    const [when, zone] = moment.querySelectorAll("input");
    // The browser may have put back what was typed before a reload.
    if (zone.value !== "UTC" || when.value !== when.defaultValue) continue;
    const at = when.value ? new Date(`${when.value}Z`) : new Date();
    if (when.value) when.value = new Date(at - at.getTimezoneOffset() * 6e4).toISOString().slice(0, when.value.length);
    // When the clocks go back, a place and a time of day name two instants.
    const named = place === "UTC" || (place.includes("/") && !(when.value && nearClockChange(at)));
    zone.value = named ? place : offsetOf(at);
  }

  document.addEventListener("change", (event) => {
    if (!event.target.matches("[data-choose-all]")) return;
    for (const box of event.target.closest("table").querySelectorAll("tbody [type=checkbox]")) box.checked = event.target.checked;
  });
})();
