"use strict";
const byId = (id) => document.getElementById(id);
const list = byId("documents");
const sources = document.querySelectorAll("script.document");
const pageSize = Number(list.dataset.pageSize);
const fold = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");
// For each document: its name and text, and each event's [type, score, has an error, attributes].
const index = JSON.parse(byId("index").textContent).map(([text, events]) => ({ text: fold(text), events }));
let found = [];
let page = 0;
let least = 0;
let passes = () => true;

function filter() {
  const words = fold(byId("search").value).trim();
  const type = byId("type").value;
  const attribute = byId("attribute").value;
  least = Number(byId("least").value);
  const errors = byId("errors").checked;
  byId("least-shown").value = least.toFixed(2);
  const isWanted = (own) => !attribute || (attribute === "none" ? !own.length : own.includes(Number(attribute)));
  passes = ([kind, score, wrong, own]) =>
    (!type || kind === Number(type)) && isWanted(own) && (score ?? 1) >= least && (wrong || !errors);
  const needsEvent = type || attribute || least || errors;
  found = [...index.keys()].filter((i) => index[i].text.includes(words) && (!needsEvent || index[i].events.some(passes)));
  turnTo(0);
}

function turnTo(number) {
  page = number;
  const first = page * pageSize;
  const shown = found.slice(first, first + pageSize);
  list.innerHTML = shown.map((i) => sources[i].textContent).join("");
  shown.forEach((i, place) => {
    list.children[place].dataset.number = i;
    paint(list.children[place], null);
  });
  const total = found.length.toLocaleString("en");
  byId("status").textContent = found.length ? `${first + 1}–${first + shown.length} of ${total}` : "No document matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + pageSize >= found.length;
  window.scrollTo(0, Math.min(window.scrollY, list.offsetTop - byId("controls").offsetHeight));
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
  const other = part.matches("li") ? ".text .type.chosen, .text .opens.chosen" : "li.chosen";
  article.querySelector(other)?.scrollIntoView({ block: "nearest" });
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

byId("controls").addEventListener("input", filter);
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
filter();
