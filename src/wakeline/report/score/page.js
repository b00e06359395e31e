"use strict";
// Shows the view that the address names: #run-KEY, #run-KEY/finding-KEY, #run-KEY/agent-1/call-12, or the overview.
(() => {
  const { element } = Wakeline;
  const box = document.getElementById("run");
  const overview = document.getElementById("overview");
  const stale = document.getElementById("stale");
  const stacked = matchMedia("(max-width: 900px)");
  const pageTitle = document.title;
  let run; // what is known of the run in the box
  let left; // where the reader left the overview

  async function markupOf(source) {
    if (source.content) return source.innerHTML;
    const bytes = Uint8Array.from(atob(source.textContent), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  }

  const briefOf = (lane) => lane.marks?.find((mark) => mark.kind === "user")?.text.slice(0, 60) ?? lane.agent;

  function readRun(key) {
    const findings = [...box.querySelectorAll("a.finding")].map((link) => ({
      element: link,
      link: link.getAttribute("href"),
      rule: link.dataset.rule,
      minor: "minor" in link.dataset,
      agent: link.dataset.agent,
      calls: link.dataset.calls.split(",").filter(Boolean).map(Number),
    }));
    const lanes = JSON.parse(box.querySelector(".timeline > script")?.textContent ?? "{}").lanes ?? [];
    const picker = box.querySelector(".timeline select");
    if (lanes.length > 1) {
      const label = (lane, index) => `${index ? `Subagent: ${briefOf(lane)}` : "Main agent"} (${lane.steps?.length ?? 0} calls)`;
      picker.append(...lanes.map((lane, index) => element("option", { value: index }, label(lane, index))));
      picker.addEventListener("change", () => (location.hash = `${key}/agent-${picker.value}`));
      picker.hidden = false;
    }
    return { key, findings, lanes, picker };
  }

  function viewOf(wanted, finding) {
    const indexOf = (agent) => run.lanes.findIndex((lane) => lane.agent === agent);
    const asked = finding ? indexOf(finding.agent) : wanted.agent;
    const index = run.lanes[asked] ? asked : 0;
    const lane = run.lanes[index];
    const own = run.findings.filter((found) => found.agent === lane.agent && (!found.minor || found === finding));
    const cited = Map.groupBy(own.flatMap((found) => found.calls.map((call) => [call, found])), ([call]) => call);
    const startOf = (parent) => parent.steps?.find((step) => step.delegate === lane.agent);
    const parent = run.lanes.findIndex(startOf);
    return {
      parentLink: parent < 0 ? null : `#${run.key}/agent-${parent}/call-${startOf(run.lanes[parent]).number}`,
      lane,
      index,
      finding,
      lit: new Set(finding?.calls ?? (wanted.call ? [wanted.call] : [])),
      folded: Boolean(finding?.calls.length) && !wanted.all,
      findingsAt: (call) => cited.get(call)?.map(([, found]) => found) ?? [],
      around: wanted.call,
      gapLink: (call) => `${finding.link}/all-1/call-${call}`,
      callLink: (call) => `#${run.key}/agent-${index}/call-${call}`,
      laneLink: (agent) => (indexOf(agent) > 0 ? `#${run.key}/agent-${indexOf(agent)}` : null),
    };
  }

  function caption(view) {
    const { finding } = view;
    const total = (view.lane.steps?.length ?? 0).toLocaleString("en");
    const parent = view.parentLink ? element("a", { href: view.parentLink }, "The call that started it") : "";
    if (total === "0") return ["No tool calls.", parent];
    if (!finding) return [`${total} ${total === "1" ? "call" : "calls"}. Open one for its excerpts${run.findings.length ? ", or pick a finding" : ""}.`, parent];
    const which = finding.calls.length ? `${finding.calls.length.toLocaleString("en")} of ${total} calls` : "the whole run";
    const [href, text] = view.folded ? [`${finding.link}/all-1`, "Show all calls"] : [finding.link, "Only these calls"];
    return [element("span", {}, element("b", {}, finding.rule), `: ${which}`), finding.calls.length ? element("a", { href }, text) : ""];
  }

  function select(wanted) {
    const finding = run.findings.find((found) => found.link.endsWith(`/finding-${wanted.finding}`));
    if (wanted.finding && !finding) sayMissing("finding");
    finding?.element.closest("details")?.toggleAttribute("open", true);
    for (const found of run.findings) found.element.ariaCurrent = found === finding ? "true" : null;
    if (!run.lanes.length) return;
    const view = viewOf(wanted, finding);
    const calls = box.querySelector(".calls");
    const fromInside = box.querySelector(".timeline .card").contains(document.activeElement);
    run.picker.value = view.index;
    box.querySelector(".selection").replaceChildren(...caption(view));
    Wakeline.calls(calls, view);
    const chart = box.querySelector(".chart");
    chart.hidden = !view.lane.steps?.length;
    if (!chart.hidden) Wakeline.chart(chart, Wakeline.contextFigure(view));
    if (fromInside || finding) (calls.querySelector(".lit summary") ?? calls).focus({ preventScroll: true });
    if (!finding && !wanted.call) return;
    if (!stacked.matches) finding?.element.scrollIntoView({ block: "nearest" });
    box.querySelector(".timeline").scrollIntoView({ block: "nearest" });
  }

  function sayMissing(what) {
    stale.textContent = `That ${what} is not in this report.`;
    stale.hidden = false;
  }

  function showOverview() {
    if (box.hidden) return;
    box.hidden = true;
    overview.hidden = false;
    document.title = pageTitle;
    left?.focus.focus({ preventScroll: true });
    scrollTo(0, left?.top ?? 0);
  }

  async function open(key, source) {
    if (!overview.hidden) left = { top: scrollY, focus: document.activeElement };
    const markup = await markupOf(source);
    // The markup is this report's own, escaped when it was written.
    box.innerHTML = markup;
    box.hidden = false;
    overview.hidden = true;
    run = readRun(key);
    const heading = box.querySelector("h1");
    document.title = `${heading.textContent} · Wakeline`;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  async function route() {
    const [key, ...parts] = location.hash.slice(1).split("/");
    const wanted = Object.fromEntries(parts.map((part) => part.split("-")).map(([name, value]) => [name, name === "finding" ? value : Number(value)]));
    const source = document.getElementById(`source-${key}`);
    stale.hidden = true;
    if (key.startsWith("run-") && !source && key !== box.dataset.key) sayMissing("run");
    if (overview) {
      if (!source) return showOverview();
      if (box.hidden || run.key !== key) await open(key, source);
    }
    run ??= readRun(box.dataset.key);
    select(stale.hidden ? wanted : {});
  }

  function filterByRule({ target }) {
    if (!target.matches("button[data-rule]")) return;
    for (const control of document.querySelectorAll("#runs .controls :is(input, select)")) control.value = "";
    const facet = document.querySelector('#runs [data-facet="finding"]');
    facet.value = target.dataset.rule;
    facet.dispatchEvent(new Event("input", { bubbles: true }));
    facet.focus({ preventScroll: true });
    facet.scrollIntoView({ block: "center" });
  }

  history.scrollRestoration = "manual";
  overview?.addEventListener("click", filterByRule);
  // Picking a finding moves the keyboard to its calls, and Escape leads back.
  box.addEventListener("keydown", ({ key }) => key === "Escape" && box.querySelector("a.finding[aria-current]")?.focus());
  // One at a time, so that a run that is slow to unpack cannot replace a later choice.
  let routed = route();
  addEventListener("hashchange", () => (routed = routed.then(route, route)));
  // A second click on the selected finding changes no address, and must still lead to its calls.
  box.addEventListener("click", ({ target }) => target.closest("a.finding[aria-current]") && route());
})();
