"use strict";
const byId = (id) => document.getElementById(id);
const list = byId("documents");
const sources = document.querySelectorAll("script.document");
const pageSize = Number(list.dataset.pageSize);
const controls = [...byId("controls").querySelectorAll("input, select")];
const fold = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f\u00ad]/g, "").toLowerCase().replaceAll("ς", "σ")
    .replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, " ");
// For each document: its name and text, each event's [score, the menus' choices that keep it], and if it lacks a prediction.
const index = JSON.parse(byId("index").textContent).map(([text, events, lacks]) => ({ text: fold(text), events, lacks }));
let found = [];
let words = "";
let page = 0;
let least = 0;
let passes = () => true;
let lastChanged = null;

function filter(number) {
  words = fold(byId("search").value).trim();
  least = Number(byId("least").value);
  byId("least-shown").value = least.toFixed(2);
  const chosen = controls.filter((each) => each.selectedIndex > 0).map((menu) => Number(menu.selectedOptions[0].dataset.number));
  passes = ([score, choices]) => (score ?? 1) >= least && chosen.every((choice) => choices.includes(choice));
  const needsEvent = chosen.length || least;
  const needsPrediction = byId("predicted").checked;
  found = [...index.keys()].filter((i) => {
    const { text, events, lacks } = index[i];
    return text.includes(words) && !(lacks && needsPrediction) && (!needsEvent || events.some(passes));
  });
  turnTo(number);
}

function turnTo(number) {
  const last = Math.max(Math.ceil(found.length / pageSize) - 1, 0);
  page = Math.min(Math.max(number, 0), last);
  const first = page * pageSize;
  const shown = found.slice(first, first + pageSize);
  list.innerHTML = shown.map((i) => sources[i].textContent).join("");
  shown.forEach((i, place) => {
    list.children[place].dataset.number = i;
    paint(list.children[place], null);
  });
  const ranges = words ? [...list.querySelectorAll("h2 > bdi, .text")].flatMap(matchesIn) : [];
  CSS.highlights?.set("found", ranges.reduce((all, range) => all.add(range), new Highlight()));
  const total = found.length.toLocaleString("en");
  byId("status").textContent = found.length ? `${first + 1}–${first + shown.length} of ${total}` : "No document matches";
  // A button that is really disabled would drop the keyboard's focus.
  byId("previous").setAttribute("aria-disabled", page === 0);
  byId("next").setAttribute("aria-disabled", page === last);
  window.scrollTo(0, Math.min(window.scrollY, list.offsetTop - byId("controls").offsetHeight));
}

// A match may cross the edges of marks, so the text is folded letter by letter, and each letter's place is kept.
function matchesIn(element) {
  const letters = [];
  const places = [];
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    for (const { 0: letter, index: start } of nodes.currentNode.data.matchAll(/.[\u0300-\u036f]*/gsu)) {
      for (const unit of fold(letter).split("")) {
        if (unit === " " && letters.at(-1) === " ") continue;
        letters.push(unit);
        places.push([nodes.currentNode, start, start + letter.length]);
      }
    }
  }
  const text = letters.join("");
  const ranges = [];
  for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + words.length)) {
    const [startContainer, startOffset] = places[at];
    const [endContainer, , endOffset] = places[at + words.length - 1];
    ranges.push(new StaticRange({ startContainer, startOffset, endContainer, endOffset }));
  }
  return ranges;
}

// The address holds the filters and the page. Typing or sliding on in one control is one step of the history.
function remember(changed) {
  const values = controls.map((each) => [each.id, each.type === "checkbox" ? each.checked && "yes" : each.value]);
  const state = [...values, ["page", page && page + 1]].filter(([name, value]) => value && `${name}=${value}` !== "least=0");
  const address = Object.assign(new URL(location), { hash: new URLSearchParams(state) });
  const goesOn = changed === lastChanged && ["search", "range"].includes(changed.type);
  lastChanged = changed;
  if (address.href === location.href || location.protocol === "about:") return; // A notebook's frame has no address.
  history[goesOn ? "replaceState" : "pushState"](null, "", address);
}

function recall() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = state.has(control.id);
    else control.value = state.get(control.id) ?? control.defaultValue ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  lastChanged = null;
  filter((parseInt(state.get("page")) || 1) - 1);
}

const numbers = (text) => (text ? text.split(" ").map(Number) : []);

function paint(article, chosen) {
  const visible = index[article.dataset.number].events.map(passes);
  const isLit = (event) => (chosen === null ? visible[event] : event === chosen);
  article.dataset.chosen = chosen ?? "";
  article.classList.toggle("choosing", chosen !== null);
  for (const mark of article.querySelectorAll("mark")) {
    mark.classList.toggle("trigger", numbers(mark.dataset.triggers).some(isLit));
    const scores = numbers(mark.dataset.scores);
    mark.classList.toggle("argument", numbers(mark.dataset.arguments).some((event, i) => isLit(event) && scores[i] >= least));
  }
  for (const part of article.querySelectorAll("[data-event]")) {
    const event = Number(part.dataset.event);
    part.hidden = !visible[event];
    part.classList.toggle("chosen", event === chosen);
    part.querySelector("button")?.setAttribute("aria-pressed", event === chosen);
  }
  for (const argument of article.querySelectorAll("[data-score]")) {
    argument.hidden ||= Number(argument.dataset.score) < least;
  }
}

list.addEventListener("click", ({ target }) => {
  const article = target.closest("article");
  const part = target.closest("[data-event], mark");
  if (!part) return;
  const events = index[article.dataset.number].events;
  const own = numbers(part.dataset.event ?? (part.dataset.triggers || part.dataset.arguments));
  const choices = own.filter((event) => passes(events[event]));
  // A word that several events share steps through them.
  const chosen = choices[choices.indexOf(numbers(article.dataset.chosen)[0]) + 1] ?? null;
  paint(article, chosen);
  // On a phone the list is below the text, and going there would leave the words that were just marked.
  const isBeside = getComputedStyle(article.querySelector(".events")).position === "sticky";
  const other = part.matches("li") ? ".text .type.chosen, .text .opens.chosen" : isBeside && "li.chosen";
  if (other) article.querySelector(other)?.scrollIntoView({ block: "nearest" });
});

list.addEventListener("keydown", (key) => {
  if (key.key === "Escape") paint(key.target.closest("article"), null);
  const step = { ArrowDown: 1, ArrowUp: -1 }[key.key];
  if (!step) return;
  const buttons = [...list.querySelectorAll("li:not([hidden]) > button")];
  const next = buttons[buttons.indexOf(key.target) + step];
  key.preventDefault();
  next?.focus();
  if (next?.getAttribute("aria-pressed") === "false") next.click();
});

byId("controls").addEventListener("input", ({ target }) => {
  filter(0);
  remember(target);
});
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", ({ target }) => {
    if (target.getAttribute("aria-disabled") === "true") return;
    turnTo(page + step);
    remember(target);
  });
}
// The controls may wrap onto several lines, and must cover nothing that sticks or is scrolled to.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--controls", `${target.offsetHeight}px`);
}).observe(byId("controls"));
addEventListener("hashchange", recall);
recall();
