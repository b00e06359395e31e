"use strict";
// What every page has: the theme switch, and tables that sort, filter and grow.
const Wakeline = (() => {
  const enhancers = [];

  /** The value that the macro `data` embedded. */
  const data = (id) => JSON.parse(document.getElementById(id).textContent);

  /** An element. Strings among the children become text, never markup. */
  function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children.filter(Boolean));
    return made;
  }

  /** Bring to life the tables and charts under `root`. Call it on markup that was added later. */
  function enhance(root = document) {
    for (const enhancer of enhancers) enhancer(root);
  }

  function sortedBy(rows, header, descending) {
    const numeric = header.classList.contains("num");
    const collator = new Intl.Collator("en", { numeric: true });
    const keyed = rows.map((row) => {
      const cell = row.cells[header.cellIndex];
      const text = cell?.dataset.sort ?? cell?.textContent.trim() ?? "";
      const key = numeric ? parseFloat(text.replaceAll(",", "")) : text;
      return { row, key, missing: text === "" || Number.isNaN(key) };
    });
    const order = (a, b) => (numeric ? a - b : collator.compare(a, b)) * (descending ? -1 : 1);
    return keyed.sort((a, b) => a.missing - b.missing || order(a.key, b.key)).map(({ row }) => row);
  }

  function enhanceTable(box) {
    box.dataset.ready = "";
    const table = box.querySelector("table");
    const search = box.querySelector(":scope > .controls input");
    const facets = [...box.querySelectorAll(":scope > .controls select")];
    const count = box.querySelector(":scope > .controls output");
    const more = box.querySelector(":scope > .more");
    let rows = [...table.tBodies[0].rows];
    let limit = Number(box.dataset.page);

    function update() {
      const words = search?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
      const chosen = facets.filter((facet) => facet.value);
      let matches = 0;
      for (const row of rows) {
        const text = words.length ? `${row.textContent} ${row.dataset.search ?? ""}`.toLowerCase() : "";
        const has = (facet) => row.getAttribute(`data-${facet.dataset.facet}`)?.split("\t").includes(facet.value);
        const kept = words.every((word) => text.includes(word)) && chosen.every(has);
        row.hidden = !kept || ++matches > limit;
      }
      more.hidden = matches <= limit;
      more.textContent = `Show more (${(matches - limit).toLocaleString("en")} left)`;
      if (count) count.value = `${matches.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    }

    function sort(header) {
      const was = header.getAttribute("aria-sort");
      const descending = was ? was === "ascending" : header.classList.contains("num");
      for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sortedBy(rows, header, descending);
      for (const row of rows) table.tBodies[0].append(row);
      update();
    }

    table.tHead.addEventListener("click", ({ target }) => target.matches("button") && sort(target.parentElement));
    const controls = [search, ...facets].filter(Boolean);
    const name = box.querySelector(".scroll").ariaLabel;
    // The filter is kept with the history entry, so that Back and reload bring it back applied.
    const keep = () => history.replaceState({ ...history.state, [name]: controls.map((control) => control.value) }, "");
    for (const [index, control] of controls.entries()) {
      control.value = history.state?.[name]?.[index] ?? "";
      if (control.selectedIndex < 0) control.value = "";
      control.addEventListener("input", update);
      control.addEventListener("input", keep);
    }
    if (controls.length) addEventListener("hashchange", keep);
    more.addEventListener("click", () => {
      limit *= 3;
      update();
    });
    update();
  }

  /** A browser may deny storage, and the page works without. */
  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  const theme = stored((storage) => storage.getItem("wakeline-theme"));
  if (theme) document.documentElement.dataset.theme = theme;
  const announceTheme = () => document.dispatchEvent(new Event("themechange"));
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.addEventListener("change", announceTheme);
  document.getElementById("theme").addEventListener("click", () => {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : prefersDark.matches;
    root.theme = dark ? "light" : "dark";
    stored((storage) => storage.setItem("wakeline-theme", root.theme));
    announceTheme();
  });
  // Pages keep their view in the address, which following this link would lose.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById("content").focus();
  });

  enhancers.push((root) => root.querySelectorAll(".table:not([data-ready])").forEach(enhanceTable));
  enhance();
  return { data, element, enhance, enhancers };
})();
