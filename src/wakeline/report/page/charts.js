"use strict";
// Draws Plotly figures in the page's theme. In a figure:
// - a colour may be a variable of page.css, such as "var(--bad)";
// - text stays text, and "\n" breaks the line. Only `hovertemplate` and `texttemplate` hold markup;
// - a trace's `links` gives each point a "#fragment" to go to when it is clicked.
Wakeline.chart = (() => {
  const figures = new WeakMap();
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "<br>" };
  const AXIS = { gridcolor: "var(--line)", linecolor: "var(--line)", zerolinecolor: "var(--line)", automargin: true, title: { standoff: 10 } };
  const THEME = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: "var(--muted)", size: 12, family: getComputedStyle(document.body).fontFamily },
    colorway: [1, 2, 3, 4, 5, 6].map((number) => `var(--series-${number})`),
    margin: { l: 10, r: 14, t: 10, b: 10 },
    hoverlabel: { bgcolor: "var(--card)", bordercolor: "var(--line)", font: { color: "var(--ink)" }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: AXIS,
    yaxis: AXIS,
  };
  let colours = new Map();
  let loading;

  // Compiling Plotly is most of the cost of opening a page, so it waits for the first visible chart.
  function loadPlotly() {
    loading ??= new Promise((resolve) => {
      const source = document.getElementById("plotly-source");
      const script = document.createElement("script");
      if (source.dataset.url) Object.assign(script, { src: source.dataset.url, onload: resolve });
      else script.textContent = source.textContent;
      document.head.append(script);
      if (!source.dataset.url) resolve();
    });
    return loading;
  }

  function colour(variable) {
    if (!colours.has(variable)) {
      const probe = document.body.appendChild(Wakeline.element("i", { style: `color:${variable}` }));
      colours.set(variable, getComputedStyle(probe).color);
      probe.remove();
    }
    return colours.get(variable);
  }

  function prepared(value, key = "") {
    if (Array.isArray(value)) return value.map((item) => prepared(item, key));
    if (value && typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, prepared(item, name)]));
    }
    if (typeof value !== "string" || key.endsWith("template") || key === "links") return value;
    if (key.includes("color") && /^var\(--[\w-]+\)$/.test(value)) return colour(value);
    return value.replace(/[&<>\n]/g, (sign) => ENTITIES[sign]);
  }

  function follow({ points: [point] }) {
    const link = point.data.links?.[point.pointNumber];
    if (link?.startsWith("#")) location.hash = link;
  }

  async function draw(box) {
    await loadPlotly();
    const { data, layout = {} } = prepared(figures.get(box));
    const themed = { ...layout, template: { layout: prepared(THEME) } };
    await Plotly.react(box, data, themed, { displayModeBar: false, showTips: false });
    if (!("drawn" in box.dataset)) {
      box.on("plotly_click", follow);
      resized.observe(box);
    }
    box.dataset.drawn = "";
  }

  const resized = new ResizeObserver((entries) => {
    for (const { target } of entries) if (target.offsetWidth) Plotly.Plots.resize(target);
  });
  const seen = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      seen.unobserve(target);
      setTimeout(draw, 0, target);
    }
  }, { rootMargin: "200px" });

  /** Draw `figure` in `box`, or draw it anew, once the box is in view. */
  function chart(box, figure) {
    figures.set(box, figure);
    seen.observe(box);
  }

  function enhanceCharts(root) {
    for (const source of root.querySelectorAll(".chart > script")) {
      chart(source.parentElement, JSON.parse(source.textContent));
      source.remove();
    }
  }

  document.addEventListener("themechange", () => {
    colours = new Map();
    for (const box of document.querySelectorAll(".chart[data-drawn]")) seen.observe(box);
  });
  // Paper shows the charts that were never scrolled to, too.
  addEventListener("beforeprint", () => {
    for (const box of document.querySelectorAll(".chart:not([data-drawn])")) if (figures.has(box) && box.offsetWidth) draw(box);
  });
  Wakeline.enhancers.push(enhanceCharts);
  enhanceCharts(document);
  return chart;
})();
