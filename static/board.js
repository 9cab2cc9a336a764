// Draws each figure that the server has put into the page, and again when it or the theme changes.
"use strict";

(() => {
  const { plotly: address, styleIds } = document.currentScript.dataset;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const narrow = matchMedia("(max-width: 40rem)");
  const drawn = new WeakMap();
  let loading;

  function loadPlotly() {
    // Where these exist, Plotly leaves out its inline styles, which the CSP forbids. board.css stands in.
    for (const id of styleIds.split(" ")) {
      if (document.getElementById(id)) continue;
      document.head.append(Object.assign(document.createElement("meta"), { id, className: "no-inline-styles" }));
    }
    return new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror }));
    });
  }

  // Plotly shows a date as it is written, so an instant is written in the reader's zone.
  const localTime = (ms) => new Date(ms - new Date(ms).getTimezoneOffset() * 60000).toISOString().slice(0, -1);

  function themed(source) {
    const style = getComputedStyle(document.documentElement);
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    const { data, layout } = JSON.parse(source, (key, value) => {
      if (key === "colorscale") return value.map(([at, name]) => [at, colour(name.slice(1))]);
      return /color$/.test(key) ? colour(value.slice(1)) : value;
    });
    if (layout.xaxis.type === "date") for (const trace of data) trace.x = trace.x.map(localTime);
    // On a phone, labels would run into each other. A tap still names the point.
    if (narrow.matches) for (const trace of data) if (trace.meta === "minor") trace.mode = "markers";
    const axis = { gridcolor: colour("line"), linecolor: colour("line-strong"), zeroline: false, automargin: true, fixedrange: true, ticklabelstandoff: 4 };
    const font = { family: colour("sans"), size: 12, color: colour("text") };
    return {
      data,
      layout: {
        ...layout,
        font,
        xaxis: { ...axis, ...layout.xaxis },
        yaxis: { ...axis, ...layout.yaxis },
        margin: { t: 16, r: 16, b: 16, l: 16 },
        paper_bgcolor: colour("surface"),
        plot_bgcolor: colour("surface"),
        legend: { orientation: "h", yanchor: "bottom", y: 1.04, itemdoubleclick: false },
        hovermode: "closest",
        hoverlabel: { font, bgcolor: colour("sunken"), bordercolor: colour("line-strong") },
      },
      config: { displayModeBar: false, responsive: true, showTips: false },
    };
  }

  async function drawAll() {
    if (!document.querySelector(".chart")) return;
    try {
      await (loading ??= loadPlotly());
    } catch {
      loading = undefined; // the tables hold the same numbers, and the next update tries again
      return;
    }
    for (const chart of document.querySelectorAll(".chart")) {
      const plot = chart.querySelector(".plot");
      const source = chart.querySelector("script").textContent;
      const before = drawn.get(plot);
      const wanted = `${dark.matches} ${narrow.matches} ${source}`;
      if (before === wanted) continue;
      drawn.set(plot, wanted);
      const figure = themed(source);
      plot.style.height = `${figure.layout.height}px`;
      await Plotly.react(plot, figure);
      // A point's customdata is the id of its link in the table.
      if (!before) plot.on("plotly_click", ({ points }) => document.getElementById(points[0].customdata)?.click());
      plot.dataset.drawn = "";
    }
  }

  for (const query of [dark, narrow]) query.addEventListener("change", drawAll);
  document.addEventListener("live-update", drawAll);
  drawAll();
})();
