"use strict";
// The list of one agent's calls. Each row opens to its excerpts.
Wakeline.calls = (() => {
  const { element } = Wakeline;
  const KINDS = { version_control: "git", unknown: "other" };
  const MARKS = { user: "User", answer: "Agent", search: "Web search", compaction: "Context compacted", interrupt: "Interrupted by the user" };
  const ROW_HEIGHT = 28, CHUNK = 50, MOST_OPENED = 6;

  function excerpts(step, view) {
    const links = view.findingsAt(step.number).map((found) => element("a", { href: found.link }, found.rule));
    const subagent = view.laneLink(step.delegate);
    const context = step.context ? ` · context ${step.context.toLocaleString("en")} tokens` : "";
    return element("div", { class: "excerpts" },
      step.said && element("p", {}, element("i", {}, `“${step.said}”`)),
      step.arguments && element("pre", { "aria-label": "Call" }, step.arguments),
      step.result && element("pre", { "aria-label": "Result" }, step.result),
      element("p", { class: "muted" }, subagent && element("a", { href: subagent }, "Open the subagent"), ...links, step.tool + context));
  }

  function callRow(step, view) {
    const citing = view.findingsAt(step.number);
    const found = citing.includes(view.finding) ? view.finding : citing[0];
    const signs = element("span", { class: "signs" },
      step.failure && element("span", { class: "badge bad" }, step.failure),
      found && element("span", { class: "badge warn", title: found.rule }, element("span", { class: "rule" }, found.rule)));
    const row = element("details", { class: "call", "data-call": step.number },
      element("summary", {},
        element("span", { class: "number" }, String(step.number)),
        element("span", { class: `kind ${step.kind}` }, KINDS[step.kind] ?? step.kind),
        element("code", {}, step.summary),
        signs));
    row.fill = () => row.children.length > 1 || row.append(excerpts(step, view));
    row.addEventListener("toggle", row.fill);
    return row;
  }

  function markRow(mark, view) {
    const name = mark.kind === "user" && view.index ? "Brief" : MARKS[mark.kind];
    return element("p", { class: `mark ${mark.kind}` }, element("b", {}, name), mark.text);
  }

  function gapRow(first, count, view) {
    const text = `⋯ ${count.toLocaleString("en")} other ${count === 1 ? "call" : "calls"}`;
    return element("a", { class: "gap", href: view.gapLink(first) }, text);
  }

  /** Every call, or where `view.folded`, the lit ones with their neighbours. */
  function* rows(view) {
    const { steps = [], marks = [] } = view.lane;
    const marksAfter = Map.groupBy(marks, (mark) => mark.after);
    const shown = (number) => !view.folded || [-1, 0, 1].some((offset) => view.lit.has(number + offset));
    const marksAt = (number) => (marksAfter.get(number) ?? []).map((mark) => markRow(mark, view));
    let hidden = 0, opened = 0;
    if (shown(0)) yield* marksAt(0);
    for (const step of steps) {
      if (!shown(step.number)) {
        hidden += 1;
        continue;
      }
      if (hidden) yield gapRow(step.number - hidden, hidden, view);
      hidden = 0;
      const row = callRow(step, view);
      if (view.lit.has(step.number)) {
        row.classList.add("lit");
        row.open = ++opened <= MOST_OPENED;
        if (row.open) row.fill();
      }
      yield row;
      yield* marksAt(step.number);
    }
    if (hidden) yield gapRow(steps.length - hidden + 1, hidden, view);
  }

  // The browser lays out only the chunks in view, which keeps thousands of calls quick.
  return function list(box, view) {
    const all = [...rows(view)];
    const chunks = [];
    for (let start = 0; start < all.length; start += CHUNK) {
      const part = all.slice(start, start + CHUNK);
      const lazy = { class: "chunk", style: `contain-intrinsic-block-size: auto ${part.length * ROW_HEIGHT}px` };
      chunks.push(element("div", all.length > CHUNK ? lazy : {}, ...part));
    }
    box.replaceChildren(...chunks);
    box.scrollTop = 0;
    const first = box.querySelector(view.around ? `[data-call="${view.around}"]` : ".lit");
    if (first && !view.folded) {
      // Above the row, a chunk's guessed height would give way to its real one, and push the row out of view.
      for (const near of [first.parentElement, first.parentElement.previousElementSibling]) near?.classList.remove("chunk");
      box.scrollTop = first.getBoundingClientRect().top - box.getBoundingClientRect().top - 2 * ROW_HEIGHT;
    }
  };
})();
