"use strict";
// Keeps the page live: fetches it again, and swaps in each [data-live] part whose stamp has changed.
(() => {
  const EVERY_MS = 3000;
  const PATIENCE_MS = 6000;
  const ACTION_PATIENCE_MS = 30000;
  const offline = document.getElementById("offline");
  const paused = document.getElementById("paused");
  const title = (details) => details.querySelector("summary").textContent;
  const drawnEnds = new WeakMap(); // for each chart, the right ends that the server has given it
  let updated = new Date();

  /** A range that the server did not give is the reader's zoom. */
  function keepZoom(chart, figure) {
    const ends = drawnEnds.get(chart) ?? new Set([Number(chart.closest("[data-traces]").dataset.traces)]);
    const { xaxis, yaxis } = chart.layout ?? {};
    const zoomed = xaxis && !xaxis.autorange && !(xaxis.range[0] === 0 && ends.has(xaxis.range[1]));
    drawnEnds.set(chart, ends.add(figure.layout.xaxis.range[1]));
    if (zoomed) {
      figure.layout.xaxis.range = xaxis.range;
      figure.layout.yaxis.range = yaxis.range;
    }
    return figure;
  }

  /** Charts that are drawn move into the new markup and are updated there, so that they do not blink. */
  function carryCharts(old, fresh) {
    const key = (chart) => `${chart.closest("article")?.id} ${chart.previousElementSibling?.textContent}`;
    const drawn = [...old.querySelectorAll(".chart")].map((chart) => ({ chart, key: key(chart) }));
    for (const box of fresh.querySelectorAll(".chart")) {
      const index = drawn.findIndex((one) => one.key === key(box));
      if (index < 0) continue;
      const [{ chart }] = drawn.splice(index, 1);
      const figure = keepZoom(chart, JSON.parse(box.querySelector("script").textContent));
      box.replaceWith(chart);
      Wakeline.chart(chart, figure);
    }
    for (const { chart } of drawn) if ("drawn" in chart.dataset) Plotly.purge(chart);
  }

  function swap(old, fresh) {
    const states = new Map([...old.querySelectorAll("details")].map((details) => [title(details), details.open]));
    for (const details of fresh.querySelectorAll("details")) details.open = states.get(title(details)) ?? details.open;
    const top = scrollY;
    carryCharts(old, fresh);
    old.replaceWith(fresh);
    Wakeline.enhance(fresh);
    scrollTo({ top });
  }

  function inUse(part) {
    const selection = getSelection();
    const selecting = !selection.isCollapsed && part.contains(selection.anchorNode);
    return selecting || part.querySelector(":focus-visible, .chart:hover") !== null;
  }

  async function request(path, method, patience) {
    // An address with a user name in it cannot be fetched, and the origin leaves that out.
    const reply = await fetch(location.origin + path, { method, signal: AbortSignal.timeout(patience) });
    if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).message ?? `HTTP ${reply.status}.`);
    return reply.text();
  }

  const reason = (error) => (error.name === "Error" ? error.message : "The server does not answer.");

  /** Figures wait for a reader who is busy with them. A change of status never does. */
  async function refresh() {
    const markup = await request(location.pathname + location.search, "GET", PATIENCE_MS);
    const page = new DOMParser().parseFromString(markup, "text/html");
    const statusOf = (root) => root.getElementById("top").dataset.status;
    const urgent = statusOf(page) !== statusOf(document);
    let waiting = false;
    document.title = page.title;
    for (const fresh of page.querySelectorAll("[data-live]")) {
      const old = document.getElementById(fresh.id);
      if (old.dataset.live === fresh.dataset.live && !urgent) continue;
      if (urgent || !inUse(old)) swap(old, document.adoptNode(fresh));
      else waiting = true;
    }
    paused.hidden = !waiting;
    updated = new Date();
  }

  async function poll() {
    try {
      await refresh();
      offline.hidden = true;
    } catch (error) {
      offline.textContent = `This page is out of date, as of ${updated.toLocaleTimeString()}. ${reason(error)} Trying again.`;
      offline.hidden = false;
      document.title = "Out of date · Wakeline";
    }
    document.body.classList.toggle("stale", !offline.hidden);
    setTimeout(poll, EVERY_MS);
  }

  async function act(button) {
    if (button.dataset.question && !confirm(button.dataset.question)) return;
    button.disabled = true;
    try {
      const { message } = JSON.parse(await request(button.dataset.post, "POST", ACTION_PATIENCE_MS));
      if (message) alert(message);
    } catch (error) {
      alert(`That was not done. ${reason(error)}`);
    }
    button.disabled = false;
    await refresh().catch(() => {}); // the next poll reports a failure
  }

  document.addEventListener("click", ({ target }) => target.matches("[data-post]") && act(target));
  setTimeout(poll, EVERY_MS);
})();
