"use strict";
const byId = (id) => document.getElementById(id);
// For each figure: its title, count, filters, the numbers of its examples, and its counts by the period's place.
const figures = JSON.parse(byId("figures").textContent);
const examples = [...byId("examples").content.children];
const panel = byId("panel");
const number = (count) => count.toLocaleString("en");

function drawTimeline(counts, total) {
  const timeline = panel.querySelector(".timeline");
  if (!timeline) return;
  timeline.hidden = !counts;
  const values = Object.values(counts ?? {});
  const most = Math.max(0, ...values);
  const elsewhere = total - values.reduce((sum, count) => sum + count, 0);
  timeline.querySelector(".most").textContent = number(most);
  timeline.querySelector(".rest").textContent = elsewhere ? `; ${number(elsewhere)} more undated or outside it` : "";
  timeline.querySelectorAll(".bars > *").forEach((bar, place) => {
    const count = counts?.[place] ?? 0;
    bar.style.setProperty("--share", count / (most || 1));
    bar.title = `${bar.title.split(":")[0]}: ${number(count)}`;
  });
}

function follow() {
  const figure = /^#\d+$/.test(location.hash) && figures[location.hash.slice(1)];
  if (!figure) return panel.close();
  const [title, count, filters, sample, counts] = figure;
  byId("panel-title").textContent = title;
  byId("sample-size").textContent =
    sample.length < count ? `A random sample: ${sample.length} of the ${number(count)}` : "The whole list";
  byId("sample").replaceChildren(...sample.map((each) => examples[each].cloneNode(true)));
  for (const place of panel.querySelectorAll(".filters")) place.textContent = filters;
  drawTimeline(counts, count);
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
}

// The address names the open figure, so Back closes it, and a link to it can be sent on.
addEventListener("hashchange", follow);
panel.addEventListener("close", () => panel.open || !location.hash || history.pushState(null, "", location.href.split("#")[0]));
panel.addEventListener("click", ({ target }) => (target === panel || target.id === "close") && panel.close());
follow();
