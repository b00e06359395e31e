"use strict";
// Keeps the page live: fetches it again, and swaps in each [data-live] part whose stamp has changed.
(() => {
  const EVERY_MS = 3000;
  const offline = document.getElementById("offline");
  const title = (details) => details.querySelector("summary").textContent;

  /** Charts that are drawn move into the new markup and are updated there, so that they do not blink. */
  function carryCharts(old, fresh) {
    const drawn = [...old.querySelectorAll(".chart")];
    const boxes = [...fresh.querySelectorAll(".chart")];
    boxes.forEach((box, index) => {
      const kept = drawn[index];
      if (!kept) return;
      kept.setAttribute("aria-label", box.getAttribute("aria-label"));
      kept.style.height = box.style.height;
      box.replaceWith(kept);
      Wakeline.chart(kept, JSON.parse(box.querySelector("script").textContent));
    });
    for (const spare of drawn.slice(boxes.length)) if ("drawn" in spare.dataset) Plotly.purge(spare);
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

  async function request(path, options) {
    // An address with a user name in it cannot be fetched, and the origin leaves that out.
    const reply = await fetch(location.origin + path, options);
    if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).message ?? `HTTP ${reply.status}.`);
    return reply.text();
  }

  async function refresh() {
    const page = new DOMParser().parseFromString(await request(location.pathname + location.search), "text/html");
    document.title = page.title;
    for (const fresh of page.querySelectorAll("[data-live]")) {
      const old = document.getElementById(fresh.id);
      if (old.dataset.live !== fresh.dataset.live && !inUse(old)) swap(old, document.adoptNode(fresh));
    }
  }

  async function poll() {
    try {
      if (!document.hidden) await refresh();
      offline.hidden = true;
    } catch (error) {
      const why = error instanceof TypeError ? "The server does not answer." : error.message;
      offline.textContent = `This page is out of date. ${why} Trying again.`;
      offline.hidden = false;
    }
    setTimeout(poll, EVERY_MS);
  }

  async function accept(button) {
    if (!confirm(button.dataset.question)) return;
    button.disabled = true;
    try {
      await request(`/api/accept?${new URLSearchParams({ service: button.dataset.accept })}`, { method: "POST" });
      button.textContent = "Accepted";
      button.blur();
    } catch (error) {
      button.disabled = false;
      alert(`The change was not accepted. ${error.message}`);
    }
  }

  document.addEventListener("click", ({ target }) => target.matches("[data-accept]") && accept(target));
  setTimeout(poll, EVERY_MS);
})();
